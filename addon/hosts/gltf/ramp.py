"""AO as a glTF occlusion texture, with no unwrap.

The texture is a linear ramp from black to white, and a vertex's texture coordinate is its AO.
Coordinates interpolate across a triangle just as colours do, so the result is the same.
"""

from __future__ import annotations

import struct
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import textures
from .container import Json
from .document import Document

IMAGE_NAME = "vertex_ao_ramp"
_HEIGHT = 4  # engines compress textures in blocks of 4 x 4
# Godot ignores the ramp's sampler: it repeats the texture and makes mipmaps, which would blend
# white into black. So each end of the ramp is continued for this many texels.
_PADDING = 128
_WIDTH = 256 + 2 * _PADDING
_LINEAR, _CLAMP_TO_EDGE = 9729, 33071

Use = tuple[Json, int | None]  # a primitive, and its UV set for the ramp if it is to have one


def uvs_of(occlusion: NDArray[Any]) -> NDArray[np.float32]:
    """0 and 1 land on the centres of the ramp's first and last texel, inside the padding."""
    uvs = np.full((len(occlusion), 2), 0.5, np.float32)
    uvs[:, 0] = (_PADDING + 0.5 + 255 * occlusion) / _WIDTH
    return uvs


def occlusion_at(uvs: NDArray[Any]) -> NDArray[Any]:
    """What a shader reads there, as (count, 1)."""
    return np.clip((uvs[:, :1] * _WIDTH - _PADDING - 0.5) / 255, 0, 1)


def is_current(document: Document, reference: Json) -> bool:
    """Whether the texture is the ramp, just as this release writes it."""
    index = textures.image_of(document, reference)
    return index is not None and document.image(index) == png()


def material_users(primitive: Json) -> list[Json]:
    """The primitive and its variants, each of which may name a material."""
    variants = primitive.get("extensions", {}).get("KHR_materials_variants", {})
    return [primitive, *variants.get("mappings", ())]


def attach(file: Document, uses: Sequence[Use], plain_material: Json) -> None:
    """Give the materials the ramp. `uses` has every primitive, so that the others keep theirs."""
    originals = list(file.tree.get("materials", ()))
    users = [
        (user, uv_set)
        for primitive, uv_set in uses
        for user in material_users(primitive)
        if "material" in user or uv_set is not None
    ]
    wanted = dict.fromkeys((user.get("material"), uv_set) for user, uv_set in users)

    # A material names one UV set. Its first use keeps its place, and each other gets a copy.
    texture = _add_texture(file)
    unused = set(range(len(originals)))
    for index, uv_set in wanted:
        material = dict(plain_material if index is None else originals[index])
        if uv_set is not None:
            material["occlusionTexture"] = {"index": texture, "texCoord": uv_set}
        if index in unused:
            unused.remove(index)
            file.tree["materials"][index] = material
            wanted[index, uv_set] = index
        else:
            wanted[index, uv_set] = file.add("materials", material)
    for user, uv_set in users:
        user["material"] = wanted[user.get("material"), uv_set]


def _add_texture(file: Document) -> int:
    image = {"name": IMAGE_NAME, "mimeType": "image/png"}
    filters = {"magFilter": _LINEAR, "minFilter": _LINEAR}
    texture = {
        "source": file.add("images", image | {"bufferView": file.add_view(png())}),
        "sampler": file.add(
            "samplers", filters | dict.fromkeys(("wrapS", "wrapT"), _CLAMP_TO_EDGE)
        ),
    }
    return file.add("textures", texture)


def png() -> bytes:
    """Written here since Blender's PNGs carry an sRGB tag, which tempts importers to convert."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(f">I4s{len(data)}sI", len(data), kind, data, zlib.crc32(kind + data))

    row = b"\0" + np.pad(np.arange(256, dtype=np.uint8), _PADDING, "edge").repeat(3).tobytes()
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", _WIDTH, _HEIGHT, 8, 2, 0, 0, 0))  # 8-bit RGB
        + chunk(b"IDAT", zlib.compress(row * _HEIGHT))
        + chunk(b"IEND", b"")
    )
