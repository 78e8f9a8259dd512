"""Lets an imported model's paint show in the converted file, as it does in a patched one."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...formats.fbx import colors as fbx
from ...formats.gltf import colors as gltf
from ...formats.gltf.container import Container
from ...formats.ply import colors as ply
from ...formats.ply.header import Header
from ...scene.read.meshes import in_domain
from ...scene.write import attributes, authorship
from ...scene.write.hidden import HiddenFields
from .tasks import GLTF, ending
from .work import Work


def multiply_by_paint(work: Work, baked: Iterable[Any]) -> None:
    """Make each bake the AO times its mesh's first colours, unless the call says what it is."""
    source, settings = work.task.input, work.settings
    # In a .blend, a colour attribute shows only where a material reads it.
    if ending(source) == ".blend" or work.mode != "COLOR":
        return
    if not work.tints_paint or settings.multiply_by:
        return
    first = int(_starts_with_a_bake(source))
    for mesh in {obj.data for obj in baked}:
        name = attributes.target_name(mesh, settings)
        sets = mesh.color_attributes
        paint = next((each for each in sets[first:] if each.name != name), None)
        if paint is None:
            continue
        factors = attributes.read(mesh, paint.name)
        if not factors[:, :3].any():  # some programs fill unused colours with black
            continue
        colors = attributes.read(mesh, name)
        colors[:, 3] = 1
        for channel in range(4):
            colors[:, channel] *= in_domain(
                factors[:, channel], mesh, paint.domain, sets[name].domain
            )
        if ending(work.task.output) == ".ply" and ply.PAINT not in mesh.attributes:
            paint.name = ply.PAINT  # where a later bake of the file looks for it
        attributes.write(mesh, name, colors)
        authorship.mark(HiddenFields(mesh, name), "RGB")


def _starts_with_a_bake(source: Path) -> bool:
    """Whether the file's first colours hold AO already, which must not darken them twice."""
    if ending(source) in GLTF:
        return gltf.has_bake(Container.parse(source.read_bytes()).tree)
    if ending(source) == ".ply":
        return any(each.startswith(ply.MARK) for each in Header(source.read_bytes()).comments)
    return ending(source) == ".fbx" and fbx.MARK in source.read_bytes()
