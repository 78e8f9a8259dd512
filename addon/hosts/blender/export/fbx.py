"""FBX, through Blender's exporter, with the textures inside.

A bake is linear, as shaders want it. Other colours are sRGB, as that exporter writes them itself.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ....model.remarks import Remark
from ... import srgb
from ...request import Request
from ..data.meshes import corner_vertices
from . import verify
from .color_sets import ColorSet, replace_color_sets
from .export_meshes import ExportMesh


def write(path: Path, copies: Sequence[ExportMesh], _request: Request) -> None:
    for copy in copies:
        replace_color_sets(copy.mesh, list(map(_as_stored, copy.color_sets)))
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


def _as_stored(color_set: ColorSet) -> ColorSet:
    colors = color_set.colors.copy()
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
    for copy, geometry in verify.paired(copies, _geometries(path)):
        vertices = corner_vertices(copy.mesh)
        verify.compare_sets(
            copy,
            # The exporter draws each loose edge as a face, after the real ones.
            [_colors(each)[: len(vertices)] for each in _children(geometry, b"LayerElementColor")],
            [_as_stored(each).at_corners(vertices) for each in copy.color_sets],
        )
    return iter(())


def _geometries(path: Path) -> Iterator[tuple[str, str, Any]]:
    parse_fbx = import_module("io_scene_fbx.parse_fbx")  # Blender's own, which may be absent

    root, _version = parse_fbx.parse(str(path))
    elements = {each.props[0]: each for each in _children(root, b"Objects")[0].elems}
    for link in _children(root, b"Connections")[0].elems:
        child, parent = elements.get(link.props[1]), elements.get(link.props[2])
        if child and parent and (child.id, parent.id) == (b"Geometry", b"Model"):
            yield _name(parent), _name(child), child


def _children(element: Any, kind: bytes) -> list[Any]:
    return [each for each in element.elems if each.id == kind]


def _name(element: Any) -> str:
    return element.props[1].partition(b"\0\1")[0].decode()


def _colors(layer: Any) -> NDArray[Any]:
    colors, indices = (_children(layer, kind)[0].props[0] for kind in (b"Colors", b"ColorIndex"))
    return np.reshape(colors, (-1, 4))[np.asarray(indices)]
