"""What each object shows, boiled down to boxes and checksums."""

from __future__ import annotations

import functools
import zlib
from collections import defaultdict
from collections.abc import Collection, Container, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import bpy
import numpy as np

from ....core import boxes, job
from ....core.boxes import NO_BOXES, Checksums
from ....model.geometry import COLORINGS, Alpha, Doubles, Floats
from ....model.maps import colorings_of, is_light, label_of, maps_of
from ....model.remarks import Remarks
from ....model.roles import ALWAYS_CASTS
from ....model.settings import LIGHT_SET, Settings
from ..data.fingerprint import checksum
from ..data.journal import frozen
from ..data.roles import role_of
from ..layout.pairing import Layout, View
from ..read.lighting import Lights
from ..read.linking import links_sum, ray_visibility
from ..read.parts import Part, read_parts
from ..read.shapes import Shape, ShapeReader, material_override, matrix_of, may_feed_back
from ..read.staging import is_staged, staged_if_needed
from ..select import plan
from ..select.cast import Cast
from . import looks

Key = TypeVar("Key")

_TOUCHING = 1e-4  # pieces count as touching across this fraction of the distance
_MOST_EXACT = 64  # parts of one object that get exact bounds. A scatter's would take too long.


class Entry(NamedTuple):
    """One object, with a row for each mesh that it shows."""

    boxes: Doubles
    terms: Checksums  # for each row, a checksum of its shape, its opacity and its place
    box: Doubles  # one row round all the boxes, or no row if there are none
    total: int  # the sum of the terms
    # A checksum of what decides the object's shade when it stands alone, wherever that is. It is
    # None if the object was read only as a caster.
    intrinsic: int | None
    repeated: list[int]  # for each row, the session_uid of the object that it shows
    members: frozenset[int]  # the session_uid of every object that it instances, lamps included
    has_materials: bool  # some material is transparent or culled
    glows: frozenset[int]  # a checksum of the emission of each material that has any
    look: int | None  # a checksum of its parts' looks; None unless it was read as a source


class Cache:
    """What is known of objects until they change. It holds no reference to Blender's data."""

    def __init__(self) -> None:
        self.entries: dict[Hashable, dict[int, Entry]] = defaultdict(dict)
        self.edited: dict[int, bool] = {}  # whether the artist has edited each copy
        self.images: dict[int, Floats] = {}  # the pixels of the worlds' images
        self.instancers: set[int] = set()
        self.hidden: dict[int, Hashable] = {}  # each hidden object's place when it was read

    def forget(self, *session_uids: int) -> None:
        """Their instancers are forgotten too, since Blender does not report those as changed."""
        changed = set(session_uids)
        for uid in changed:
            self.edited.pop(uid, None)
            self.hidden.pop(uid, None)
        for known in self.entries.values() if changed else ():
            owners = (uid for uid in self.instancers & known.keys() if known[uid].members & changed)
            for uid in changed.union(owners):
                known.pop(uid, None)

    def forget_instancers(self) -> None:
        for uid in self.instancers:
            for known in self.entries.values():
                known.pop(uid, None)

    def clear(self) -> None:
        for known in vars(self).values():
            known.clear()


class Inventory:
    """Reads each object of the scene once at most. Drop it before anything changes."""

    def __init__(self, layout: Layout | None = None, cache: Cache | None = None) -> None:
        self._cache, self._is_kept = cache or Cache(), cache is not None
        if layout is None:
            bpy.context.view_layer.update()
        self.layout = layout or Layout(self._cache.edited)
        self._readers: dict[Hashable, ShapeReader] = {}
        self._casts: dict[Hashable, Cast] = {}
        self._shape_sums: dict[Shape, _ShapeSums] = {}
        self._shape_looks: dict[Shape, int] = {}
        self._image_sums: dict[Alpha, int] = {}
        self._gap_sums: dict[tuple[Shape, int], int] = {}
        self._lightings: dict[Hashable, tuple[int, int]] = {}
        hidden = self._cache.hidden.items()  # Blender reports no change to a hidden object
        self._cache.forget(
            *[u for u, was in hidden if u not in self.living or was != _placed(self.living[u])]
        )

    @functools.cached_property
    def living(self) -> dict[int, bpy.types.Object]:
        return {obj.session_uid: obj for obj in bpy.data.objects}

    def shapes(self, settings: Settings) -> ShapeReader:
        if (key := reading_of(settings)) not in self._readers:
            self._readers[key] = ShapeReader(settings)
        return self._readers[key]

    def cast(self, view: View, selected: Sequence[bpy.types.Object], settings: Settings) -> Cast:
        chosen = tuple(selected) if settings.occluders == "SELECTED" else ()
        key = view, settings.occluders, settings.occluder_collection, chosen, *maps_of(settings)
        if key not in self._casts:
            self._casts[key] = Cast(view, chosen, settings)
        return self._casts[key]

    def lighting(self, view: View, settings: Settings) -> tuple[int, int]:
        """Checksums of the lamps and of the world. Raises BakeError if one is named and gone."""
        key = view, settings.pose, is_light(settings), *(getattr(settings, n) for n in LIGHT_SET)
        if key not in self._lightings:
            self._lightings[key] = Lights(view, settings, Remarks(), self._cache.images).checksums()
        return self._lightings[key]

    def baked(
        self,
        objects: Collection[bpy.types.Object],
        settings: Settings,
        copied: Container[bpy.types.Object] = (),
    ) -> dict[bpy.types.Object, Entry]:
        """The entries of objects that are baked. Those that are `copied` get a `look` too."""
        known = self._known(settings)
        missing = [
            obj
            for obj in objects
            if (entry := known.get(obj.session_uid)) is None
            or entry.intrinsic is None
            or (entry.look is None and obj in copied)
        ]
        self._read([obj for obj in missing if obj in copied], settings, baked=True, copied=True)
        self._read([obj for obj in missing if obj not in copied], settings, baked=True)
        return {obj: known[obj.session_uid] for obj in objects}

    def casting(
        self, objects: Iterable[bpy.types.Object], settings: Settings, near: Doubles, reach: float
    ) -> dict[bpy.types.Object, Entry]:
        """The entries of casters. Those beyond `reach` of the boxes `near` may be left out."""
        known, objects = self._known(settings), list(objects)
        missing = [obj for obj in objects if obj.session_uid not in known]
        boxed = [o for o in missing if o.type == "MESH" and not _may_show_more(o, settings)]
        far = _out_of_reach(boxed, near, reach)
        self._read([obj for obj in missing if obj not in far], settings, baked=False)
        return {obj: entry for obj in objects if (entry := known.get(obj.session_uid))}

    def as_source(self, source: bpy.types.Object, settings: Settings) -> Entry:
        entry = self._known(settings).get(source.session_uid)
        if entry is None or entry.look is None:
            return self.baked([source], settings, [source])[source]
        return entry

    def as_cast(self, obj: bpy.types.Object, entry: Entry, cast: Cast) -> Entry:
        """The entry without the rows that cast nothing, and with its role and its rays counted."""
        if entry.members:
            members = cast.members(obj, self.members(entry), copied=False)
            casting = [obj.session_uid, *(each.session_uid for each in members.visibilities)]
            if not (kept := np.isin(entry.repeated, casting)).all():
                terms, rows = entry.terms[kept], entry.boxes[kept]
                left_out = entry.total - (total := int(terms.sum()))
                intrinsic = entry.intrinsic and entry.intrinsic - left_out
                entry = entry._replace(boxes=rows, terms=terms, total=total, intrinsic=intrinsic)
        # Under a casting role, an outline shell casts.
        term = int(entry.has_materials and role_of(obj) in ALWAYS_CASTS)
        for each in (obj, *self.members(entry)) if cast.needs_lamps else ():
            shadowless, hidden = ray_visibility([each]).values()
            term += 2 * shadowless + 4 * hidden + (links_sum([each]) if each.type == "MESH" else 0)
        if not term:
            return entry
        total = entry.total + term * len(entry.terms)
        return entry._replace(terms=entry.terms + np.uint64(term), total=total)

    def members(self, entry: Entry) -> list[bpy.types.Object]:
        return [self.living[uid] for uid in entry.members if uid in self.living]

    def _known(self, settings: Settings) -> dict[int, Entry]:
        return self._cache.entries[reading_of(settings)]

    def _read(
        self,
        objects: Sequence[bpy.types.Object],
        settings: Settings,
        *,
        baked: bool,
        copied: bool = False,
    ) -> None:
        if not objects:
            return
        shapes, known = self.shapes(settings), self._known(settings)

        def shape_of(evaluated: bpy.types.Object) -> Shape:
            shape = shapes.read(evaluated, baked=baked)
            if copied and shape not in self._shape_looks:
                self._shape_looks[shape] = looks.of_mesh(evaluated)
            return shape

        with staged_if_needed(objects, settings.pose):
            shapes.forget_moving()
            shown = read_parts(objects, bpy.context.evaluated_depsgraph_get(), shape_of, whole=True)
        for obj, parts in shown.items():
            uid = obj.session_uid
            known[uid] = self._entry(uid, parts, baked=baked, copied=copied)
            if plan.may_instance(obj):
                self._cache.instancers.add(uid)
            if self._is_kept and not obj.visible_get():
                self._cache.hidden[uid] = _placed(obj)

    def _entry(self, uid: int, parts: Collection[Part], *, baked: bool, copied: bool) -> Entry:
        solid = [part for part in parts if part.shape and part.shape.is_finite_at(part.matrix)]
        shown = [(part.shape, part.matrix) for part in solid if part.shape]
        sums = [self._sums(shape) for shape, _ in shown]
        # Adding 0 turns -0 into 0.
        places = [(matrix + 0.0).tobytes() for _, matrix in shown]
        terms = [zlib.crc32(place, each.casting) for place, each in zip(places, sums, strict=True)]
        gaps = [self._gaps_sum(part) for part in solid]
        terms = [term + more for term, more in zip(terms, gaps, strict=True)]
        intrinsic = sum(each.shading for each in sums) + sum(gaps)
        intrinsic += sum(terms) if len(shown) != 1 else checksum(shown[0][1][:3, :3] + 0.0)
        rows = _boxes(shown)
        return Entry(
            boxes=rows,
            terms=np.array(terms, np.uint64),
            box=boxes.union(rows),
            total=sum(terms),
            intrinsic=intrinsic if baked else None,
            repeated=[part.member for part in solid],
            members=frozenset(part.member for part in parts) - {uid},
            has_materials=any(shape.mesh.materials for shape, _ in shown),
            glows=frozenset().union(*(each.glows for each in sums)),
            look=sum(map(self._part_look, parts)) if copied else None,
        )

    def _gaps_sum(self, part: Part) -> int:
        """It stands for what Cycles would answer, so that a check need not start Cycles."""
        if not (part.shape and part.shape.gaps):
            return 0
        if (key := (part.shape, part.member)) not in self._gap_sums:
            self._gap_sums[key] = part.shape.gaps.checksum(self.living[part.member])
        return self._gap_sums[key]

    def _part_look(self, part: Part) -> int:
        mesh = self._shape_looks[part.shape] if part.shape else 0
        return zlib.crc32((part.matrix + 0.0).tobytes() + part.parent.encode(), mesh)

    def _sums(self, shape: Shape) -> _ShapeSums:
        if shape not in self._shape_sums:
            mesh = shape.mesh
            arrays = [mesh.positions, mesh.corner_vertices]
            if materials := mesh.materials:
                slots = [(self._alpha_sum(each.alpha), each.culled) for each in materials.slots]
                arrays += [np.array(slots, np.int64), materials.triangle_slots]
                arrays += [] if materials.uvs is None else [materials.uvs]
            for coloring in filter(None, (getattr(mesh, field) for field in COLORINGS)):
                arrays += [each.texels for each in coloring.slots]
                arrays += [
                    a
                    for a in (coloring.triangle_slots, coloring.uvs, coloring.tints)
                    if a is not None
                ]
            casting = checksum(*arrays) ^ shape.shadowless
            # Blender's paint modes leave smooth normals behind that are weighted otherwise.
            normals = 0 if mesh.normals is None or shape.all_smooth else checksum(mesh.normals)
            self._shape_sums[shape] = _ShapeSums(casting, casting + normals, _glows(shape))
        return self._shape_sums[shape]

    def _alpha_sum(self, alpha: Alpha) -> int:
        if alpha not in self._image_sums:
            images = [] if alpha.image is None else [alpha.image]
            self._image_sums[alpha] = checksum(np.array([alpha.factor, *alpha.wrap]), *images)
        return self._image_sums[alpha]


class _ShapeSums(NamedTuple):
    casting: int
    shading: int  # with the normals, which matter only to the mesh itself
    glows: frozenset[int]  # as in Entry


def _glows(shape: Shape) -> frozenset[int]:
    if (emission := shape.mesh.emission) is None:
        return frozenset()
    gaps = shape.gaps.gaps if shape.gaps else ()
    nodes = {gap.slot: repr(gap.quotient.query) for gap in gaps if gap.field == "emission"}
    used = np.unique(emission.triangle_slots).tolist()
    return frozenset(
        zlib.crc32(nodes.get(slot, "").encode(), checksum(texels))
        for slot in used
        if (texels := emission.slots[slot].texels).any()
    )


def _placed(obj: bpy.types.Object) -> Hashable:
    return frozen(obj.matrix_basis), obj.data and obj.data.session_uid, len(obj.modifiers)


def reading_of(settings: Settings) -> Hashable:
    """A key that is the same for all settings under which objects are read alike."""
    written = may_feed_back(settings) and (settings.attribute or label_of(settings))
    override = getattr(material_override(settings), "session_uid", None)
    return settings.pose, settings.transparency, colorings_of(settings), written, override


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


def gap_of(touched: Doubles, distance: float) -> float:
    """The widest gap across which pieces may still share a value."""
    size = float(np.ptp(touched.reshape(-1, 3), axis=0).max()) if len(touched) else 0
    return _TOUCHING * min(distance, size)


def _boxes(shown: Sequence[tuple[Shape, Doubles]]) -> Doubles:
    if len(shown) <= _MOST_EXACT:
        return np.array([job.bounds(shape.mesh, matrix) for shape, matrix in shown]).reshape(-1, 6)
    local = {shape: job.bounds(shape.mesh, np.eye(4)) for shape in {shape for shape, _ in shown}}
    return boxes.transformed(
        np.array([local[shape] for shape, _ in shown]), np.array([matrix for _, matrix in shown])
    )


def _may_show_more(obj: bpy.types.Object, settings: Settings) -> bool:
    """Whether it can lie outside the box that the viewport has of it."""
    return plan.may_instance(obj) or not obj.visible_get() or is_staged(obj, settings.pose)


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
