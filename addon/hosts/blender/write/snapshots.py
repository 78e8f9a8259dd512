"""Remembers all that a bake can change on a mesh, so that a failure can put it back."""

from __future__ import annotations

from typing import Any

import bpy
from numpy.typing import NDArray

from ..data import attribute_arrays, records
from ..data.hidden import is_hidden_field, same_active_attributes
from ..data.journal import Journal


def keep_colors(journal: Journal, mesh: bpy.types.Mesh, attribute: str) -> None:
    """Call it before this colour attribute, a hidden field or a record is written."""
    if mesh in journal.made:
        return
    layers = {
        each.name: (each.domain, attribute_arrays.read(each))
        for each in mesh.attributes
        if each.name == attribute or is_hidden_field(each.name)
    }
    records.keep_as_is(mesh, journal)
    journal.keep(mesh.attributes, "active_color_name", "default_color_name")
    journal.callback(_restore, mesh, attribute, layers)


def _restore(
    mesh: bpy.types.Mesh, attribute: str, layers: dict[str, tuple[str, NDArray[Any]]]
) -> None:
    attributes = mesh.attributes
    with same_active_attributes(mesh):
        for name in attributes.keys():  # noqa: SIM118 (iterating gives attributes, which go stale)
            if is_hidden_field(name) or (name == attribute and name not in layers):
                attributes.remove(attributes[name])
        for name, (domain, values) in layers.items():
            layer = attributes.get(name) or attributes.new(name, "FLOAT", domain)
            attribute_arrays.write(layer, values)
    mesh.update_tag()
