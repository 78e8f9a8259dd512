"""Lets an imported model's paint show in the converted file, as it does in a patched one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ..baking import paint
from ..hosts.blender.data import attributes, authorship
from ..hosts.blender.data.hidden import HiddenFields
from ..hosts.blender.layout.copies import sources_of
from ..hosts.fbx import colors as fbx
from ..hosts.gltf import marks as gltf
from ..hosts.gltf.container import Container
from ..hosts.ply import colors as ply
from ..hosts.ply.header import Header
from ..model.maps import CHANNELS, letters_of
from .tasks import GLTF, ending
from .work import Work


class ImportedPaint(NamedTuple):
    attribute: str
    has_target: bool  # the attribute that takes the bake was imported too


def find_paint(work: Work) -> dict[Any, ImportedPaint]:
    """Each object's first colours, other than those that the bake is written into.

    Call it before the bake, whose attribute Blender may list ahead of those that were imported.
    """
    source = work.task.input
    # In a .blend, a colour attribute shows only where a material reads it.
    if ending(source) == ".blend" or work.mode != "COLOR":
        return {}
    first, found = int(_starts_with_a_bake(source)), {}
    for obj in (each for each in bpy.context.scene.objects if each.type == "MESH"):
        names = obj.data.color_attributes.keys()
        target = attributes.target_name(obj.data, work.settings)
        if others := [each for each in names[first:] if each != target]:
            found[obj] = ImportedPaint(others[0], target in names)
    return found


def show_paint(work: Work, baked: Iterable[Any], paints: Mapping[Any, ImportedPaint]) -> None:
    models = {obj: next(iter(sources_of(obj)), obj) for obj in baked}
    letters = letters_of(work.settings)
    for mesh, found in {o.data: paints[m] for o, m in models.items() if m in paints}.items():
        name, sets = attributes.target_name(mesh, work.settings), mesh.color_attributes
        if found.attribute not in sets or (found.has_target and not work.tints_paint):
            continue
        colors = attributes.read(mesh, name)
        colors, _ = paint.first_colors(
            colors[:, CHANNELS[letters]],
            work.settings,
            tint=work.tints_paint,
            current=colors if found.has_target else None,
            paint=attributes.read(mesh, found.attribute, sets[name].domain),
            named=None,  # the bake has multiplied by that already
        )
        attributes.write(mesh, name, colors)
        authorship.mark(HiddenFields(mesh, name), letters)
        if ending(work.task.output) == ".ply" and ply.PAINT not in mesh.attributes:
            sets[found.attribute].name = ply.PAINT  # where a later bake of the file looks for it


def _starts_with_a_bake(source: Path) -> bool:
    """Whether the file's first colours hold AO already, which must not darken them twice."""
    if ending(source) in GLTF:
        return gltf.has_bake(Container.parse(source.read_bytes()).tree)
    if ending(source) == ".ply":
        return any(each.startswith(ply.MARK) for each in Header(source.read_bytes()).comments)
    return ending(source) == ".fbx" and fbx.MARK in source.read_bytes()
