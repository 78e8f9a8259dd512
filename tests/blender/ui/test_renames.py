"""The panel's fields that name a collection or a world follow when that is renamed."""

import bpy
import pytest

from vertex_ao.hosts.blender.stored.names import KINDS
from vertex_ao.ui.declared import panel_settings


@pytest.fixture(params=KINDS)
def field(request, floor):
    """The name of a setting, and the data-block that it names."""
    panel = bpy.context.scene.vertex_ao
    panel.map, panel.occluders = "LIGHT", "COLLECTION" if "occ" in request.param else "SCENE"
    block = getattr(bpy.data, KINDS[request.param]).new("Night")
    block.use_fake_user = True
    setattr(panel, request.param, "Night")
    return request.param, block


def test_a_bake_takes_what_was_chosen_even_if_another_has_its_old_name(field):
    setting, block = field
    block.name = "Dusk"
    getattr(bpy.data, KINDS[setting]).new("Night")
    assert getattr(panel_settings(bpy.context.scene), setting) == "Dusk"
    setattr(bpy.context.scene.vertex_ao, setting, "Night")
    assert getattr(panel_settings(bpy.context.scene), setting) == "Night"


def test_it_follows_across_saving_and_opening(field, tmp_path):
    setting, block = field
    block.name = "Dusk"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert getattr(bpy.context.scene.vertex_ao, setting) == "Dusk"
    getattr(bpy.data, KINDS[setting])["Dusk"].name = "Dawn"
    assert getattr(panel_settings(bpy.context.scene), setting) == "Dawn"
