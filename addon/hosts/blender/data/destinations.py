"""The places on a mesh that take a bake, and which of them a bake's settings mean.

Each reads and writes rows of RGBA, so tone, kept paint and stored bakes treat all alike. A channel
that a destination lacks reads as 1.
"""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import bpy
import numpy as np
from numpy.typing import ArrayLike

from ....model.destinations import DESTINATIONS
from ....model.geometry import Floats
from ....model.maps import destination_of, joins_paint, label_of
from ....model.remarks import TO_COPY, Remark
from ....model.settings import Settings
from . import attribute_arrays, attributes, meshes, weights
from .hidden import HiddenFields, is_hidden_field, same_active_attributes

_LONGEST_NAME = 63  # bytes; Blender before 5.0 cuts a longer one
_MOST_UV_MAPS = 8
_FIRST_UV_MAP = "UVMap"
_UV_MOVES = ("use_mirror_u", "use_mirror_v", "offset_u", "offset_v")  # of Mirror and Array
_WEIGHT_STEPS = 2**14  # Blender sets one weight at a time, so few different ones are much faster


@dataclass(frozen=True, eq=False)
class Destination(ABC):
    """It need not exist yet. `create` then gives it the domain and the type that are wanted."""

    mesh: bpy.types.Mesh
    name: str
    wanted_domain: str = "CORNER"
    wanted_type: str = "FLOAT_COLOR"
    # An evaluated mesh cannot tell the names of its vertex groups, so its object has to.
    groups: Sequence[str] | None = None
    kind: ClassVar[str]

    @property
    def noun(self) -> str:
        return DESTINATIONS[self.kind].noun

    @property
    def exists(self) -> bool:
        return self.name in self.siblings()

    @property
    def domain(self) -> str:
        return str(self.mesh.attributes[self.name].domain) if self.exists else self.wanted_domain

    @property
    def holds_bytes(self) -> bool:
        return False

    @abstractmethod
    def siblings(self) -> Sequence[str]:
        """The names of the mesh's destinations of this kind."""

    def on(self, mesh: bpy.types.Mesh) -> Destination:
        """Its like on another mesh."""
        return type(self)(mesh, self.name, self.domain, self.wanted_type)

    def read(self, domain: str | None = None) -> Floats:
        """(elements, 4), in its own domain unless another is given."""
        own = self._read()
        rows = np.ones((len(own), 4), np.float32)
        rows[:, : len(DESTINATIONS[self.kind].letters)] = own.reshape(len(own), -1)
        return meshes.in_domain(rows, self.mesh, self.domain, domain or self.domain)

    def write(self, rows: Floats) -> None:
        self._write(rows[:, : len(DESTINATIONS[self.kind].letters)])
        self.mesh.update_tag()

    def create(self, rows: ArrayLike) -> Floats:
        """Add it, and return all its rows. What is active and what renders stays so."""
        self._add()
        elements = self.mesh.vertices if self.domain == "POINT" else self.mesh.loops
        written = np.broadcast_to(np.asarray(rows, np.float32), (len(elements), 4))
        self.write(written)
        return written

    def remove(self) -> None:
        with same_active_attributes(self.mesh):
            self.mesh.attributes.remove(self.mesh.attributes[self.name])

    def rounded(self, rows: Floats) -> Floats:
        """A bake's values as they are best stored here."""
        return rows

    @property
    def was_baked(self) -> bool:
        return self.exists and bool(HiddenFields(self.mesh, self.name).names())

    def why_distorted(self, _obj: bpy.types.Object) -> Remark | None:
        """Why the object's modifiers would show other values than were written here."""
        return None

    def why_refused(self, obj: bpy.types.Object) -> Remark | None:
        """Why it can be neither written nor made. `obj` shows the mesh."""
        if self.exists:
            return None
        name, advice = self.name, "Choose another name"
        if name in obj.vertex_groups:
            return Remark("name_taken", f'"{name}" is a vertex group', advice)
        if name in self.mesh.attributes or name in attributes.RESERVED or name.startswith("."):
            return Remark("name_taken", f'"{name}" is not a {self.noun}', advice)
        if len(name.encode()) > _LONGEST_NAME:
            text = f"the attribute name is longer than {_LONGEST_NAME} bytes"
            return Remark("name_too_long", text)
        return None

    @abstractmethod
    def _add(self) -> None: ...

    def _read(self) -> Floats:
        return attribute_arrays.read(self.mesh.attributes[self.name])

    def _write(self, columns: Floats) -> None:
        attribute_arrays.write(self.mesh.attributes[self.name], columns)


class ColorAttribute(Destination):
    kind = "COLOR"

    @property
    def data_type(self) -> str:
        return str(self.mesh.attributes[self.name].data_type) if self.exists else self.wanted_type

    @property
    def holds_bytes(self) -> bool:
        return self.data_type == "BYTE_COLOR"

    def siblings(self) -> Sequence[str]:
        return self.mesh.color_attributes.keys()

    def on(self, mesh: bpy.types.Mesh) -> Destination:
        return ColorAttribute(mesh, self.name, self.domain, self.data_type)

    def read(self, domain: str | None = None) -> Floats:
        return attributes.read(self.mesh, self.name, domain)

    def _add(self) -> None:
        """It becomes the render or the active one only where there was none."""
        sets = self.mesh.color_attributes
        render, active = sets.default_color_name, sets.active_color_name
        render, active = (old if old in sets else self.name for old in (render, active))
        sets.new(self.name, self.wanted_type, self.wanted_domain)
        sets.default_color_name, sets.active_color_name = render, active

    def _write(self, columns: Floats) -> None:
        attributes.write(self.mesh, self.name, columns)


class FloatAttribute(Destination):
    kind = "FLOAT"

    def siblings(self) -> Sequence[str]:
        return [
            each.name
            for each in self.mesh.attributes
            if each.data_type == "FLOAT" and each.domain in {"POINT", "CORNER"}
            if attribute_arrays.is_layer(each.name)
        ]

    def _add(self) -> None:
        with same_active_attributes(self.mesh):
            self.mesh.attributes.new(self.name, "FLOAT", self.wanted_domain)


class UVMap(Destination):
    kind = "UV"

    @property
    def domain(self) -> str:
        return "CORNER"

    def siblings(self) -> Sequence[str]:
        return self.mesh.uv_layers.keys()

    def why_refused(self, obj: bpy.types.Object) -> Remark | None:
        reason = super().why_refused(obj)
        if not (reason or self.exists) and len(self.mesh.uv_layers) >= _MOST_UV_MAPS:
            text = f"it has {_MOST_UV_MAPS} UV maps, which is all that Blender allows"
            return Remark("no_free_uv_map", text, "Name one to replace, or remove one")
        return reason

    def why_distorted(self, obj: bpy.types.Object) -> Remark | None:
        for each in (modifier for modifier in obj.modifiers if modifier.show_viewport):
            moves_all = any(getattr(each, name, 0) for name in _UV_MOVES)
            if moves_all or (each.type in {"UV_PROJECT", "UV_WARP"} and each.uv_layer == self.name):
                text = f'its modifier "{each.name}" moves the UVs that hold the bake'
                return Remark("uvs_moved", text, "Use {copy}", (TO_COPY,))
        return None

    def _add(self) -> None:
        """It never becomes the first, which textures read and an unwrap overwrites."""
        maps = self.mesh.uv_layers
        with same_active_attributes(self.mesh):
            if not maps and self.name != _FIRST_UV_MAP:
                maps.new(name=_FIRST_UV_MAP, do_init=False)
            maps.new(name=self.name, do_init=False)


class VertexGroup(Destination):
    """A vertex outside the group reads 0, and writing 0 takes it out."""

    kind = "WEIGHTS"

    @property
    def domain(self) -> str:
        return "POINT"

    def siblings(self) -> Sequence[str]:
        return weights.group_names(self.mesh) if self.groups is None else self.groups

    def remove(self) -> None:
        with weights.groups_of(self.mesh) as groups:
            groups.remove(groups[self.name])

    def rounded(self, rows: Floats) -> Floats:
        """A baked vertex is in the group, however dark it is."""
        return np.rint(rows * _WEIGHT_STEPS).clip(1, _WEIGHT_STEPS) / np.float32(_WEIGHT_STEPS)

    def why_refused(self, obj: bpy.types.Object) -> Remark | None:
        if (group := obj.vertex_groups.get(self.name)) and group.lock_weight:
            return Remark("locked", f'the vertex group "{self.name}" is locked', "Unlock it")
        rigs = (each.object for each in obj.modifiers if each.type == "ARMATURE" and each.object)
        if any(self.name in rig.data.bones for rig in rigs):
            text = f'"{self.name}" is a bone, so a bake there would deform the mesh'
            return Remark("bone_weights", text, "Choose another name")
        return super().why_refused(obj)

    def _add(self) -> None:
        with weights.groups_of(self.mesh) as groups:
            active = groups.active
            made = groups.new(name=self.name)
            groups.active = active or made

    def _read(self) -> Floats:
        return weights.read(self.mesh, list(self.siblings()).index(self.name))

    def _write(self, columns: Floats) -> None:
        weights.write(self.mesh, self.name, columns[:, 0])


_KINDS = {each.kind: each for each in (ColorAttribute, FloatAttribute, UVMap, VertexGroup)}


def of(
    mesh: bpy.types.Mesh, name: str, settings: Settings, groups: Sequence[str] | None = None
) -> Destination:
    """The one with this name, of the kind that `settings` write."""
    kind = _KINDS[destination_of(settings)]
    return kind(mesh, name, settings.domain, settings.data_type, groups)


def named(mesh: bpy.types.Mesh, name: str) -> Destination:
    """One that is known to exist. No two attributes or vertex groups of a mesh share a name."""
    attribute = mesh.attributes.get(name)
    if attribute is None:
        return VertexGroup(mesh, name)
    by_type = {"FLOAT": FloatAttribute, "FLOAT2": UVMap}
    return by_type.get(attribute.data_type, ColorAttribute)(mesh, name)


def all_names(mesh: bpy.types.Mesh) -> list[str]:
    return [name for kind in _KINDS.values() for name in kind(mesh, "").siblings()]


def baked(mesh: bpy.types.Mesh) -> list[Destination]:
    """Those that a bake has written, be it that of a copy's source."""
    names = all_names(mesh) if any(map(is_hidden_field, mesh.attributes.keys())) else ()
    return [each for each in (named(mesh, name) for name in names) if each.was_baked]


def target(
    mesh: bpy.types.Mesh, settings: Settings, groups: Sequence[str] | None = None
) -> Destination:
    """The one that a bake with these settings writes on this mesh."""
    called = functools.partial(of, mesh, settings=settings, groups=groups)
    if settings.attribute:
        return called(settings.attribute)
    colors = mesh.color_attributes
    if joins_paint(settings) and colors.default_color_name in colors:
        return called(colors.default_color_name)
    plain = called(label_of(settings))
    other = called(f"{plain.name} {DESTINATIONS[plain.kind].label}")
    return other if _is_spoken_for(plain) or (not plain.exists and other.was_baked) else plain


def _is_spoken_for(wanted: Destination) -> bool:
    """Whether another kind has its name, or it is the UV map that the textures use."""
    mesh, name = wanted.mesh, wanted.name
    if wanted.exists:
        return wanted.kind == "UV" and mesh.uv_layers[0].name == name and not wanted.was_baked
    # A colour gives way only to another bake, since scripts count on its name.
    if wanted.kind == "COLOR" and not HiddenFields(mesh, name).names():
        return False
    return name in mesh.attributes or VertexGroup(mesh, name, groups=wanted.groups).exists
