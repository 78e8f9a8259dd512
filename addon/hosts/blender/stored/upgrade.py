"""Stamps anew the copies of release 0.2.0 or of another Blender, so that edits are told exactly."""

from __future__ import annotations

import bpy

from ..data.journal import all_or_nothing, detached
from ..layout import edits
from ..layout.copies import COPY, is_copy
from ..layout.edits import Inspector
from . import looks
from .bakes import settings_of, stored_bakes
from .inventory import Inventory
from .sources import Sources

_OLD_FIELDS = ("id", "state", "shape", "template", "outputs")


def stamp_old_copies() -> None:
    old = [o for o in bpy.data.objects if is_copy(o) and o[COPY].get("blender") != edits.BLENDER]
    with edits.not_counted_on(copy for copy in old if "contents" in copy[COPY]):
        pass  # which leaves them stamped by this Blender
    if all("contents" in copy[COPY] for copy in old):
        return
    for scene in (each for each in bpy.data.scenes if not each.library):
        layer = bpy.context.view_layer if scene == bpy.context.scene else scene.view_layers[0]
        with bpy.context.temp_override(scene=scene, view_layer=layer):
            _stamp_in_scene()


def _stamp_in_scene() -> None:
    inventory, inspector = Inventory(), Inspector()
    layout, sources = inventory.layout, Sources(inventory)
    makers = {m.obj: m for bake in stored_bakes(layout) for m in bake.members if m.remakes}
    stamped = {}
    for copy in (each for each in layout.sources_of if "contents" not in each[COPY]):
        record = {n: value for n, value in detached(copy[COPY]).items() if n not in _OLD_FIELDS}
        record |= inspector.stamp(copy, edited=layout.is_edited(copy))
        if maker := makers.get(copy):
            record["look"] = looks.as_recorded(sources.look(copy, settings_of(maker)))
        stamped[copy] = record
    with all_or_nothing() as journal:
        for copy, record in stamped.items():
            journal.set_custom(copy, COPY, record)
