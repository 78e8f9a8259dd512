"""What a mesh still lacks when the interpreter has read its materials."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
import numpy as np

from .....model.geometry import Doubles, Indices, Mesh, Wrap
from ...data import attribute_arrays, meshes
from ...data.fingerprint import checksum
from ...data.journal import frozen
from ..cycles.requests import Block, Geometry, Stance, Tiles
from .queries import Query, digest_of
from .signals import Axis, Coordinates
from .slots import read_uv_map
from .surfaces import Quotient

_MOST_TILES = 16  # beyond which it is cheaper to evaluate the faces


class Gap(NamedTuple):
    """One field of one slot's `Surface` that is left to Cycles."""

    field: str
    slot: int
    quotient: Quotient
    tiles: Tiles | None  # None if it is evaluated over the faces
    is_fitted: bool = False  # the bake is of this very colour, and so needs it finely
    is_texture: bool = False  # it goes into a file, and so needs the resolution of its images

    @property
    def queries(self) -> list[Query]:
        return [each for each in self.quotient[:2] if isinstance(each, Query)]

    @property
    def wraps(self) -> tuple[Wrap, Wrap]:
        repeats = self.tiles and all(each.is_periodic for each in self.queries)
        return (Wrap.REPEAT,) * 2 if repeats else (Wrap.EXTEND,) * 2

    @property
    def at(self) -> Coordinates | None:
        if not self.tiles or self.tiles.uv_map is None:
            return None
        name, (u, v, width, height) = self.tiles.uv_map, self.tiles.box
        rows = (1 / width, 0, -u / width), (0, 1 / height, -v / height)
        return Coordinates(*(Axis(name, row) for row in rows))


class Reduced(NamedTuple):
    """An image that a bake needs in full, and a check does not. The mesh has a stand-in."""

    field: str
    slot: int
    image: Block
    is_straight: bool
    is_smooth: bool
    tint: tuple[float, ...]
    digest: bytes | None  # of the image, unless the stand-in is a small copy of it


@dataclass(frozen=True, eq=False)
class Gaps:
    """It holds none of Blender's data."""

    gaps: list[Gap]
    reduced: list[Reduced]
    glosses: dict[int, float]  # by slot. They are too faint to outdate a bake.
    geometry: Geometry | None  # if a gap has no tiles

    @property
    def tell_users_apart(self) -> bool:
        queries = (query for gap in self.gaps for query in gap.queries)
        return any(query.properties or query.needs - {"mesh"} for query in queries)

    def checksum(self, obj: bpy.types.Object) -> int:
        """Of all that fills the gaps, but for the object's place."""
        images = [(*each[:2], *each[3:]) for each in self.reduced if each.digest]
        if not self.gaps and not images:
            return 0
        queries = [query for gap in self.gaps for query in gap.queries]
        parts = [(g.field, g.slot, g.tiles, *map(repr, g.quotient)) for g in self.gaps]
        stance = stance_of(queries, obj, np.eye(4), obj.name)
        return int.from_bytes(digest_of([parts, self.geometry, stance, *images])[:4])


def gap_of(field: str, slot: int, quotient: Quotient, source: Any, corner_slots: Indices) -> Gap:
    gap = Gap(field, slot, quotient, None)
    uv_maps = set().union(*(each.uv_maps for each in gap.queries))
    if len(uv_maps) > 1 or any("mesh" in each.needs for each in gap.queries):
        return gap
    name, box = next(iter(uv_maps), None), (0, 0, 1, 1)
    if name is not None and not all(each.is_periodic for each in gap.queries):
        uvs = np.nan_to_num(read_uv_map(source, name)[corner_slots == slot]).astype(float)
        low = np.floor(uvs.min(axis=0) + 1e-3)
        size = np.ceil(uvs.max(axis=0) - 1e-3 - low).clip(1)
        if size.prod() > _MOST_TILES:
            return gap
        box = int(low[0]), int(low[1]), int(size[0]), int(size[1])
    return gap._replace(tiles=Tiles(name, box, all(each.is_aligned for each in gap.queries)))


def tiled_gap(field: str, quotient: Quotient, tiling: Doubles) -> Gap | None:
    """One repeat of a field, if all its images are tiled by this 3 by 3 matrix."""
    gap = Gap(field, 0, quotient, None)
    uv_maps = set().union(*(each.uv_maps for each in gap.queries))
    if len(uv_maps) != 1 or any("mesh" in each.needs for each in gap.queries):
        return None
    found = (rows for query in gap.queries for rows in query.tilings)
    if not all(rows is not None and np.allclose(rows, tiling[:2], atol=1e-4) for rows in found):
        return None
    to_uvs = frozen(np.linalg.pinv(tiling)[:2].tolist())
    return gap._replace(tiles=Tiles(uv_maps.pop(), (0, 0, 1, 1), True, to_uvs))


def geometry_of(mesh: Mesh, source: Any, face_slots: Indices, gaps: Iterable[Gap]) -> Geometry:
    queries = [query for gap in gaps for query in gap.queries]
    uv_map = next((each.name for each in source.uv_layers if each.active_render), "")
    colors = source.color_attributes.default_color_name
    names = {name or uv_map for each in queries for name in each.uv_maps} | {"sharp_face"}
    names |= {name or colors for each in queries for name in each.attributes}
    layers = (source.attributes.get(name) for name in sorted(names))
    found = {
        each.name: (each.data_type, each.domain, attribute_arrays.read(each))
        for each in layers
        if each and each.domain != "EDGE" and each.data_type in attribute_arrays.LAYOUTS
        if each.name != "position"
    }
    starts = meshes.column(source.polygons, "loop_start", np.int32).view(np.uint32)
    rendered = uv_map if uv_map in found else "", colors if colors in found else ""
    space = frozen(source.texspace_location), frozen(source.texspace_size)
    arrays = [mesh.positions, mesh.corner_vertices, starts, face_slots]
    sums = [checksum(each) for each in (*arrays, *(layer[2] for layer in found.values()))]
    bare = Mesh(mesh.positions, mesh.corner_vertices, mesh.triangles)
    digest = digest_of([sums, list(found), rendered, space])
    return Geometry(bare, starts, face_slots, found, rendered, space, digest)


def stance_of(queries: Iterable[Query], obj: Any, matrix: Doubles, name: str) -> Stance:
    needs, properties = set[str](), set[str]()
    for query in queries:
        needs |= query.needs
        properties |= query.properties
    given = {"matrix": frozen(matrix.tolist()), "name": name}
    given |= {field: frozen(getattr(obj, field)) for field in needs & {"color", "pass_index"}}
    values = ((each, _property(obj, each)) for each in sorted(properties))
    return Stance(
        **{field: value for field, value in given.items() if field in needs},
        properties=tuple((each, value) for each, value in values if value is not None),
    )


def _property(obj: Any, name: str) -> Any:
    """What an Attribute node finds under this name outside the mesh's own attributes."""
    scene = bpy.context.scene
    for owner in filter(None, (obj, obj.data, bpy.context.view_layer, scene, scene.world)):
        try:
            value = frozen(owner[name] if name in owner else owner.path_resolve(name))
        except (ValueError, TypeError):
            continue
        if isinstance(value[0] if isinstance(value, tuple) and value else value, int | float):
            return value
    return None
