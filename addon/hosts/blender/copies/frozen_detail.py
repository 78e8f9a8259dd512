"""Adds triangles for a frozen bake to a new mesh, so that its values are not blurred there.

Its light is gone and cannot be traced. So the values of the old copy become the base colour of the
new mesh, and Add Detail follows that.
"""

from __future__ import annotations

import contextlib
import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree
from mathutils.interpolate import poly_3d_calc

from ....model.errors import BakeError
from ....model.geometry import Color, Coloring, Doubles, Floats, Indices, Mesh, Placement
from ....model.maps import is_light, letters_of
from ....model.remarks import Remarks
from ....model.scene import Scene
from ....model.settings import Settings
from ..data import destinations, meshes, records
from ..data.records import Record
from ..layout import copies
from ..read.cycles.atlas import atlas_of
from ..read.cycles.requests import Geometry
from ..read.gather import Target, gather
from ..select.choice import Choice
from ..stored.inventory import Inventory
from ..stored.pinned import raw_at_corners

_TEXELS_PER_TRIANGLE = 32  # for each added one, which crowd along the edges of shadows
_MOST_TEXELS = 1 << 18  # of one mesh

Lookup = Callable[[Doubles], Floats]  # an old copy's colours at spots in its own space


def frozen_scenes(
    choice: Choice, settings: Settings, inventory: Inventory
) -> dict[str, tuple[Scene, Settings]]:
    """As `served_bakes`, for the frozen bakes that have added triangles."""
    layout, letters = inventory.layout, letters_of(settings)
    found: dict[str, dict[Any, dict[bpy.types.Object, Record]]] = defaultdict(dict)
    for source in choice.copied:
        for copy in layout.copies_of.get(choice.models.get(source, source), ()):
            for record, state in layout.bakes_of(copy):
                name = destinations.target(copy.data, settings).name
                is_kept = not records.is_displaced(record, name, letters)
                if is_kept and record.frozen and state.added:
                    found[record.bake].setdefault(source, {})[copy] = record
    scenes = {}
    for bake, formers in found.items():
        own = replace(choice, in_place=[], copied=[*formers], skipped=Remarks(), notes=Remarks())
        with contextlib.suppress(BakeError):  # the bake itself reports why
            scenes[bake] = _scene(bake, own, formers, settings.pose)
    return scenes


def _scene(
    bake: str, choice: Choice, formers: dict[Any, dict[bpy.types.Object, Record]], pose: str
) -> tuple[Scene, Settings]:
    # Height is the cheapest map to read a scene for.
    reading = Settings(map="HEIGHT", detail="BUDGET", pose="AUTO" if pose == "ANIMATED" else pose)
    gathered = gather(choice, reading)
    by_uid = {source.session_uid: each for source, each in formers.items()}
    shown = [_showing(target, by_uid[target.uid]) for target in gathered.targets]
    users = Counter(copy for some in shown for copy in some)
    added = {copy: records.states_of(copy)[bake].added for copy in users}
    stored = {copy: record for each in formers.values() for copy, record in each.items()}
    lookup = functools.cache(lambda *old: _lookup([(copy, stored[copy]) for copy in old]))
    placements = list(gathered.placements)
    for index, old in enumerate(shown):
        if old:
            texels = _TEXELS_PER_TRIANGLE * sum(added[copy] / users[copy] for copy in old)
            into = placements[index].matrix if copies.is_joined(old[0]) else np.eye(4)
            placements[index] = _painted(placements[index], lookup(*old), into, int(texels))
    budget = sum(added[c] * (1 if copies.is_joined(c) else users[c]) for c in users)
    return Scene(placements), replace(reading, map="BASE_COLOR", detail_triangles=budget)


def _showing(target: Target, old: Collection[bpy.types.Object]) -> list[bpy.types.Object]:
    """The part's own copy, or else the joins that it is in."""
    apart = (copy for copy in old if not copies.is_joined(copy))
    own = [copy for copy in apart if target.part and copies.key_of(copy) == target.part.key]
    return own or list(filter(copies.is_joined, old))


def _lookup(old: Sequence[tuple[bpy.types.Object, Record]]) -> Lookup:
    """The copies are a single one, or joins, which share the space of the world."""
    corners, colors = [], []
    for copy, record in old:
        mesh = meshes.read(copy.data, with_normals=False)
        raw = raw_at_corners(record.destination(copy.data), record.settings)
        values = np.ones((len(mesh.corner_vertices), 1)) if raw is None else np.nan_to_num(raw)
        if is_light(record.settings):  # about as a viewer sees it
            values = np.sqrt((values * 2**record.settings.exposure).clip(0, 1))
        corners.append(mesh.positions[mesh.corner_vertices[mesh.triangles]])
        colors.append(values[:, np.arange(3) % values.shape[1]][mesh.triangles])
    triangles, values = np.concatenate(corners).tolist(), np.concatenate(colors)
    points = [point for triangle in triangles for point in triangle]
    tree = BVHTree.FromPolygons(points, np.arange(len(points)).reshape(-1, 3).tolist())

    def at(spots: Doubles) -> Floats:
        hits = [tree.find_nearest(spot) for spot in spots.tolist()]
        weights = [poly_3d_calc(triangles[index], spot) for spot, _, index, _ in hits]
        found: Floats = np.einsum("ij,ijk->ik", weights, values[[hit[2] for hit in hits]])
        return found

    return at


def _painted(placement: Placement, lookup: Lookup, into: Doubles, texels: int) -> Placement:
    mesh, starts = placement.mesh, _face_starts(placement.mesh)
    geometry = Geometry(mesh, starts, np.zeros_like(starts), {}, ("", ""), (), b"")
    atlas = atlas_of(geometry, 0, min(texels, _MOST_TEXELS))
    spots = np.einsum("ij,ijk->ik", atlas.weights, mesh.positions[atlas.triangles])
    image = np.zeros((np.prod(atlas.shape), 3), np.float32)
    image[atlas.texels] = lookup(spots @ into[:3, :3].T + into[:3, 3])
    slots = np.zeros(len(mesh.triangles), np.uint32)
    coloring = Coloring((Color(image, atlas.shape[1]),), slots, atlas.uvs)
    limits = placement.detail
    if limits:  # each face has its own part of the image, so no new triangle may span two
        faces = np.searchsorted(starts, np.arange(len(atlas.uvs)), "right").astype(np.float32)
        limits = replace(limits, attributes=np.column_stack([limits.attributes, faces]))
    return replace(placement, mesh=replace(mesh, base_color=coloring), detail=limits)


def _face_starts(mesh: Mesh) -> Indices:
    """Triangles come in the order of their faces, and so do corners."""
    lowest = np.minimum.accumulate(mesh.triangles.min(axis=1)[::-1])[::-1]
    highest = np.maximum.accumulate(mesh.triangles.max(axis=1))
    starts: Indices = lowest[np.r_[True, lowest[1:] > highest[:-1]]]
    return starts
