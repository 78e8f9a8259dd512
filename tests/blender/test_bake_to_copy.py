"""Bake to Copy applies the modifiers on a duplicate and leaves the original alone."""

import dataclasses

import bpy
import numpy as np
import pytest
import scenes
from checks import near
from scenes import UNDER_CEILING, ao

from vertex_ao.hosts.blender.bake import Bake, Recipient
from vertex_ao.hosts.blender.write.retone import retone
from vertex_ao.model.settings import Settings

SETTINGS = Settings(distance=1)


def _copies(objects, **settings):
    report = Bake(objects, dataclasses.replace(SETTINGS, **settings), Recipient.COPIES).finish()
    return [bpy.data.objects[name] for name in report.baked]


@pytest.fixture
def tiles():
    """An Array of one tile under the ceiling and one in the open."""
    floor = scenes.plane("Floor", collection=scenes.collection("Level"))
    scenes.ceiling()
    floor.modifiers.new("Array", "ARRAY").relative_offset_displace = (20, 0, 0)
    return floor


def test_each_array_copy_gets_its_own_values(tiles):
    scenes.material(tiles)
    bake = Bake([tiles], SETTINGS, Recipient.COPIES)
    assert len(bpy.data.objects) == 2  # so a cancelled bake leaves nothing
    copy = bpy.data.objects[bake.finish().baked[0]]
    assert ao(copy) == near([UNDER_CEILING] * 4 + [1] * 4)
    assert not copy.modifiers
    assert {each.name for each in copy.users_collection} == {"Baked Copies", "Level"}
    assert copy.active_material == tiles.active_material
    assert (len(tiles.modifiers), len(tiles.data.color_attributes)) == (1, 0)
    retone(dataclasses.replace(SETTINGS, invert=True), [copy, tiles])
    assert ao(copy) == near([1 - UNDER_CEILING] * 4 + [0] * 4)


def test_mask_and_multiply_by_reach_the_copy(tiles):
    tiles.vertex_groups.new(name="Mask").add(range(4), 0.5, "REPLACE")
    scenes.paint(tiles, "Paint", 0.5)
    (copy,) = _copies([tiles], mask="Mask", multiply_by="Paint", domain="POINT")
    assert ao(copy) == near([0.3125] * 4 + [0.5] * 4)


def test_children_follow_their_parents_copy(tiles):
    tiles.location.x = 1
    child = scenes.plane("Child", location=(3, 0, 0))
    child.parent = tiles
    child.matrix_parent_inverse.translation.y = 2
    parent_copy, child_copy = _copies([tiles])
    assert child_copy.parent == parent_copy
    assert scenes.corner_positions(child_copy) == near(scenes.corner_positions(child), 1e-6)


def test_a_mesh_whose_faces_all_come_from_modifiers():
    strip = scenes.from_faces("Disc", [(0.1, 0, 0), (1, 0, 0)], [], [(0, 1)])
    strip.modifiers.new("Screw", "SCREW")
    scenes.ceiling()
    scenes.plane(size=20, location=(0, 0, -0.5))
    assert ao(_copies([strip])[0]) == near(UNDER_CEILING)


def test_shape_keys_and_an_outline_stay_live():
    floor = scenes.plane()
    scenes.ceiling(height=0.9)
    floor.shape_key_add()
    raised = floor.shape_key_add()
    raised.value = 1
    for point in raised.data:
        point.co.z = 0.4
    scenes.material(floor, culled=True)
    floor.modifiers.new("Outline", "SOLIDIFY").use_flip_normals = True
    (copy,) = _copies([floor])
    assert ao(copy) == near(np.full(4, UNDER_CEILING))
    basis, key = copy.data.shape_keys.key_blocks
    assert [point.co.z for point in (basis.data[0], key.data[0])] == near([0, 0.4], 1e-6)
    assert key.value == 1
    assert [(m.name, m.show_viewport) for m in copy.modifiers] == [("Outline", True)]


def test_a_linked_object_with_an_outline(tmp_path):
    source = scenes.plane("Linked")
    scenes.material(source, culled=True)
    source.modifiers.new("Outline", "SOLIDIFY").use_flip_normals = True
    path = str(tmp_path / "library.blend")
    bpy.data.libraries.write(path, {source})
    bpy.data.batch_remove([source.data, source])
    with bpy.data.libraries.load(path, link=True) as (_, loaded):
        loaded.objects = ["Linked"]
    bpy.context.scene.collection.objects.link(loaded.objects[0])
    scenes.ceiling()
    Bake(loaded.objects, SETTINGS, Recipient.COPIES).finish()
    copy = bpy.data.objects["Linked_AO"]
    assert copy.data.library is None
    assert ao(copy) == near(UNDER_CEILING)
    assert loaded.objects[0].modifiers[0].show_viewport


@pytest.mark.parametrize("step", ["copies.objects.new_copy", "data.attributes.write"])
def test_a_failure_leaves_no_copies(tiles, monkeypatch, step):
    def fail(*_arguments):
        raise MemoryError

    monkeypatch.setattr(f"vertex_ao.hosts.blender.{step}", fail)
    before = [*bpy.data.objects, *bpy.data.meshes]
    with pytest.raises(MemoryError):
        _copies([tiles, bpy.data.objects["Ceiling"]])
    assert [*bpy.data.objects, *bpy.data.meshes] == before
