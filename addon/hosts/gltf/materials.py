"""How much light each material stops, and whether its back faces are drawn."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...model.geometry import Alpha, Floats, Material
from ...model.glass import glass_opacity
from ...model.remarks import Remark
from .. import FormatError
from . import marks, textures
from .container import Json
from .document import Document, extension, reading
from .primitives import Primitive

# A painted alpha is a place on this image, and the reference stands for the paint.
_RAMP = np.arange(256, dtype=np.uint8)[None]
_PAINT: Json = {}


class _Property(NamedTuple):
    """A factor times one channel of a texture, or a function of that."""

    value: Any  # a number; with an image, one for each of its 256 levels
    image: NDArray[np.uint8] | None = None
    reference: Any = None  # the material's entry for the texture


class MaterialReader:
    def __init__(self, document: Document, transparency: bool) -> None:
        self._document, self._transparency = document, transparency
        self._materials: dict[tuple[int | None, float | None], tuple[Material, Json | None]] = {}
        self._images: dict[tuple[int, str], NDArray[np.uint8]] = {}
        self._opacities: dict[tuple[int, bytes], NDArray[np.uint8]] = {}

    def of(self, primitive: Primitive) -> tuple[Material, Floats]:
        """Its material, and the UVs of that material's alpha at its corners."""
        index = primitive.entry.get("material")
        with reading(f"material {index}"):
            entry = {} if index is None else self._document.entry("materials", index)
            painted = self._painted(primitive, entry)
            if (index, painted) not in self._materials:
                self._materials[index, painted] = self._read(entry, painted)
        material, reference = self._materials[index, painted]
        if reference is not _PAINT:
            return material, textures.uvs_of(primitive, reference)
        places = (self._alphas(primitive)[primitive.corner_vertices] * 255 + 0.5) / 256
        return material, np.column_stack([places, places])

    def _alphas(self, primitive: Primitive) -> Floats:
        """Those of the paint. An earlier bake in alpha does not count, or it would feed back."""
        name = marks.paint_set(self._document, primitive.entry)
        is_bake = name == marks.FIRST and marks.holds_bake(self._document, primitive.entry)
        return primitive.colors("" if is_bake else name)[:, 3].clip(0, 1)

    def _painted(self, primitive: Primitive, entry: Json) -> float | None:
        """What the paint multiplies the alpha by, or None where each corner has its own factor.

        The core takes one image, so beside a texture only the paint's mean counts.
        """
        if entry.get("alphaMode") not in ("BLEND", "MASK"):
            return 1.0
        alphas = self._alphas(primitive)
        is_even = alphas.min() == alphas.max() or textures.base_color_of(entry)[1]
        return round(float(alphas.mean()), 2) if is_even else None

    def _read(self, entry: Json, painted: float | None) -> tuple[Material, Json | None]:
        culled = not entry.get("doubleSided")
        try:
            opacity = self._opacity(entry, painted) if self._transparency else _Property(1.0)
        except FormatError as error:
            name = entry.get("name", "with no name")
            text = f"Material {name} counts as opaque, since its image cannot be read. {error}"
            self._document.warnings.append(Remark("alpha_unread", text))
            opacity = _Property(1.0)
        if opacity.image is None:
            return Material(Alpha(float(opacity.value)), culled), None
        is_paint = opacity.reference is _PAINT
        wraps = Alpha().wrap if is_paint else textures.wraps_of(self._document, opacity.reference)
        return Material(Alpha(1.0, self._texels(opacity), wraps), culled), opacity.reference

    def _opacity(self, entry: Json, painted: float | None) -> _Property:
        """The core takes one image: the alpha's, or else the transmission's, or the metal's."""
        surface = entry.get("pbrMetallicRoughness", {})
        alpha = self._alpha(entry, painted)
        glass = extension(entry, "KHR_materials_transmission")
        if not (factor := glass.get("transmissionFactor")):
            return alpha
        weight = self._property(factor, glass.get("transmissionTexture"), "R")
        if alpha.image is not None and weight.image is not None:
            return alpha
        metallic = self._property(
            surface.get("metallicFactor", 1), surface.get("metallicRoughnessTexture"), "B"
        )
        textured = next((each for each in (alpha, weight) if each.image is not None), metallic)
        metal = metallic.value if metallic.image is None or textured is metallic else 0
        return textured._replace(value=glass_opacity(alpha.value, weight.value, metal))

    def _alpha(self, entry: Json, painted: float | None) -> _Property:
        if entry.get("alphaMode") not in ("BLEND", "MASK"):
            return _Property(1.0)
        factors, reference = textures.base_color_of(entry)
        if painted is None:
            factor = min(1.0, max(0.0, float(factors[3])))
            alpha = _Property(factor * np.linspace(0, 1, 256), _RAMP, _PAINT)
        else:
            alpha = self._property(factors[3] * painted, reference, "A")
        if entry["alphaMode"] == "MASK":
            return alpha._replace(value=1.0 * (alpha.value >= entry.get("alphaCutoff", 0.5)))
        return alpha

    def _property(self, factor: float, reference: Json | None, channel: str) -> _Property:
        factor = min(1.0, max(0.0, float(factor)))
        index = textures.image_of(self._document, reference)
        if index is None or factor == 0:
            return _Property(factor)
        if (index, channel) not in self._images:
            data = self._document.image(index)
            self._images[index, channel] = self._document.decoders.channels(data, channel)[..., 0]
        image = self._images[index, channel]
        if image.min() == image.max():
            return _Property(factor * int(image.min()) / 255)
        return _Property(factor * np.linspace(0, 1, 256), image, reference)

    def _texels(self, opacity: _Property) -> NDArray[np.uint8]:
        assert opacity.image is not None
        table = np.rint(opacity.value * 255).astype(np.uint8)
        key = id(opacity.image), table.tobytes()
        if key not in self._opacities:
            self._opacities[key] = table[opacity.image]
        return self._opacities[key]
