"""The occlusion ramp in a file that Blender exports."""

from __future__ import annotations

from collections.abc import Mapping

from ....model.remarks import quoted
from ...gltf import ramp
from ...gltf.document import Document
from ...gltf.targets import materials_of
from ...request import ExportError


def attach(file: Document, uv_sets: Mapping[int, int]) -> None:
    """Give the ramp to the materials of these meshes, through the UV set that each maps to."""
    uses = [
        (primitive, uv_sets.get(index))
        for index, mesh in enumerate(file.tree["meshes"])
        for primitive in mesh["primitives"]
    ]
    mapped = [m for each, uv_set in uses if uv_set is not None for m in materials_of(file, each)]
    if taken := sorted({each["name"] for each in mapped if "occlusionTexture" in each}):
        raise ExportError(
            f"The ramp would replace the occlusion texture of material {quoted(taken)}. "
            "Disconnect that texture, or export the bake as a vertex color"
        )
    # glTF's default material is a metal, and an object with no material in Blender is not.
    surface = {"metallicFactor": 0, "roughnessFactor": 0.5}
    plain = {"name": "Vertex AO", "pbrMetallicRoughness": surface, "doubleSided": True}
    ramp.attach(file, uses, plain)
