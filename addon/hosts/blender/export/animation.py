"""Keeps the values that the user has changed and not keyed.

The exporters step through frames and try actions on objects. That overwrites every animated value
in the file, and after an error leaves the wrong frame or action in place.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import bpy

from ..data.poses import players, property_at
from .changes import ExportChanges

_TRANSFORM = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")
_PLAYBACK = ("action_slot", "action", "use_tweak_mode", "use_nla")  # restored in reverse order


def keep_unkeyed_values(exported: Sequence[Any], changes: ExportChanges) -> None:
    animated = [each for each in _data_blocks() if getattr(each, "animation_data", None)]
    for block in animated:
        _keep_paths(block, _paths({each.action for each, _ in players(block)}), changes)
    # The exporters may give these any action, and reset them between two actions.
    any_path = _paths(bpy.data.actions)
    for obj in exported:
        if obj.animation_data:
            _keep_paths(obj, any_path, changes)
        for part in (obj, *(obj.pose.bones if obj.pose else ())):
            changes.keep(part, *_TRANSFORM)
        keys = getattr(obj.data, "shape_keys", None)
        for key in keys.key_blocks if keys else ():
            changes.keep(key, "value")

    # The playback settings are restored before the values above, which they would overwrite.
    changes.callback(bpy.context.view_layer.update)
    scene = bpy.context.scene
    changes.callback(_go_to_frame, scene, scene.frame_current, scene.frame_subframe)
    for block in animated:
        playback = block.animation_data
        changes.keep(playback, *(name for name in _PLAYBACK if hasattr(playback, name)))
        for track in playback.nla_tracks:
            changes.keep(track, "mute", "is_solo")
            for strip in track.strips:
                changes.keep(strip, "mute")
    for armature in bpy.data.armatures:
        changes.keep(armature, "pose_position")


def _data_blocks() -> Iterator[Any]:
    for kind in bpy.data.bl_rna.properties:
        if kind.type == "COLLECTION" and kind.identifier != "all_ids":
            for block in getattr(bpy.data, kind.identifier):
                yield block
                if (tree := getattr(block, "node_tree", None)) and tree.is_embedded_data:
                    yield tree


def _paths(actions: Iterable[Any]) -> set[str]:
    holders = list(actions)
    if bpy.app.version >= (4, 4):
        strips = (strip for each in holders for layer in each.layers for strip in layer.strips)
        holders = [bag for strip in strips for bag in strip.channelbags]
    return {curve.data_path for each in holders for curve in each.fcurves}


def _keep_paths(block: Any, paths: Iterable[str], changes: ExportChanges) -> None:
    for path in paths:
        with contextlib.suppress(ValueError):  # the action was made for other data
            block.path_resolve(path)
            owner, name, is_custom = property_at(block, path)
            (changes.keep_custom if is_custom else changes.keep)(owner, name)


def _go_to_frame(scene: Any, frame: int, subframe: float) -> None:
    if (scene.frame_current, scene.frame_subframe) != (frame, subframe):
        scene.frame_set(frame, subframe=subframe)
