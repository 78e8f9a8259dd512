"""Puts armatures at rest for as long as the scene is read."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import ExitStack
from typing import Any

import bpy

_SIMULATIONS = frozenset({"CLOTH", "SOFT_BODY"})


def is_baked_at_rest(obj: bpy.types.Object, pose: str) -> bool:
    """Under ANIMATED, that holds for the shape of a copy, and for a rig that only casts."""
    if obj.type != "ARMATURE" or pose == "CURRENT":
        return False
    return pose == "REST" or any(players(obj))


def players(block: Any) -> Iterator[tuple[Any, Any]]:
    """What plays an action on a data-block, with its NLA track or else None."""
    playback = block.animation_data
    if playback and playback.action:
        yield playback, None
    for track in playback.nla_tracks if playback else ():
        strips = list(track.strips)
        for strip in strips:
            strips += strip.strips  # of a meta strip
            if strip.action:
                yield strip, track


def rest(pose: str, undo: ExitStack, spared: Collection[Any] = ()) -> None:
    """Do this where simulations keep their caches."""
    if not bpy.data.armatures:
        return
    rigs = {obj for obj in bpy.data.objects if is_baked_at_rest(obj, pose) and obj not in spared}
    for armature in {rig.data for rig in rigs}:
        set_for_now(armature, "pose_position", "REST", undo)
    mute_simulations(rigs, undo)


def mute_simulations(rigs: Collection[Any], undo: ExitStack) -> None:
    """Cloth would stay where the current frame has it, while the body under it moves away."""
    for obj in bpy.data.objects if rigs else ():
        stack = obj.modifiers
        if obj.parent in rigs or any(m.type == "ARMATURE" and m.object in rigs for m in stack):
            for modifier in stack:
                if modifier.type in _SIMULATIONS:
                    set_for_now(modifier, "show_viewport", False, undo)


def set_for_now(owner: Any, name: str, value: Any, undo: ExitStack) -> None:
    if (before := getattr(owner, name)) != value:
        setattr(owner, name, value)
        undo.callback(setattr, owner, name, before)
