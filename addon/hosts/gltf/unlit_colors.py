"""The colours of an unlit material, which shows its base colour times COLOR_0 and nothing else.

A surface should show its base colour times the light, plus its glow. So the unlit material takes
that sum under its brightest light, and COLOR_0 dims it to what each vertex should show.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...baking.brightness import fitted
from ...model.geometry import Floats, Wrap
from .. import FormatError, srgb
from . import textures
from .container import Json
from .document import Document, extension
from .primitives import Primitive

WHITE = np.full((1, 1, 3), 255, np.uint8)
_LEAST_LIGHT = 0.02  # a darker texture would have too few levels
# The weights of a corner and of the two after it, at the spots that stand for that corner.
_TAPS = np.array([(10, 1, 1), (8, 2, 2), (7, 4, 1), (7, 1, 4)], np.float32) / 12


class Layer(NamedTuple):
    """A factor times a texture."""

    factor: Floats
    reference: Json | None = None
    levels: NDArray[np.uint8] = WHITE  # (height, width, RGB) in sRGB

    def texels(self, shape: tuple[int, ...]) -> Floats:
        texels: Floats = srgb.DECODED_BYTES[_resized(self.levels, shape)] * self.factor
        return texels


def _resized(levels: NDArray[np.uint8], shape: tuple[int, ...]) -> NDArray[np.uint8]:
    rows, columns = (np.arange(shape[k]) * levels.shape[k] // shape[k] for k in (0, 1))
    return levels[np.ix_(rows, columns)]


def with_alpha(levels: NDArray[np.uint8], alpha: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """RGBA, as wide and as high as the larger of the two."""
    shape = tuple(np.maximum(levels.shape, alpha.shape))
    return np.dstack([_resized(each, shape) for each in (levels, alpha)])


def glow_of(material: Json) -> list[float]:
    strength = extension(material, "KHR_materials_emissive_strength").get("emissiveStrength", 1)
    return [strength * each for each in material.get("emissiveFactor", (0, 0, 0))]


def channels(document: Document, reference: Json | None, letters: str) -> NDArray[np.uint8] | None:
    """None if there is no texture, or none that can be decoded."""
    try:
        index = textures.image_of(document, reference)
        return None if index is None else document.decoders.channels(document.image(index), letters)
    except FormatError:
        return None


def mean_base_color(document: Document, material: Json) -> float:
    """Over its texels and its channels."""
    factors, reference = textures.base_color_of(material)
    levels = channels(document, reference, "RGB")
    texels = srgb.DECODED_BYTES[WHITE if levels is None else levels]
    return float((texels.mean((0, 1)) * factors[:3]).mean())


class Glow:
    """The colours of one material that glows."""

    def __init__(
        self, document: Document, material: Json, exposure: float, brightest: Floats
    ) -> None:
        """`brightest` is the most light that it gets, in each channel."""
        self._document = document
        factors, reference = textures.base_color_of(material)
        glow = [2**exposure * each for each in glow_of(material)]
        self._base = base = self._layer(factors[:3], reference)
        self._glow = self._layer(glow, material.get("emissiveTexture"))
        self.shown = base  # two textures that lie differently cannot be made one
        references = [each.reference for each in (base, self._glow) if each.reference]
        lit = base._replace(factor=base.factor * brightest.clip(_LEAST_LIGHT))
        if not references:
            self.shown = Layer(fitted(lit.factor + self._glow.factor))
        elif placement(references[0]) == placement(references[-1]):
            shape = tuple(np.maximum(base.levels.shape, self._glow.levels.shape))
            texels = fitted(lit.texels(shape) + self._glow.texels(shape))
            levels = np.rint(srgb.encode(texels) * 255).astype(np.uint8)
            self.shown = Layer(np.ones(3, np.float32), references[0], levels)
        self.is_base = self.shown is base

    def vertex_colors(self, primitive: Primitive, light: Floats) -> tuple[Floats, float]:
        """RGB for each used vertex, from its light. And the share of the glow that still shows."""
        base, glow, shown = (
            self._means(primitive, each) for each in (self._base, self._glow, self.shown)
        )
        wanted = fitted(base * light + glow)
        colors = fitted(np.divide(wanted, shown, out=np.array(light), where=shown > 0))
        kept = (fitted(glow) * colors).sum() / total if (total := fitted(glow).sum()) else 1
        return colors, float(kept)

    def _layer(self, factors: list[float], reference: Json | None) -> Layer:
        factor = np.array(factors, np.float32).clip(0)
        levels = channels(self._document, reference, "RGB") if factor.any() else None
        return Layer(factor) if levels is None else Layer(factor, reference, levels)

    def _means(self, primitive: Primitive, layer: Layer) -> Floats:
        """The layer's mean colour round each used vertex."""
        count, vertices = len(primitive.used), primitive.triangles.ravel()
        if layer.reference is None:
            return np.tile(layer.factor, (count, 1))
        at_vertices = np.empty((count, 2), np.float32)
        at_vertices[primitive.corner_vertices] = textures.uvs_of(primitive, layer.reference)
        uvs = at_vertices[primitive.triangles]
        turns = np.stack([np.roll(uvs, -k, axis=1).reshape(-1, 2) for k in range(3)])
        spots = np.tensordot(_TAPS, turns, 1)
        along_u, along_v = textures.wraps_of(self._document, layer.reference)
        rows = _wrapped(spots[..., 1], layer.levels.shape[0], along_v)
        columns = _wrapped(spots[..., 0], layer.levels.shape[1], along_u)
        colors = srgb.DECODED_BYTES[layer.levels[rows, columns]].mean(axis=0) * layer.factor
        sums = np.stack([np.bincount(vertices, each, count) for each in colors.T], axis=1)
        return (sums / np.bincount(vertices, minlength=count)[:, None]).astype(np.float32)


def placement(reference: Json) -> tuple[int, Json]:
    return reference.get("texCoord", 0), extension(reference, "KHR_texture_transform")


def _wrapped(coordinates: NDArray[Any], size: int, wrap: Wrap) -> NDArray[np.intp]:
    if wrap == Wrap.MIRROR:
        coordinates = 1 - np.abs(coordinates % 2 - 1)
    elif wrap == Wrap.REPEAT:
        coordinates = coordinates % 1
    return (coordinates * size).clip(0, size - 1).astype(np.intp)
