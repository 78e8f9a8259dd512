"""Hides what the add-on has put on the user's data, so that none of it reaches a file."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...request import is_our_property
from ..data import wiring
from .changes import ExportChanges


def hide_our_additions(objects: Sequence[Any], changes: ExportChanges) -> None:
    """Bypass the nodes of Use in Material, and take our custom properties away."""
    materials = {slot.material for each in objects for slot in each.material_slots}
    for material in filter(None, materials):
        changes.enter_context(wiring.bypassed(material.node_tree))
    for owner in (*objects, *{each.data for each in objects if each.type == "MESH"}):
        for name in list(filter(is_our_property, owner.keys())):
            changes.set_custom(owner, name, None)
