"""Gives a mesh its opacity, and the colours that a map needs. It never starts Cycles."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .....model.geometry import (
    Alpha,
    Color,
    Coloring,
    Floats,
    Indices,
    Material,
    Materials,
    Mesh,
    Wrap,
)
from .....model.maps import colorings_of, is_intrinsic
from .....model.remarks import Fix, Remark
from .....model.settings import Settings
from ...data import attributes, meshes
from ..cycles.requests import block_of
from .attempts import texels_of
from .gaps import Gap, Gaps, Reduced, gap_of, geometry_of
from .graph import tree_of
from .layers import NO_LAYERS, Layers, layers_of, named_layers
from .paint import Paint
from .queries import digest_of, image_digest
from .seams import Seams, keys_of, seams_of
from .signals import Coordinates, Number, Picture, Textured
from .slots import placed_uvs
from .surfaces import CAMERA, DIFFUSE, SHADOW, Quotient, Surface, SurfaceReader
from .texels import Texels, read_colors

_WIDEST = 256  # texels; a bounce shows no more
_OPAQUE = Alpha()


class Dressed(NamedTuple):
    mesh: Mesh  # opaque and white in its gaps
    gaps: Gaps | None = None
    remarks: tuple[Remark, ...] = ()
    shadowless: bool = False  # its materials hide it from shadow rays alone
    seams: tuple[Seams, ...] = ()  # for each slot, if the mesh has seam keys


def missing_image(name: str) -> Remark:
    fact = f'The image "{name}" is missing, and counts as opaque white'
    find = Fix("Find Missing Files", "file.find_missing_files")
    return Remark("image_missing", fact, fixes=(find,))


class MaterialReader:
    """Reads each material and each image once. It holds Blender references.

    `writing` is a bake that may have no record yet. With `for_tone`, it reads the colours that
    Times Base Color multiplies by.
    """

    def __init__(
        self, settings: Settings, writing: Settings | None = None, *, for_tone: bool = False
    ) -> None:
        self._fields = ("base_color", "emission") if for_tone else colorings_of(settings)
        self._is_fitted = is_intrinsic(settings)
        self._is_seen = for_tone or self._is_fitted  # by a camera, and not blurred by a bounce
        self._transparency, self._writing = settings.transparency, writing
        self._named: dict[Any, set[tuple[str, bool]]] = {None: set()}
        self._surfaces: dict[tuple[Any, ...], Surface] = {}
        self._shadowless: dict[tuple[Any, Layers], bool] = {}
        self._texels: dict[tuple[Any, ...], Texels] = {}
        self._opacities: dict[tuple[int, bytes], Texels] = {}
        self._images: dict[Any, Floats] = {(None, False): np.ones((1, 1, 3), np.float32)}
        self._colors: dict[tuple[Any, ...], Color] = {}
        self._digests: dict[Any, bytes] = {}

    def is_clear(self, material: Any) -> bool:
        opacity = self._surface(material, NO_LAYERS, SHADOW).opacity
        return not isinstance(opacity, Quotient) and self._alpha(opacity).is_clear

    def dressed(self, mesh: Mesh, source: Any, materials: Sequence[Any], stored: Any) -> Dressed:
        """`mesh` is what was read of `source`, and `stored` has the records of its bakes."""
        materials = materials or [None]
        layers = [layers_of(source, stored, self._names(m), self._writing) for m in materials]
        pairs = list(zip(materials, layers, strict=True))
        culled = [bool(each and each.use_backface_culling) for each in materials]
        surfaces = [self._surface(*pair, SHADOW) for pair in pairs]
        remarks = tuple(map(missing_image, sorted(set().union(*(s.missing for s in surfaces)))))
        if not self._fields and not any(culled) and all(each.opacity == 1 for each in surfaces):
            return Dressed(mesh, remarks=remarks)
        slots = _Slots(source, len(materials))
        meets_lamps = bool(self._fields) and not self._is_seen
        shadowless = meets_lamps and all(self._is_shadowless(*pairs[i]) for i in slots.used)
        if shadowless:
            surfaces = [self._surface(*pair, DIFFUSE) for pair in pairs]
        gaps = [
            self._gap(field, slot, value, slots)
            for slot in slots.used
            for field, value in surfaces[slot]._asdict().items()
            if isinstance(value, Quotient)
        ]
        fields: dict[str, Any] = {"materials": self._materials(surfaces, culled, slots, gaps)}
        for field in self._fields:
            fields[field] = self._coloring(field, surfaces, slots, gaps)
        seams: tuple[Seams, ...] = ()
        if self._is_fitted:
            firsts = map(materials.index, materials)
            seams = tuple(map(seams_of, firsts, (each.base_color for each in surfaces)))
            fields["seam_keys"] = keys_of(source, seams)
        mesh = dataclasses.replace(mesh, **fields)
        reduced = [each for slot in slots.used for each in self._reduced(slot, surfaces[slot])]
        on_faces = [gap for gap in gaps if not gap.tiles]
        geometry = geometry_of(mesh, source, slots.of_faces, on_faces) if on_faces else None
        glosses = {slot: surfaces[slot].gloss for slot in slots.used if surfaces[slot].gloss}
        left = Gaps(gaps, reduced, glosses, geometry) if gaps or reduced or glosses else None
        return Dressed(mesh, left, remarks, shadowless, seams)

    def _gap(self, field: str, slot: int, quotient: Quotient, slots: _Slots) -> Gap:
        gap = gap_of(field, slot, quotient, slots.source, slots.of_corners())
        if field == "opacity" or not self._is_seen:
            return gap
        # A tile would blur a palette's cells together. On the faces, only used spots are asked for.
        is_blurred = any(q.images or (self._is_fitted and q.uv_maps) for q in gap.queries)
        return gap._replace(tiles=None if is_blurred else gap.tiles, is_fitted=self._is_fitted)

    def _reduced(self, slot: int, surface: Surface) -> Iterator[Reduced]:
        """A bounce blurs its colours, but a glow is as sharp as a lamp."""
        for field in self._fields:
            paint = getattr(surface, field)
            if not isinstance(paint, Paint) or not paint.picture or paint.is_black:
                continue
            image, _, wraps, is_straight, is_smooth = paint.picture
            found = Reduced(field, slot, block_of(image), is_straight, False, paint.tint, None)
            if self._is_seen:
                if image not in self._digests:
                    self._digests[image] = digest_of(image_digest(image))
                digest = self._digests[image] + bytes(wraps)
                yield found._replace(is_smooth=is_smooth, digest=digest)
            elif field == "emission" and _WIDEST in self._images[image, is_straight].shape:
                yield found

    def _names(self, material: Any) -> set[tuple[str, bool]]:
        if material not in self._named:
            tree = tree_of(material)
            self._named[material] = set(named_layers(tree)) if tree else set()
        return self._named[material]

    def _surface(self, material: Any, layers: Layers, opacity_ray: str) -> Surface:
        if (key := (material, layers, opacity_ray)) not in self._surfaces:
            reader = SurfaceReader(material, layers)
            if not self._fields:
                surface = reader.shade() if self._transparency else Surface()
            elif self._is_seen:
                surface = reader.base_color() if self._is_fitted else reader.solid(CAMERA)
            else:
                surface = reader.light(opacity_ray) if self._transparency else reader.solid(DIFFUSE)
            self._surfaces[key] = surface.keeping(self._fields)
        return self._surfaces[key]

    def _is_shadowless(self, material: Any, layers: Layers) -> bool:
        if (key := (material, layers)) not in self._shadowless:
            self._shadowless[key] = self._transparency and SurfaceReader(*key).is_shadowless()
        return self._shadowless[key]

    def _materials(
        self, surfaces: Sequence[Surface], culled: list[bool], slots: _Slots, gaps: list[Gap]
    ) -> Materials | None:
        """None if all that are in use are opaque and two-sided."""
        alphas, places = [_OPAQUE] * len(surfaces), _places("opacity", gaps, len(surfaces))
        for slot in slots.used:
            opacity = surfaces[slot].opacity
            alphas[slot] = Alpha() if isinstance(opacity, Quotient) else self._alpha(opacity)
            if isinstance(opacity, Textured) and alphas[slot] is not _OPAQUE:
                places[slot] = opacity.texture.picture.at
        if all(alphas[slot] is _OPAQUE and not culled[slot] for slot in slots.used):
            return None
        materials = tuple(map(Material, alphas, culled))
        return Materials(materials, slots.of_triangles, slots.uvs(places))

    def _alpha(self, opacity: Number) -> Alpha:
        if isinstance(opacity, float):
            return _OPAQUE if opacity == 1 else Alpha(opacity)
        (image, _, wraps, *_), channels = opacity.texture
        if (image, channels) not in self._texels:
            self._texels[image, channels] = texels_of(image, channels)
        texels = self._texels[image, channels]
        table = np.rint(opacity.table * 255).astype(np.uint8)
        key = id(texels), table.tobytes()
        if key not in self._opacities:
            self._opacities[key] = table[texels]
        opacities = self._opacities[key]
        if opacities.min() == 255 and Wrap.CLIP not in wraps:
            return _OPAQUE  # importers wire up the alpha of images that have none
        return Alpha(image=opacities, wrap=wraps)

    def _coloring(
        self, field: str, surfaces: Sequence[Surface], slots: _Slots, gaps: list[Gap]
    ) -> Coloring | None:
        """None if no slot in use differs from what the core takes without one."""
        values, usual = [getattr(each, field) for each in surfaces], getattr(Surface(), field)
        in_use = (values[slot] for slot in slots.used)
        if field != "base_color" and all(_is_same(each, usual) for each in in_use):
            return None
        paints = [each if isinstance(each, Paint) else Paint() for each in values]
        places = _places(field, gaps, len(paints))
        tints, source = None, slots.source
        for slot, paint in enumerate(paints):
            places[slot] = paint.picture.at if paint.picture else places[slot]
            if paint.attribute is not None:
                name = paint.attribute or source.color_attributes.default_color_name
                colors = attributes.read_colors(source, name, "CORNER")
                tints = np.ones_like(colors, order="C") if tints is None else tints
                corners = slots.of_corners() == slot
                tints[corners] = np.nan_to_num(colors[corners])
        colors_of_slots = tuple(map(self._color, paints))
        return Coloring(colors_of_slots, slots.of_triangles, slots.uvs(places), tints)

    def _color(self, paint: Paint) -> Color:
        image, _, wraps, is_straight, _ = paint.picture or Picture(None, None)
        if self._is_seen:  # `Gaps` has the image
            image, is_straight = None, False
        if (image, is_straight) not in self._images:
            self._images[image, is_straight] = read_colors(image, _WIDEST, is_straight)
        if (key := (image, is_straight, wraps, paint.tint)) not in self._colors:
            self._colors[key] = tinted(self._images[image, is_straight], paint.tint, wraps)
        return self._colors[key]


class _Slots:
    """The material slot of each element of a mesh."""

    def __init__(self, source: Any, count: int) -> None:
        self.source, self.of_faces = source, meshes.face_slots(source, count)
        self.used: list[int] = np.flatnonzero(np.bincount(self.of_faces)).tolist()
        self._sizes = meshes.column(source.polygons, "loop_total", np.int32)
        self.of_triangles = self.of_faces.repeat(self._sizes - 2)

    def of_corners(self) -> Indices:
        return self.of_faces.repeat(self._sizes)

    def uvs(self, places: Sequence[Coordinates | None]) -> Floats | None:
        return placed_uvs(self.source, places, self.of_corners()) if any(places) else None


def tinted(image: Floats, tint: tuple[float, ...], wraps: tuple[Wrap, Wrap]) -> Color:
    texels = np.nan_to_num(image.reshape(-1, 3) * np.array(tint, np.float32), copy=False)
    return Color(texels, image.shape[1], wraps)


def _places(field: str, gaps: list[Gap], count: int) -> list[Coordinates | None]:
    places = {gap.slot: gap.at for gap in gaps if gap.field == field}
    return [places.get(slot) for slot in range(count)]


def _is_same(value: Paint | Quotient, plain: Paint) -> bool:
    return isinstance(value, Paint) and value.is_plain and value.tint == plain.tint
