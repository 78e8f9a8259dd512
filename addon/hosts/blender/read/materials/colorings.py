"""Gives a mesh the colours that light needs: what each spot reflects, and what it emits."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from .....baking.tone import unlit
from .....model.geometry import Color, Coloring, Floats, Mesh
from .....model.remarks import Remark
from ...data import attributes, meshes
from .colors import ColorReader, Paint, Surface
from .graph import tree_of
from .signals import Unreadable
from .slots import placed_uvs
from .texels import read_colors

_WIDEST = 256  # texels; a bounce or a vertex shows no more


class Colorings:
    """Reads each material and each image once. It holds Blender references.

    A material may read the attribute `written`. That counts as white, or a bake would feed on the
    one before it.
    """

    def __init__(self, written: str) -> None:
        self._written = written
        self._surfaces: dict[Any, Surface] = {None: Surface()}
        self._guesses: dict[Any, dict[str, None]] = {None: {}}
        self._images: dict[Any, Floats] = {}
        self._colors: dict[Paint, Color] = {}

    def colored(self, mesh: Mesh, source: Any, materials: Sequence[Any]) -> Mesh:
        """`mesh` is what was read of `source`."""
        materials = materials or [None]
        surfaces = [self._surface(each) for each in materials]
        slots = meshes.triangle_slots(source).clip(0, len(materials) - 1).astype(np.uint32)
        shown = (surfaces[slot] for slot in np.flatnonzero(np.bincount(slots)))
        emits = not all(each.emission.is_black for each in shown)
        base, emission = (
            self._coloring(source, slots, paints) if wanted else None
            for paints, wanted in zip(zip(*surfaces, strict=True), (True, emits), strict=True)
        )
        return dataclasses.replace(mesh, base_color=base, emission=emission)

    def remarks(self, materials: Sequence[Any]) -> list[Remark]:
        texts = (
            f'The color of material "{each.name}" is a guess: it depends on {", ".join(causes)}'
            for each in materials
            if (causes := self._guesses[each])
        )
        return [Remark("color_guessed", text) for text in texts]

    def _surface(self, material: Any) -> Surface:
        if material not in self._surfaces:
            reader, tree = ColorReader(), tree_of(material)
            surface = tree and reader.output(tree)
            surface = surface or Surface(Paint(tuple(material.diffuse_color)[:3]))
            for paint in surface:
                if paint.image and not paint.is_black and paint.image not in self._images:
                    try:
                        self._images[paint.image] = read_colors(paint.image, _WIDEST)
                    except Unreadable as cause:
                        reader.guesses[str(cause)] = None
            self._surfaces[material], self._guesses[material] = surface, reader.guesses
        return self._surfaces[material]

    def _coloring(self, source: Any, slots: Any, paints: Sequence[Paint]) -> Coloring:
        colors = tuple(map(self._color, paints))
        if all(each.is_plain for each in paints):
            return Coloring(colors, slots)
        corner_slots = meshes.face_slots(source, len(paints))[meshes.corner_faces(source)]
        places = [each.at if each.image else None for each in paints]
        uvs = placed_uvs(source, places, corner_slots) if any(places) else None
        return Coloring(colors, slots, uvs, self._tints(source, paints, corner_slots))

    def _color(self, paint: Paint) -> Color:
        if paint not in self._colors:
            image = self._images.get(paint.image, np.ones((1, 1, 3), np.float32))
            texels = np.nan_to_num(image.reshape(-1, 3) * np.array(paint.tint, np.float32))
            self._colors[paint] = Color(texels, image.shape[1], paint.wraps)
        return self._colors[paint]

    def _tints(self, source: Any, paints: Sequence[Paint], corner_slots: Any) -> Floats | None:
        tints, painted = None, source.color_attributes
        for slot, paint in enumerate(paints):
            name = painted.default_color_name if paint.attribute == "" else paint.attribute
            if name and name != self._written and name in painted:
                colors = attributes.read(source, name, "CORNER")[:, :3]
                tints = np.ones_like(colors, order="C") if tints is None else tints
                tints[corner_slots == slot] = np.nan_to_num(colors[corner_slots == slot])
        return tints


class ColoringsByName(dict[str, Colorings]):
    """The colorings of a bake, by the name of the attribute that it writes."""

    def __missing__(self, written: str) -> Colorings:
        return self.setdefault(written, Colorings(written))

    def lit(self, light: Floats, obj: Any, written: str, domain: str) -> Floats:
        """The light times the object's base colour, with its emission."""
        materials = [slot.material for slot in obj.material_slots]
        mesh = self[written].colored(meshes.read(obj.data, with_normals=False), obj.data, materials)
        return unlit(light, mesh, lambda each: meshes.in_domain(each, obj.data, "CORNER", domain))
