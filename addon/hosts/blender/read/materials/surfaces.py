"""All that one material does to light: what the interpreter reads, and queries for the rest."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .graph import tree_of
from .layers import Layers
from .lobes import USUAL_GLOSS, Lobe, Question
from .nodes import TreeReader
from .paint import BLACK, UNKNOWN, Paint
from .queries import Query
from .signals import Number, Textured, clamped, combined

GRAY = 0.8  # that of Blender's default surface
CAMERA, DIFFUSE, SHADOW = "Is Camera Ray", "Is Diffuse Ray", "Is Shadow Ray"
# The core multiplies emission by opacity, so a clear surface that glows has to stop a little.
_LEAST_GLOWING_OPACITY = 8 / 255


class Quotient(NamedTuple):
    """A lobe that is left to Cycles, and the opacity that the core will multiply it by."""

    query: Query
    opacity: Query | float
    least_opacity: float = 0
    ceiling: float = np.inf


class Surface(NamedTuple):
    """The colours have the names that they have in a `Mesh`."""

    opacity: Number | Quotient = 1.0
    base_color: Paint | Quotient = Paint(tint=(GRAY,) * 3)
    emission: Paint | Quotient = BLACK
    translucency: Paint | Quotient = BLACK
    transmittance: Paint | Quotient = Paint()
    gloss: float = 0.0  # the fraction that a specular layer reflects, over the base colour
    missing: frozenset[str] = frozenset()  # the names of images without a file


COLORS = ("base_color", "emission", "translucency", "transmittance")


class _Reading(NamedTuple):
    paint: Paint
    reader: TreeReader


class SurfaceReader:
    def __init__(self, material: Any, layers: Layers) -> None:
        self._material, self._layers = material, layers
        self._tree = material and tree_of(material)
        self._missing: set[str] = set()

    def shade(self) -> Surface:
        """Its opacity alone, for every map but light."""
        if not self._has_output():
            return Surface()
        opacity = self._opacity(self._read(Lobe.SHADE, CAMERA), 0.0)
        return Surface(opacity, missing=frozenset(self._missing))

    def is_shadowless(self) -> bool:
        """Whether it is there for diffuse rays, and not at all for shadow rays."""
        if not self._has_output() or not self._read(Lobe.OPACITY, SHADOW).paint.is_black:
            return False
        is_untinted = self._read(Lobe.ABSORPTION, SHADOW).paint.is_black
        return is_untinted and not self._read(Lobe.OPACITY, DIFFUSE).paint.is_black

    def light(self, color_ray: str, opacity_ray: str) -> Surface:
        """For a camera, glass and translucent shaders are solid and have a base colour."""
        if not self._has_output():
            shown = self._material.diffuse_color if self._material else (GRAY,) * 3
            return Surface(base_color=Paint(tint=tuple(shown)[:3]))
        is_seen = color_ray == CAMERA
        stopped = self._read(*(Lobe.ALPHA, CAMERA) if is_seen else (Lobe.OPACITY, opacity_ray))
        glow = self._read(Lobe.EMISSION, color_ray, bake=0)
        solid = _number(stopped.paint)
        # Only these two can glow where the surface is clear.
        is_apart = "ADD_SHADER" in glow.reader.shaders or (
            glow.reader.read_light_path or stopped.reader.read_light_path
        )
        least = _LEAST_GLOWING_OPACITY if is_apart and not glow.paint.is_black else 0.0
        opacity = self._opacity(stopped, least)
        divisor = None if isinstance(opacity, Quotient) else opacity

        def quotient(reading: _Reading, ceiling: float) -> Quotient:
            below = solid if isinstance(solid, float) else self._query(stopped)
            return Quotient(self._query(reading), below, least, ceiling)

        def color(reading: _Reading, ceiling: float = np.inf) -> Paint | Quotient:
            paint = reading.paint.over(divisor)
            if paint is UNKNOWN or (paint.picture and paint.picture.at is None):
                return quotient(reading, ceiling)
            return replace(paint, tint=tuple(np.clip(paint.tint, 0, ceiling).tolist()))

        base, ceiling = self._read(Lobe.COLOR if is_seen else Lobe.REFLECTION, color_ray), np.inf
        if base.paint.is_black and self._layers.bakes:
            # A material that glows with a bake is an unlit one, and stands for a plain surface.
            shown = self._read(Lobe.EMISSION, color_ray)
            if glow.paint.is_black or (glow.paint is UNKNOWN and shown.paint is UNKNOWN):
                base, ceiling = shown, GRAY
        if is_seen:
            return Surface(1.0, color(base, ceiling), color(glow))
        absorbed = self._read(Lobe.ABSORPTION, opacity_ray)
        tint = 1 - absorbed.paint.over(None if solid is None else combined(np.subtract, 1.0, solid))
        return Surface(
            opacity,
            color(base, ceiling),
            color(glow),
            color(self._read(Lobe.TRANSLUCENCY, color_ray)),
            tint.over(1.0) if tint.is_plain else quotient(absorbed, 1),
            self._gloss(color_ray, divisor),
            frozenset(self._missing),
        )

    def _gloss(self, ray: str, opacity: Number | None) -> float:
        """It is too faint to be worth asking Cycles, so one that varies is Blender's default."""
        gloss = self._read(Lobe.GLOSS, ray).paint.over(opacity)
        return USUAL_GLOSS if gloss is UNKNOWN else min(gloss.tint[0], 1.0)

    def _has_output(self) -> bool:
        return bool(self._tree and Question(Lobe.SHADE).output_of(self._tree))

    def _read(self, lobe: Lobe, ray: str, bake: float = 1) -> _Reading:
        reader = TreeReader(Question(lobe, ray, float(bake)), self._layers)
        paint = reader.read(self._tree) or BLACK
        self._missing |= reader.missing
        return _Reading(paint, reader)

    def _query(self, reading: _Reading) -> Query:
        query = Query(self._material, reading.reader)
        self._missing |= query.missing
        return query

    def _opacity(self, reading: _Reading, least: float) -> Number | Quotient:
        number = _number(reading.paint)
        if number is None:
            return Quotient(self._query(reading), 1.0, least)
        return combined(np.maximum, number, least)


def _number(opacity: Paint) -> Number | None:
    if opacity is UNKNOWN or (
        isinstance(opacity.weight, Textured) and opacity.weight.texture.picture.at is None
    ):
        return None
    return 0.0 if opacity.is_black else clamped(opacity.weight)
