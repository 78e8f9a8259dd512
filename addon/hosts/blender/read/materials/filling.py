"""Fills the gaps of meshes with what Cycles answers."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .....model.geometry import Alpha, Color, Doubles, Floats, Mesh
from ..cycles.requests import Answer, Faces, Geometry, Request, Stance, Tiles
from .gaps import Gap, Gaps, Reduced, stance_of
from .queries import Query, digest_of
from .texels import read_in_full

_COST_ON_FACES = 4  # what a texel takes from the budget, since its spot has to be found first


class _Resolution(NamedTuple):
    texel: float  # its side on faces, in the scene's units
    fewest: int  # texels for one slot of a mesh
    most: int  # the same, where the area decides
    limit: int  # and where an image does
    budget: int  # texels for all requests together, which bounds the time and the memory


# Shadows and lamps have the shape of an opacity or an emission. A bounce blurs the other colours.
_SHARP = _Resolution(0.01, 1 << 12, 1 << 18, 1 << 24, 1 << 25)
_SOFT = _Resolution(0.05, 1 << 10, 1 << 16, 1 << 20, 1 << 24)
_FINE = _SOFT._replace(texel=0.005, fewest=1 << 16, most=1 << 18)  # for the map Base Color
# Users of a mesh get meshes of their own if its nodes tell them apart. More users take turns.
_MOST_VARIANTS, _MOST_VARIANT_TRIANGLES = 1024, 2_000_000


class Use(NamedTuple):
    """A mesh where an object or an instance shows it."""

    mesh: Mesh
    gaps: Gaps | None
    obj: Any
    matrix: Doubles
    name: str  # differs between the instances of one object


class _Variant(NamedTuple):
    use: Use
    requests: list[list[Request]]  # for each gap, one for each of its queries


class Filling:
    def __init__(self, uses: Sequence[Use]) -> None:
        self._uses = uses
        self._chosen: dict[int, _Variant] = {}  # by the index of the use
        self._images: dict[Any, Any] = {}
        users = defaultdict(list)
        for index, use in enumerate(uses):
            if use.gaps:
                users[use.mesh].append(index)
        for indices in users.values():
            self._choose(indices)

    def requests(self) -> Iterator[Request]:
        variants = {id(each): each for each in self._chosen.values()}.values()
        wanted = {r.key: r for each in variants for requests in each.requests for r in requests}
        # Those without UVs or faces are a few texels each.
        counts = Counter(
            r.is_sharp for r in wanted.values() if r.surface and r.surface[0] is not None
        )
        for request in wanted.values():
            scale = _SHARP if request.is_sharp else _SOFT
            share = scale.budget // max(counts[request.is_sharp], 1)
            share //= _COST_ON_FACES if isinstance(request.surface, Faces) else 1
            yield request._replace(most_texels=max(min(share, scale.limit), scale.fewest // 4))

    def meshes(self, answers: Mapping[bytes, Answer]) -> list[Mesh]:
        """One for each use."""
        variants = {id(each): each for each in self._chosen.values()}
        filled = {key: self._filled(variant, answers) for key, variant in variants.items()}
        return [
            filled[id(self._chosen[index])] if use.gaps else use.mesh
            for index, use in enumerate(self._uses)
        ]

    def _choose(self, indices: list[int]) -> None:
        """The uses are those of one mesh."""
        mesh, gaps, *_ = self._uses[indices[0]]
        assert gaps
        queries = [query for gap in gaps.gaps for query in gap.queries]
        matrices = np.array([self._uses[index].matrix[:3, :3] for index in indices])
        largest = matrices[np.square(matrices).sum(axis=(1, 2)).argmax()]
        areas = _areas(gaps.geometry, largest) if gaps.geometry else None
        most = min(_MOST_VARIANTS, max(_MOST_VARIANT_TRIANGLES // len(mesh.triangles), 1))
        known: dict[Stance, _Variant] = {}
        variants: list[_Variant] = []
        for index in indices:
            use = self._uses[index]
            stance = stance_of(queries, *use[2:])
            if stance not in known and len(variants) < most:
                variants.append(
                    _Variant(use, [_requests(g, use, stance, areas) for g in gaps.gaps])
                )
                known[stance] = variants[-1]
            self._chosen[index] = known.get(stance) or variants[index % most]

    def _filled(self, variant: _Variant, answers: Mapping[bytes, Answer]) -> Mesh:
        mesh, gaps = variant.use[:2]
        assert gaps
        for gap, requests in zip(gaps.gaps, variant.requests, strict=True):
            found = [answers[each.key] for each in requests]
            key = (gap.field, *(each.key for each in requests), *map(repr, gap.quotient[1:]))
            if key not in self._images:
                self._images[key] = _image_of(gap, *(each.image for each in found))
            field = "materials" if gap.field == "opacity" else gap.field
            value = self._images[key]
            if field == "materials":
                value = replace(getattr(mesh, field).slots[gap.slot], alpha=value)
            mesh = _with_slot(mesh, field, gap.slot, value)
            if gaps.geometry and (uvs := found[0].uvs) is not None:
                mesh = _with_uvs(mesh, field, _corner_slots(gaps.geometry) == gap.slot, uvs)
        for reduced in gaps.reduced:
            mesh = _with_slot(mesh, reduced.field, reduced.slot, self._in_full(mesh, reduced))
        for slot, gloss in gaps.glosses.items():
            mesh = _with_slot(mesh, "base_color", slot, self._glossy(mesh, slot, gloss))
        return mesh

    def _glossy(self, mesh: Mesh, slot: int, gloss: float) -> Color:
        assert mesh.base_color
        below = mesh.base_color.slots[slot]
        if (below, gloss) not in self._images:
            texels = below.texels + np.float32(gloss) * (1 - below.texels)
            self._images[below, gloss] = replace(below, texels=texels)
        color: Color = self._images[below, gloss]
        return color

    def _in_full(self, mesh: Mesh, reduced: Reduced) -> Color:
        if (image := (reduced.image, reduced.is_straight)) not in self._images:
            self._images[image] = read_in_full(reduced.image.find(), reduced.is_straight)
        wraps = getattr(mesh, reduced.field).slots[reduced.slot].wrap
        if (key := (*image, reduced.is_smooth, reduced.tint, wraps)) not in self._images:
            full = _tinted(self._images[image], reduced.tint)
            self._images[key] = replace(full, wrap=wraps, smooth=reduced.is_smooth)
        color: Color = self._images[key]
        return color


def _tinted(color: Color, tint: tuple[float, ...]) -> Color:
    """All tints of an image of bytes share its texels."""
    if tint == (1, 1, 1):
        return color
    field = "texels" if color.table is None else "table"
    product: Any = np.nan_to_num(getattr(color, field) * np.array(tint, np.float32), copy=False)
    return replace(color, **{field: product})


def request_of(query: Query, stance: Stance, *more: Any) -> Request:
    """`more` is whatever else decides the answer."""
    key = digest_of([query, stance, more])
    constants, images = frozenset(query.constants), frozenset(query.images)
    return Request(query.block, query.question, key, constants, images, stance)


def _requests(gap: Gap, use: Use, stance: Stance, areas: Doubles | None) -> list[Request]:
    """All have the same texels, so that their answers can be divided."""
    is_sharp = gap.is_texture or gap.field in {"opacity", "emission", "transmittance"}
    scale = _SHARP if is_sharp else _FINE if gap.is_fitted else _SOFT
    surface: Tiles | Faces | None = gap.tiles
    if surface:
        stance = stance_of(gap.queries, *use[2:])
    else:
        assert use.gaps and use.gaps.geometry and areas is not None
        geometry = use.gaps.geometry
        wanted = np.clip(areas[gap.slot] / scale.texel**2, scale.fewest, scale.most)
        wanted = max(wanted, 4 * np.count_nonzero(geometry.face_slots == gap.slot))
        # In coarse steps, so that scaling an object seldom asks for a new answer.
        surface = Faces(geometry, gap.slot, 4 ** round(np.log2(wanted) / 2))
    images = frozenset().union(*(each.images for each in gap.queries))
    return [
        request_of(query, stance, gap.queries, surface, is_sharp)._replace(
            images=images, surface=surface, is_sharp=is_sharp
        )
        for query in gap.queries
    ]


def _image_of(gap: Gap, image: Floats, opacities: Floats | None = None) -> Alpha | Color:
    _, constant, least, ceiling = gap.quotient
    if gap.field == "opacity":
        levels = np.rint(np.maximum(image[..., 0], least) * 255).astype(np.uint8)
        if levels.size == 1:
            return Alpha(max(float(image.max()), least))
        return Alpha(image=levels, wrap=gap.wraps)
    opacity = np.asarray(constant if opacities is None else opacities, np.float32)
    divisor = 1 - opacity if gap.field == "transmittance" else np.maximum(opacity, least)
    if (divisor != 1).any():
        # The core may find some opacity in a texel in which the one ray found none.
        mean = (
            image.mean(axis=(0, 1)) / max(float(divisor.mean()), 1e-6) * (gap.field != "emission")
        )
        image = np.where(divisor > 1e-3, image / np.maximum(divisor, 1e-3), mean)
    image = np.minimum(image, ceiling) if ceiling < np.inf else image
    image = 1 - image if gap.field == "transmittance" else image
    return Color(np.ascontiguousarray(image, np.float32).reshape(-1, 3), image.shape[1], gap.wraps)


def _with_slot(mesh: Mesh, field: str, slot: int, value: Any) -> Mesh:
    before = getattr(mesh, field)
    slots = (*before.slots[:slot], value, *before.slots[slot + 1 :])
    return replace(mesh, **{field: replace(before, slots=slots)})


def _with_uvs(mesh: Mesh, field: str, corners: Any, uvs: Floats) -> Mesh:
    before = getattr(mesh, field)
    placed = np.zeros((len(corners), 2), np.float32) if before.uvs is None else before.uvs.copy()
    placed[corners] = uvs
    return replace(mesh, **{field: replace(before, uvs=placed)})


def _corner_slots(geometry: Geometry) -> Any:
    starts = geometry.face_starts.astype(np.intp)
    return geometry.face_slots.repeat(np.diff(starts, append=len(geometry.mesh.corner_vertices)))


def _areas(geometry: Geometry, matrix: Doubles) -> Doubles:
    """That of each slot, in the world."""
    mesh = geometry.mesh
    first, second, third = (mesh.positions @ matrix.T)[mesh.corner_vertices[mesh.triangles.T]]
    areas = np.linalg.norm(np.cross(second - first, third - first), axis=1) / 2
    return np.bincount(_corner_slots(geometry)[mesh.triangles[:, 0]], np.nan_to_num(areas))
