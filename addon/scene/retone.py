"""Change the tone of a finished bake without tracing again."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import bpy

from ..arrays.geometry import Floats
from ..arrays.settings import Settings
from ..arrays.tone import toned
from . import attributes
from .modes import object_mode


@dataclass(frozen=True)
class Retoned:
    written: tuple[str, ...]  # object names
    stale: tuple[str, ...]  # changed or painted since the bake, and so left alone


class RawBake:
    """The untoned values of one bake. It holds no reference to Blender's data."""

    def __init__(self, settings: Settings, values: dict[int, Floats]) -> None:
        self.settings = settings
        self._values = values

    def covers(self, settings: Settings, objects: Iterable[bpy.types.Object]) -> bool:
        """Whether `retone` has anything to act on. Cheap enough to call while drawing."""
        same = (settings.attribute, settings.channel)
        return same == (self.settings.attribute, self.settings.channel) and any(
            obj.session_uid in self._values for obj in objects
        )

    def retone(self, settings: Settings, objects: Iterable[bpy.types.Object]) -> Retoned:
        """Apply the tone of `settings` to those of `objects` that were baked."""
        baked = [obj for obj in objects if self.covers(settings, [obj])]
        with object_mode(baked):
            for obj in baked:
                name = attributes.target_name(obj.data, settings)
                colors = attributes.read(obj.data, name)
                values = toned(self._values[obj.session_uid], settings)
                colors[:, attributes.CHANNELS[settings.channel]] = values[:, None]
                attributes.write(obj.data, name, colors)
        return Retoned(tuple(obj.name for obj in baked), ())
