"""How much light each material stops, and whether its back faces are drawn."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...model.geometry import Alpha, Floats, Wrap
from ...model.glass import glass_opacity
from ...model.remarks import Remark
from .. import FormatError
from .container import Json
from .document import Document, extension, reading

_WRAPS = {33071: Wrap.EXTEND, 33648: Wrap.MIRROR}
_OTHER_SOURCES = ("EXT_texture_webp", "EXT_texture_avif", "MSFT_texture_dds", "KHR_texture_basisu")


class Material(NamedTuple):
    culled: bool
    alpha: Alpha = Alpha()
    uv_set: str = ""  # these two where the alpha has an image
    uv_matrix: Floats | None = None  # (3, 2), for rows of u, v and 1


class _Property(NamedTuple):
    """A factor times one channel of a texture, or a function of that."""

    value: Any  # a number; with an image, one for each of its 256 levels
    image: NDArray[np.uint8] | None = None
    reference: Any = None  # the material's entry for the texture


class Materials:
    def __init__(self, document: Document, transparency: bool) -> None:
        self._document, self._transparency = document, transparency
        self._materials: dict[int | None, Material] = {None: Material(culled=True)}
        self._images: dict[tuple[int, str], NDArray[np.uint8]] = {}
        self._opacities: dict[tuple[int, bytes], NDArray[np.uint8]] = {}

    def __getitem__(self, index: int | None) -> Material:
        if index not in self._materials:
            with reading(f"material {index}"):
                self._materials[index] = self._read(self._document.entry("materials", index))
        return self._materials[index]

    def _read(self, entry: Json) -> Material:
        plain = Material(culled=not entry.get("doubleSided"))
        if not self._transparency:
            return plain
        try:
            opacity = self._opacity(entry)
        except FormatError as error:
            name = entry.get("name", "with no name")
            text = f"Material {name} counts as opaque, since its image cannot be read. {error}"
            self._document.warnings.append(Remark("alpha_unread", text))
            return plain
        if opacity.image is None:
            return plain._replace(alpha=Alpha(float(opacity.value)))
        reference = opacity.reference
        texture = self._document.entry("textures", reference["index"])
        sampler = (
            self._document.entry("samplers", texture["sampler"]) if "sampler" in texture else {}
        )
        along_u, along_v = (
            _WRAPS.get(sampler.get(key, 0), Wrap.REPEAT) for key in ("wrapS", "wrapT")
        )
        transform = extension(reference, "KHR_texture_transform")
        uv_set = f"TEXCOORD_{transform.get('texCoord', reference.get('texCoord', 0))}"
        # Both glTF's rows and its v start at the top, so neither needs turning over for the core.
        alpha = Alpha(1.0, self._texels(opacity), (along_u, along_v))
        return Material(plain.culled, alpha, uv_set, _uv_matrix(transform))

    def _opacity(self, entry: Json) -> _Property:
        """Only one image can count. The alpha's comes first, and the metal's last."""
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
        surface, color = entry.get("pbrMetallicRoughness", {}), "baseColor"
        if older := extension(entry, "KHR_materials_pbrSpecularGlossiness"):
            surface, color = older, "diffuse"
        factor = [*surface.get(f"{color}Factor", ()), 1, 1, 1, 1][3]
        alpha = self._property(factor, surface.get(f"{color}Texture"), "A")
        if entry["alphaMode"] == "MASK":
            return alpha._replace(value=1.0 * (alpha.value >= entry.get("alphaCutoff", 0.5)))
        return alpha

    def _property(self, factor: float, reference: Json | None, channel: str) -> _Property:
        factor = min(1.0, max(0.0, float(factor)))
        texture = self._document.entry("textures", reference["index"]) if reference else {}
        index = texture.get("source", extension(texture, *_OTHER_SOURCES).get("source"))
        if index is None or factor == 0:
            return _Property(factor)
        if (index, channel) not in self._images:
            data = self._document.image(index)
            self._images[index, channel] = self._document.decoders.channel(data, channel)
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


def _uv_matrix(transform: Json) -> Floats:
    angle = transform.get("rotation", 0)
    cosine, sine = math.cos(angle), math.sin(angle)
    linear = np.diag(transform.get("scale", (1, 1))) @ [(cosine, -sine), (sine, cosine)]
    return np.vstack([linear, transform.get("offset", (0, 0))]).astype(np.float32)
