"""Opens a model file as the current scene."""

from __future__ import annotations

import re
from pathlib import Path

import bpy

from .console import Console
from .frame_rate import frame_rate
from .tasks import READABLE, Task, ending

# Blender's importers print most of what they could not read, and then report success.
_COMPLAINT = re.compile(r"\b(warning|error|cannot|could not|couldn't|invalid)\b", re.IGNORECASE)
_LOST_FACES = re.compile(r"invalid (PLY )?vertex index", re.IGNORECASE)
_MOST_COMPLAINTS = 10
_DECIMAL_COMMA = re.compile(rb"^v\s+-?\d+,\d", re.MULTILINE)
_LOG_PREFIX = re.compile(r"^([\d:.]+ +\S* *\| *)?((warning|error):? +)?", re.IGNORECASE)


class LoadError(RuntimeError):
    """The input is not a model that can be read."""


def load(task: Task, console: Console) -> list[str]:
    """Replace all that is open with the input, and return warnings."""
    if ending(task.input) not in READABLE:
        raise LoadError(f"The name must end in {', '.join(READABLE)}")
    if not task.input.is_file():
        raise LoadError("There is no such file")
    if not task.input.stat().st_size:
        raise LoadError("The file is empty")
    if ending(task.input) == ".obj" and _DECIMAL_COMMA.search(task.input.read_bytes()):
        raise LoadError("Its numbers have decimal commas, which Blender misreads. Use points")

    unreadable = f"Blender cannot read this as a {ending(task.input)} file"
    try:
        with console.captured() as log:
            _open(task)
    except RuntimeError as error:
        raise LoadError(f"{unreadable}: {cause(error)}") from error
    complaints = list(dict.fromkeys(_plain(line) for line in log if _COMPLAINT.search(line)))
    if any(map(_LOST_FACES.search, complaints)):
        raise LoadError(f"{unreadable} without losing faces: {complaints[0]}")
    if not any(each.type == "MESH" for each in bpy.context.scene.objects):
        raise LoadError(f"{unreadable}: {complaints[0]}" if complaints else "It holds no mesh")
    missing = [f"The texture {path} is missing" for path in _missing_textures()]
    return complaints[:_MOST_COMPLAINTS] + missing


def cause(error: BaseException) -> str:
    """The line that matters in an operator's error, which may be a whole traceback."""
    lines = [line for line in str(error).splitlines() if line and not line.startswith("Location:")]
    return _plain(lines[-1]) if lines else type(error).__name__


def _plain(line: str) -> str:
    return _LOG_PREFIX.sub("", line.strip())


def _open(task: Task) -> None:
    path, kind = str(task.input.absolute()), ending(task.input)
    if kind == ".blend":
        bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
        return
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    # Painted FBX and PLY colours are sRGB by custom, and the export writes linear ones. Where the
    # output is such a file too, they pass through unconverted, and so keep their numbers.
    colors = "LINEAR" if ending(task.output) in (".fbx", ".ply") else "SRGB"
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
