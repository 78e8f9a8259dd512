"""Hides what Use in Material added from the exporters, so that they write the plain material."""

from __future__ import annotations

from collections.abc import Sequence

from ...scene.write import wiring
from .changes import Changes
from .stand_ins import StandIn


def bypass_ao_nodes(stand_ins: Sequence[StandIn], changes: Changes) -> None:
    for stand_in in stand_ins:
        stand_in.mesh.pop("vertex_ao_in_material", None)
    materials = {each for stand_in in stand_ins for each in stand_in.mesh.materials if each}
    for material in materials:
        changes.enter_context(wiring.bypassed(material.node_tree))
