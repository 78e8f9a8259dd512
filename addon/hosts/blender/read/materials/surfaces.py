"""All that one material does to light: what the interpreter reads, and queries for the rest."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .....model.geometry import COLORINGS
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

    def keeping(self, colors: Collection[str]) -> Surface:
        """With the usual value for each other colour, so that no work is spent on that."""
        dropped = [name for name in COLORINGS if name not in colors]
        dropped += ["gloss"] if "base_color" in dropped else []
        return self._replace(**{name: self._field_defaults[name] for name in dropped})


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

    def base_color(self) -> Surface:
        """Its colour as a camera sees it, and the opacity, which tells where that shows.

        A surface that only glows has the colour of its glow, dimmed to at most 1.
        """
        opacity = self.shade().opacity
        surface = self.solid(CAMERA)._replace(opacity=opacity)
        if isinstance(surface.base_color, Quotient) or not surface.base_color.is_black:
            return surface
        if isinstance(glow := surface.emission, Quotient):
            return surface._replace(base_color=glow._replace(ceiling=1.0))
        dimmed = tuple(each / max(1, *glow.tint) for each in glow.tint)
        return surface._replace(base_color=replace(glow, tint=dimmed))

    def is_shadowless(self) -> bool:
        """Whether it is there for diffuse rays, and not at all for shadow rays."""
        if not self._has_output() or not self._read(Lobe.OPACITY, SHADOW).paint.is_black:
            return False
        is_untinted = self._read(Lobe.ABSORPTION, SHADOW).paint.is_black
        return is_untinted and not self._read(Lobe.OPACITY, DIFFUSE).paint.is_black

    def seen_through(self) -> tuple[float | Quotient, Paint]:
        """Its opacity for a camera that looks through glass, and what its tint absorbs."""
        if not self._has_output():
            return 1.0, BLACK
        stopped = self._read(Lobe.OPACITY, CAMERA)
        number = _number(stopped.paint)
        opacity = number if isinstance(number, float) else Quotient(self._query(stopped), 1.0)
        return opacity, self._read(Lobe.ABSORPTION, CAMERA).paint

    def solid(self, ray: str) -> Surface:
        """Its colours where nothing is let through, as on an unlit mesh or without transparency."""
        if not self._has_output():
            return self._without_nodes()
        glow = self._read(Lobe.EMISSION, ray, bake=0)
        base, ceiling = self._base(Lobe.COLOR, ray, glow)
        cover = self._read(Lobe.COVER, ray)
        color = self._color(base, cover, ceiling=ceiling)
        if ray == CAMERA and cover.paint.is_black:  # a transparent pane shows in its tint
            tint = (1 - self._read(Lobe.ABSORPTION, ray).paint).over(1.0)
            color = tint if tint.is_plain else Paint()
        return Surface(
            base_color=color,
            emission=self._color(glow, self._read(Lobe.ALPHA, ray)),
            missing=frozenset(self._missing),
        )

    def light(self, opacity_ray: str) -> Surface:
        if not self._has_output():
            return self._without_nodes()
        stopped = self._read(Lobe.OPACITY, opacity_ray)
        glow = self._read(Lobe.EMISSION, DIFFUSE, bake=0)
        # Only these nodes can make a surface glow where it is clear.
        is_apart = any(r.read_light_path or "ADD_SHADER" in r.shaders for _, r in (stopped, glow))
        least = _LEAST_GLOWING_OPACITY if is_apart and not glow.paint.is_black else 0.0
        base, ceiling = self._base(Lobe.REFLECTION, DIFFUSE, glow)
        return Surface(
            self._opacity(stopped, least),
            self._color(base, stopped, least, ceiling),
            self._color(glow, stopped, least),
            self._color(self._read(Lobe.TRANSLUCENCY, DIFFUSE), stopped, least),
            self._transmittance(self._read(Lobe.ABSORPTION, opacity_ray), stopped),
            self._gloss(_number(stopped.paint)),
            frozenset(self._missing),
        )

    def _without_nodes(self) -> Surface:
        shown = self._material.diffuse_color if self._material else (GRAY,) * 3
        return Surface(base_color=Paint(tint=tuple(shown)[:3]))

    def _base(self, lobe: Lobe, ray: str, glow: _Reading) -> tuple[_Reading, float]:
        """With its ceiling. A material that only glows with a bake stands for a plain surface."""
        base = self._read(lobe, ray)
        if base.paint.is_black and self._layers.bakes:
            shown = self._read(Lobe.EMISSION, ray)
            if glow.paint.is_black or (glow.paint is UNKNOWN and shown.paint is UNKNOWN):
                return shown, GRAY
        return base, np.inf

    def _color(
        self, reading: _Reading, stopped: _Reading, least: float = 0.0, ceiling: float = np.inf
    ) -> Paint | Quotient:
        """The lobe over the opacity, which the core multiplies it by."""
        opacity = _number(stopped.paint)
        paint = reading.paint.over(
            None if opacity is None else combined(np.maximum, opacity, least)
        )
        if paint is UNKNOWN or (paint.picture and paint.picture.at is None):
            return self._quotient(reading, stopped, least, ceiling)
        return replace(paint, tint=tuple(np.clip(paint.tint, 0, ceiling).tolist()))

    def _transmittance(self, absorbed: _Reading, stopped: _Reading) -> Paint | Quotient:
        opacity = _number(stopped.paint)
        passed = None if opacity is None else combined(np.subtract, 1.0, opacity)
        tint = 1 - absorbed.paint.over(passed)
        return tint.over(1.0) if tint.is_plain else self._quotient(absorbed, stopped, 0.0, 1.0)

    def _quotient(
        self, reading: _Reading, stopped: _Reading, least: float, ceiling: float
    ) -> Quotient:
        opacity = _number(stopped.paint)
        below = opacity if isinstance(opacity, float) else self._query(stopped)
        return Quotient(self._query(reading), below, least, ceiling)

    def _gloss(self, opacity: Number | None) -> float:
        """It is too faint to be worth asking Cycles, so one that varies is Blender's default."""
        gloss = self._read(Lobe.GLOSS, DIFFUSE).paint.over(opacity)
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
