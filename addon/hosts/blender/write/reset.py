"""Reset: clear a bake."""

from __future__ import annotations

from collections.abc import Iterable

import bpy

from ....model.errors import BakeError
from ....model.maps import CHANNELS, letters_of
from ....model.remarks import Remark, Remarks
from ....model.settings import Settings
from ..data import attributes, authorship, destinations, paint, records
from ..data.modes import object_mode
from ..layout import copies, edits
from ..stored import looks


def reset(objects: Iterable[bpy.types.Object], settings: Settings) -> tuple[str, ...]:
    """Set the channels back to 1 and return the objects' names. Raises BakeError for none."""
    channel = letters_of(settings)
    skipped = Remarks()
    holders = []
    for obj in objects:
        if obj.type != "MESH":
            continue
        target = destinations.target(obj.data, settings)
        if target.kind != "COLOR" and target.exists and not target.was_baked:
            skipped.add(Remark("no_bake", f'"{target.name}" holds no bake'), obj.name)
        elif not target.exists:
            skipped.add(Remark("no_attribute", f'no {target.noun} "{target.name}"'), obj.name)
        elif reason := attributes.why_unwritable(obj) or target.why_refused(obj):
            skipped.add(reason, obj.name)
        else:
            holders.append(obj)
    if not holders:
        raise BakeError("Nothing to reset", *skipped.frozen() or ["Select a mesh object"])
    meshes = {obj.data for obj in holders}
    with object_mode(holders, undoable=True), edits.not_counted(meshes):
        for mesh in meshes:
            target = destinations.target(mesh, settings)
            colors = target.read()
            colors[:, CHANNELS[channel]] = 1
            records.forget(authorship.fields_of(mesh, target.name), channel)
            paint.overwrite(target, channel, colors)
        for copy in (obj for obj in bpy.data.objects if obj.data in meshes and copies.is_copy(obj)):
            looks.forget(copy, destinations.target(copy.data, settings).name, channel)
    return tuple(obj.name for obj in holders)
