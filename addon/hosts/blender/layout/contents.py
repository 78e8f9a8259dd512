"""All that an object or a mesh holds, as plain values that can be compared and stored.

Blender's own list of properties is walked, so one that a later version adds is covered too. Values
that are at their default are left out, which keeps the result the same from version to version.
"""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..data import attribute_arrays, id_properties, meshes, shape_keys
from ..data.attributes import RESERVED
from ..data.fingerprint import checksum
from ..data.paint import keeps_paint
from ..data.poses import curves_of, players
from ..data.roles import role_of
from ..data.view_layer import layer_objects

Fields = dict[str, Any]
Links = dict[str, bpy.types.ID]  # the data-blocks that something points to, by their path

# These only say how the artist is working at the moment, or lead back to where the walk has been.
_PASSING = re.compile(r"rna_type|active|is_active|select|show_expanded|open_.*panel|group$")
# At the top of an object or a mesh, these are identity, derived values, and switches of tools.
_NOT_CONTENTS = re.compile(
    r"name$|original|tag$|use_(fake|extra)_user|is_runtime|library|override_library|preview"
    r"|data$|dimensions|matrix_(world|local|basis)|hide_(viewport|render|select)|texspace_"
    r"|show_(?!instancer)|lock_|use_(mesh_)?mirror|use_paint_|(use_)?remesh_|radial_symmetry"
    r"|uv_layer_|image_user|animation_visualization|motion_path"
)
# These are read in bulk, through the attributes.
_GEOMETRY = re.compile(
    r"vertices|edges|loop|polygon|(vertex|corner)_normals|uv_layers|vertex_colors|(color_)?attrib"
)
_SLOT_LISTS = frozenset({"action_suitable_slots", "action_slot", "last_slot_identifier"})
_OF_SHAPE_KEY = ("name", "vertex_group", "slider_min", "slider_max")
_DEEPEST = 5  # levels of nested settings, which reaches the targets of a driver's variables
_MOST_ITEMS = 256  # of a list. A longer one holds the results of a simulation.
_NORMAL_STEPS = 61  # custom normals are rounded, since each Blender stores them in its own way


class _Plan(NamedTuple):
    """How to read one type of Blender's."""

    scalars: list[tuple[str, Any]]  # with their defaults
    read_scalars: Callable[[Any], tuple[Any, ...]]
    arrays: list[tuple[str, tuple[Any, ...]]]
    pointers: list[str]
    lists: list[str]


def of_struct(
    struct: Any, links: Links, only: tuple[str, ...] = (), path: str = "", depth: int = 0
) -> Fields:
    """A struct's properties, or `only` some. Pointers to data-blocks are added to `links`."""
    kind: Any = type(struct)
    plan = _plan_of(kind, only)
    pairs = zip(plan.scalars, plan.read_scalars(struct), strict=False)
    found = {name: _plain(value) for (name, default), value in pairs if value != default}
    for name, default in plan.arrays:
        if (value := _flat(getattr(struct, name))) != default:
            found[name] = value
    for name in plan.pointers:
        if (value := getattr(struct, name)) is not None and (
            inner := _nested(value, links, path + name, depth)
        ):
            found[name] = inner
    for name in plan.lists:
        if items := getattr(struct, name):
            found[name] = [len(items)] + [
                [_kind_of(item), _nested(item, links, f"{path}{name}{index}", depth)]
                for index, item in enumerate(itertools.islice(items, _MOST_ITEMS))
            ]
    return found


def of_object(obj: bpy.types.Object, links: Links, only: tuple[str, ...] = ()) -> Fields:
    """The properties of an object, without those of its mesh or other data."""
    found = of_struct(obj, links, only) | _custom(obj, links, "")
    if (role := role_of(obj)) != "AUTO":
        found["role"] = role
    return found


def of_mesh(
    mesh: bpy.types.Mesh, links: Links, groups: Sequence[str], skipped: Container[str] = ()
) -> Fields:
    """`groups` name its vertex groups. The values of the `skipped` destinations do not count."""
    layers: Fields = {}
    for attribute in mesh.attributes:
        name = attribute.name
        if name in {"position", ".corner_vert"} or attribute_arrays.is_layer(name):
            values = np.empty(0) if name in skipped else attribute_arrays.read(attribute)
            name = attribute_arrays.plain_name(name)
            if name not in RESERVED or values.any():  # Edit Mode adds and drops these at will
                layers[name] = [attribute.data_type, attribute.domain, checksum(values)]
        elif keeps_paint(name):
            layers[name] = True
    found = of_struct(mesh, links, path="mesh.") | _custom(mesh, links, "mesh.")
    found |= {"layers": layers, "counts": [len(mesh.edges), len(mesh.polygons)]}
    found["rendered"] = [
        mesh.attributes.default_color_name,
        [(layer.name, layer.active_render) for layer in mesh.uv_layers],
    ]
    if mesh.has_custom_normals:
        found["normals"] = checksum((meshes.corner_normals(mesh) * _NORMAL_STEPS).round() + 0.0)
    left_out = {index for index, name in enumerate(groups) if name in skipped}
    if len(left_out) < len(groups):
        weights = [(v.index, g.group, g.weight) for v in mesh.vertices for g in v.groups]
        weights = [each for each in weights if each[1] not in left_out]
        found["weights"] = checksum(np.array(sorted(weights)))
    return found


def of_shape_keys(mesh: bpy.types.Mesh, links: Links) -> Fields:
    """A mesh's shape keys. Their sliders are left out where animation or drivers may set them."""
    if not (key := mesh.shape_keys):
        return {}
    names = _OF_SHAPE_KEY if key.animation_data else (*_OF_SHAPE_KEY, "value", "mute")
    blocks = [
        [block.relative_key.name, checksum(points), *attrgetter(*names)(block)]
        for block, points in zip(key.key_blocks, shape_keys.read(mesh), strict=True)
    ]
    playback = of_struct(key, links, ("animation_data", "use_relative"), "keys.")
    return {"keys": blocks, "key_playback": playback}


def animated(obj: bpy.types.Object) -> dict[str, set[int]]:
    """The fields that its animation sets, with the places in each that it does."""
    if not obj.animation_data:
        return {}
    curves = list(obj.animation_data.drivers)
    for player, _ in players(obj):
        curves += curves_of(player.action, getattr(player, "action_slot", None))
    found: dict[str, set[int]] = {}
    for curve in curves:
        path = curve.data_path
        name = path if path.startswith("[") else re.split(r"[.\[]", path)[0]
        found.setdefault(name, set()).add(curve.array_index)
    return found


@contextmanager
def readable(mesh: bpy.types.Mesh) -> Iterator[bpy.types.Mesh]:
    """The mesh as the artist sees it. In Edit Mode it has no bulk access, and a duplicate has."""
    if not mesh.is_editmode:
        yield mesh
        return
    for obj in layer_objects():
        if obj.mode == "EDIT" and obj.data == mesh:
            obj.update_from_editmode()
    duplicate = mesh.copy()
    try:
        yield duplicate
    finally:
        bpy.data.meshes.remove(duplicate)


def custom_properties(block: bpy.types.ID) -> dict[str, Any]:
    """The custom properties of a data-block, without the add-on's records."""
    return {name: value for name, value in block.items() if not name.startswith("vertex_ao")}


def _custom(block: bpy.types.ID, links: Links, path: str) -> Fields:
    """Custom properties and other add-ons' settings. An empty group counts as none."""
    stored = {**dict(block.items()), **id_properties.registered(block)}
    return {
        f'["{name}"]': plain
        for name, value in stored.items()
        if not name.startswith("vertex_ao") or name == "vertex_ao_in_material"
        if (plain := _custom_value(value, links, f"{path}[{name}]")) not in (None, {})
    }


def _custom_value(value: Any, links: Links, path: str) -> Any:
    if isinstance(value, bpy.types.ID):
        links[path] = value
        return None
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, bytes):
        return value.hex()
    if hasattr(value, "items"):
        inner = {name: _custom_value(each, links, f"{path}{name}") for name, each in value.items()}
        return {name: each for name, each in inner.items() if each not in (None, {})}
    return [_custom_value(each, links, f"{path}{index}") for index, each in enumerate(value)]


def _nested(value: Any, links: Links, path: str, depth: int) -> Fields:
    if isinstance(value, bpy.types.ID):
        links[path] = value
    elif value is not None and depth < _DEEPEST:
        return of_struct(value, links, (), f"{path}.", depth + 1)
    return {}


def _kind_of(item: Any) -> str:
    """A slot stays the same when its material is deleted from the file."""
    return "" if item is None or isinstance(item, bpy.types.ID) else type(item).__name__


@functools.cache
def _plan_of(kind: Any, only: Collection[str]) -> _Plan:
    scalars, arrays, pointers, lists = [], [], [], []
    for each in kind.bl_rna.properties:
        name = each.identifier
        if not (name in only if only else _is_contents(kind, each)):
            continue
        if each.type == "POINTER":
            pointers.append(name)
        elif each.type == "COLLECTION":
            lists.append(name)
        elif each.is_readonly:
            continue
        elif getattr(each, "is_array", False):
            arrays.append((name, tuple(each.default_array)))
        else:
            scalars.append((name, each.default_flag if each.is_enum_flag else each.default))
    # With two more names, the getter gives a tuple however few there are.
    read = attrgetter(*(name for name, _ in scalars), "__class__", "__class__")
    return _Plan(scalars, read, arrays, pointers, lists)


def _is_contents(kind: Any, declared: bpy.types.Property) -> bool:
    name = declared.identifier
    if declared.is_runtime or _PASSING.match(name) or name in _SLOT_LISTS:
        return False
    if issubclass(kind, bpy.types.Mesh) and _GEOMETRY.match(name):
        return False
    return not (issubclass(kind, bpy.types.ID) and _NOT_CONTENTS.match(name))


def _flat(array: Any) -> tuple[Any, ...]:
    values = array[:]
    if values and hasattr(values[0], "__len__"):
        return tuple(value for row in values for value in row)
    return tuple(values)


def _plain(value: Any) -> Any:
    if isinstance(value, set):
        return sorted(value)
    return value.hex() if isinstance(value, bytes) else value
