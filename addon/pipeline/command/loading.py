"""Opens a model file as the current scene."""

from __future__ import annotations

import re
from pathlib import Path

import bpy

from . import chatter
from .frame_rate import frame_rate
from .tasks import ending
from .work import LoadError, Work

_LOST_FACES = re.compile(r"invalid (PLY )?vertex index", re.IGNORECASE)
_MOST_COMPLAINTS = 10
_DECIMAL_COMMA = re.compile(rb"^v\s+-?\d+,\d", re.MULTILINE)


def load(work: Work) -> None:
    """Replace all that is open with the input."""
    task = work.task
    if ending(task.input) == ".obj" and _DECIMAL_COMMA.search(task.input.read_bytes()):
        raise LoadError("Its numbers have decimal commas, which Blender misreads. Use points")

    unreadable = f"Blender cannot read this as a {ending(task.input)} file"
    try:
        with chatter.complaints() as complaints:
            _open(work)
    except RuntimeError as error:
        raise LoadError(f"{unreadable}: {chatter.cause(error)}") from error
    if any(map(_LOST_FACES.search, complaints)):
        raise LoadError(f"{unreadable} without losing faces: {complaints[0]}")
    if not any(each.type == "MESH" for each in bpy.context.scene.objects):
        raise LoadError(f"{unreadable}: {complaints[0]}" if complaints else "It holds no mesh")
    for text in complaints[:_MOST_COMPLAINTS]:
        work.warn(text)
    for path in _missing_textures():
        work.warn(f"The texture {path} is missing")


def _open(work: Work) -> None:
    task = work.task
    path, kind = str(task.input.absolute()), ending(task.input)
    if kind == ".blend":
        bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
        return
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    # Painted FBX and PLY colours are sRGB by custom. Where the output holds linear colours, they
    # pass through unconverted, and so keep their numbers.
    linear_ply = work.ply_colors == "LINEAR" and ".ply" in (kind, ending(task.output))
    colors = "LINEAR" if linear_ply or ending(task.output) == ".fbx" else "SRGB"
    if kind == ".fbx":
        bpy.ops.import_scene.fbx(filepath=path, colors_type=colors)
    elif kind == ".ply":
        bpy.ops.wm.ply_import(filepath=path, import_colors=colors)
    elif kind == ".obj":
        bpy.ops.wm.obj_import(filepath=path)
    else:
        render = bpy.context.scene.render
        # The nudge keeps a last key off frame 62.99999, which the exporter would take for 62.
        render.fps, render.fps_base = frame_rate(task.input), 1 + 5e-7
        bpy.ops.import_scene.gltf(filepath=path, disable_bone_shape=True)
        render.fps_base = 1
    if ranges := [action.frame_range for action in bpy.data.actions]:
        bpy.context.scene.frame_start = round(min(first for first, _ in ranges))
        bpy.context.scene.frame_end = round(max(last for _, last in ranges))


def _missing_textures() -> list[Path]:
    paths = [
        Path(bpy.path.abspath(image.filepath, library=image.library))
        for image in bpy.data.images
        if image.source == "FILE" and image.users and not image.packed_file
    ]
    return [path for path in paths if not path.exists()]
