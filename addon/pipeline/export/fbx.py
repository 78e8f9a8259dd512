"""FBX, through Blender's exporter, with linear colours and the textures inside."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ...scene.read.meshes import corner_vertices
from ...scene.report import Remark
from ..request import Request
from . import verify
from .layers import replace_layers
from .stand_ins import StandIn


def write(path: Path, stand_ins: Sequence[StandIn], _request: Request) -> None:
    for stand_in in stand_ins:
        replace_layers(stand_in.mesh, stand_in.layers)
    one_take = _plays_as_one()
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        use_selection=True,
        colors_type="LINEAR",
        prioritize_active_color=True,
        path_mode="COPY",
        embed_textures=True,
        add_leaf_bones=False,
        use_custom_props=True,
        bake_anim_use_all_actions=not one_take,
        bake_anim_use_nla_strips=not one_take,
    )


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


def check(path: Path, stand_ins: Sequence[StandIn], _request: Request) -> Iterator[Remark]:
    for stand_in, geometry in verify.paired(stand_ins, _geometries(path)):
        vertices = corner_vertices(stand_in.mesh)
        verify.compare_sets(
            stand_in,
            # The exporter draws each loose edge as a face, after the real ones.
            [_colors(each)[: len(vertices)] for each in _children(geometry, b"LayerElementColor")],
            [layer.at_corners(vertices) for layer in stand_in.layers],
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
