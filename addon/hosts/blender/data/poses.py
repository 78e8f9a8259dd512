"""Puts armatures at rest for as long as the scene is read."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import Any

import bpy

from .journal import Changes

_CUSTOM_PROPERTY = re.compile(r'(.*)\["((?:[^"\\]|\\.)*)"\]')
_SIMULATIONS = frozenset({"CLOTH", "SOFT_BODY"})


def is_baked_at_rest(obj: bpy.types.Object, pose: str) -> bool:
    """Under ANIMATED, that holds for the shape of a copy, and for a rig that only casts."""
    if obj.type != "ARMATURE" or pose == "CURRENT":
        return False
    return pose == "REST" or any(players(obj))


def armature_modifiers(obj: bpy.types.Object) -> list[bpy.types.Modifier]:
    return [m for m in obj.modifiers if m.type == "ARMATURE" and m.show_viewport and m.object]


def armatures_of(obj: bpy.types.Object) -> list[bpy.types.Object]:
    """The armatures that deform the object, as its parent or through a modifier."""
    above = [obj.parent] if obj.parent and obj.parent_type == "ARMATURE" else []
    return above + [modifier.object for modifier in armature_modifiers(obj)]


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


def property_at(block: Any, path: str) -> tuple[Any, str, bool]:
    """For a curve's path: what has the property, its name, and whether it is a custom one."""
    if custom := _CUSTOM_PROPERTY.fullmatch(path):
        owner, name = custom[1], bpy.utils.unescape_identifier(custom[2])
    else:
        owner, _, name = path.rpartition(".")
    return block.path_resolve(owner) if owner else block, name, bool(custom)


def curves_of(action: bpy.types.Action, slot: Any) -> list[bpy.types.FCurve]:
    if bpy.app.version < (4, 4):
        return list(action.fcurves)
    strips = (strip for layer in action.layers for strip in layer.strips)
    bags = (strip.channelbag(slot) for strip in strips) if slot else ()
    return [curve for bag in bags if bag for curve in bag.fcurves]


def rest(pose: str, changes: Changes, spared: Collection[Any] = ()) -> None:
    """Do this where simulations keep their caches."""
    if not bpy.data.armatures:
        return
    rigs = {obj for obj in bpy.data.objects if is_baked_at_rest(obj, pose) and obj not in spared}
    for armature in {rig.data for rig in rigs}:
        changes.set(armature, "pose_position", "REST")
    mute_simulations(rigs, changes)


def mute_simulations(rigs: Collection[Any], changes: Changes) -> None:
    """Cloth would stay where the current frame has it, while the body under it moves away."""
    for obj in bpy.data.objects if rigs else ():
        stack = obj.modifiers
        if obj.parent in rigs or any(m.type == "ARMATURE" and m.object in rigs for m in stack):
            for modifier in stack:
                if modifier.type in _SIMULATIONS:
                    changes.set(modifier, "show_viewport", False)
