"""PLY, which holds one mesh with one 8-bit colour a vertex. Further sets become properties."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import bpy
import numpy as np

from ...formats import srgb
from ...scene.read.meshes import column, corner_vertices
from ...scene.report import Remark
from ...scene.write import attributes
from ..request import ExportError, Request, quoted
from . import verify
from .changes import Changes
from .layers import TOLERANCE, Layer, replace_layers
from .stand_ins import StandIn


def write(path: Path, stand_ins: Sequence[StandIn], request: Request) -> None:
    objects = [each for stand_in in stand_ins for each in stand_in.objects]
    if len(objects) > 1:
        names = quoted(each.name for each in objects)
        raise ExportError(f"A PLY file holds one mesh, and there are {names}. Use another format")
    mesh = stand_ins[0].mesh
    layers = [_as_stored(layer, stand_ins[0], request) for layer in stand_ins[0].layers]
    # The exporter rounds down, which would darken every colour by half a step.
    layers[0].colors[:] = (np.rint(layers[0].colors.clip(0, 1) * 255) + 0.25) / 255
    replace_layers(mesh, layers)
    with Changes() as changes:
        changes.select_only(objects)
        bpy.ops.wm.ply_export(
            filepath=str(path),
            export_selected_objects=True,
            export_colors="LINEAR",
            export_normals=mesh.has_custom_normals,
        )


def _as_stored(layer: Layer, stand_in: StandIn, request: Request) -> Layer:
    colors = layer.colors.copy()
    if layer.domain == "CORNER":
        vertices = corner_vertices(stand_in.mesh)
        colors = np.ones((len(stand_in.mesh.vertices), 4), np.float32)
        colors[vertices] = layer.colors
        if np.abs(colors[vertices] - layer.colors).max() > TOLERANCE / 2:
            raise ExportError(
                f'A PLY file holds one color a vertex, and "{layer.name}" differs between the '
                "corners of a vertex. Use the vertex domain, or another format"
            )
    if request.ply_colors == "SRGB":
        colors[:, :3] = srgb.encode(colors[:, :3])
    return Layer(layer.name, "POINT", "FLOAT_COLOR", colors)


def check(path: Path, stand_ins: Sequence[StandIn], request: Request) -> Iterator[Remark]:
    (stand_in,) = stand_ins
    with Changes() as changes:
        changes.select_only([])
        bpy.ops.wm.ply_import(filepath=str(path), import_colors="LINEAR")
        mesh = bpy.context.view_layer.objects.active.data
        changes.callback(bpy.data.meshes.remove, mesh)
        found = [attributes.read(mesh, each.name) for each in mesh.color_attributes]
        for layer in stand_in.layers[1:]:
            parts = [mesh.attributes.get(f"{layer.name}_{letter}") for letter in "rgba"]
            if all(parts):
                found.append(np.stack([column(p.data, "value", np.float32) for p in parts], 1))
        vertices = corner_vertices(stand_in.mesh)
        verify.compare_sets(
            stand_in,
            [colors[corner_vertices(mesh)] for colors in found],
            [_as_stored(layer, stand_in, request).colors[vertices] for layer in stand_in.layers],
        )
    return iter(())
