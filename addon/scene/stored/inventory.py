"""What each object shows, boiled down to boxes and checksums."""

from __future__ import annotations

import functools
import zlib
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import NamedTuple, TypeVar

import bpy
import numpy as np

from ...arrays import boxes, job
from ...arrays.boxes import NO_BOXES, Checksums
from ...arrays.geometry import Alpha, Doubles, Floats
from ...arrays.maps import kind_of, label_of
from ...arrays.settings import Settings
from ..read.fingerprint import checksum
from ..read.lighting import lighting_sum, read_lighting
from ..read.parts import Part, read_parts
from ..read.shapes import Shape, ShapeReader, matrix_of
from ..read.staging import is_staged, staged
from ..report import Remarks
from ..select import copies, plan
from ..simulations import caches_kept
from ..write.copies import edits, switch

Key = TypeVar("Key")

_MOST_EXACT = 64  # parts of one object that get exact bounds. A scatter's would take too long.


class Entry(NamedTuple):
    """One object, with a row for each mesh that it shows."""

    boxes: Doubles
    terms: Checksums  # of each one's shape, opacity and place
    box: Doubles  # round them all; it has no row if they have none
    total: int  # of the terms
    own: int | None  # of what shades it, wherever it is alone. None if it was read as a caster.


class Cache:
    """What is known of objects until they change. It holds no reference to Blender's data."""

    def __init__(self) -> None:
        self.entries: dict[Hashable, dict[int, Entry]] = defaultdict(dict)
        self.reshaped: dict[int, bool] = {}  # for copies
        self.images: dict[int, Floats] = {}  # of worlds

    def forget(self, session_uid: int) -> None:
        self.reshaped.pop(session_uid, None)
        for known in self.entries.values():
            known.pop(session_uid, None)

    def clear(self) -> None:
        self.entries.clear()
        self.reshaped.clear()
        self.images.clear()


class Inventory:
    """One look at the scene. Drop it before anything changes."""

    def __init__(self, cache: Cache | None = None) -> None:
        self._cache = cache or Cache()
        self._readers: dict[Hashable, ShapeReader] = {}
        self._shape_sums: dict[Shape, _ShapeSums] = {}
        self._image_sums: dict[Alpha, int] = {}

    def shapes(self, settings: Settings) -> ShapeReader:
        return self._readers.setdefault(reading_of(settings), ShapeReader(settings))

    @functools.cached_property
    def lighting(self) -> int:
        return lighting_sum(read_lighting(Remarks(), self._cache.images))

    @functools.cached_property
    def reshaped_copies(self) -> set[bpy.types.Object]:
        known, scene = self._cache.reshaped, bpy.context.scene
        existing = copies.copies_in(scene) if copies.collection_of(scene) else []
        for copy in existing:
            if copy.session_uid not in known:
                known[copy.session_uid] = edits.is_reshaped(copy)
        return {copy for copy in existing if known[copy.session_uid]}

    def baked(
        self, objects: Collection[bpy.types.Object], settings: Settings
    ) -> dict[bpy.types.Object, Entry]:
        known = self._known(settings)
        entries = {obj: known.get(obj.session_uid) for obj in objects}
        missing = [obj for obj, entry in entries.items() if entry is None or entry.own is None]
        read = self._read(missing, settings, baked=True)
        return {obj: read.get(obj) or known[obj.session_uid] for obj in objects}

    def casting(
        self, objects: Iterable[bpy.types.Object], settings: Settings, near: Doubles, reach: float
    ) -> dict[bpy.types.Object, Entry]:
        """It may leave out those that are out of the reach of the boxes `near`."""
        known = self._known(settings)
        entries = {obj: known.get(obj.session_uid) for obj in objects}
        missing = [obj for obj, entry in entries.items() if entry is None]
        plain = [o for o in missing if o.type == "MESH" and not _may_show_more(o, settings)]
        far = _out_of_reach(plain, near, reach)
        entries |= self._read([obj for obj in missing if obj not in far], settings, baked=False)
        return {obj: entry for obj, entry in entries.items() if entry}

    def _known(self, settings: Settings) -> dict[int, Entry]:
        return self._cache.entries[reading_of(settings)]

    def _read(
        self, objects: Sequence[bpy.types.Object], settings: Settings, *, baked: bool
    ) -> dict[bpy.types.Object, Entry]:
        if not objects:
            return {}
        changed = [obj for obj in objects if is_staged(obj, settings.pose)]
        in_layout = any(copies.HIDDEN in obj for obj in changed)
        shapes = self.shapes(settings)
        with (
            caches_kept() if changed else nullcontext(),
            switch.layout_shown(in_layout),
            staged(changed, settings.pose) if changed else nullcontext(),
        ):
            shapes.forget_moving()
            shape_of = functools.partial(shapes.read, baked=baked)
            shown = read_parts(objects, bpy.context.evaluated_depsgraph_get(), shape_of, whole=True)
        entries = {obj: self._entry(parts, baked=baked) for obj, parts in shown.items()}
        self._known(settings).update({obj.session_uid: entry for obj, entry in entries.items()})
        return entries

    def _entry(self, parts: Iterable[Part], *, baked: bool) -> Entry:
        shown = [(p.shape, p.matrix) for p in parts if p.shape and p.shape.is_finite_at(p.matrix)]
        sums = [self._sums(shape) for shape, _ in shown]
        # Adding 0 turns -0 into 0.
        places = [(matrix + 0.0).tobytes() for _, matrix in shown]
        terms = [zlib.crc32(place, each.casting) for place, each in zip(places, sums, strict=True)]
        own = sum(each.shading for each in sums)
        own += sum(terms) if len(shown) != 1 else checksum(shown[0][1][:3, :3] + 0.0)
        rows = _boxes(shown)
        return Entry(
            rows, np.array(terms, np.uint64), boxes.union(rows), sum(terms), own if baked else None
        )

    def _sums(self, shape: Shape) -> _ShapeSums:
        if shape not in self._shape_sums:
            mesh = shape.mesh
            arrays = [mesh.positions, mesh.corner_vertices]
            if materials := mesh.materials:
                slots = [(self._alpha_sum(each.alpha), each.culled) for each in materials.slots]
                arrays += [np.array(slots, np.int64), materials.triangle_slots]
                arrays += [] if materials.uvs is None else [materials.uvs]
            for coloring in filter(None, (mesh.base_color, mesh.emission)):
                arrays += [each.texels for each in coloring.slots]
                arrays += [
                    a
                    for a in (coloring.triangle_slots, coloring.uvs, coloring.tints)
                    if a is not None
                ]
            casting = checksum(*arrays)
            # Blender's paint modes leave smooth normals behind that are weighted otherwise.
            normals = 0 if mesh.normals is None or shape.all_smooth else checksum(mesh.normals)
            self._shape_sums[shape] = _ShapeSums(casting, casting + normals)
        return self._shape_sums[shape]

    def _alpha_sum(self, alpha: Alpha) -> int:
        if alpha not in self._image_sums:
            images = [] if alpha.image is None else [alpha.image]
            self._image_sums[alpha] = checksum(np.array([alpha.factor, *alpha.wrap]), *images)
        return self._image_sums[alpha]


class _ShapeSums(NamedTuple):
    casting: int
    shading: int  # with the normals, which matter only to the mesh itself


def reading_of(settings: Settings) -> Hashable:
    """The same for settings under which each object is read alike."""
    lit = kind_of(settings) == "LIGHT" and (settings.attribute or label_of(settings))
    return settings.pose, settings.transparency, lit


def rows_of(entries: Mapping[Key, Entry]) -> tuple[Doubles, Checksums]:
    """The boxes of all their parts, and the terms."""
    return (
        np.concatenate([NO_BOXES, *(each.boxes for each in entries.values())]),
        np.concatenate([np.empty(0, np.uint64), *(each.terms for each in entries.values())]),
    )


def within(entries: Mapping[Key, Entry], near: Doubles, reach: float) -> set[Key]:
    """The objects with a part in the reach of the boxes `near`."""
    owners = np.arange(len(entries)).repeat([len(each.boxes) for each in entries.values()])
    objects = list(entries)
    found = owners[boxes.any_within(near, rows_of(entries)[0], reach)]
    return {objects[index] for index in np.unique(found).tolist()}


def _boxes(shown: Sequence[tuple[Shape, Doubles]]) -> Doubles:
    if len(shown) <= _MOST_EXACT:
        return np.array([job.bounds(shape.mesh, matrix) for shape, matrix in shown]).reshape(-1, 6)
    local = {shape: job.bounds(shape.mesh, np.eye(4)) for shape in {shape for shape, _ in shown}}
    return boxes.transformed(
        np.array([local[shape] for shape, _ in shown]), np.array([matrix for _, matrix in shown])
    )


def _may_show_more(obj: bpy.types.Object, settings: Settings) -> bool:
    """Whether it can lie outside the box that the viewport has of it."""
    return plan.may_instance(obj) or is_staged(obj, settings.pose)


def _out_of_reach(
    objects: Sequence[bpy.types.Object], near: Doubles, reach: float
) -> set[bpy.types.Object]:
    if not objects:
        return set()
    depsgraph = bpy.context.evaluated_depsgraph_get()
    evaluated = [obj.evaluated_get(depsgraph) for obj in objects]
    local = np.array([(*each.bound_box[0], *each.bound_box[6]) for each in evaluated])
    placed = boxes.transformed(local, np.array([matrix_of(each) for each in evaluated]))
    # Twice the reach, since these boxes are rounded otherwise than the exact ones.
    flags = boxes.any_within(near, placed, 2 * reach)
    return {obj for obj, is_near in zip(objects, flags, strict=True) if not is_near}
