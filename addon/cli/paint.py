"""Lets an imported model's paint show in the converted file, as it does in a patched one."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import bpy

from ..baking import paint
from ..hosts import encoding
from ..hosts.blender.data import attributes, authorship, destinations
from ..hosts.blender.data.hidden import HiddenFields
from ..hosts.blender.layout.copies import sources_of
from ..hosts.ply import colors as ply
from ..model.maps import CHANNELS, letters_of
from .tasks import ending
from .work import Work


class ImportedColors(NamedTuple):
    paint: str  # the first attribute that neither holds a bake nor takes this one, or empty
    has_target: bool  # the attribute that takes the bake was imported too
    had_bake: bool  # that attribute held an earlier bake


def find_paint(work: Work) -> dict[Any, ImportedColors]:
    """Call it before the bake, whose attribute Blender may list ahead of the imported ones."""
    # In a .blend, a colour attribute shows only where a material reads it.
    if ending(work.task.input) == ".blend":
        return {}
    found = {}
    for obj in (each for each in bpy.context.scene.objects if each.type == "MESH"):
        names = obj.data.color_attributes.keys()
        target = destinations.target(obj.data, work.settings).name
        letters = {n: authorship.mostly_baked_channels(HiddenFields(obj.data, n)) for n in names}
        painted = next((n for n in names if n != target and letters[n] in ("", "A")), "")
        found[obj] = ImportedColors(painted, target in names, bool(letters.get(target)))
    return found


def show_paint(
    work: Work, kept: Iterable[Any], baked: Collection[Any], imported: Mapping[Any, ImportedColors]
) -> dict[Any, str]:
    """Returns the attribute that holds each object's paint, or an empty name."""
    models = {obj: next(iter(sources_of(obj)), obj) for obj in kept}
    found = {obj.data: imported[model] for obj, model in models.items() if model in imported}
    composed = {obj.data for obj in baked} if work.mode == "COLOR" else set()
    paints = {mesh: _arrange(work, mesh, each, mesh in composed) for mesh, each in found.items()}
    return {obj: paints.get(obj.data, "") for obj in models}


def _arrange(work: Work, mesh: Any, found: ImportedColors, is_baked: bool) -> str:
    name, sets = destinations.target(mesh, work.settings).name, mesh.color_attributes
    if found.paint not in sets or name not in sets or work.has_own_set:
        return ""
    painted = attributes.read(mesh, found.paint, sets[name].domain)
    if found.had_bake:
        sets.default_color_name = sets.active_color_name = name  # also where no new bake went
        if not paint.must_be_kept(painted):  # white stood in for the bake in the materials
            sets.remove(sets[found.paint])
            return ""
    if is_baked and (work.tints_paint or not found.has_target):
        letters = letters_of(work.settings)
        colors = encoding.out_of_blender(attributes.read(mesh, name), [work.settings])
        colors, _ = paint.first_colors(
            colors[:, CHANNELS[letters]],
            work.settings,
            tint=work.tints_paint,
            current=colors if found.has_target else None,
            paint=painted,
            named=None,  # the bake has multiplied by that already
        )
        attributes.write(mesh, name, encoding.into_blender(colors, [work.settings]))
        authorship.mark(HiddenFields(mesh, name), letters)
    if ending(work.task.output) == ".ply" and ply.PAINT not in mesh.attributes:
        sets[found.paint].name = ply.PAINT  # where a later bake of the file looks for it
        return ply.PAINT
    return found.paint
