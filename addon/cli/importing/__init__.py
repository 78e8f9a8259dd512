"""Opens a model file as Blender's current scene."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

import bpy

from ...baking.levels import GROUP_PROPERTY, GROUP_TYPE
from ...hosts.blender.decoders import BlenderDecoders
from ...hosts.blender.select.plan import may_instance
from ...hosts.fbx.lod_groups import lod_group_names
from ...hosts.fbx.records import can_patch
from ...hosts.files import naming_a_full_disk
from ...hosts.gltf.container import Container
from ...model.remarks import Remark
from .. import importer_log
from ..tasks import GLTF, ending
from ..work import LoadError, Work
from ..worker import IMPORTING
from . import copies
from .frame_rate import frame_rate
from .misread import readable_contents

_LOST_FACES = re.compile(r"invalid (PLY )?vertex index", re.IGNORECASE)
_MOST_COMPLAINTS = 10
# `load` reports missing images itself, after it has linked a copy's images again. The window
# regions that an old .blend lacks do not matter to a bake.
_IGNORED = re.compile(r"Cannot load image|Region type \d+ missing")


def load(work: Work, content: bytes | None = None, fbx_colors: str = "SRGB") -> None:
    """Replace all that is open with the input, or with `content` in place of the input's bytes."""
    source = work.task.input.absolute()
    contents = {source: content} if content else readable_contents(source)
    unreadable = f"Blender cannot read this as a {ending(source)} file"
    work.show(IMPORTING)
    try:
        with importer_log.complaints() as complaints:
            if contents:
                _open_copy(work, fbx_colors, source, contents)
            else:
                _open(work, fbx_colors, source)
    except RuntimeError as error:
        cause = _lacking_library(source) or f"{unreadable}: {importer_log.cause(error)}"
        raise LoadError(cause) from error
    work.show("reading")
    complaints = [text for text in complaints if not _IGNORED.search(text)]
    if any(map(_LOST_FACES.search, complaints)):
        raise LoadError(f"{unreadable} without losing faces: {complaints[0]}")
    if not any(each.type == "MESH" or may_instance(each) for each in bpy.context.scene.objects):
        raise LoadError(f"{unreadable}: {complaints[0]}" if complaints else "It holds no mesh")
    for text in complaints[:_MOST_COMPLAINTS]:
        work.warn(Remark("importer", text))
    for _, path in copies.missing_images():
        work.warn(Remark("texture_missing", f"The texture {path} is missing"))


def _lacking_library(source: Path) -> str | None:
    """Blender's glTF importer blames the file where it lacks the library for its compression."""
    if ending(source) not in GLTF:
        return None
    used, decoders = (
        Container.parse(source.read_bytes()).tree.get("extensionsUsed"),
        BlenderDecoders(),
    )
    for name, library in (("Draco", decoders.draco_library), ("meshopt", decoders.meshopt_library)):
        if library is None and f"_{name.lower()}_" in str(used):
            return (
                f"It is compressed with {name}, and this build of Blender has no {name} library. "
                "Keep it a glTF, or convert it with a current Blender from blender.org"
            )
    return None


def _open_copy(work: Work, fbx_colors: str, source: Path, contents: Mapping[Path, bytes]) -> None:
    with (
        tempfile.TemporaryDirectory() as name,
        naming_a_full_disk(scratch := Path(name)),
    ):
        for path, content in contents.items():
            copies.write(scratch, path, content)
        copy = copies.place(scratch, source)
        try:
            _open(work, fbx_colors, copy)
        except RuntimeError as error:
            raise RuntimeError(str(error).replace(str(copy), str(source))) from error
    copies.relink_images(scratch, source.parent)


def _open(work: Work, fbx_colors: str, path: Path) -> None:
    kind = ending(path)
    if kind == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
        return
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    if kind == ".fbx":
        _import_fbx(path, fbx_colors)
        _mark_lod_groups(lod_group_names(path.read_bytes()))
    elif kind == ".ply":
        bpy.ops.wm.ply_import(filepath=str(path), import_colors=work.ply_colors)
    elif kind == ".obj":
        # Validation would drop doubled faces.
        bpy.ops.wm.obj_import(filepath=str(path), validate_meshes=False)
    elif kind == ".stl":
        bpy.ops.wm.stl_import(filepath=str(path))
    else:
        render = bpy.context.scene.render
        # The nudge keeps a last key off frame 62.99999, which the exporter would take for 62.
        render.fps, render.fps_base = frame_rate(path), 1 + 5e-7
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
        render.fps_base = 1
    if ranges := [action.frame_range for action in bpy.data.actions]:
        bpy.context.scene.frame_start = round(min(first for first, _ in ranges))
        bpy.context.scene.frame_end = round(max(last for _, last in ranges))


def _import_fbx(path: Path, colors: str) -> None:
    if "fbx_import" in dir(bpy.ops.wm):  # the newer importer, which reads text and old versions
        bpy.ops.wm.fbx_import(filepath=str(path), import_colors=colors)
        _sort_objects()
    elif can_patch(path):
        bpy.ops.import_scene.fbx(filepath=str(path), colors_type=colors)
    else:
        raise RuntimeError(
            "This version reads only binary FBX from 7100 on. Use Blender 5 or later"
        )


def _sort_objects() -> None:
    """The importer links them in another order each time, and the order decides a bake's noise."""
    for collection in (bpy.context.scene.collection, *bpy.data.collections):
        for obj in sorted(collection.objects, key=lambda each: each.name):
            collection.objects.unlink(obj)
            collection.objects.link(obj)


def _mark_lod_groups(names: set[str]) -> None:
    for obj in bpy.data.objects if names else ():
        if obj.type == "EMPTY" and {obj.name, re.sub(r"\.\d+$", "", obj.name)} & names:
            obj[GROUP_PROPERTY] = GROUP_TYPE
