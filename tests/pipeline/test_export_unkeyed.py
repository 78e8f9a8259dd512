"""An export keeps what the user has changed and not keyed, on any data, and after a failure too."""

import contextlib

import bpy
import numpy as np
import pytest
from painted import cube, export, material, rig, surface

from vertex_ao.hosts.blender.export import fbx, gltf


def keyed_then_changed(owner, path, first, last, now):
    """Key a value at two frames. Returns a way to change it, and to tell that it is so still."""

    def put(value):
        owner.__setitem__(path[2:-2], value) if "[" in path else setattr(owner, path, value)

    for frame, value in ((1, first), (9, last)):
        put(value)
        owner.keyframe_insert(path, frame=frame)
    return (lambda: put(now)), lambda: np.allclose(owner.path_resolve(path), now)


def fail_in_the_middle(*_arguments):
    """As an exporter that stops while it samples another action."""
    armature = bpy.data.objects["Rig"]
    armature.animation_data.action = bpy.data.actions["Other"]
    armature.data.pose_position = "REST"
    bpy.context.scene.frame_set(8)
    raise OSError("broken")


@pytest.mark.parametrize("fails", [False, True])
@pytest.mark.parametrize(("name", "module"), [("a.glb", gltf), ("a.fbx", fbx)])
def test_unkeyed_values_stay(tmp_path, monkeypatch, name, module, fails):
    obj, bystander = cube(), cube("Bystander")
    armature, other_rig = rig(obj), rig(bystander)
    other_rig.animation_data.action.name = "Other"
    bone, other_bone = armature.pose.bones[0], other_rig.pose.bones[0]
    obj.shape_key_add()
    obj["size"] = 0.0
    bpy.ops.object.light_add()
    values = [
        keyed_then_changed(*each)
        for each in [
            (obj, "location", (0, 0, 0), (0, 3, 0), (9, 9, 9)),
            (bystander, "rotation_euler", (0, 0, 0), (0, 3, 0), (7, 8, 9)),
            (obj, '["size"]', 1.0, 2.0, 5.0),
            (bone, "scale", (1, 1, 1), (2, 2, 2), (-1, 3, 1)),
            (other_bone, "location", (0, 0, 0), (2, 2, 2), (4, 3, 1)),
            (obj.shape_key_add(), "value", 0, 0.2, 0.75),
            (surface(material(obj)).inputs["Roughness"], "default_value", 0, 0.2, 0.75),
            (obj.modifiers.new("Push", "DISPLACE"), "strength", 0, 0.2, 0.75),
            (bpy.context.object.data, "energy", 1, 2, 50),
        ]
    ]
    scene = bpy.context.scene
    scene.frame_set(4, subframe=0.5)
    for change, _ in values:
        change()
    bone.location = (1, 2, 3)  # which only the other action keys
    if fails:
        monkeypatch.setattr(module, "write", fail_in_the_middle)
    with pytest.raises(RuntimeError, match="broken") if fails else contextlib.nullcontext():
        export(tmp_path / name, obj)
    bpy.context.view_layer.update()
    assert [holds() for _, holds in values] == [True] * len(values)
    assert bone.location[:] == (1, 2, 3)
    assert (armature.animation_data.action.name, armature.data.pose_position) == ("Swing", "POSE")
    assert (bpy.context.scene, scene.frame_current_final) == (scene, 4.5)
    assert bpy.data.scenes.keys() == ["Scene"]
