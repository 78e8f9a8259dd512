"""AO as a glTF occlusion texture, with no unwrap.

The texture is a linear ramp from black to white, and a vertex's texture coordinate is its AO.
Coordinates interpolate across a triangle just as colours do, so the result is the same.
"""

from __future__ import annotations

import struct
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..request import ExportError, quoted
from .gltf_file import GltfFile

_WIDTH, _HEIGHT = 256, 4  # engines compress textures in blocks of 4 x 4
_LINEAR, _CLAMP_TO_EDGE = 9729, 33071


def add_uv_map(mesh: Any, occlusion: NDArray[Any]) -> None:
    """0 and 1 land on the centres of the first and last texel, so no wrap mode can matter."""
    uvs = np.full((len(occlusion), 2), 0.5, np.float32)
    uvs[:, 0] = (0.5 + occlusion * (_WIDTH - 1)) / _WIDTH
    uv_map = mesh.attributes.new("Vertex AO Ramp", "FLOAT2", "CORNER")
    uv_map.data.foreach_set("vector", uvs.ravel())


def attach(file: GltfFile, uv_sets: Mapping[int, int]) -> None:
    """Give the ramp to the materials of these meshes, through the UV set that each maps to."""
    originals = list(file.tree.get("materials", ()))
    uses = [
        (user, uv_sets.get(index))
        for index, mesh in enumerate(file.tree["meshes"])
        for primitive in mesh["primitives"]
        for user in (primitive, *_variants(primitive))
        if "material" in user or index in uv_sets
    ]
    wanted = dict.fromkeys((user.get("material"), uv_set) for user, uv_set in uses)
    mapped = [originals[i] for i, uv_set in wanted if i is not None and uv_set is not None]
    if taken := sorted({each["name"] for each in mapped if "occlusionTexture" in each}):
        raise ExportError(
            f"The ramp would replace the occlusion texture of material {quoted(taken)}. "
            "Disconnect that texture, or export the AO as a vertex color"
        )

    # A material names one UV set. Its first use keeps its place, and each other gets a twin.
    texture = _add_ramp(file)
    vacant = set(range(len(originals)))
    for index, uv_set in wanted:
        material = _plain_material() if index is None else dict(originals[index])
        if uv_set is not None:
            material["occlusionTexture"] = {"index": texture, "texCoord": uv_set}
        if index in vacant:
            vacant.remove(index)
            file.tree["materials"][index] = material
            wanted[index, uv_set] = index
        else:
            wanted[index, uv_set] = file.add("materials", material)
    for user, uv_set in uses:
        user["material"] = wanted[user.get("material"), uv_set]


def sample(file: GltfFile, primitive: dict[str, Any]) -> NDArray[Any]:
    """What a shader reads from the primitive's occlusion texture, as (corners, 1)."""
    reference = file.tree["materials"][primitive["material"]]["occlusionTexture"]
    image = file.tree["images"][file.tree["textures"][reference["index"]]["source"]]
    if file.view(image["bufferView"]) != _ramp_png():
        raise ExportError("The file's occlusion texture is not the ramp")
    uvs = file.at_corners(primitive, f"TEXCOORD_{reference['texCoord']}")
    return np.clip((uvs[:, :1] * _WIDTH - 0.5) / (_WIDTH - 1), 0, 1)


def _variants(primitive: dict[str, Any]) -> list[dict[str, Any]]:
    return primitive.get("extensions", {}).get("KHR_materials_variants", {}).get("mappings", [])


def _plain_material() -> dict[str, Any]:
    # glTF's default is a metal, which Blender's look of an object with no material is not.
    surface = {"metallicFactor": 0, "roughnessFactor": 0.5}
    return {"name": "Vertex AO", "pbrMetallicRoughness": surface, "doubleSided": True}


def _add_ramp(file: GltfFile) -> int:
    image = {"name": "vertex_ao_ramp", "mimeType": "image/png"}
    filters = {"magFilter": _LINEAR, "minFilter": _LINEAR}
    texture = {
        "source": file.add("images", image | {"bufferView": file.add_view(_ramp_png())}),
        "sampler": file.add(
            "samplers", filters | dict.fromkeys(("wrapS", "wrapT"), _CLAMP_TO_EDGE)
        ),
    }
    return file.add("textures", texture)


def _ramp_png() -> bytes:
    """Written here since Blender's PNGs carry an sRGB tag, which tempts importers to convert."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(f">I4s{len(data)}sI", len(data), kind, data, zlib.crc32(kind + data))

    row = b"\0" + np.arange(_WIDTH, dtype=np.uint8).repeat(3).tobytes()
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", _WIDTH, _HEIGHT, 8, 2, 0, 0, 0))  # 8-bit RGB
        + chunk(b"IDAT", zlib.compress(row * _HEIGHT))
        + chunk(b"IEND", b"")
    )
