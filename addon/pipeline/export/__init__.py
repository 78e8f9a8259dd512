"""Verified export: write with Blender's exporters, read the file back, and only then deliver it."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import bpy

from ...scene.report import Remark, Remarks
from ...scene.write.attributes import CHANNELS
from ..files import deliver, naming_a_full_disk
from ..request import ExportError, Request
from . import fbx, gltf, ply
from .changes import Changes
from .materials import bypass_ao_nodes
from .selection import instance_sources, with_rigs
from .stand_ins import StandIn, stand_in

_FORMATS = {".glb": gltf, ".gltf": gltf, ".fbx": fbx, ".ply": ply}
_ADD_ONS = {gltf: "io_scene_gltf2", fbx: "io_scene_fbx"}


def export(files: Mapping[Path, Sequence[Any]], request: Request) -> tuple[Remark, ...]:
    """Write each file with its objects, and return warnings. The scene stays as it was.

    Raises ExportError, and writes none of the files, if any would not hold the bake.
    """
    warnings = Remarks()
    with (
        tempfile.TemporaryDirectory() as scratch,
        naming_a_full_disk(Path(scratch)),
        Changes() as changes,
    ):
        changes.enter_object_mode()
        drafts = {
            path: Path(scratch, f"{index}{path.suffix.lower()}") for index, path in enumerate(files)
        }
        for path, objects in files.items():
            for warning in _write_checked(drafts[path], with_rigs(objects), request):
                warnings.add(warning.text, *warning.objects)
        for path, draft in drafts.items():
            deliver(path, draft.read_bytes())
    return warnings.frozen()


def _write_checked(path: Path, objects: Sequence[Any], request: Request) -> list[Remark]:
    file_format = _FORMATS[path.suffix]
    if request.mode == "OCCLUSION_MAP" and file_format is not gltf:
        raise ExportError("Only glTF and GLB files can hold an occlusion map")
    if (add_on := _ADD_ONS.get(file_format)) and add_on not in bpy.context.preferences.addons:
        raise ExportError(f"Enable Blender's own {path.suffix} add-on in the preferences")
    with Changes() as changes:
        changes.reveal(objects)
        changes.select_only(objects)
        sources, unrealized = instance_sources(objects)
        stand_ins = stand_in(list(dict.fromkeys([*objects, *sources])), request, changes)
        if not any(each.baked for each in stand_ins):
            raise ExportError("None of the baked objects has any faces")
        bypass_ao_nodes(stand_ins, changes)
        file_format.write(path, stand_ins, request)
        warnings = list(file_format.check(path, stand_ins, request))
        if unrealized:
            text = "instances from Geometry Nodes or particles were left out. Make them real first"
            warnings.append(Remark(unrealized, text))
        return warnings + _color_warnings([each for each in stand_ins if each.baked], request)


def _color_warnings(baked: Sequence[StandIn], request: Request) -> list[Remark]:
    warnings = []
    channel = request.settings.channel
    if all((each.occlusion or each.layers[0]).is_white(CHANNELS[channel]) for each in baked):
        text = f"Channel {channel} is 1 everywhere: all is open, or another channel was baked"
        warnings.append(Remark((), text))
    for each in baked:
        if request.mode == "COLOR" and not all(layer.is_white() for layer in each.layers[1:]):
            text = (
                "painted colors follow the AO as further color sets, which stock shaders ignore. "
                "To show both, use Multiply By or an occlusion map"
            )
            warnings.append(Remark(tuple(user.name for user in each.objects), text))
    return warnings
