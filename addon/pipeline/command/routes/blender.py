"""Bakes a .blend file, or converts a model to another format, in Blender."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

from ....scene.write.results import GLTF_NOTE
from ...export import export
from ...files import replacing
from ...request import ExportError, Request
from ..loading import load
from ..open_scene import bake_scene
from ..tasks import GLTF, ending
from ..work import Work


def bake_file(work: Work) -> None:
    task = work.task
    with work.stage("read"):
        load(work)
    with work.stage("bake"):
        report, kept = bake_scene(work, work.settings)
    work.record(report)

    with work.stage("write"):
        if ending(task.output) == ".blend":
            _save(task.output)
            return
        warnings = work.outcome.warnings
        warnings[:] = [each for each in warnings if each.text != GLTF_NOTE]
        names = set(report.baked)
        baked = frozenset(each for each in kept if each.name in names)
        from_gltf = ending(task.input) in GLTF
        request = Request(
            baked, work.settings, work.mode, all_influences=from_gltf, ply_colors=work.ply_colors
        )
        warnings += export({task.output: kept}, request)


def _save(path: Path) -> None:
    expected = _contents()

    def check(partial: Path) -> None:
        bpy.ops.wm.open_mainfile(filepath=str(partial), use_scripts=False)
        if _contents() != expected:
            raise ExportError("The file that Blender saved does not hold the whole scene")

    # Saved beside the output, since Blender makes the paths inside relative to where it saves.
    with replacing(path, check) as partial:
        partial.unlink()  # or Blender would keep it as a backup
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(partial), copy=True)
        finally:
            Path(f"{partial}@").unlink(missing_ok=True)  # where Blender writes first


def _contents() -> set[Any]:
    """The scene's own meshes, in outline."""
    return {
        (each.name, len(each.data.vertices), *each.data.color_attributes.keys())
        for each in bpy.context.scene.objects
        if each.type == "MESH" and not each.data.library and not each.data.is_editmode
    }
