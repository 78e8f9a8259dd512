"""What a material's reference to a texture stands for: an image, its wrapping and its UVs."""

from __future__ import annotations

import math

import numpy as np

from ...model.geometry import Doubles, Floats, Wrap
from .container import Json
from .document import Document, extension
from .primitives import Primitive

_NEAREST = 9728
_WRAPS = {33071: Wrap.EXTEND, 33648: Wrap.MIRROR}
_OTHER_SOURCES = ("EXT_texture_webp", "EXT_texture_avif", "MSFT_texture_dds", "KHR_texture_basisu")


def image_of(document: Document, reference: Json | None) -> int | None:
    texture = document.entry("textures", reference["index"]) if reference else {}
    return texture.get("source", extension(texture, *_OTHER_SOURCES).get("source"))


def wraps_of(document: Document, reference: Json) -> tuple[Wrap, Wrap]:
    sampler = _sampler(document, reference)
    along_u, along_v = (_WRAPS.get(sampler.get(key, 0), Wrap.REPEAT) for key in ("wrapS", "wrapT"))
    return along_u, along_v


def is_smooth(document: Document, reference: Json) -> bool:
    return bool(_sampler(document, reference).get("magFilter") != _NEAREST)


def _sampler(document: Document, reference: Json) -> Json:
    texture = document.entry("textures", reference["index"])
    return document.entry("samplers", texture["sampler"]) if "sampler" in texture else {}


def uvs_of(primitive: Primitive, reference: Json | None) -> Floats:
    """A row for each corner. A UV set that the primitive lacks is all zeros, as in an engine.

    Both glTF's rows of texels and its v start at the top, so the core needs neither turned over.
    """
    uvs = np.zeros((len(primitive.used), 2), np.float32)
    if reference:
        transform = extension(reference, "KHR_texture_transform")
        name = f"TEXCOORD_{transform.get('texCoord', reference.get('texCoord', 0))}"
        uvs = primitive.attribute(name) if primitive.has(name) else uvs
        matrix = matrix_of(transform).astype(np.float32)
        uvs = uvs @ matrix[:2, :2].T + matrix[:2, 2]
    return np.nan_to_num(uvs, posinf=0, neginf=0)[primitive.corner_vertices]


def matrix_of(transform: Json) -> Doubles:
    """That by which KHR_texture_transform multiplies (u, v, 1)."""
    cosine, sine = math.cos(angle := transform.get("rotation", 0)), math.sin(angle)
    matrix = np.eye(3)
    matrix[:2, :2] = [(cosine, sine), (-sine, cosine)] @ np.diag(transform.get("scale", (1, 1)))
    matrix[:2, 2] = transform.get("offset", (0, 0))
    return matrix


def base_color_of(material: Json) -> tuple[list[float], Json | None]:
    """The factors for red, green, blue and alpha, and the reference to the texture."""
    surface, color = _surface_of(material)
    return [*surface.get(f"{color}Factor", ()), 1, 1, 1, 1][:4], surface.get(f"{color}Texture")


def set_base_color(material: Json, factors: list[float], reference: Json | None) -> None:
    material.setdefault("pbrMetallicRoughness", {})
    surface, color = _surface_of(material)
    surface.pop(f"{color}Texture", None)
    surface |= {f"{color}Factor": factors} | ({f"{color}Texture": reference} if reference else {})


def _surface_of(material: Json) -> tuple[Json, str]:
    """The part that has the base colour, and what it calls that."""
    if older := extension(material, "KHR_materials_pbrSpecularGlossiness"):
        return older, "diffuse"
    return material.get("pbrMetallicRoughness", {}), "baseColor"
