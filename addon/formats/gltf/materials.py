"""How much light each material stops, and whether its back faces are drawn."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays.geometry import Alpha, Floats, Wrap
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


class Materials:
    def __init__(self, document: Document, transparency: bool) -> None:
        self._document, self._transparency = document, transparency
        self._materials: dict[int | None, Material] = {None: Material(culled=True)}
        self._images: dict[int, NDArray[np.uint8] | None] = {}

    def __getitem__(self, index: int | None) -> Material:
        if index not in self._materials:
            with reading(f"material {index}"):
                self._materials[index] = self._read(self._document.entry("materials", index))
        return self._materials[index]

    def _read(self, entry: Json) -> Material:
        plain = Material(culled=not entry.get("doubleSided"))
        if entry.get("alphaMode") not in ("BLEND", "MASK") or not self._transparency:
            return plain
        surface, color = entry.get("pbrMetallicRoughness", {}), "baseColor"
        if older := extension(entry, "KHR_materials_pbrSpecularGlossiness"):
            surface, color = older, "diffuse"
        factor = min(1.0, max(0.0, float([*surface.get(f"{color}Factor", ()), 1, 1, 1, 1][3])))
        reference = surface.get(f"{color}Texture")
        try:
            texture = self._document.entry("textures", reference["index"]) if reference else {}
            image = self._image(texture)
        except FormatError as error:
            name = entry.get("name", "with no name")
            self._document.warnings.append(
                f"Material {name} counts as opaque, since its image cannot be read. {error}"
            )
            return plain
        if entry["alphaMode"] == "MASK":
            factor, image = _cut_off(factor, image, entry.get("alphaCutoff", 0.5))
        if image is None:
            return plain._replace(alpha=Alpha(factor))
        sampler = (
            self._document.entry("samplers", texture["sampler"]) if "sampler" in texture else {}
        )
        along_u, along_v = (
            _WRAPS.get(sampler.get(key, 0), Wrap.REPEAT) for key in ("wrapS", "wrapT")
        )
        transform = extension(reference, "KHR_texture_transform")
        uv_set = f"TEXCOORD_{transform.get('texCoord', reference.get('texCoord', 0))}"
        # Both glTF's rows and its v start at the top, so neither needs turning over for the core.
        alpha = Alpha(factor, image, (along_u, along_v))
        return Material(plain.culled, alpha, uv_set, _uv_matrix(transform))

    def _image(self, texture: Json) -> NDArray[np.uint8] | None:
        index = texture.get("source", extension(texture, *_OTHER_SOURCES).get("source"))
        if index is None:
            return None
        if index not in self._images:
            alpha = self._document.decoders.alpha(self._document.image(index))
            self._images[index] = None if alpha is None or alpha.min() == 255 else alpha
        return self._images[index]


def _cut_off(
    factor: float, image: NDArray[np.uint8] | None, cutoff: float
) -> tuple[float, NDArray[np.uint8] | None]:
    if image is None:
        return float(factor >= cutoff), None
    levels = np.where(np.arange(256) / 255 * factor >= cutoff, 255, 0).astype(np.uint8)
    return 1.0, levels[image]


def _uv_matrix(transform: Json) -> Floats:
    angle = transform.get("rotation", 0)
    cosine, sine = math.cos(angle), math.sin(angle)
    linear = np.diag(transform.get("scale", (1, 1))) @ [(cosine, -sine), (sine, cosine)]
    return np.vstack([linear, transform.get("offset", (0, 0))]).astype(np.float32)
