"""Tells the modifier stacks that only move a mesh from those that rebuild it."""

from __future__ import annotations

from typing import Any

# Any type that is not listed, a future one included, takes the path that works for all.
# fmt: off
KEEP_TOPOLOGY = frozenset({
    "ARMATURE", "CAST", "CLOTH", "COLLISION", "CORRECTIVE_SMOOTH", "CURVE", "DATA_TRANSFER",
    "DISPLACE", "DYNAMIC_PAINT", "HOOK", "LAPLACIANDEFORM", "LAPLACIANSMOOTH", "LATTICE",
    "MESH_CACHE", "MESH_DEFORM", "NORMAL_EDIT", "PARTICLE_SYSTEM", "SHRINKWRAP", "SIMPLE_DEFORM",
    "SMOOTH", "SOFT_BODY", "SURFACE", "SURFACE_DEFORM", "UV_PROJECT", "UV_WARP",
    "VERTEX_WEIGHT_EDIT", "VERTEX_WEIGHT_MIX", "VERTEX_WEIGHT_PROXIMITY", "WARP", "WAVE",
    "WEIGHTED_NORMAL",
})
# fmt: on


def may_rebuild(obj: Any) -> bool:
    """Whether the corners that `obj` shows can be other than those of its own mesh."""
    return obj.type == "MESH" and any(
        modifier.show_viewport and modifier.type not in KEEP_TOPOLOGY for modifier in obj.modifiers
    )
