"""How much light each material stops, and whether its back faces are drawn."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...model.geometry import Alpha, Material
from ...model.glass import glass_opacity
from ...model.remarks import Remark
from .. import FormatError
from . import textures
from .container import Json
from .document import Document, extension, reading


class _Property(NamedTuple):
    """A factor times one channel of a texture, or a function of that."""

    value: Any  # a number; with an image, one for each of its 256 levels
    image: NDArray[np.uint8] | None = None
    reference: Any = None  # the material's entry for the texture


class MaterialReader:
    """Gives each material with the reference to its alpha's texture, if it has one."""

    def __init__(self, document: Document, transparency: bool) -> None:
        self._document, self._transparency = document, transparency
        self._materials: dict[int | None, tuple[Material, Json | None]] = {}
        self._materials[None] = Material(culled=True), None
        self._images: dict[tuple[int, str], NDArray[np.uint8]] = {}
        self._opacities: dict[tuple[int, bytes], NDArray[np.uint8]] = {}

    def __getitem__(self, index: int | None) -> tuple[Material, Json | None]:
        if index not in self._materials:
            with reading(f"material {index}"):
                self._materials[index] = self._read(self._document.entry("materials", index))
        return self._materials[index]

    def _read(self, entry: Json) -> tuple[Material, Json | None]:
        culled = not entry.get("doubleSided")
        try:
            opacity = self._opacity(entry) if self._transparency else _Property(1.0)
        except FormatError as error:
            name = entry.get("name", "with no name")
            text = f"Material {name} counts as opaque, since its image cannot be read. {error}"
            self._document.warnings.append(Remark("alpha_unread", text))
            opacity = _Property(1.0)
        if opacity.image is None:
            return Material(Alpha(float(opacity.value)), culled), None
        wraps = textures.wraps_of(self._document, opacity.reference)
        return Material(Alpha(1.0, self._texels(opacity), wraps), culled), opacity.reference

    def _opacity(self, entry: Json) -> _Property:
        """The core takes one image: the alpha's, or else the transmission's, or the metal's."""
        surface = entry.get("pbrMetallicRoughness", {})
        alpha = self._alpha(entry)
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

    def _alpha(self, entry: Json) -> _Property:
        if entry.get("alphaMode") not in ("BLEND", "MASK"):
            return _Property(1.0)
        factors, reference = textures.base_color_of(entry)
        alpha = self._property(factors[3], reference, "A")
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
