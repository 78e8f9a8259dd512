"""Adds triangles to a glTF's meshes. The bake that follows reads them like any others.

The positions of a refined primitive carry a checksum of each call that has refined it. The same
call adds nothing the next time, and so gives the same file.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...baking.detail import DIRECTION_WEIGHT, summed_weights, triangle_sources, vertex_sources
from ...baking.objects import FileObject
from ...model.geometry import Detail, DetailLimits, Floats, Indices
from ...model.maps import maps_of
from ...model.remarks import Remark
from ...model.settings import Settings
from . import accessors, marks, rewriting
from .attributes import all_primitives
from .container import Json
from .document import Document
from .primitives import DRACO, Primitive
from .rewriting import NewGeometry, Stream
from .scenes import Scenes

_DIRECTIONS = ("NORMAL", "TANGENT")
_SKIN = ("JOINTS_", "WEIGHTS_")
# Any other extension of a mesh or a primitive may count on its vertices or its triangles.
_HARMLESS = {DRACO, "KHR_materials_variants", "KHR_xmp_json_ld", "EXT_mesh_features"}


def call_checksum(settings: Settings, patterns: Sequence[str]) -> str:
    """The same for calls that the same triangles serve, so that trying settings piles none up."""
    budget = settings.detail_triangles if settings.detail == "BUDGET" else None
    call = maps_of(settings), settings.distance, budget, sorted(patterns)
    return f"{zlib.crc32(repr(call).encode()):08x}"


def was_refined(document: Document, checksum: str) -> bool:
    indices = (each["attributes"].get("POSITION") for each in all_primitives(document))
    positions = (document.entry("accessors", index) for index in indices if index is not None)
    return any(checksum in _checksums(each) for each in positions)


def why_unrefinable(scenes: Scenes, obj: FileObject) -> Remark | None:
    entry = scenes.document.entry("meshes", obj.source)
    used = {name for each in (entry, *entry["primitives"]) for name in each.get("extensions", ())}
    if len(obj.matrices) > 1:
        return Remark("no_detail", "it gets no detail, since its GPU instances have one mesh")
    if unknown := sorted(used - _HARMLESS):
        return Remark("no_detail", f"it gets no detail, since that could break {unknown[0]}")
    return None


def limits_of(scenes: Scenes, obj: FileObject) -> DetailLimits | None:
    if why_unrefinable(scenes, obj):
        return None
    assert obj.mesh
    primitives = scenes.meshes.primitives(obj.source)
    blocks = [_seams(each)[each.corner_vertices] for each in primitives]
    width = max(each.shape[1] for each in blocks)
    attributes = np.concatenate([np.pad(b, ((0, 0), (0, width - b.shape[1]))) for b in blocks])
    # A plane of a skinned or morphed mesh may fold along any of its edges.
    bends = any(each.has("JOINTS_0") or each.entry.get("targets") for each in primitives)
    return DetailLimits(attributes, np.full(len(obj.mesh.positions), bends))


def apply(scenes: Scenes, details: Mapping[FileObject, Detail], checksum: str) -> None:
    """Rewrite the primitives that gain triangles. `scenes` is out of date afterwards."""
    new = []
    for obj, detail in details.items():
        entries = scenes.single_user_mesh(obj)["primitives"]
        for primitive, sources, weights, triangles in _by_primitive(scenes, obj, detail):
            streams = dict(_streams(primitive, sources, weights))
            calls = [*_checksums(primitive.accessor("POSITION")), checksum]
            fields = streams[None, "POSITION"].fields
            if isinstance(extras := fields.get("extras", {}), dict):
                fields["extras"] = extras | {marks.MARK: {"detail": calls}}
            new.append(NewGeometry(entries[primitive.place], streams, triangles))
    rewriting.rewrite(scenes.document, new)


def _checksums(accessor: Json) -> list[str]:
    return list((marks.mark_of(accessor) or {}).get("detail", ()))


def _seams(primitive: Primitive) -> Floats:
    """For each vertex, the numbers that a new triangle may cross an edge with only if linear."""
    columns = [np.full((len(primitive.used), 1), primitive.place, np.float32)]
    for name in primitive.entry["attributes"]:
        if name != "POSITION" and not name.startswith(_SKIN):
            weight = DIRECTION_WEIGHT if name in _DIRECTIONS else 1
            columns.append(primitive.attribute(name) * np.float32(weight))
    return np.nan_to_num(np.hstack(columns), posinf=0, neginf=0)


def _by_primitive(
    scenes: Scenes, obj: FileObject, detail: Detail
) -> Iterator[tuple[Primitive, Indices, Floats, Indices]]:
    """Each primitive that changes, with the blends that make its new vertices, and its triangles.

    A blend is a row of the primitive's used vertices and a row of their weights.
    """
    mesh = obj.mesh
    assert mesh
    primitives = scenes.meshes.primitives(obj.source)
    corner_vertices = np.concatenate([mesh.corner_vertices, detail.corner_vertices])
    refined = corner_vertices[np.concatenate([mesh.triangles[~detail.replaced], detail.triangles])]
    slots = np.repeat(range(len(primitives)), [len(each.triangles) for each in primitives])
    refined_slots, changed = slots[triangle_sources(detail)], set(slots[detail.replaced])
    sources, weights = vertex_sources(detail, mesh)
    old_count, end = len(mesh.positions), 0
    for slot, primitive in enumerate(primitives):
        start, end = end, end + len(primitive.used)
        if slot in changed:
            triangles = refined[refined_slots == slot].astype(np.int64)
            added = np.unique(triangles[triangles >= old_count])
            numbers = np.where(
                triangles < old_count, triangles, end + added.searchsorted(triangles)
            )
            rows = added - old_count
            yield primitive, sources[rows] - start, weights[rows], (numbers - start).astype("u4")


def _streams(
    primitive: Primitive, sources: Indices, weights: Floats
) -> Iterator[tuple[tuple[int | None, str], Stream]]:
    """Every attribute and morph target, for the used vertices and then the new ones."""
    skin = _influences(primitive, sources, weights)
    tables = {None: primitive.entry["attributes"]} | dict(
        enumerate(primitive.entry.get("targets", ()))
    )
    for target, name in ((target, name) for target, names in tables.items() for name in names):
        accessor, old = primitive.accessor(name, target), primitive.rows(name, target)
        fields: Json = {key: accessor[key] for key in ("name", "extras") if key in accessor}
        if name.startswith(("COLOR_", "JOINTS_", "_")):
            old = old.astype(accessors.COMPONENTS[accessor["componentType"]])
            fields |= {"normalized": True} if accessor.get("normalized") else {}
        else:  # the grid of a quantised attribute has no room for what lies between its points
            old = accessors.as_floats(old, accessor)
        if name in skin:
            new = skin[name]
        elif old.dtype.kind != "f" and not accessor.get("normalized"):
            new = old[sources[np.arange(len(sources)), weights.argmax(axis=1)]]  # such as an ID
        else:
            new = _blended(old, sources, weights)
        values = np.concatenate([old, new.astype(old.dtype)])
        if target is None and name in _DIRECTIONS:
            quantised = accessor["componentType"] != accessors.FLOAT
            _normalise(values[0 if quantised else len(old) :])
        elif name.startswith("COLOR_") and target is None and old.dtype.kind == "f":
            values[len(old) :] = values[len(old) :].clip(old.min(), old.max())
        yield (target, name), Stream(values, fields)


def _blended(old: NDArray[Any], sources: Indices, weights: Floats) -> NDArray[Any]:
    """In double precision, so that the two sides of a seam round to the same position."""
    precise = weights.astype(np.float64)
    precise /= precise.sum(axis=1, keepdims=True)
    new: NDArray[Any] = np.einsum("vs,vsc->vc", precise, old[sources])
    return new if old.dtype.kind == "f" else np.rint(new).clip(old.min(), old.max())


def _normalise(vectors: Floats) -> None:
    """A tangent's fourth number is its handedness. Opposite directions blend to none at all."""
    lengths = np.linalg.norm(vectors[:, :3], axis=1, keepdims=True)
    vectors[:, :3] = np.where(lengths > 1e-20, vectors[:, :3] / lengths.clip(1e-20), (0, 1, 0))
    vectors[:, 3:] = np.copysign(1, vectors[:, 3:])


def _influences(primitive: Primitive, sources: Indices, weights: Floats) -> dict[str, Floats]:
    """The joints and weights of the new vertices: the strongest that their sets have room for."""
    sets = range(primitive.influence_sets)
    if not sets:
        return {}

    def gathered(names: Iterable[str]) -> Floats:
        return np.hstack([primitive.attribute(name) for name in names])[sources]

    strengths = gathered(f"WEIGHTS_{n}" for n in sets) * weights.clip(0)[..., None]
    width = strengths[0].size if len(sources) else 4 * len(sets)
    strengths, joints = (
        each.reshape(-1, width) for each in (strengths, gathered(f"JOINTS_{n}" for n in sets))
    )
    rows, sums = np.arange(len(joints)), summed_weights(joints, strengths)
    strongest = rows[:, None], np.argsort(-sums, axis=1, kind="stable")[:, : 4 * len(sets)]
    kept = sums[strongest] / sums[strongest].sum(axis=1, keepdims=True).clip(1e-20)
    columns = {"JOINTS": np.where(kept > 0, joints[strongest], 0), "WEIGHTS": kept}
    return {f"{kind}_{n}": each[:, 4 * n :][:, :4] for kind, each in columns.items() for n in sets}
