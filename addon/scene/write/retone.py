"""Change the tone of a finished bake without tracing again."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import bpy

from ...arrays.geometry import Floats
from ...arrays.settings import Settings
from ..modes import object_mode
from ..read.fingerprint import fingerprint
from ..select import plan
from . import attributes
from .raw_values import RawValues

TONE = ("strength", "contrast", "floor", "invert")


class Kept(NamedTuple):
    raw: RawValues  # objects that share a mesh share this
    mesh_uid: int
    geometry: int
    errors: Floats | None  # what each shown triangle cannot show of its shade


@dataclass(frozen=True)
class Retoned:
    written: tuple[str, ...]  # object names
    stale: tuple[str, ...]  # changed or painted since the bake, and so left alone


class RawBake:
    """The untoned values of one bake. It holds no reference to Blender's data."""

    def __init__(self, settings: Settings, kept: dict[int, Kept]) -> None:
        self.settings = settings
        self._kept = kept  # by the object's session_uid

    def covers(self, settings: Settings, objects: Iterable[bpy.types.Object]) -> bool:
        """Whether `retone` has anything to act on. It reads no mesh."""
        return bool(self._baked(settings, objects))

    def errors_of(self, obj: bpy.types.Object) -> Floats | None:
        kept = self._kept.get(obj.session_uid)
        return kept.errors if kept else None

    def retone(self, settings: Settings, objects: Iterable[bpy.types.Object]) -> Retoned:
        """Apply the tone of `settings` to those of `objects`, and their children, that were baked.

        Nothing is written once `settings` names another attribute or channel.
        """
        baked = self._baked(settings, objects)
        tone = {name: getattr(settings, name) for name in TONE}
        settings = dataclasses.replace(self.settings, **tone)
        writable = [obj for obj in baked if self._is_writable(obj)]
        with object_mode(writable):
            depsgraph = bpy.context.evaluated_depsgraph_get()
            fresh = [obj for obj in writable if self._has_its_shape(obj, depsgraph)]
            raws = {obj.data: self._kept[obj.session_uid].raw for obj in fresh}
            done = {mesh for mesh, raw in raws.items() if _rewrite(mesh, raw, settings)}
        return Retoned(
            tuple(obj.name for obj in baked if obj.data in done),
            tuple(obj.name for obj in baked if obj.data not in done),
        )

    def _baked(
        self, settings: Settings, objects: Iterable[bpy.types.Object]
    ) -> list[bpy.types.Object]:
        own = self.settings
        if (settings.attribute, settings.channel) != (own.attribute, own.channel):
            return []
        return [obj for obj in plan.chosen(objects, own) if obj.session_uid in self._kept]

    def _is_writable(self, obj: bpy.types.Object) -> bool:
        kept = self._kept[obj.session_uid]
        if obj.data.session_uid != kept.mesh_uid or attributes.why_unwritable(obj):
            return False
        needed = filter(None, (kept.raw.attribute, self.settings.multiply_by))
        return all(name in obj.data.color_attributes for name in needed)

    def _has_its_shape(self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> bool:
        # Moving an object aside to look at it leaves its colours, and so their tone, valid.
        return fingerprint(obj, depsgraph).geometry == self._kept[obj.session_uid].geometry


def _rewrite(mesh: bpy.types.Mesh, raw: RawValues, settings: Settings) -> bool:
    colors = raw.current(mesh, settings)
    if not raw.wrote(colors, settings):
        return False
    raw.apply(colors, mesh, settings)
    raw.store(colors, mesh, settings)
    return True
