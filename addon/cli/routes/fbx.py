"""Patches a binary FBX file. Blender reads the scene and bakes it, but writes nothing."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import bpy
import numpy as np

from ...baking import paint
from ...baking.brightness import too_bright
from ...hosts.blender.data import attributes, meshes
from ...hosts.blender.select.plan import Recipient
from ...hosts.blender.write.exposure import lit_surfaces, stored_light
from ...hosts.fbx.colors import write_occlusion
from ...hosts.fbx.geometry import Geometry
from ...hosts.fbx.light_scale import record_scales
from ...hosts.fbx.records import FbxFile, can_patch
from ...hosts.fbx.textures import embed_textures
from ...hosts.files import deliver
from ...model.errors import BakeError
from ...model.geometry import Floats
from ...model.maps import CHANNELS, MAPS, is_light, letters_of, shared_values
from ...model.remarks import Remark, Remarks, quoted
from ...model.settings import Settings
from ..importing.copies import linked_images
from ..importing.fbx_corners import FileCorners, load_with_origins
from ..open_scene import bake_scene
from ..work import LoadError, Work
from . import blender

_VALUES = "Vertex AO values"
_UNPATCHABLE = "Only binary FBX of version 7100 or later can be patched"
_NOT_SPLIT = Remark(
    "not_split", "A patch cannot split shared meshes", "--copies converts the file to do that"
)


def bake_file(work: Work) -> None:
    if can_patch(work.task.input):
        _patch(work)
    elif work.task.in_place:
        raise LoadError(
            f"{_UNPATCHABLE}, and a conversion can lose data. "
            "Give --output in place of --in-place, to write a converted copy"
        )
    else:
        blender.bake_file(work)
        work.warn(Remark("converted", f"{_UNPATCHABLE}, so this file was converted"))


def _patch(work: Work) -> None:
    work.settings = dataclasses.replace(work.settings, destination="COLOR")  # its one place
    with work.stage("read"):
        file = FbxFile(work.task.input.read_bytes())
        origins = load_with_origins(work, file)
    with work.stage("bake"):
        for_values = _for_values_alone(work.settings)
        report, _ = bake_scene(work, for_values, Recipient.IN_PLACE)

    notes = Remarks()
    layer_names: dict[str, str] = {}
    if work.settings.shared == "SPLIT":
        notes.add(_NOT_SPLIT)
    notes.extend(too_bright(lit_surfaces(stored_light(bpy.context.scene.objects, for_values))))
    with work.stage("write"):
        baked = _users(set(report.baked), origins)
        if set("RGB") <= set(letters_of(work.settings)):
            exposure = work.settings.exposure if is_light(work.settings) else None
            record_scales(file, dict.fromkeys(baked, exposure))
        for geometry, users in baked.items():
            values = _values(users, origins, for_values)
            written = write_occlusion(geometry, values, work.settings, tint=work.tints_paint)
            names = [each.name for each in users]
            layer_names |= dict.fromkeys(names, written.name)
            if written.hidden_paint:
                notes.add(paint.hidden(quoted(written.hidden_paint)), *names)
        folder = work.task.input.parent
        if folder.resolve() != work.task.output.parent.resolve():
            embed_textures(file, folder, [path for image, path in linked_images() if image.size[0]])
        deliver(work.task.output, file.to_bytes())
    remarks = (*report.notes, *notes.frozen())
    work.record(
        dataclasses.replace(report, settings=work.settings, attributes=layer_names, notes=remarks)
    )


def _for_values_alone(settings: Settings) -> Settings:
    """The patch decides where the values go in the file, so Blender only has to hold them."""
    return dataclasses.replace(
        settings,
        attribute=_VALUES,
        channel=Settings.channel,
        data_type="FLOAT_COLOR",
        encoding="LINEAR",
        multiply_by="",
        shared=Settings.shared if settings.shared == "SPLIT" else settings.shared,
    )


def _users(baked: set[str], origins: Mapping[Any, FileCorners]) -> dict[Geometry, list[Any]]:
    users = defaultdict(list)
    for obj in bpy.context.scene.objects:
        if obj.name in baked:
            if obj.data not in origins:
                raise BakeError(f'The mesh of "{obj.name}" cannot be found in the file')
            users[origins[obj.data].geometry].append(obj)
    return users


def _values(users: Sequence[Any], origins: Mapping[Any, FileCorners], settings: Settings) -> Floats:
    """A row for each corner in the file. An importer may have made several meshes of one."""
    columns = CHANNELS[letters_of(settings)]
    if not settings.pack and MAPS[settings.map].is_gray:
        columns = columns[:1]
    results = {
        mesh: _at_file_corners(mesh, origins[mesh])[:, columns] for mesh in {o.data for o in users}
    }
    if len(results) == 1:
        return results[users[0].data]
    # The shade that all users have is the lightest, and so the lowest where it is inverted.
    inverted = np.take(settings.pack_invert, columns) | settings.invert
    shades = [np.where(inverted, 1 - results[each.data], results[each.data]) for each in users]
    common = shared_values(shades, settings)
    return np.where(inverted, 1 - common, common)


def _at_file_corners(mesh: Any, origin: FileCorners) -> Floats:
    """The corners of a broken face, which the importer has dropped, take their vertex's value."""
    baked = attributes.read(mesh, _VALUES, "CORNER")
    vertices = np.unique(origin.geometry.corner_vertices, return_inverse=True)[1].astype(np.uint32)
    values = meshes.vertex_means(baked, vertices[origin.corners], int(vertices.max()) + 1)[vertices]
    values[origin.corners] = baked
    return values
