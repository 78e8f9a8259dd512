"""Joins the parts that have one material into one mesh, in world space."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from numpy.typing import NDArray

from ....model.geometry import Doubles, Floats
from ..data import attribute_arrays, meshes
from ..data.hidden import HiddenFields
from ..data.journal import Journal
from ..data.meshes import Flags
from .meshes import is_carried, set_faces, set_normals, take_active_layers

Numbers = NDArray[np.intp]


class JoinedPart(NamedTuple):
    mesh: bpy.types.Mesh
    matrix: Doubles
    values: Floats  # (corners, channels)
    selected: Flags | None  # of the mesh's corners
    weights: Floats | None  # of the mesh's vertices


class Joined(NamedTuple):
    material: bpy.types.Material | None
    mesh: bpy.types.Mesh
    members: list[int]
    values: Floats
    selected: Flags | None
    weights: Floats | None


class _Slice:
    """The faces of one mesh that have one material, and the members that repeat them."""

    def __init__(self, faces: Numbers, members: Sequence[JoinedPart], mirrored: bool) -> None:
        self.members = members
        mesh = self.mesh = members[0].mesh
        self.matrices = np.array([member.matrix for member in members])
        self.sizes = meshes.column(mesh.polygons, "loop_total", np.int32)[faces]
        starts = meshes.column(mesh.polygons, "loop_start", np.int32)[faces].repeat(self.sizes)
        sizes = self.sizes.repeat(self.sizes)
        steps = np.arange(len(starts)) - (np.cumsum(self.sizes) - self.sizes).repeat(self.sizes)
        # A mirror turns faces inside out, so their corners go round the other way.
        corners = starts + (-steps % sizes if mirrored else steps)
        leaving = starts + (sizes - 1 - steps if mirrored else steps)
        vertices, self.corner_vertices = np.unique(
            meshes.corner_vertices(mesh)[corners], return_inverse=True
        )
        edges, self.corner_edges = np.unique(
            meshes.corner_edges(mesh)[leaving], return_inverse=True
        )
        self.edge_vertices = np.searchsorted(vertices, meshes.edge_vertices(mesh)[edges])
        self.elements = {"POINT": vertices, "EDGE": edges, "FACE": faces, "CORNER": corners}

    def count(self, domain: str) -> int:
        return len(self.members) * len(self.elements[domain])

    def repeated(self, values: NDArray[Any], domain: str) -> NDArray[Any]:
        once = values[self.elements[domain]]
        return np.tile(once, (len(self.members), *[1] * (once.ndim - 1)))

    def positions(self) -> Doubles:
        local = meshes.positions(self.mesh)[self.elements["POINT"]]
        moved = local @ self.matrices[:, :3, :3].transpose(0, 2, 1) + self.matrices[:, None, :3, 3]
        return moved.reshape(-1, 3)

    def normals(self) -> Doubles:
        local = meshes.corner_normals(self.mesh)
        turned: Doubles = local[self.elements["CORNER"]] @ np.linalg.pinv(self.matrices[:, :3, :3])
        return turned.reshape(-1, 3)


def join_by_material(members: Sequence[JoinedPart], journal: Journal) -> Iterator[Joined]:
    alike: dict[tuple[bpy.types.Mesh, bool], list[int]] = defaultdict(list)
    mirrors = np.linalg.det([each.matrix for each in members]) < 0 if members else ()
    for index, (member, mirrored) in enumerate(zip(members, mirrors, strict=True)):
        alike[member.mesh, bool(mirrored)].append(index)
    slices: dict[bpy.types.Material | None, list[_Slice]] = defaultdict(list)
    numbers: dict[bpy.types.Material | None, list[int]] = defaultdict(list)
    for (mesh, mirrored), indices in alike.items():
        for material, faces in _faces_by_material(mesh).items():
            slices[material].append(_Slice(faces, [members[i] for i in indices], mirrored))
            numbers[material] += indices
    for material, its_slices in slices.items():
        mesh = journal.new(bpy.data.meshes.new("Vertex AO"))
        if material:
            mesh.materials.append(material)
        _set_faces(mesh, its_slices)
        _set_attributes(mesh, its_slices)
        if any(each.mesh.has_custom_normals for each in its_slices):
            set_normals(mesh, np.concatenate([each.normals() for each in its_slices]))
        values = [m.values[each.elements["CORNER"]] for each in its_slices for m in each.members]
        selected = _of_meshes(its_slices, "selected", "CORNER")
        weights = _of_meshes(its_slices, "weights", "POINT")
        yield Joined(material, mesh, numbers[material], np.concatenate(values), selected, weights)


def _faces_by_material(mesh: bpy.types.Mesh) -> dict[bpy.types.Material | None, Numbers]:
    materials = mesh.materials[:] or [None]
    slots = meshes.face_slots(mesh, len(materials))
    firsts = np.array([materials.index(each) for each in materials])[slots]
    return {materials[slot]: np.flatnonzero(firsts == slot) for slot in np.unique(firsts)}


def _of_meshes(slices: Sequence[_Slice], field: str, domain: str) -> NDArray[Any] | None:
    if getattr(slices[0].members[0], field) is None:
        return None
    return np.concatenate([s.repeated(getattr(s.members[0], field), domain) for s in slices])


def _set_faces(mesh: bpy.types.Mesh, slices: Sequence[_Slice]) -> None:
    def numbered(field: str, domain: str) -> Numbers:
        first, blocks = 0, []
        for each in slices:
            starts = first + np.arange(0, each.count(domain), len(each.elements[domain]))
            blocks.append(np.add.outer(starts, getattr(each, field)).ravel())
            first += each.count(domain)
        return np.concatenate(blocks)

    set_faces(
        mesh,
        np.concatenate([each.positions() for each in slices]),
        numbered("edge_vertices", "POINT"),
        numbered("corner_vertices", "POINT"),
        numbered("corner_edges", "EDGE"),
        np.concatenate([np.tile(each.sizes, len(each.members)) for each in slices]),
    )


def _set_attributes(mesh: bpy.types.Mesh, slices: Sequence[_Slice]) -> None:
    """UV maps are joined by their place, as engines read them, and all else by its name.

    A UV map that holds a bake is no texture's, so it goes by its name, and after the others.
    """
    kinds: dict[str, tuple[str, str]] = {}
    named: list[dict[str, bpy.types.Attribute]] = []
    uv_names: dict[int, str] = {}
    baked: set[str] = set()
    for each in slices:
        maps = each.mesh.uv_layers.keys()
        baked |= {name for name in maps if HiddenFields(each.mesh, name).names()}
        mapped = enumerate(name for name in maps if name not in baked)
        renamed = {name: uv_names.setdefault(place, name) for place, name in mapped}
        by_name = {renamed.get(a.name, a.name): a for a in each.mesh.attributes if is_carried(a)}
        by_name.pop("material_index", None)
        named.append(by_name)
        for name, attribute in by_name.items():
            data_type, domain = kinds.setdefault(name, (attribute.data_type, attribute.domain))
            if (domain, attribute.domain) == ("POINT", "CORNER"):
                kinds[name] = data_type, "CORNER"
    for name, (data_type, domain) in sorted(kinds.items(), key=lambda each: each[0] in baked):
        blocks = [
            _block(each, by_name.get(name), data_type, domain)
            for each, by_name in zip(slices, named, strict=True)
        ]
        attribute_arrays.add(mesh, name, data_type, domain, np.concatenate(blocks))
    take_active_layers(
        mesh, max((each.mesh for each in slices), key=lambda m: len(m.color_attributes))
    )


def _block(
    part: _Slice, attribute: bpy.types.Attribute | None, data_type: str, domain: str
) -> NDArray[Any]:
    """A mesh that lacks the attribute gives white for a colour, and otherwise zeros."""
    _, dtype, width = layout = attribute_arrays.LAYOUTS[data_type]
    if attribute and attribute_arrays.LAYOUTS[attribute.data_type] == layout:
        values = attribute_arrays.read(attribute)
        if attribute.domain == domain:
            return part.repeated(values, domain)
        if (attribute.domain, domain) == ("POINT", "CORNER"):
            return part.repeated(values[meshes.corner_vertices(part.mesh)], domain)
    shape = (part.count(domain), width) if width > 1 else part.count(domain)
    return np.full(shape, "COLOR" in data_type, dtype)
