"""FBX, through Blender's exporter, with the textures inside.

A bake is linear, as shaders want it. Other colours are sRGB, as that exporter writes them itself.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

import bpy
import numpy as np

from ....model.remarks import Remark
from ... import srgb
from ...fbx.colors import mark_baked, mark_exported
from ...fbx.geometry import Geometry, layer_name
from ...fbx.light_scale import record_scales
from ...fbx.records import FbxFile, FbxRecord
from ...request import Request
from ..data.destinations import UVMap
from ..data.meshes import corner_vertices
from . import verify
from .color_sets import ColorSet, replace_color_sets
from .export_meshes import ExportMesh


def write(path: Path, copies: Sequence[ExportMesh], _request: Request) -> None:
    for copy in copies:
        replace_color_sets(copy.mesh, list(map(_as_stored, copy.color_sets)))
        for each in copy.own_sets:
            UVMap(copy.mesh, each.name).write(each.colors)
    one_take = _plays_as_one()
    # Even with nothing to sample, the exporter would evaluate the whole scene several times.
    animated = any(
        each.animation_data or each.is_instancer for each in bpy.context.selected_objects
    )
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        use_selection=True,
        colors_type="LINEAR",
        prioritize_active_color=True,
        path_mode="COPY",
        embed_textures=True,
        add_leaf_bones=False,
        use_custom_props=True,
        bake_anim=one_take or animated,
        bake_anim_use_all_actions=not one_take,
        bake_anim_use_nla_strips=not one_take,
    )
    file = FbxFile(path.read_bytes())
    pairs = dict.fromkeys(verify.paired(copies, _geometries(file)))
    for copy, geometry in pairs:
        for layer, color_set in zip(geometry.color_layers, copy.color_sets, strict=False):
            mark_exported(layer, color_set.baked)
        letters = {each.name: each.baked for each in copy.own_sets}
        for layer in geometry.uv_layers:
            mark_baked(layer, letters.get(layer_name(layer), ""))
    record_scales(file, {geometry: copy.light.exposure for copy, geometry in pairs if copy.light})
    path.write_bytes(file.to_bytes())


def _as_stored(color_set: ColorSet) -> ColorSet:
    colors = color_set.encoded().colors.copy()
    painted = [index for index, letter in enumerate("RGB") if letter not in color_set.baked]
    colors[:, painted] = srgb.encode(colors[:, painted].clip(0))
    if color_set.data_type == "BYTE_COLOR":
        colors[:, painted] = np.rint(colors[:, painted] * 255) / 255
    return dataclasses.replace(color_set, data_type="FLOAT_COLOR", colors=colors)


def _plays_as_one() -> bool:
    """Whether the scene holds one animation, spread over several objects or on shape keys.

    The exporter's default, a take for each action on each object, would multiply or lose that.
    """
    selected = bpy.context.selected_objects
    keys = [each.data.shape_keys for each in selected if each.type == "MESH"]
    animated = [
        each
        for each in (*selected, *keys)
        if each and each.animation_data and each.animation_data.action
    ]
    playing = {each.animation_data.action for each in animated}
    spread = len(animated) > 1 or any(each in keys for each in animated)
    return spread and playing == set(bpy.data.actions)


def check(path: Path, copies: Sequence[ExportMesh], _request: Request) -> Iterator[Remark]:
    for copy, geometry in verify.paired(copies, _geometries(FbxFile(path.read_bytes()))):
        vertices = corner_vertices(copy.mesh)
        verify.compare_sets(
            copy,
            # The exporter draws each loose edge as a face, after the real ones.
            [geometry.colors(each)[: len(vertices)] for each in geometry.color_layers],
            [_as_stored(each).at_corners(vertices) for each in copy.color_sets],
        )
        for each in copy.own_sets:
            columns, found = each.checked_columns(), geometry.uvs(each.name)[: len(vertices)]
            what = f'"{each.name}" of "{copy.name}"'
            verify.compare(what, found[:, columns], each.colors[:, columns])
    return iter(())


def _geometries(file: FbxFile) -> Iterator[tuple[str, str, Geometry]]:
    root, geometry_of = file.root, functools.cache(Geometry)
    records = {each.values()[0]: each for each in root.all(b"Objects")[0].children}
    for link in root.all(b"Connections")[0].children:
        child, parent = map(records.get, link.values()[1:3])
        if child and parent and (child.name, parent.name) == (b"Geometry", b"Model"):
            yield _name(parent), _name(child), geometry_of(child)


def _name(record: FbxRecord) -> str:
    return bytes(record.values()[1]).partition(b"\0\1")[0].decode()
