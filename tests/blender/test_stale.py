"""Nothing is written from values that no longer fit: not after a wait, nor by the live tone."""

import dataclasses

import bpy
import pytest
import scenes
from checks import named, near
from scenes import UNDER_CEILING, ao, colors

from vertex_ao import BakeError
from vertex_ao.core.job import Cancelled
from vertex_ao.hosts.blender.bake import Bake
from vertex_ao.hosts.blender.write.retone import retone, stored_tones
from vertex_ao.model.settings import Settings

SETTINGS = Settings(distance=1)
HALF = dataclasses.replace(SETTINGS, strength=0.5)


def _enter_edit_mode(obj):
    scenes.select(obj)
    bpy.ops.object.mode_set(mode="EDIT")


RESHAPING = {
    "vertex moved": lambda obj: setattr(obj.data.vertices[0], "co", (0, 0, -1)),
    "vertex added": lambda obj: obj.data.vertices.add(1),
    "faces flipped": lambda obj: obj.data.flip_normals(),
    "mesh replaced": lambda obj: setattr(obj, "data", obj.data.copy()),
    "modifier added": lambda obj: obj.modifiers.new("Subdivision", "SUBSURF"),
}
MEANWHILE = RESHAPING | {
    "moved": lambda obj: setattr(obj, "location", (0, 0, -1)),
    "name taken": lambda obj: obj.vertex_groups.new(name="AO"),
    "mode changed": _enter_edit_mode,
    "deleted": lambda obj: bpy.data.objects.remove(obj),
}


@pytest.fixture
def floors():
    return scenes.floor_and_ceiling()[0], scenes.plane("Other", location=(3, 0, 0))


def _bake(objects, settings=SETTINGS):
    Bake(objects, settings).finish()


@pytest.mark.parametrize("change", MEANWHILE)
def test_an_object_that_changed_during_the_bake_is_skipped(floors, change):
    bake = Bake(floors, SETTINGS)
    MEANWHILE[change](floors[0])
    report = bake.finish()
    assert (report.baked, named(report.skipped, "")) == (("Other",), {"Floor"})
    assert ao(floors[1]) == near(UNDER_CEILING)
    assert [mesh.name for mesh in bpy.data.meshes if mesh.color_attributes] == ["Other"]


def test_renaming_and_painting_during_the_bake_lose_nothing(floors):
    bake = Bake(floors[:1], dataclasses.replace(SETTINGS, channel="A"))
    floors[0].name = "Renamed"
    painted = scenes.paint(floors[0], "Paint")
    assert bake.finish().baked == ("Renamed",)
    assert (colors(floors[0], "Paint")[:, :3] == painted[:, :3]).all()
    assert colors(floors[0], "Paint")[:, 3] == near(UNDER_CEILING)


def test_opening_a_file_during_the_bake(floors, tmp_path):
    path = str(tmp_path / "same.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bake = Bake(floors, SETTINGS)
    bpy.ops.wm.open_mainfile(filepath=path)
    with pytest.raises(BakeError, match="deleted"):
        bake.finish()
    assert not any(mesh.color_attributes for mesh in bpy.data.meshes)


def test_undoing_an_edit_during_the_bake(floors):
    bpy.ops.ed.undo_push(message="Start")
    floors[0].location.z = 0.1
    bpy.context.view_layer.update()
    bpy.ops.ed.undo_push(message="Move")
    bake = Bake(floors, SETTINGS)
    bpy.ops.ed.undo()
    assert bake.finish().baked == ("Other",)


def test_cancelling_leaves_the_old_colours(floors):
    painted = scenes.paint(floors[0], "AO")
    bake = Bake(floors, dataclasses.replace(SETTINGS, rays=65536))
    bake.cancel()
    with pytest.raises(Cancelled):
        bake.finish()
    assert (colors(floors[0]) == painted).all()


@pytest.mark.parametrize("data_type", ["FLOAT_COLOR", "BYTE_COLOR"])
@pytest.mark.parametrize("domain", ["CORNER", "POINT"])
def test_retone_equals_a_new_bake_and_never_compounds(floors, data_type, domain):
    floor = floors[0]
    scenes.paint(floor, "Paint")
    floor.vertex_groups.new(name="Mask").add(range(5), 0.7, "REPLACE")
    first = Settings(
        distance=1, data_type=data_type, domain=domain, multiply_by="Paint", mask="Mask"
    )
    tuned = dataclasses.replace(first, strength=0.7, contrast=2, floor=0.6, invert=True)
    _bake([floor], tuned)
    expected = colors(floor)
    _bake([floor], first)
    baked = colors(floor)
    for settings, result in ((tuned, expected), (tuned, expected), (first, baked)):
        assert retone(settings, [floor]).written == ("Floor",)
        assert (colors(floor) == result).all()


def test_retone_touches_only_the_given_objects_and_the_same_channel(floors):
    _bake(floors)
    for other in ({"channel": "R"}, {"attribute": "Other"}):
        assert not stored_tones(dataclasses.replace(HALF, **other), floors)
        assert not retone(dataclasses.replace(HALF, **other), floors).written
    assert retone(HALF, [floors[0], scenes.cube()]).written == ("Floor",)
    assert ao(floors[0]) == near(0.625)
    assert ao(floors[1]) == near(UNDER_CEILING)


def test_retone_refuses_what_was_painted_since(floors):
    _bake(floors)
    floors[0].data.color_attributes["AO"].data[3].color[1] = 0.9
    before = colors(floors[0])
    outcome = retone(HALF, floors)
    assert (outcome.written, outcome.refused) == (("Other",), ("Floor",))
    assert (colors(floors[0]) == before).all()


@pytest.mark.parametrize("change", RESHAPING)
def test_the_raw_values_follow_an_edit(floors, change):
    _bake(floors)
    RESHAPING[change](floors[0])
    before = ao(floors[0])
    assert retone(HALF, floors).written == ("Floor", "Other")
    assert ao(floors[0]) == pytest.approx((1 + before) / 2, abs=1e-6)


def test_retone_of_alpha_keeps_colours_painted_since(floors):
    _bake(floors, dataclasses.replace(SETTINGS, channel="A"))
    floors[0].data.color_attributes["AO"].data[0].color[0] = 0.125
    retone(dataclasses.replace(HALF, channel="A"), floors)
    assert colors(floors[0])[0] == near([0.125, 1, 1, 0.625])


def test_retone_goes_on_after_an_undo_and_in_edit_mode(floors):
    _bake(floors)
    bpy.ops.ed.undo_push(message="Bake")
    retone(dataclasses.replace(SETTINGS, invert=True), floors)
    bpy.ops.ed.undo_push(message="Invert")
    bpy.ops.ed.undo()
    floor = bpy.data.objects["Floor"]
    _enter_edit_mode(floor)
    assert retone(HALF, [floor]).written == ("Floor",)
    bpy.ops.object.mode_set(mode="OBJECT")
    assert ao(floor) == near(0.625)
