"""Makes the meshes of the copies."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ....model.geometry import Floats
from ..data import attribute_arrays, meshes
from ..data.hidden import same_active_attributes
from ..data.journal import Journal
from ..data.shader_group import MESH_MARK
from ..layout import copies
from ..read.parts import ITSELF, Part, instances
from ..read.shapes import Shape, evaluated_of, matrix_of
from ..write.results import MeshValues

AGREEMENT = 0.002  # copies share a mesh if no value differs by more
_SAME_NORMAL = 1e-3
_PROBES = 32  # values that are compared before all of them are
_MOST_CANDIDATES = 64


class Templates:
    """The mesh of each part with modifiers, shape keys and pose applied, and no bake yet."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._known: dict[tuple[Shape, int], bpy.types.Mesh | None] = {}
        self.of: dict[Part, bpy.types.Mesh] = {}

    def make(
        self, shown: Mapping[bpy.types.Object, Sequence[Part]], depsgraph: bpy.types.Depsgraph
    ) -> None:
        """A part that is no longer as it was read gets none."""
        wanted = {(source, part.key): part for source in shown for part in shown[source]}
        for source in shown:
            if source.type == "MESH" and (part := wanted.get((source, ITSELF))):
                evaluated = evaluated_of(source, depsgraph)
                self._add(part, evaluated, evaluated)
        if any(key != ITSELF or source.type != "MESH" for source, key in wanted):
            for source, key, instance in instances(depsgraph, shown):
                if part := wanted.get((source, key)):
                    self._add(part, instance.object, instance)

    def _add(self, part: Part, evaluated: bpy.types.Object, placed: object) -> None:
        if part.shape is None or evaluated.type != "MESH":
            return
        key = part.shape, evaluated.data.as_pointer()
        if key not in self._known:
            mesh = applied(self._journal, evaluated)
            self._known[key] = mesh if _has_shape(mesh, part.shape) else None
        if (mesh := self._known[key]) and np.array_equal(matrix_of(placed), part.matrix):
            self.of[part] = mesh


def applied(journal: Journal, evaluated: bpy.types.Object) -> bpy.types.Mesh:
    mesh = journal.new(bpy.data.meshes.new_from_object(evaluated))
    for index, slot in enumerate(evaluated.material_slots[: len(mesh.materials)]):
        material = slot.material and slot.material.original
        if mesh.materials[index] != material:
            mesh.materials[index] = material
    original = evaluated.original.data
    for name, value in original.items() if original else ():
        if not name.startswith("vertex_ao") or name == MESH_MARK:
            mesh[name] = value
    return mesh


def _has_shape(mesh: bpy.types.Mesh, shape: Shape) -> bool:
    return np.array_equal(meshes.positions(mesh), shape.mesh.positions) and np.array_equal(
        meshes.corner_vertices(mesh), shape.mesh.corner_vertices
    )


def set_faces(
    mesh: bpy.types.Mesh,
    positions: NDArray[Any],
    edges: NDArray[Any],
    corner_vertices: NDArray[Any],
    corner_edges: NDArray[Any],
    sizes: NDArray[Any],
) -> None:
    """Fill an empty mesh. Blender 5.2 can crash on adding faces to one that has attributes."""
    mesh.vertices.add(len(positions))
    mesh.edges.add(edges.size // 2)
    mesh.loops.add(len(corner_vertices))
    mesh.polygons.add(len(sizes))
    mesh.polygons.foreach_set("loop_start", (np.cumsum(sizes) - sizes).astype(np.int32))
    for name, values in {
        "position": positions,
        ".edge_verts": edges,
        ".corner_vert": corner_vertices,
        ".corner_edge": corner_edges,
    }.items():
        attribute_arrays.write(mesh.attributes[name], values)
    mesh.update()


def is_carried(attribute: bpy.types.Attribute) -> bool:
    """To a mesh that is built anew. Blender's hidden ones hold its faces, and what is selected."""
    wanted = attribute_arrays.is_layer(attribute.name) or "vertex_ao" in attribute.name
    return wanted and attribute.data_type in attribute_arrays.LAYOUTS


def take_materials(mesh: bpy.types.Mesh, model: bpy.types.Mesh) -> None:
    for index, material in enumerate(model.materials):
        if index < len(mesh.materials):
            mesh.materials[index] = material
        else:
            mesh.materials.append(material)


def take_active_layers(mesh: bpy.types.Mesh, model: bpy.types.Mesh) -> None:
    if model.color_attributes:
        mesh.attributes.default_color_name = model.attributes.default_color_name
        mesh.attributes.active_color_name = model.attributes.active_color_name
    for made, layer in zip(mesh.uv_layers, model.uv_layers, strict=False):
        if layer.active:
            made.active = True
        if layer.active_render:
            made.active_render = True


def set_normals(mesh: bpy.types.Mesh, normals: NDArray[Any], *, deforms: bool = False) -> None:
    """Give the corners these directions, as custom normals if they have others."""
    normals = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    if np.abs(meshes.corner_normals(mesh) - normals).max() <= _SAME_NORMAL:
        return
    if deforms or bpy.app.version < (4, 5):  # only this form turns with the faces
        mesh.normals_split_custom_set(normals)
        return
    with same_active_attributes(mesh):  # this form is exact, and much faster to set
        attribute_arrays.add(mesh, "custom_normal", "FLOAT_VECTOR", "CORNER", normals)
    mesh.update()


def part_from_copies(results: Sequence[MeshValues], journal: Journal) -> list[MeshValues]:
    """For a bake in place: a copy's mesh stays shared only among objects with the same values."""
    shared = {each.obj.data for each in results if each.obj.data.users > 1}
    of_copies = (
        {o.data for o in bpy.data.objects if o.data in shared and copies.is_copy(o)}
        if shared
        else ()
    )
    parted = [i for i, each in enumerate(results) if each.obj.data in of_copies]
    found = [each._replace(is_copy=copies.is_copy(each.obj)) for each in results]
    starts = [(results[i].obj.data, found[i].is_copy) for i in parted]
    for group in agreeing(starts, [results[i].values for i in parted]):
        objects = [results[parted[index]].obj for index in group]
        if (mesh := objects[0].data).users > len(objects):
            duplicate = journal.new(mesh.copy())
            for obj in objects:
                journal.set(obj, "data", duplicate)
    return found


def agreeing(templates: Sequence[object], values: Sequence[Floats]) -> list[list[int]]:
    """Group the indices that have one template, and values that agree with the group's first."""
    alike = defaultdict(list)
    for index, template in enumerate(templates):
        alike[template].append(index)
    return [group for indices in alike.values() for group in _grouped(indices, values)]


def _grouped(indices: list[int], values: Sequence[Floats]) -> list[list[int]]:
    if len(indices) == 1:
        return [indices]
    # Values that agree have close means, so in this order only the latest groups can match.
    indices = sorted(indices, key=lambda index: float(values[index].mean()))
    spots = np.linspace(0, values[indices[0]].size - 1, _PROBES).astype(np.intp)
    probes = np.empty((len(indices), _PROBES), np.float32)
    groups: list[list[int]] = []
    for index in indices:
        shade, first = values[index], max(len(groups) - _MOST_CANDIDATES, 0)
        probes[len(groups)] = probe = shade.ravel()[spots]
        close = np.abs(probes[first : len(groups)] - probe).max(axis=1) <= AGREEMENT
        for group in (groups[first + each] for each in np.flatnonzero(close)):
            if np.abs(values[group[0]] - shade).max() <= AGREEMENT:
                group.append(index)
                break
        else:
            groups.append([index])
    return groups
