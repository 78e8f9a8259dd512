"""Shows objects in poses from their actions.

The values of the curves are written straight to the properties. So the frame, the active action and
the NLA stay as they are, and nothing else in the scene is animated or simulated again.
"""

from __future__ import annotations

import functools
import re
import zlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....baking.moments import moments, most_distinct
from ....model.geometry import Doubles
from ..data.fingerprint import checksum
from ..data.journal import Changes
from ..data.meshes import column
from ..data.poses import curves_of, mute_simulations, players, property_at, rest
from ..layout import contents

# Other curves may change which objects there are, or which faces.
_POSING = re.compile(
    r'(^|\.)(delta_)?(location|rotation_(euler|quaternion|axis_angle)|scale|influence)$|"\](\.value)?$'
)


class _Channel(NamedTuple):
    """One animated number."""

    block: Any
    path: str
    component: int

    def read(self) -> float:
        value = self.block.path_resolve(self.path)
        return float(value[self.component] if hasattr(value, "__len__") else value)

    def write(self, number: float) -> None:
        value = self.block.path_resolve(self.path)
        owner, name, is_custom = property_at(self.block, self.path)
        if hasattr(value, "__len__"):
            value[self.component] = type(value[self.component])(number)
        elif is_custom:
            owner[name] = type(value)(number)
        else:
            setattr(owner, name, number)

    def unanimated(self) -> float:
        """A bone that an action leaves out is at rest, and not where another action left it."""
        owner, _, name = self.path.rpartition(".")
        if self.path.startswith("pose.bones") and owner.endswith('"]') and name != "influence":
            with suppress(KeyError, ValueError):  # a custom property with a dot in its name
                declared = self.block.path_resolve(owner).bl_rna.properties[name]
                return float(declared.default_array[self.component])
        return self.read()


_Clip = dict[_Channel, bpy.types.FCurve]  # the curves that play together


class Actions:
    """The poses that stand for all the actions of some objects. There may be none."""

    def __init__(self, objects: Iterable[bpy.types.Object], quality: str) -> None:
        self._blocks = _movers(objects)
        clips = _clips(self._blocks)
        self._channels = list(dict.fromkeys(channel for clip in clips for channel in clip))
        self.poses: list[Doubles] = []
        if clips:
            unanimated = [channel.unanimated() for channel in self._channels]
            curve_count = sum(map(len, clips))
            poses = np.vstack([self._sampled(clip, unanimated, curve_count) for clip in clips])
            is_length = np.array([each.path.endswith("location") for each in self._channels])
            self.poses = list(poses[most_distinct(poses, is_length, quality)])

    @contextmanager
    def playing(self) -> Iterator[None]:
        """Call `show` inside this block, and do this where simulations keep their caches."""
        moved = {channel.block for channel in self._channels}
        rigs = {each for each in moved if getattr(each, "type", None) == "ARMATURE"}
        with Changes() as undo:
            undo.callback(bpy.context.view_layer.update)
            rest("AUTO", undo, spared=self._blocks)
            for rig in rigs:
                undo.set(rig.data, "pose_position", "POSE")
            mute_simulations(rigs, undo)
            undo.callback(self.show, [channel.read() for channel in self._channels])
            yield

    def show(self, pose: Iterable[float]) -> None:
        for channel, number in zip(self._channels, pose, strict=True):
            channel.write(float(number))
        for block in {channel.block for channel in self._channels}:
            block.update_tag()  # a custom property tells nobody that it has changed

    def _sampled(self, clip: _Clip, unanimated: Sequence[float], curve_count: int) -> Doubles:
        keys = [column(each.keyframe_points, "co", np.float32, 2)[:, 0] for each in clip.values()]
        ends = [end for curve in clip.values() for end in curve.range()]
        times = moments(np.concatenate([*keys, ends]), curve_count).tolist()
        poses = np.tile(unanimated, (len(times), 1))
        for index, channel in enumerate(self._channels):
            if channel in clip:
                poses[:, index] = list(map(clip[channel].evaluate, times))
        return poses


def actions_sums(objects: Iterable[bpy.types.Object]) -> dict[int, int]:
    """By session_uid, a checksum of the curves that pose each object. It samples none of them."""

    @functools.cache  # the parts of a character share their rig
    def block_sum(block: Any) -> int:
        sums = (sum(map(_curve_sum, clip.values())) for clip in _clips([block]))
        return sum(zlib.crc32(str(each).encode()) for each in sums)

    def may_play(block: Any) -> bool:
        return bool(block.animation_data) or getattr(block, "type", None) == "ARMATURE"

    return {o.session_uid: sum(map(block_sum, filter(may_play, _movers([o])))) for o in objects}


def _curve_sum(curve: bpy.types.FCurve) -> int:
    keys = curve.keyframe_points
    arrays = [column(keys, name, np.float32, 2) for name in ("co", "handle_left", "handle_right")]
    arrays += [column(keys, name, np.int32) for name in ("interpolation", "easing")]
    arrays.append(column(curve.sampled_points, "co", np.float32, 2))
    modifiers = [contents.of_struct(each, {}) for each in curve.modifiers]
    described = curve.data_path, curve.array_index, curve.extrapolation, modifiers
    return zlib.crc32(repr(described).encode(), checksum(*arrays))


def _movers(objects: Iterable[bpy.types.Object]) -> dict[Any, None]:
    """The objects, their shape keys, and all that they hang from, follow or are deformed by."""
    found: dict[Any, None] = {}
    waiting = list(objects)
    for obj in waiting:
        if obj is None or obj in found:
            continue
        found[obj] = None
        if keys := getattr(obj.data, "shape_keys", None):
            found[keys] = None
        waiting += [obj.parent, *(getattr(each, "object", None) for each in obj.modifiers)]
        for part in (obj, *(obj.pose.bones if obj.pose else ())):
            for name in ("target", "pole_target"):
                waiting += (getattr(each, name, None) for each in part.constraints)
    return found


def _clips(blocks: Iterable[Any]) -> list[_Clip]:
    """The active actions play together, and so do the strips on NLA tracks of one name.

    An armature also plays each action for its bones that no object has, as an FBX file's takes are.
    """
    clips: dict[Hashable, _Clip] = defaultdict(dict)
    assigned = {player.action for obj in bpy.data.objects for player, _ in players(obj)}
    for block in blocks:
        counts: dict[str | None, int] = defaultdict(int)
        for player, track in players(block):
            name = track and track.name
            counts[name] += 1
            curves = curves_of(player.action, getattr(player, "action_slot", None))
            clips[name, counts[name]].update(_fitting(block, curves))
        if getattr(block, "type", None) == "ARMATURE":
            for action in bpy.data.actions:
                if action not in assigned:
                    for slot in getattr(action, "slots", [None]):
                        fitting = dict(_fitting(block, curves_of(action, slot)))
                        if any(channel.path.startswith("pose.") for channel in fitting):
                            clips[action].update(fitting)
    return [clip for clip in clips.values() if clip]


def _fitting(
    block: Any, curves: Iterable[bpy.types.FCurve]
) -> Iterator[tuple[_Channel, bpy.types.FCurve]]:
    for curve in curves:
        channel = _Channel(block, curve.data_path, curve.array_index)
        if not curve.mute and not curve.is_empty and _POSING.search(channel.path):
            with suppress(ValueError, IndexError, TypeError):  # it was made for other data
                channel.read()
                yield channel, curve
