"""glTF and GLB, through Blender's exporter.

Which colours that exporter keeps depends on the materials and on its version: it writes white,
drops alpha or skips material slots. Custom attributes it copies faithfully. So the colour sets go
through it as custom attributes, and get their proper names afterwards.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ....model.remarks import Remark, quoted
from ...gltf import accessors, colors, marks, ramp
from ...gltf import occlusion_map as patched_map
from ...gltf.attributes import all_primitives
from ...gltf.decoders import Decoders
from ...gltf.document import Document
from ...gltf.own_sets import custom_name
from ...gltf.unlit import record_scale
from ...request import ExportError, Request, is_custom, is_our_property
from ..data import attribute_arrays
from ..data.destinations import UVMap
from ..data.meshes import column, corner_vertices, triangle_slots
from . import occlusion_map, verify
from .color_sets import ColorSet, multiplied_set, replace_color_sets
from .export_meshes import ExportMesh
from .selection import Instances

_CUSTOM_PREFIX = "_VERTEX_AO_"
_Y_UP = np.array([(1.0, 0, 0), (0, 0, 1), (0, -1, 0)])
_UNSIGNED_BYTE = 5121


def write(path: Path, copies: Sequence[ExportMesh], request: Request) -> None:
    for copy in copies:
        _add_attributes(copy)
    binary = path.with_suffix(".glb")
    bpy.ops.export_scene.gltf(
        filepath=str(binary),
        export_format="GLB",
        use_selection=True,
        use_active_scene=True,
        export_apply=bool(_modified_curves()) and _can_apply(copies),
        export_vertex_color="NONE",
        export_all_vertex_colors=False,
        export_attributes=True,
        export_cameras=True,
        export_lights=True,
        export_extras=True,
        export_all_influences=request.all_influences,
    )
    file = Document(binary, Decoders(), binary=path.suffix == ".glb", keep_links=False)
    meshes = verify.mesh_indices(file, copies)
    if ramp_sets := {i: len(copy.mesh.uv_layers) - 1 for copy, i in meshes if copy.occlusion}:
        occlusion_map.attach(file, ramp_sets)
    for uv_maps in (each.mesh.uv_layers for each in copies if each.occlusion):
        uv_maps.remove(uv_maps[-1])  # the mesh may go into another file too
    for copy, index in meshes:
        for primitive in file.tree["meshes"][index]["primitives"]:
            _name_sets(file, primitive, copy)
    _name_bakes(file, meshes, request)
    if request.byte_colors:
        _store_colors_as_bytes(file)
    _drop_our_extras(file)
    for copy, index in meshes:
        lights = (each.light for each in (*copy.color_sets[:1], *copy.own_sets) if each.light)
        record_scale(file.tree["meshes"][index], next((each.exposure for each in lights), None))
    _mend_uv_set_numbers(file.tree.get("materials", []))
    path.write_bytes(file.to_bytes())


def _name_sets(file: Document, primitive: dict[str, Any], copy: ExportMesh) -> None:
    """Give the sets their proper names, and tell a later bake which of them it may replace."""
    places = {f"OWN_{i}": _place_of(each, copy) for i, each in enumerate(copy.own_sets)}
    names = (name.removeprefix(_CUSTOM_PREFIX) for name in primitive["attributes"])
    sets = primitive["attributes"] = {
        places.get(name, name): accessor
        for name, accessor in zip(names, primitive["attributes"].values(), strict=True)
    }
    for each in copy.own_sets:
        if each.baked and (index := sets.get(_place_of(each, copy))) is not None:
            file.tree["accessors"][index]["name"] = marks.exported_set_name(each.name)


def _place_of(own_set: ColorSet, copy: ExportMesh) -> str:
    if own_set.kind == "UV":
        return f"TEXCOORD_{copy.mesh.uv_layers.find(own_set.name)}"
    return custom_name(own_set.name)


def _name_bakes(file: Document, meshes: Sequence[tuple[ExportMesh, int]], request: Request) -> None:
    """Name the bake's accessors, or a later bake would take them for paint and darken it."""
    for copy, index in meshes:
        if (name := _bake_name(copy, request)) is not None:
            for primitive in file.tree["meshes"][index]["primitives"]:
                if marks.FIRST in primitive["attributes"]:
                    file.tree["accessors"][primitive["attributes"][marks.FIRST]]["name"] = name


def _bake_name(copy: ExportMesh, request: Request) -> str | None:
    """None if the first set has no bake in its colours, or is all that is left of the paint."""
    sets = copy.color_sets
    if not sets or not set("RGB") & set(sets[0].baked):
        return None
    paints = {sets[0].factor, request.paints.get(copy.objects[0])}
    paint = next((place for place, each in enumerate(sets) if place and each.name in paints), None)
    if paint := paint or multiplied_set(sets, corner_vertices(copy.mesh)):
        return marks.exported_name(f"COLOR_{paint}")
    return marks.exported_name("") if sets[0].holds_no_paint() else None


def _store_colors_as_bytes(file: Document) -> None:
    """A set with values that bytes cannot hold stays as it is."""
    attributes = (item for each in all_primitives(file) for item in each["attributes"].items())
    views = {}
    for index in {accessor for name, accessor in attributes if name.startswith("COLOR_")}:
        accessor, values = file.tree["accessors"][index], accessors.read_floats(file, index)
        if ((values >= 0) & (values <= 1)).all():
            views[accessor["bufferView"]] = np.rint(values * 255).astype(np.uint8).tobytes()
    for accessor in file.tree.get("accessors", ()):
        if accessor.get("bufferView") in views:
            accessor.update(componentType=_UNSIGNED_BYTE, normalized=True)
    file.replace_views(views)


def _mend_uv_set_numbers(entries: list[Any]) -> None:
    """The exporter writes -1 for a texture on a mesh with no UV map, which readers refuse."""
    pending = list(entries)
    for entry in pending:
        if entry.get("texCoord") == -1:
            del entry["texCoord"]
        pending += (v for key, v in entry.items() if isinstance(v, dict) and key != "extras")


def _drop_our_extras(file: Document) -> None:
    for entries in (each for each in file.tree.values() if isinstance(each, list)):
        for entry in (each for each in entries if isinstance(each, dict) and "extras" in each):
            extras = entry.pop("extras")
            if kept := {name: value for name, value in extras.items() if not is_our_property(name)}:
                entry["extras"] = kept


def _modified_curves() -> tuple[str, ...]:
    """Only the exporter can apply their modifiers. Meshes have theirs applied already."""
    selected = bpy.context.selected_objects
    objects = Instances(selected).with_sources(selected)
    return tuple(each.name for each in objects if each.type != "MESH" and each.modifiers)


def _can_apply(copies: Sequence[ExportMesh]) -> bool:
    """Blender 4.2 drops shape keys as it applies modifiers."""
    return bpy.app.version >= (4, 3) or not any(each.mesh.shape_keys for each in copies)


def _in_file_space(sets: Sequence[ColorSet], copy: ExportMesh) -> list[ColorSet]:
    obj = copy.objects[0]
    # The exporter applies the transform of a skinned mesh.
    skinned = any(each.type == "ARMATURE" and each.object for each in obj.modifiers)
    space = _Y_UP @ np.array(obj.matrix_world)[:3, :3] if skinned else _Y_UP
    return [each.turned(space) for each in sets]


def _own_as_stored(copy: ExportMesh) -> list[ColorSet]:
    return [each.encoded() for each in _in_file_space(copy.own_sets, copy)]


def _as_stored(copy: ExportMesh) -> list[ColorSet]:
    """glTF allows only values from 0 to 1 in COLOR_0."""
    sets = _in_file_space(copy.color_sets, copy)
    sets[:1] = [each.fitted() for each in sets[:1]]
    return [each.encoded() for each in sets]


def _add_attributes(copy: ExportMesh) -> None:
    custom = [
        dataclasses.replace(color_set, name=f"{_CUSTOM_PREFIX}COLOR_{index}")
        for index, color_set in enumerate(_as_stored(copy))
    ]
    replace_color_sets(copy.mesh, custom)
    _check_custom_names(copy)
    for index, own_set in enumerate(_own_as_stored(copy)):
        _add_own_set(copy.mesh, own_set, f"{_CUSTOM_PREFIX}OWN_{index}")
    if copy.occlusion:
        uvs = ramp.uvs_of(copy.occlusion.at_corners(corner_vertices(copy.mesh))[:, 0])
        attribute_arrays.add(copy.mesh, "Vertex AO Ramp", "FLOAT2", "CORNER", uvs)


def _check_custom_names(copy: ExportMesh) -> None:
    """The exporter writes any other attribute whose name starts with an underscore, in capitals."""
    places = {each.name: _place_of(each, copy) for each in copy.own_sets}
    others = (name for name in copy.mesh.attributes.keys() if name not in places)  # noqa: SIM118
    places |= {name: name.upper() for name in others if is_custom(name)}
    owners: dict[str, str] = {}
    for name, place in places.items():
        if (first := owners.setdefault(place, name)) != name:
            both = quoted((first, name))
            raise ExportError(f'On "{copy.name}", {both} would both be {place} in glTF. Rename one')


def _add_own_set(mesh: Any, own_set: ColorSet, stand_in: str) -> None:
    """It goes by a stand-in name, since the exporter would put its own in capitals."""
    values = own_set.colors.copy()
    if own_set.kind == "UV":
        if "G" in own_set.baked:  # the exporter turns V over, which suits only a texture's
            values[:, 1] = 1 - values[:, 1]
        UVMap(mesh, own_set.name).write(values)
        return
    for name in {own_set.name, stand_in}.intersection(mesh.attributes.keys()):
        mesh.attributes.remove(mesh.attributes[name])
    data_type, width = ("FLOAT_COLOR", 4) if own_set.kind == "COLOR" else ("FLOAT", 1)
    attribute_arrays.add(mesh, stand_in, data_type, own_set.domain, values[:, :width])


def check(path: Path, copies: Sequence[ExportMesh], request: Request) -> Iterator[Remark]:
    if not _can_apply(copies) and (curves := _modified_curves()):
        text = "its modifiers were left out to keep shape keys"
        yield Remark("modifiers_left_out", text, "Convert it to a mesh").about(*curves)
    file = Document(path, Decoders(), binary=True, keep_links=True)
    for copy, index in verify.mesh_indices(file, copies):
        primitives = file.tree["meshes"][index]["primitives"]
        _check_mesh(file, primitives, copy)
        if copy.shows_bake:
            used = {each["material"] for each in primitives if "material" in each}
            materials = [file.tree["materials"][index] for index in sorted(used)]
            for warning in _warnings(materials, request):
                yield warning.about(*(each.name for each in copy.objects))


def _check_mesh(file: Document, primitives: list[dict[str, Any]], copy: ExportMesh) -> None:
    # The exporter makes a primitive for each material slot, and keeps the triangles in order.
    triangles = copy.mesh.loop_triangles
    slots = triangle_slots(copy.mesh)
    corners = column(triangles, "loops", np.uint32, 3)[np.argsort(slots, kind="stable")].ravel()
    vertices = corner_vertices(copy.mesh)
    regrouped = len(primitives) > len(np.unique(slots))  # by UDIM tile, which loses that order

    def lined_up(*blocks: NDArray[Any]) -> NDArray[Any]:
        width = min(block.shape[1] for block in blocks)
        values = np.concatenate([block[:, :width] for block in blocks])
        return np.sort(values, axis=0) if regrouped else values

    sets = min(sum(name.startswith("COLOR_") for name in each["attributes"]) for each in primitives)
    verify.compare_sets(
        copy,
        [
            lined_up(*(_at_corners(file, each, f"COLOR_{i}") for each in primitives))
            for i in range(sets)
        ],
        [lined_up(color_set.at_corners(vertices)[corners]) for color_set in _as_stored(copy)],
    )
    for own_set in _own_as_stored(copy):
        what, place = f'"{own_set.name}" of "{copy.name}"', _place_of(own_set, copy)
        if any(place not in each["attributes"] for each in primitives):
            raise ExportError(f"Blender's exporter left out {what}")
        found = lined_up(*(_at_corners(file, each, place) for each in primitives))
        columns = own_set.checked_columns()
        wanted = lined_up(own_set.at_corners(vertices)[corners])
        verify.compare(what, found[:, columns], wanted[:, columns])
    if copy.occlusion:
        verify.compare(
            f'the occlusion map of "{copy.name}"',
            lined_up(*(_sampled_ramp(file, each) for each in primitives)),
            lined_up(copy.occlusion.at_corners(vertices)[corners, :1]),
        )


def _at_corners(file: Document, primitive: dict[str, Any], name: str) -> NDArray[Any]:
    """One of a primitive's attributes, with three rows for each triangle."""
    indices = accessors.read(file, primitive["indices"]).ravel()
    return accessors.read_floats(file, primitive["attributes"][name])[indices]


def _sampled_ramp(file: Document, primitive: dict[str, Any]) -> NDArray[Any]:
    """What a shader reads from the primitive's occlusion texture, as (corners, 1)."""
    reference = file.tree["materials"][primitive["material"]]["occlusionTexture"]
    if not ramp.is_current(file, reference):
        raise ExportError("The file's occlusion texture is not the ramp")
    return ramp.occlusion_at(_at_corners(file, primitive, f"TEXCOORD_{reference['texCoord']}"))


def _warnings(materials: list[dict[str, Any]], request: Request) -> Iterator[Remark]:
    if request.mode == "OCCLUSION_MAP":
        uv_set = max(each["occlusionTexture"]["texCoord"] for each in materials)
        return patched_map.material_warnings(materials, uv_set)
    return colors.material_warnings(materials, request.settings)
