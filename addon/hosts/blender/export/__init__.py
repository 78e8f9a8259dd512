"""Verified export: write with Blender's exporters, read the file back, and only then deliver it."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

import bpy

from ....baking import paint
from ....baking.brightness import too_bright
from ....model.maps import CHANNELS, holds_base_color, letters_of
from ....model.remarks import Remark, Remarks
from ...files import deliver, naming_a_full_disk
from ...request import UNLIT_IGNORES_MAP, UNLIT_NEEDS_COLORS, ExportError, Request
from ..data.meshes import corner_vertices
from ..write.exposure import lit_surfaces, stored_light
from . import fbx, gltf, ply, unlit
from .animation import keep_unkeyed_values
from .changes import ExportChanges
from .color_sets import multiplied_set
from .export_meshes import ExportMesh, copies_for, swap_in_copies
from .isolation import isolate, showing
from .origin import move_to_origin
from .selection import NOTHING_TO_EXPORT, Instances, with_rigs
from .unwiring import hide_our_additions

_FORMATS = {".glb": gltf, ".gltf": gltf, ".fbx": fbx, ".ply": ply}
_ADD_ONS = {gltf: "io_scene_gltf2", fbx: "io_scene_fbx"}


def export(
    files: Mapping[Path, Sequence[Any]], request: Request, *, at_origin: bool = False
) -> tuple[Remark, ...]:
    """Write each file with its objects, and return warnings. The files are of one format.

    `at_origin` moves each file's objects so that the first of them stands there.
    The scene stays as it was. Raises ExportError, and writes none of the files, if any would not
    hold the bake.
    """
    if not files:
        raise ExportError(NOTHING_TO_EXPORT)
    ending = next(iter(files)).suffix.lower()
    file_format = _usable_format(ending, request)
    warnings = Remarks()
    with tempfile.TemporaryDirectory() as scratch, naming_a_full_disk(Path(scratch)):
        drafts = [Path(scratch, f"{index}{ending}") for index in range(len(files))]
        with ExportChanges() as changes:
            contents = dict(zip(drafts, with_rigs(files.values()), strict=True))
            warnings.extend(_write_checked(contents, file_format, request, at_origin, changes))
        for path, draft in zip(files, drafts, strict=True):
            deliver(path, draft.read_bytes())
    return warnings.frozen()


def _usable_format(ending: str, request: Request) -> ModuleType:
    file_format = _FORMATS[ending]
    if request.mode == "OCCLUSION_MAP" and file_format is not gltf:
        raise ExportError("Only glTF and GLB files can hold an occlusion map")
    if request.mode == "OCCLUSION_MAP" and request.unlit == "ON":
        raise ExportError(UNLIT_IGNORES_MAP)
    if (add_on := _ADD_ONS.get(file_format)) and add_on not in bpy.context.preferences.addons:
        raise ExportError(f"Enable Blender's own {ending} add-on in the preferences")
    return file_format


def _write_checked(
    files: Mapping[Path, Sequence[Any]],
    file_format: ModuleType,
    request: Request,
    at_origin: bool,
    changes: ExportChanges,
) -> Iterator[Remark]:
    """The scene is prepared once for all files, since each change to it costs its whole size."""
    everything = list(dict.fromkeys(each for objects in files.values() for each in objects))
    changes.enter_object_mode()
    keep_unkeyed_values(everything, changes)
    changes.reveal(everything)
    instances = Instances(everything)
    if instances.scatterers:
        text = "instances from Geometry Nodes or particles were left out"
        yield Remark("instances_left_out", text, "{copy} keeps them").about(*instances.scatterers)
    everything = instances.with_sources(everything)
    baked = (each for each in everything if each in request.baked)
    yield from too_bright(lit_surfaces(stored_light(baked, request.settings)))
    copy_of = swap_in_copies(everything, request, changes, next(iter(files)).suffix)
    hide_our_additions(everything, changes)
    scene = isolate(files.values(), changes) if file_format is gltf else None
    for path, objects in files.items():
        copies = copies_for(instances.with_sources(objects), copy_of)
        if not any(each.bake for each in copies):
            raise ExportError("None of the baked objects has any faces")
        if request.unlit == "ON" and not any(each.shows_bake for each in copies):
            raise ExportError(UNLIT_NEEDS_COLORS)
        selected = bpy.context.temp_override(selected_objects=list(objects))
        with showing(scene, objects) if scene else selected, ExportChanges() as moves:
            if at_origin:
                move_to_origin(objects[0], objects, moves)
            file_format.write(path, copies, request)
            yield from list(file_format.check(path, copies, request))
        if file_format is gltf:
            yield from unlit.write_checked(path, copies, request)
        yield from _color_warnings([each for each in copies if each.bake], request)


def _color_warnings(baked: Sequence[ExportMesh], request: Request) -> Iterator[Remark]:
    bakes = [each.bake for each in baked if each.bake]
    channel = letters_of(replace(request.settings, destination=bakes[0].kind))
    if all(each.is_white(CHANNELS[channel]) and not each.light for each in bakes):
        text = f"Channel {channel} is 1 everywhere: all is open, or another channel was baked"
        yield Remark("all_white", text)
    pairs = zip(baked, bakes, strict=True)
    uv_sets = {each.name: each.mesh.uv_layers.find(b.name) for each, b in pairs if b.kind == "UV"}
    if len(set(uv_sets.values())) > 1:
        text = "it has more UV maps than others, so a shader finds its bake in a later set"
        late = (name for name, place in uv_sets.items() if place > min(uv_sets.values()))
        yield Remark("uv_sets_differ", text).about(*late)
    for each in baked:
        if request.mode == "COLOR" and each.shows_bake and _hides_paint(each):
            text = (
                "painted colors follow the bake as further color sets, which stock shaders ignore. "
                "To show both, use Multiply By or an occlusion map"
            )
            yield Remark("paint_hidden", text).about(*(user.name for user in each.objects))


def _hides_paint(copy: ExportMesh) -> bool:
    if any(map(holds_base_color, copy.color_sets[0].bakes)):  # paint that shows is part of that
        return False
    others = (each for each in copy.color_sets[1:] if not set(each.baked) >= set("RGB"))
    if all(each.is_white() or paint.is_unused(each.colors) for each in others):
        return False
    shown = multiplied_set(copy.color_sets, corner_vertices(copy.mesh))
    return shown is None or copy.color_sets[shown].is_white()
