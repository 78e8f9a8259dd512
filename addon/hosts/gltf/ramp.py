"""AO as a glTF occlusion texture, with no unwrap.

The texture is a linear ramp from black to white, and a vertex's texture coordinate is its AO.
Coordinates interpolate across a triangle just as colours do, so the result is the same.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import textures
from .container import Json
from .document import Document
from .material_uses import reassign
from .png import encoded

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


def attach(file: Document, uses: Sequence[Use], plain_material: Json) -> None:
    """Give the materials the ramp. `uses` has every primitive, so that the others keep theirs."""
    texture = _add_texture(file)

    def changed(index: int | None, uv_set: int | None) -> Json:
        material = plain_material if index is None else file.entry("materials", index)
        ramp = {"occlusionTexture": {"index": texture, "texCoord": uv_set}}
        return material if uv_set is None else material | ramp

    reassign(file, uses, changed)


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
    row = np.pad(np.arange(256, dtype=np.uint8), _PADDING, "edge")
    return encoded(np.tile(row[:, None], (_HEIGHT, 1, 3)))
