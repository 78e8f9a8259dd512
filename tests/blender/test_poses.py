"""Armatures are baked at rest, as shown, or over their actions, and are left as they were."""

import bpy
import numpy as np
import pytest
import scenes
from checks import named, near
from scenes import ao

from vertex_ao import bake, bake_to_copy, stale
from vertex_ao.hosts.blender.bake import Bake, Recipient
from vertex_ao.hosts.blender.data.poses import curves_of
from vertex_ao.model.settings import Settings


def lid(keys=()):
    """A floor and a ceiling that a bone moves. At rest it is at 0.5, and now at 0.25."""
    floor, ceiling = scenes.floor_and_ceiling()
    rig = scenes.link("Rig", bpy.data.armatures.new("Rig"))
    scenes.select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("Bone").tail = (0, 1, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    ceiling.vertex_groups.new(name="Bone").add(range(4), 1, "REPLACE")
    ceiling.modifiers.new("Rig", "ARMATURE").object = rig
    bone = rig.pose.bones["Bone"]
    for frame, height in enumerate(keys):
        bone.location.z = height - 0.5
        bone.keyframe_insert("location", frame=10 * frame)
    bpy.context.scene.frame_set(3)
    bone.location.z = -0.25
    return floor, ceiling, rig


@pytest.mark.parametrize(
    ("pose", "keys", "height"),
    [
        ("AUTO", (), 0.25),
        ("AUTO", (0.1, 0.8), 0.5),
        ("REST", (), 0.5),
        ("CURRENT", (0.1, 0.8), 0.25),
        ("ANIMATED", (0.1, 0.8, 0.2), 0.8),
        ("ANIMATED", (), 0.25),
    ],
)
def test_each_pose_and_that_the_scene_stays(pose, keys, height):
    floor, ceiling, rig = lid(keys)
    bake([floor, ceiling], distance=1, pose=pose)
    assert ao(floor) == near(height**2, 0.03)
    assert (rig.data.pose_position, bpy.context.scene.frame_current) == ("POSE", 3)
    shown = ceiling.evaluated_get(bpy.context.evaluated_depsgraph_get())
    assert (shown.matrix_world @ shown.data.vertices[0].co).z == pytest.approx(0.25)


@pytest.mark.parametrize("pose", ["AUTO", "ANIMATED"])
def test_a_pose_is_no_change_during_the_bake_and_a_copy_is_at_rest(pose):
    floor, ceiling, _ = lid((0.1, 0.8))
    ceiling.modifiers.new("Cuts", "SUBSURF").subdivision_type = "SIMPLE"
    settings = Settings(distance=1, pose=pose)
    assert not Bake([floor, ceiling], settings).finish().skipped
    copy = bpy.data.objects[Bake([ceiling], settings, Recipient.COPIES).finish().baked[0]]
    assert scenes.corner_positions(copy)[:, 2] == pytest.approx(0.5)


def test_a_character_bakes_alike_at_every_frame_and_lighter_in_motion(shared_folder):
    bpy.ops.import_scene.gltf(filepath=str(shared_folder / "assets/rigged_knight.glb"))
    parts = [obj for obj in bpy.context.selected_objects if obj.type == "MESH"]

    def values(frame, **settings):
        bpy.context.scene.frame_set(frame)
        report = bake(parts, quality="DRAFT", **settings)
        return np.concatenate([ao(part) for part in parts]), report

    first, report = values(1)
    assert np.array_equal(values(9)[0], first)
    assert values(1, pose="ANIMATED")[0].mean() > first.mean() + 0.02
    assert {"Rectangle_Shield", "Spike_Shield"} & named(report.notes, "bake each alone")
    assert "Knight_Head" not in named(report.notes, "bake each alone")


@pytest.mark.parametrize("baker", [bake, bake_to_copy])
def test_an_edited_action_outdates_an_animated_bake(registered, baker):
    floor, ceiling, rig = lid((0.1, 0.4, 0.2))
    baker([floor, ceiling], distance=1, pose="ANIMATED")
    bpy.context.scene.frame_set(17)
    assert not stale()
    bone = rig.pose.bones["Bone"]
    bone.location.z = 0.8 - 0.5
    bone.keyframe_insert("location", frame=10)
    assert len(stale()) == 2
    bpy.ops.object.rebake_vertex_ao()
    assert ao(bpy.data.objects.get(f"{floor.name}_AO", floor)) == near(0.8**2, 0.03)
    assert not stale()
    take = rig.animation_data.action.copy()  # no object has it, as with an FBX file's takes
    assert len(stale()) == 2
    bpy.data.actions.remove(take)
    assert not stale()
    playback = rig.animation_data
    curve = curves_of(playback.action, getattr(playback, "action_slot", None))[2]
    curve.modifiers.new("NOISE")
    assert len(stale()) == 2


def test_an_edited_action_leaves_a_bake_at_rest_up_to_date():
    floor, ceiling, rig = lid((0.1, 0.4))
    bake([floor, ceiling], distance=1)
    rig.pose.bones["Bone"].keyframe_insert("location", frame=10)
    assert not stale()
