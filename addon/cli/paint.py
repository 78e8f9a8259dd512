"""Lets an imported model's paint show in the converted file, as it does in a patched one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import bpy

from ..hosts.blender.data import attributes, authorship
from ..hosts.blender.data.hidden import HiddenFields
from ..hosts.blender.data.meshes import in_domain
from ..hosts.blender.layout.copies import sources_of
from ..hosts.fbx import colors as fbx
from ..hosts.gltf import colors as gltf
from ..hosts.gltf.container import Container
from ..hosts.ply import colors as ply
from ..hosts.ply.header import Header
from .tasks import GLTF, ending
from .work import Work


def find_paint(work: Work) -> dict[Any, str]:
    """Each object's first colours, unless the call says what the bake is to be.

    Call it before the bake, whose attribute Blender may list ahead of those that were imported.
    """
    source, settings = work.task.input, work.settings
    # In a .blend, a colour attribute shows only where a material reads it.
    if ending(source) == ".blend" or work.mode != "COLOR":
        return {}
    if not work.tints_paint or settings.multiply_by:
        return {}
    first, found = int(_starts_with_a_bake(source)), {}
    for obj in (each for each in bpy.context.scene.objects if each.type == "MESH"):
        names = obj.data.color_attributes.keys()[first:]
        if others := [each for each in names if each != attributes.target_name(obj.data, settings)]:
            found[obj] = others[0]
    return found


def multiply_by_paint(work: Work, baked: Iterable[Any], paints: Mapping[Any, str]) -> None:
    models = {obj: next(iter(sources_of(obj)), obj) for obj in baked}
    for mesh, paint in {o.data: paints[m] for o, m in models.items() if m in paints}.items():
        if paint not in mesh.color_attributes:
            continue
        factors = attributes.read(mesh, paint)
        if not factors[:, :3].any():  # some programs fill unused colours with black
            continue
        name, sets = attributes.target_name(mesh, work.settings), mesh.color_attributes
        colors, domains = attributes.read(mesh, name), (sets[paint].domain, sets[name].domain)
        colors[:, 3] = 1
        for channel in range(4):
            colors[:, channel] *= in_domain(factors[:, channel], mesh, *domains)
        attributes.write(mesh, name, colors)
        authorship.mark(HiddenFields(mesh, name), "RGB")
        if ending(work.task.output) == ".ply" and ply.PAINT not in mesh.attributes:
            sets[paint].name = ply.PAINT  # where a later bake of the file looks for it


def _starts_with_a_bake(source: Path) -> bool:
    """Whether the file's first colours hold AO already, which must not darken them twice."""
    if ending(source) in GLTF:
        return gltf.has_bake(Container.parse(source.read_bytes()).tree)
    if ending(source) == ".ply":
        return any(each.startswith(ply.MARK) for each in Header(source.read_bytes()).comments)
    return ending(source) == ".fbx" and fbx.MARK in source.read_bytes()
