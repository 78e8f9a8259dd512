"""Remembers all that a bake can change on a mesh, so that a failure can put it back."""

from __future__ import annotations

from typing import Any

import bpy
from numpy.typing import NDArray

from ..data import attribute_arrays, records
from ..data.destinations import Destination, UVMap
from ..data.hidden import is_hidden_field, same_active_attributes
from ..data.journal import Journal


def keep_values(journal: Journal, destination: Destination) -> None:
    """Call it before the destination, a hidden field or a record is written."""
    mesh = destination.mesh
    if mesh in journal.made:
        return
    fields = {
        each.name: (each.domain, attribute_arrays.read(each))
        for each in mesh.attributes
        if is_hidden_field(each.name)
    }
    records.keep_as_is(mesh, journal)
    journal.keep(mesh.attributes, "active_color_name", "default_color_name")
    journal.callback(_restore_fields, mesh, fields)
    if destination.exists:
        journal.callback(destination.write, destination.read())
    else:
        journal.callback(_remove, destination, mesh.uv_layers.keys())


def _remove(destination: Destination, uv_maps: list[str]) -> None:
    """A new UV map may have brought a first one along."""
    if destination.exists:
        destination.remove()
    for name in set(destination.mesh.uv_layers.keys()).difference(uv_maps):
        UVMap(destination.mesh, name).remove()


def _restore_fields(mesh: bpy.types.Mesh, fields: dict[str, tuple[str, NDArray[Any]]]) -> None:
    attributes = mesh.attributes
    with same_active_attributes(mesh):
        for name in filter(is_hidden_field, attributes.keys()):
            attributes.remove(attributes[name])
        for name, (domain, values) in fields.items():
            attribute_arrays.add(mesh, name, "FLOAT", domain, values)
    mesh.update_tag()
