"""Numbers that a mesh stores for each element of a destination, out of the user's sight.

Each field is a float attribute whose name starts with a dot. Blender saves it, undoes it, and
carries it through edits, joins and applied modifiers as it does the colours. It lists it nowhere,
and no exporter writes it. An element that an edit makes from nothing holds 0.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np

from ....model.geometry import Floats
from . import meshes, weights

_PREFIX = ".vertex_ao1."  # with the version of the format


class HiddenFields:
    """The fields of one destination. The name of a field has at most 40 letters."""

    def __init__(self, mesh: bpy.types.Mesh, attribute: str, key: str | None = None) -> None:
        self.mesh, self.attribute = mesh, attribute
        self._prefix = f"{_PREFIX}{key or _key(attribute)}."

    def names(self) -> list[str]:
        stored = self.mesh.attributes.keys()
        return [name.removeprefix(self._prefix) for name in stored if name.startswith(self._prefix)]

    def read(self, field: str) -> Floats | None:
        """One value for each element of the destination, even if that has changed domain."""
        stored = self.mesh.attributes.get(self._prefix + field)
        if stored is None:
            return None
        values = meshes.column(stored.data, "value", np.float32)
        return meshes.in_domain(values, self.mesh, stored.domain, self._domain())

    def write(self, field: str, values: Floats) -> None:
        name, domain, attributes = self._prefix + field, self._domain(), self.mesh.attributes
        if name not in attributes or attributes[name].domain != domain:
            self.remove(field)
            with same_active_attributes(self.mesh):
                attributes.new(name, "FLOAT", domain)
        attributes[name].data.foreach_set("value", np.ascontiguousarray(values, np.float32))

    def remove(self, field: str) -> None:
        if stored := self.mesh.attributes.get(self._prefix + field):
            with same_active_attributes(self.mesh):
                self.mesh.attributes.remove(stored)

    def orphans(self) -> list[HiddenFields]:
        """The fields of attributes that were renamed or deleted, each read as if it were ours."""
        stored = self.mesh.attributes.keys()
        keys = {name.split(".")[2] for name in stored if is_hidden_field(name)}
        keys -= set(map(_key, stored))
        keys -= set(map(_key, weights.group_names(self.mesh) if keys else ()))
        return [HiddenFields(self.mesh, self.attribute, key) for key in sorted(keys)]

    def as_named(self, former: str) -> HiddenFields:
        """The fields that this attribute would have if it had been renamed from `former`."""
        return HiddenFields(self.mesh, self.attribute, _key(former))

    def adopt(self, orphan: HiddenFields) -> None:
        for field in orphan.names():
            if (values := orphan.read(field)) is not None:
                self.write(field, values)
            orphan.remove(field)

    def _domain(self) -> str:
        attribute = self.mesh.attributes.get(self.attribute)  # a vertex group is not among them
        return str(attribute.domain) if attribute else "POINT"


def is_hidden_field(attribute: str) -> bool:
    return attribute.startswith(_PREFIX)


def _key(attribute: str) -> str:
    """Stands for the name, which may itself take all the 63 bytes that Blender allows."""
    return f"{zlib.crc32(attribute.encode()):08x}"


@contextmanager
def same_active_attributes(mesh: bpy.types.Mesh) -> Iterator[None]:
    """Adding or removing an attribute can change which ones are active, and which one renders."""
    attributes = mesh.attributes
    active = attributes.active.name if attributes.active else None
    colors = attributes.active_color_name, attributes.default_color_name
    try:
        yield
    finally:
        kept = attributes.get(active) if active else None  # it may be the one that was removed
        if kept and attributes.active != kept:
            attributes.active = kept
        if colors != (attributes.active_color_name, attributes.default_color_name):
            attributes.active_color_name, attributes.default_color_name = colors
