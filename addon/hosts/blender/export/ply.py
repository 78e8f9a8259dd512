"""PLY, which holds one mesh with one 8-bit colour a vertex. Further sets become properties."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import bpy
import numpy as np

from ....baking.brightness import SCALE, light_scale
from ....model.remarks import Remark, quoted
from ... import srgb
from ...ply.colors import marked
from ...ply.file import PlyFile
from ...request import ExportError, Request
from ..data import attributes
from ..data.meshes import column, corner_vertices
from . import verify
from .changes import ExportChanges
from .color_sets import TOLERANCE, ColorSet, replace_color_sets
from .export_meshes import ExportMesh


def write(path: Path, copies: Sequence[ExportMesh], request: Request) -> None:
    objects = [each for copy in copies for each in copy.objects]
    if len(objects) > 1:
        names = quoted(each.name for each in objects)
        raise ExportError(f"A PLY file holds one mesh, and there are {names}. Use another format")
    mesh = copies[0].mesh
    color_sets = [_as_stored(color_set, copies[0], request) for color_set in copies[0].color_sets]
    # The exporter rounds down, which would darken every colour by half a step.
    color_sets[0].colors[:] = (np.rint(color_sets[0].colors * 255) + 0.25) / 255
    replace_color_sets(mesh, color_sets)
    with ExportChanges() as changes:
        changes.select_only(objects)
        bpy.ops.wm.ply_export(
            filepath=str(path),
            export_selected_objects=True,
            export_colors="LINEAR",
            export_normals=mesh.has_custom_normals,
        )
    light = copies[0].light
    notes = [f"{SCALE} {light_scale(light.exposure)}".encode()] if light else []
    path.write_bytes(marked(PlyFile(path.read_bytes()), copies[0].color_sets[0].baked, notes))


def _as_stored(color_set: ColorSet, copy: ExportMesh, request: Request) -> ColorSet:
    is_first = color_set is copy.color_sets[0]
    color_set = color_set.turned(np.array(copy.objects[0].matrix_world))
    colors = color_set.fitted().colors if is_first else color_set.colors.copy()
    if color_set.domain == "CORNER":
        vertices, corners = corner_vertices(copy.mesh), colors
        colors = np.ones((len(copy.mesh.vertices), 4), np.float32)
        colors[vertices] = corners
        if np.abs(colors[vertices] - corners).max() > TOLERANCE / 2:
            raise ExportError(
                f'A PLY file holds one color a vertex, and "{color_set.name}" differs between the '
                "corners of a vertex. Use the vertex domain, or another format"
            )
    if request.ply_colors == "SRGB":
        colors[:, :3] = srgb.encode(colors[:, :3])
    return ColorSet(color_set.name, "POINT", "FLOAT_COLOR", colors)


def check(path: Path, copies: Sequence[ExportMesh], request: Request) -> Iterator[Remark]:
    (copy,) = copies
    with ExportChanges() as changes:
        changes.select_only([])
        bpy.ops.wm.ply_import(filepath=str(path), import_colors="LINEAR")
        mesh = bpy.context.view_layer.objects.active.data
        changes.callback(bpy.data.meshes.remove, mesh)
        found = [attributes.read(mesh, each.name) for each in mesh.color_attributes]
        for color_set in copy.color_sets[1:]:
            parts = [mesh.attributes.get(f"{color_set.name}_{letter}") for letter in "rgba"]
            if all(parts):
                found.append(np.stack([column(p.data, "value", np.float32) for p in parts], 1))
        vertices = corner_vertices(copy.mesh)
        verify.compare_sets(
            copy,
            [colors[corner_vertices(mesh)] for colors in found],
            [
                _as_stored(color_set, copy, request).colors[vertices]
                for color_set in copy.color_sets
            ],
        )
    return iter(())
