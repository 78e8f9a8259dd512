"""Gives a mesh the colours that light needs: what each spot reflects, emits and lets through."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...baking import paint
from ...model.geometry import Color, Coloring, Floats, Indices, Mesh
from ...model.remarks import Remark
from .. import FormatError, srgb
from . import marks, textures
from .container import Json
from .document import Document, extension, reading
from .primitives import Primitive
from .unlit_colors import glow_of

_WIDEST = 256  # texels; a bounce or a vertex shows no more
_WHITE = np.ones((1, 1, 3), np.float32)
_LINEAR = srgb.decode(np.linspace(0, 1, 256)).astype(np.float32)
# glTF's default material is a white metal. A mesh without one reflects as it does in Blender.
_NO_MATERIAL = {"pbrMetallicRoughness": {"baseColorFactor": [0.8, 0.8, 0.8, 1]}}


class _Layer(NamedTuple):
    color: Color
    reference: Json | None  # to the texture, if the colour has several texels


class _Layers(NamedTuple):
    base: _Layer
    glow: _Layer
    translucency: _Layer
    transmittance: _Layer


class ColoringReader:
    """Reads each material and each image once."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._materials: dict[int | None, _Layers] = {}
        self._images: dict[int | None, Floats] = {None: _WHITE}

    def colored(self, mesh: Mesh, primitives: Sequence[Primitive], slots: Indices) -> Mesh:
        """`mesh` is made of the primitives, and `slots` gives the one that each triangle is in."""

        def coloring(layers: Sequence[_Layer], tints: Floats | None = None) -> Coloring:
            references = [each.reference for each in layers]
            uvs = map(textures.uvs_of, primitives, references)
            joined = np.concatenate([*uvs]) if any(references) else None
            return Coloring(tuple(each.color for each in layers), slots, joined, tints)

        materials = [self._material(each.entry.get("material")) for each in primitives]
        bases, glows, translucencies, transmittances = zip(*materials, strict=True)

        def unless_all(plain: float, layers: Sequence[_Layer]) -> Coloring | None:
            differs = any((each.color.texels != plain).any() for each in layers)
            return coloring(layers) if differs else None

        return dataclasses.replace(
            mesh,
            base_color=coloring(bases, self._tints(primitives)),
            emission=unless_all(0, glows),
            translucency=unless_all(0, translucencies),
            transmittance=unless_all(1, transmittances),
        )

    def _tints(self, primitives: Sequence[Primitive]) -> Floats | None:
        """The paint multiplies the base colour. An earlier bake does not, or it would feed back."""
        parts = []
        for primitive in primitives:
            name = marks.paint_set(self._document, primitive.entry)
            is_bake = name == marks.FIRST and marks.holds_bake(self._document, primitive.entry)
            parts.append(primitive.colors("" if is_bake else name)[primitive.corner_vertices, :3])
        tints: Floats = np.concatenate(parts).clip(0, 1)
        return None if paint.is_unused(tints) or (tints == 1).all() else tints

    def _material(self, index: int | None) -> _Layers:
        if index not in self._materials:
            with reading(f"material {index}"):
                entry = _NO_MATERIAL if index is None else self._document.entry("materials", index)
                self._materials[index] = self._read(entry)
        return self._materials[index]

    def _read(self, entry: Json) -> _Layers:
        factors, reference = textures.base_color_of(entry)
        diffuse = extension(entry, "KHR_materials_diffuse_transmission")
        through = _fraction(diffuse.get("diffuseTransmissionFactor", 0))
        shown = [
            through * each for each in diffuse.get("diffuseTransmissionColorFactor", (1, 1, 1))
        ]
        return _Layers(
            self._layer([(1 - through) * each for each in factors[:3]], reference),
            self._layer(glow_of(entry), entry.get("emissiveTexture")),
            self._layer(shown, diffuse.get("diffuseTransmissionColorTexture")),
            self._transmittance(entry),
        )

    def _transmittance(self, entry: Json) -> _Layer:
        """What passes through glass takes its base colour. What its alpha lets pass stays white."""
        factors, reference = textures.base_color_of(entry)
        alpha = _fraction(factors[3]) if entry.get("alphaMode") == "BLEND" else 1
        weight = extension(entry, "KHR_materials_transmission").get("transmissionFactor", 0)
        if not (glass := alpha * _fraction(weight)):
            return self._layer((1, 1, 1), None)
        color, reference = self._layer(factors[:3], reference)
        texels = 1 + (color.texels - 1) * np.float32(glass / (glass + 1 - alpha))
        return _Layer(dataclasses.replace(color, texels=texels), reference)

    def _layer(self, factors: Sequence[float], reference: Json | None) -> _Layer:
        image = self._image(textures.image_of(self._document, reference) if any(factors) else None)
        texels = (image.reshape(-1, 3) * np.array(factors, np.float32)).clip(0)
        if not np.isfinite(texels).all():
            raise ValueError(f"the color {factors}")
        if reference is None or len(texels) == 1:
            return _Layer(Color(texels), None)
        wraps = textures.wraps_of(self._document, reference)
        return _Layer(Color(texels, image.shape[1], wraps), reference)

    def _image(self, index: int | None) -> Floats:
        if index is not None and index not in self._images:
            try:
                levels = self._document.decoders.channels(self._document.image(index), "RGB")
                self._images[index] = _shrunk(levels)
            except FormatError as error:
                text = f"Image {index} counts as white, since it cannot be read. {error}"
                self._document.warnings.append(Remark("color_guessed", text))
                self._images[index] = _WHITE
        return self._images[index]


def _fraction(number: float) -> float:
    return min(1.0, max(0.0, float(number)))


def _shrunk(levels: np.ndarray) -> Floats:
    """The linear means over blocks of an sRGB image, at most _WIDEST of them either way."""
    rows, columns = (np.linspace(0, n, min(n, _WIDEST) + 1).astype(int) for n in levels.shape[:2])
    means = np.array([_LINEAR[band].mean(axis=0) for band in np.split(levels, rows[1:-1])])
    sums = np.add.reduceat(means, columns[:-1], axis=1)
    return (sums / np.diff(columns)[:, None]).astype(np.float32)
