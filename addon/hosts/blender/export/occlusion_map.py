"""The occlusion ramp in a file that Blender exports."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from ....model.remarks import quoted
from ...gltf import ramp
from ...gltf.document import Document
from ...request import ExportError


def add_uv_map(mesh: Any, occlusion: NDArray[Any]) -> None:
    uv_map = mesh.attributes.new("Vertex AO Ramp", "FLOAT2", "CORNER")
    uv_map.data.foreach_set("vector", ramp.uvs_of(occlusion).ravel())


def attach(file: Document, uv_sets: Mapping[int, int]) -> None:
    """Give the ramp to the materials of these meshes, through the UV set that each maps to."""
    uses = [
        (primitive, uv_sets.get(index))
        for index, mesh in enumerate(file.tree["meshes"])
        for primitive in mesh["primitives"]
    ]
    mapped = [
        file.tree["materials"][user["material"]]
        for primitive, uv_set in uses
        for user in ramp.material_users(primitive)
        if "material" in user and uv_set is not None
    ]
    if taken := sorted({each["name"] for each in mapped if "occlusionTexture" in each}):
        raise ExportError(
            f"The ramp would replace the occlusion texture of material {quoted(taken)}. "
            "Disconnect that texture, or export the AO as a vertex color"
        )
    # glTF's default material is a metal, and an object with no material in Blender is not.
    surface = {"metallicFactor": 0, "roughnessFactor": 0.5}
    plain = {"name": "Vertex AO", "pbrMetallicRoughness": surface, "doubleSided": True}
    ramp.attach(file, uses, plain)
