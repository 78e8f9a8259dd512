"""The operators and properties, as a script uses them."""

import bpy
import numpy as np
import pytest
import scenes

from vertex_ao.model.settings import DECLARATIONS
from vertex_ao.ui.operators.report import report_lines
from vertex_ao.ui.panels.progress import progress_text

pytestmark = pytest.mark.usefixtures("registered")
bake = bpy.ops.object.bake_vertex_ao


def test_the_panel_and_the_operator_have_every_setting_with_its_default():
    for rna in (bake.get_rna_type(), bpy.context.scene.vertex_ao.bl_rna):
        for name, declaration in DECLARATIONS.items():
            prop = rna.properties[name]
            default = (
                prop.default_array[:] if isinstance(declaration.default, tuple) else prop.default
            )
            assert default == pytest.approx(declaration.default), name


def test_what_is_not_passed_comes_from_the_panel_and_is_not_remembered(floor):
    bpy.context.scene.vertex_ao.strength = 0.5
    bake(strength=1, attribute="Passed")
    bake()
    assert scenes.ao(floor, "Passed") == pytest.approx(0.25, abs=0.02)
    assert scenes.ao(floor) == pytest.approx(0.625, abs=0.02)


def test_a_script_can_override_the_selection(floor):
    scenes.select()
    with bpy.context.temp_override(selected_objects=[floor]):
        bake()
    assert scenes.ao(floor) == pytest.approx(0.25, abs=0.02)


def test_an_edited_object_is_baked_even_if_it_is_not_selected(floor):
    bpy.ops.object.mode_set(mode="EDIT")
    floor.select_set(False)
    bake()
    bpy.ops.object.mode_set(mode="OBJECT")
    assert scenes.ao(floor) == pytest.approx(0.25, abs=0.02)


def test_the_button_is_disabled_until_there_is_a_mesh_and_says_so():
    root = scenes.link("Root")
    scenes.select(root)
    with pytest.raises(RuntimeError, match="Select a mesh object"):
        bake()
    scenes.cube().parent = root
    bpy.context.view_layer.update()
    assert bake() == {"FINISHED"}


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"attribute": "position"}, "not a color attribute"),
        ({"method": "VIEWPOINT", "views": 3}, "views must be"),
    ],
)
def test_a_refusal_is_one_plain_message(floor, wrong, message):
    with pytest.raises(RuntimeError, match=message) as refusal:
        bake(**wrong)
    assert "Traceback" not in str(refusal.value)
    assert not floor.data.color_attributes


def test_reset_takes_the_panels_channel(floor):
    painted = scenes.paint(floor, "AO")
    bpy.context.scene.vertex_ao.channel = "G"
    bpy.ops.object.reset_vertex_ao()
    painted[:, 1] = 1
    assert np.array_equal(scenes.colors(floor), painted)


def test_bake_to_copy_selects_the_copy_and_gives_it_to_the_tone_sliders(floor):
    bpy.ops.object.bake_vertex_ao_to_copy()
    (copy,) = bpy.context.selected_objects
    bpy.context.scene.vertex_ao.invert = True
    assert not floor.data.color_attributes
    assert scenes.ao(copy) == pytest.approx(0.75, abs=0.02)


def test_the_report_selects_the_objects_of_a_line(floor):
    hull = scenes.cube("UCX_Floor", location=(9, 0, 0))
    scenes.select(floor, hull)
    bake()
    bpy.ops.object.select_vertex_ao_reported(line=1)
    assert bpy.context.selected_objects == [hull]
    bpy.ops.object.select_vertex_ao_reported(line=0)
    assert bpy.context.selected_objects == [floor]
    floor.hide_set(True)
    assert bpy.ops.object.select_vertex_ao_reported(line=0) == {"CANCELLED"}


def test_a_fix_of_the_report_runs_on_its_objects_with_the_settings_of_the_bake(floor):
    floor.modifiers.new("Array", "ARRAY")
    bake(attribute="Passed", strength=0.5)
    (line,) = (number for number, remark in enumerate(report_lines()) if remark.fixes)
    scenes.select(scenes.cube(location=(0, 0, -9)))
    assert bpy.ops.object.apply_vertex_ao_fix(line=line) == {"FINISHED"}
    (copy,) = bpy.context.selected_objects
    assert len(copy.data.polygons) == 2 * len(floor.data.polygons)
    assert scenes.ao(copy, "Passed") == pytest.approx(0.625, abs=0.02)
    assert bpy.ops.object.apply_vertex_ao_fix(line=99) == {"CANCELLED"}


def test_the_pinned_distance_is_the_one_that_the_bake_would_choose():
    scenes.select(scenes.cube(size=2))
    panel = bpy.context.scene.vertex_ao
    bpy.ops.object.pin_vertex_ao_distance()
    assert panel.distance == pytest.approx(0.1 * 12**0.5)
    bpy.ops.object.pin_vertex_ao_distance()
    assert panel.distance == 0


def test_settings_and_roles_are_saved_and_the_preview_is_not(floor, tmp_path):
    path = str(tmp_path / "saved.blend")
    bpy.context.scene.vertex_ao.quality = "HIGH"
    bpy.context.window_manager.vertex_ao.preview = True
    floor.vertex_ao_role = "CAST_ONLY"
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.open_mainfile(filepath=path)
    assert bpy.context.scene.vertex_ao.quality == "HIGH"
    assert bpy.data.objects["Floor"].vertex_ao_role == "CAST_ONLY"
    assert not bpy.context.window_manager.vertex_ao.preview


def test_everything_has_a_tooltip():
    scene, manager = bpy.context.scene, bpy.context.window_manager
    groups = [
        group.bl_rna for group in (scene.vertex_ao, scene.vertex_ao_display, manager.vertex_ao)
    ]
    names = [name for name in dir(bpy.ops.object) if "vertex_ao" in name]
    operators = [getattr(bpy.ops.object, name).get_rna_type() for name in names]
    properties = [prop for rna in groups + operators for prop in rna.properties if prop.is_runtime]
    properties.append(bpy.types.Object.bl_rna.properties["vertex_ao_role"])
    items = [item for prop in properties for item in getattr(prop, "enum_items", ())]
    assert len(operators) >= 7
    assert [
        each.identifier for each in operators + properties + items if not each.description
    ] == []


@pytest.mark.parametrize(
    ("progress", "seconds", "text"),
    [(0, 1, "0%"), (0.25, 2.1, "25%, 7 s left"), (0.1, 20, "10%, 3 min left")],
)
def test_time_left(progress, seconds, text):
    assert progress_text(progress, seconds) == text
