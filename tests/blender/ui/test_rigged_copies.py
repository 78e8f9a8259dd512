"""The copy of a character moves as its source does."""

import bpy
import pytest
import scenes
from checks import near
from mathutils.bvhtree import BVHTree

import vertex_ao
from vertex_ao.hosts.blender.layout.pairing import Layout

pytestmark = pytest.mark.usefixtures("registered")
WAYS = [{}, {"detail": "AUTO"}, {"detail": "AUTO", "pose": "ANIMATED"}, {"join": True}]


@pytest.fixture
def cape():
    """A sheet under a ball. A keyed bone lifts one half, and drives a key that stretches it."""
    scenes.ball(radius=0.3, location=(-0.5, 0, 0.35))
    sheet = scenes.plane("Cape", cuts=2)
    rig = scenes.link("Rig", bpy.data.armatures.new("Rig"))
    scenes.select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    for name in ("Bone", "Root"):
        rig.data.edit_bones.new(name).tail = (0, 1, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    lifted = [vertex.index for vertex in sheet.data.vertices if vertex.co.x > 0.5]
    sheet.vertex_groups.new(name="Bone").add(lifted, 1, "REPLACE")
    sheet.vertex_groups.new(name="Root").add(sorted({*range(9)} - {*lifted}), 1, "REPLACE")
    sheet.modifiers.new("Rig", "ARMATURE").object = rig
    for frame, height in ((1, 0.2), (10, 0.6)):
        rig.pose.bones["Bone"].location.z = height
        rig.pose.bones["Bone"].keyframe_insert("location", frame=frame)
    sheet.shape_key_add()
    key = sheet.shape_key_add(name="Long")
    for point in key.data:
        point.co.y *= 2
    key.driver_add("value").driver.expression = "frame / 10"
    bpy.context.scene.frame_set(1)
    return sheet


def copied(obj, **settings):
    return bpy.data.objects[vertex_ao.bake_to_copy([obj], distance=1, **settings).baked[0]]


def surfaces_at(frame, obj):
    bpy.context.scene.frame_set(frame)
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return scenes.shown_positions(obj), [face.vertices[:] for face in shown.data.polygons]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("modifier", [None, "MIRROR", "TRIANGULATE"])
def test_it_follows_bones_and_driven_keys(cape, way, modifier):
    if modifier:
        cape.modifiers.new("Other", modifier)
        cape.modifiers.move(1, 0)
    if modifier == "MIRROR":
        cape.modifiers[0].use_mirror_merge = False
    wanted = {frame: surfaces_at(frame, cape) for frame in (10, 4)}
    for _ in range(2):
        copy = copied(cape, **way)
    for frame, (points, faces) in wanted.items():
        shown, tree = surfaces_at(frame, copy)[0], BVHTree.FromPolygons(points.tolist(), faces)
        assert (len(shown) > len(points)) == ("detail" in way)
        assert shown[: len(points)] == near(points, 1e-5)
        # A vertex in the middle of a face stays on it, since the bones do not turn.
        assert max(tree.find_nearest(point)[3] for point in shown) < 1e-4
    assert not Layout().edited
    assert cape.active_shape_key_index == 0 and not cape.show_only_shape_key


def test_animated_detail_has_the_shade_that_every_pose_has(cape):
    cape.shape_key_clear()
    lid = scenes.cube("Lid", 0.4, location=(0.5, 0, 0.25))
    lid.parent, lid.parent_type, lid.parent_bone = bpy.data.objects["Rig"], "BONE", "Bone"
    lid.location.y -= 1
    cape.vertex_groups["Bone"].remove(range(len(cape.data.vertices)))
    spots = [(-0.5, 0, 0), (0.5, 0, 0)]

    def shade(pose):
        """At `NORMAL` the noise at one spot is as large as the tolerance."""
        return scenes.colors_at(copied(cape, detail="AUTO", pose=pose, quality="HIGH"), spots)[:, 0]

    at_rest = shade("REST")
    bpy.context.scene.frame_set(10)
    highest = shade("CURRENT")
    assert highest[1] > at_rest[1] + 0.4
    animated = shade("ANIMATED")
    assert animated == near(highest, 0.05)


def test_an_edit_to_a_key_outdates_the_copy_or_makes_it_the_artists(cape):
    cape.data.shape_keys.key_blocks["Long"].driver_remove("value")
    cape.data.shape_keys.key_blocks["Long"].value = 0
    copy = copied(cape)
    cape.data.shape_keys.key_blocks["Long"].data[0].co.z = 5
    assert vertex_ao.stale() == [copy.name]
    bpy.ops.object.rebake_vertex_ao()
    point = copy.data.shape_keys.key_blocks["Long"].data[0]
    assert point.co.z == 5 and vertex_ao.stale() == []
    point.co.z = 7
    assert copied(cape).data.shape_keys.key_blocks["Long"].data[0].co.z == 7


def test_faces_that_change_with_the_pose_are_copied_in_one_pose(cape):
    cape.modifiers.new("Thick", "SOLIDIFY").thickness = 0.3
    cape.modifiers.new("Voxels", "REMESH").voxel_size = 0.2
    wanted = scenes.shown_positions(cape)
    report = vertex_ao.bake_to_copy([cape], pose="CURRENT")
    copy = bpy.data.objects[report.baked[0]]
    assert scenes.shown_positions(copy) == near(wanted, 1e-6)
    assert "pose_applied" in {note.code for note in report.notes}


def test_renaming_a_bone_is_no_edit_of_the_copy(cape):
    variable = cape.data.shape_keys.animation_data.drivers[0].driver.variables.new()
    variable.type, target = "TRANSFORMS", variable.targets[0]
    target.id, target.bone_target = bpy.data.objects["Rig"], "Bone"
    copy = copied(cape)
    bpy.data.armatures["Rig"].bones["Bone"].name = "Wing"
    assert "Wing" in copy.vertex_groups and not Layout().edited
    copy.vertex_groups["Wing"].name = "Mine"
    assert Layout().edited == {copy}
