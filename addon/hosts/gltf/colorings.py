"""Gives a mesh the colours that a map needs: what each spot reflects, emits and lets through."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...baking import paint
from ...model.geometry import Color, Coloring, Floats, Indices, Mesh, level_table
from ...model.maps import colorings_of, holds_base_color, is_intrinsic
from ...model.remarks import Remark
from ...model.seams import seam_keys
from ...model.settings import Settings
from .. import FormatError, srgb
from . import marks, textures
from .container import Json
from .document import Document, extension, reading
from .primitives import Primitive
from .unlit_colors import glow_of

_WIDEST = 256  # texels; a bounce shows no more
_WHITE = np.ones((1, 1, 3), np.float32)
# glTF's default material is a white metal. A mesh without one reflects as it does in Blender.
_NO_MATERIAL = {"pbrMetallicRoughness": {"baseColorFactor": [0.8, 0.8, 0.8, 1]}}


class _Layer(NamedTuple):
    color: Color
    reference: Json | None  # to the texture, if the colour has several texels


class ColoringReader:
    """Reads each material and each image once, and only the colours that the map needs."""

    def __init__(self, document: Document, settings: Settings) -> None:
        self._document, self._fields = document, colorings_of(settings)
        self._is_fitted = is_intrinsic(settings)
        self._is_seen = holds_base_color(settings)  # by a camera, and not blurred by a bounce
        self._layers: dict[tuple[str, int | None], _Layer] = {}
        self._images: dict[tuple[int | None, bool], NDArray[Any]] = {}

    def colored(self, mesh: Mesh, primitives: Sequence[Primitive], slots: Indices) -> Mesh:
        """`mesh` is made of the primitives, and `slots` gives the one that each triangle is in."""
        materials = [each.entry.get("material") for each in primitives]
        fields: dict[str, Any] = {}
        for field in self._fields:
            layers = [self._material(field, index) for index in materials]
            references, colors = [e.reference for e in layers], tuple(e.color for e in layers)
            is_base, usual = field == "base_color", field == "transmittance"
            if is_base or any(references) or any((each.texels != usual).any() for each in colors):
                uvs = map(textures.uvs_of, primitives, references)
                joined = np.concatenate([*uvs]) if any(references) else None
                tints = self._tints(primitives) if is_base else None
                fields[field] = Coloring(colors, slots, joined, tints)
        if self._is_fitted:
            fields["seam_keys"] = _seam_keys(fields["base_color"], primitives)
        return dataclasses.replace(mesh, **fields)

    def _tints(self, primitives: Sequence[Primitive]) -> Floats | None:
        """The paint multiplies the base colour. An earlier bake does not, or it would feed back."""
        parts = []
        for primitive in primitives:
            name = marks.paint_set(self._document, primitive.entry)
            is_bake = name == marks.FIRST and marks.holds_bake(self._document, primitive.entry)
            parts.append(primitive.colors("" if is_bake else name)[primitive.corner_vertices, :3])
        tints: Floats = np.concatenate(parts).clip(0, 1)
        return None if paint.is_unused(tints) or (tints == 1).all() else tints

    def _material(self, field: str, index: int | None) -> _Layer:
        if (field, index) not in self._layers:
            with reading(f"material {index}"):
                entry = _NO_MATERIAL if index is None else self._document.entry("materials", index)
                self._layers[field, index] = self._read(field, entry)
        return self._layers[field, index]

    def _read(self, field: str, entry: Json) -> _Layer:
        if field == "transmittance":
            return self._transmittance(entry)
        if field == "emission":
            return self._layer(glow_of(entry), entry.get("emissiveTexture"), in_full=self._is_seen)
        diffuse = extension(entry, "KHR_materials_diffuse_transmission")
        through = 0 if self._is_fitted else _fraction(diffuse.get("diffuseTransmissionFactor", 0))
        if field == "translucency":
            tint = diffuse.get("diffuseTransmissionColorFactor", (1, 1, 1))
            shown = [through * each for each in tint]
            return self._layer(shown, diffuse.get("diffuseTransmissionColorTexture"))
        factors, reference = textures.base_color_of(entry)
        if self._is_fitted and not any(factors[:3]):  # it has only the colour of its glow
            glow, reference = glow_of(entry), entry.get("emissiveTexture")
            factors = [each / max(1, *glow) for each in glow]
        reflected = [(1 - through) * each for each in factors[:3]]
        return self._layer(reflected, reference, in_full=self._is_seen)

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

    def _layer(
        self, factors: Sequence[float], reference: Json | None, *, in_full: bool = False
    ) -> _Layer:
        tint = np.array(factors, np.float32).clip(0)
        if not np.isfinite(tint).all():
            raise ValueError(f"the color {factors}")
        index = textures.image_of(self._document, reference) if any(factors) else None
        image = self._image(index, in_full)
        texels, width = image.reshape(-1, 3), image.shape[1]
        if reference is None or len(texels) == 1:
            return _Layer(Color(texels * tint), None)
        wraps = textures.wraps_of(self._document, reference)
        if not in_full:
            return _Layer(Color(texels * tint, width, wraps), reference)
        smooth = textures.is_smooth(self._document, reference)
        table = level_table(srgb.DECODED_BYTES, np.diag(tint))
        return _Layer(Color(texels, width, wraps, smooth, table), reference)

    def _image(self, index: int | None, in_full: bool) -> NDArray[Any]:
        """Bytes in full, and linear colours if it is shrunk or has only one texel."""
        if index is not None and (index, in_full) not in self._images:
            try:
                levels = self._document.decoders.channels(self._document.image(index), "RGB")
                is_kept = in_full and levels.size > 3
                self._images[index, in_full] = (
                    np.ascontiguousarray(levels) if is_kept else _shrunk(levels)
                )
            except FormatError as error:
                text = f"Image {index} counts as white, since it cannot be read. {error}"
                self._document.warnings.append(Remark("color_guessed", text))
                self._images[index, True] = self._images[index, False] = _WHITE
        return self._images.get((index, in_full), _WHITE)


def _seam_keys(coloring: Coloring, primitives: Sequence[Primitive]) -> Floats:
    layers = [each for each in (coloring.uvs, coloring.tints) if each is not None]
    parts, start = [], 0
    for each in primitives:
        count, material = len(each.corner_vertices), each.entry.get("material", -1)
        parts.append(seam_keys(count, material, (a[start : start + count] for a in layers)))
        start += count
    return np.concatenate(parts)


def _fraction(number: float) -> float:
    return min(1.0, max(0.0, float(number)))


def _shrunk(levels: np.ndarray) -> Floats:
    """The linear means over blocks of an sRGB image, at most _WIDEST of them either way."""
    rows, columns = (np.linspace(0, n, min(n, _WIDEST) + 1).astype(int) for n in levels.shape[:2])
    bands = np.split(levels, rows[1:-1])
    means = np.array([srgb.DECODED_BYTES[band].mean(axis=0) for band in bands])
    sums = np.add.reduceat(means, columns[:-1], axis=1)
    return (sums / np.diff(columns)[:, None]).astype(np.float32)
