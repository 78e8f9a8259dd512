"""Bakes a .blend file, or converts a model to another format, in Blender."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import bpy

from ...hosts.blender.data import destinations
from ...hosts.blender.export import export
from ...hosts.blender.select.plan import Recipient
from ...hosts.files import deliver, replacing
from ...hosts.request import ExportError, Request
from ...model.settings import Settings
from ..credits import CREDIT_WORDS, read_credits, with_credits
from ..importing.earlier_bakes import load_with_bakes
from ..open_scene import bake_scene, update_scene
from ..paint import find_paint, show_paint
from ..tasks import GLTF, ending
from ..work import Work


def bake_file(work: Work) -> None:
    source, output = work.task.input, work.task.output
    with work.stage("read"):
        load_with_bakes(work)
        if ".blend" not in {ending(source), ending(output)}:
            _spare_the_model(work.settings)
        credits, imported = _credits(source), find_paint(work)
    with work.stage("bake"):
        if work.update:
            report, kept, names = update_scene(work)
        else:
            report, kept = bake_scene(work, work.settings, _recipient(work))
            names = set(report.baked)
    work.record(report)

    with work.stage("write"):
        if ending(output) == ".blend":
            if credits and ending(source) != ".blend":
                bpy.data.texts.new("Credits").write(credits)
            _save(output)
            return
        baked = frozenset(each for each in kept if each.name in names)
        from_gltf = ending(source) in GLTF
        request = Request(
            baked,
            work.settings,
            work.mode,
            work.unlit,
            keeps_lit_materials=ending(source) != ".blend",
            all_influences=from_gltf,
            ply_colors=work.ply_colors,
            byte_colors=work.settings.data_type == "BYTE_COLOR",
            paints=show_paint(work, kept, baked, imported),
        )
        with tempfile.TemporaryDirectory() as scratch:
            draft = Path(scratch, f"draft{ending(output)}")
            work.warn(*export({draft: kept}, request))
            data = draft.read_bytes()
        deliver(output, with_credits(data, ending(output), credits) if credits else data)


def _spare_the_model(settings: Settings) -> None:
    """A model file has nowhere to keep the UVs that a bake replaces."""
    for obj in (each for each in bpy.context.scene.objects if each.type == "MESH"):
        target = destinations.target(obj.data, settings)
        if target.kind == "UV" and target.exists and not target.was_baked:
            raise ExportError(
                f'The bake would replace the UV map "{target.name}" of "{obj.name}". '
                "Choose another --attribute"
            )


def _recipient(work: Work) -> Recipient:
    """A .blend gets copies only on request. An export may use them, since it keeps no layout."""
    if work.copies:
        return Recipient.COPIES
    return Recipient.IN_PLACE if ending(work.task.output) == ".blend" else Recipient.AUTO


def _credits(source: Path) -> str:
    if ending(source) != ".blend":
        return read_credits(source.read_bytes(), ending(source))
    for_gltf = bpy.context.scene.get("glTF2ExportSettings", {}).get("export_copyright", "")
    texts = [each.as_string() for each in bpy.data.texts if CREDIT_WORDS.search(each.name)]
    return "\n".join([for_gltf, *texts]).strip()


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
    """An outline of the scene's meshes that are not linked from another file."""
    return {
        (each.name, len(each.data.vertices), *each.data.color_attributes.keys())
        for each in bpy.context.scene.objects
        if each.type == "MESH" and not each.data.library and not each.data.is_editmode
    }
