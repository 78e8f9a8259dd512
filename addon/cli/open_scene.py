"""Bakes the scene that is open in Blender, as the call asks."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ..baking.choice import named
from ..hosts.blender.bake import Bake, Recipient
from ..hosts.blender.copies import switch
from ..hosts.blender.data.meshes import face_slots
from ..hosts.blender.data.paint import PAINT_KEPT
from ..hosts.blender.export.selection import bake_in
from ..hosts.blender.layout.pairing import Layout
from ..hosts.blender.read.materials.reader import MaterialReader
from ..hosts.blender.read.reading import DIVERTED
from ..hosts.blender.select.cutters import without_tools
from ..hosts.blender.stored.bakes import all_bakes
from ..hosts.blender.update import start_update
from ..hosts.blender.write.results import SECOND_ATTRIBUTE
from ..model.errors import BakeError
from ..model.remarks import ALL_CLEAR, Remark
from ..model.report import Report
from ..model.roles import is_helper
from ..model.settings import OUTPUT, Settings
from .tasks import ending
from .work import Work

_PAINT_LOST = Remark(
    "paint_lost", "the bake replaced paint", "To keep it, choose another --attribute or --channel"
)
_HIDDEN = Remark(
    "hidden", "hidden or a cutter, so the bake left it out", "To bake it, name it with --objects"
)


def bake_scene(work: Work, settings: Settings, recipient: Recipient) -> tuple[Report, list[Any]]:
    """The report, and the objects that belong in an exported file."""
    everything = list(bpy.context.scene.objects)
    # What an artist hid is a cutter or a draft, which would shade the rest if it were baked.
    from_blender = ending(work.task.input) == ".blend"
    shown = without_tools([each for each in everything if each.visible_get() or not from_blender])
    visible = {each.session_uid for each in shown}  # the bake may delete old copies
    wanted = named(everything, work.objects) if work.objects else shown

    if settings.transparency and _is_all_clear(shown):
        work.warn(ALL_CLEAR)
        bake = Bake(wanted, dataclasses.replace(settings, transparency=False), recipient)
    else:
        bake = Bake(wanted, settings, recipient)
    work.wait(bake)
    report = dataclasses.replace(bake.finish(check=False), settings=settings)
    if ending(work.task.output) != ".blend":
        report = _without_notes_for_blender(report)

    names, aside = {*report.baked, *report.copies}, Layout().set_aside()
    everything = [each for each in bpy.context.scene.objects if each not in aside]
    kept = {
        each
        for each in everything
        if each.name in names or is_helper(each.name) or each.session_uid in visible
    }
    if hidden := [each.name for each in everything if each.type == "MESH" and each not in kept]:
        work.warn(_HIDDEN.about(*hidden))
    return report, [each for each in everything if each in kept]


def update_scene(work: Work) -> tuple[Report, list[Any], set[str]]:
    """Update the stored bakes. Returns what `bake_scene` does, and the baked objects' names."""
    layout = Layout()
    if not (bakes := all_bakes(layout)):
        raise BakeError("The file has no stored bake to update. Bake it without --update")
    oldest, _ = layout.bakes_of(bakes[0].members[0].obj)[0]
    first = next((bake for bake in bakes if bake.name == oldest.bake), bakes[0])
    output = {name: getattr(first.settings, name) for name in OUTPUT}
    work.settings = settings = Settings(**output | dict(work.given))
    update = start_update()
    work.wait(update)
    report = update.finish(check=False)
    layout = Layout()
    if layout.sources_of and not layout.shows_copies and ending(work.task.output) != ".blend":
        switch.toggle()  # a model file is meant to hold the bake
    bpy.context.view_layer.update()
    kept = without_tools([each for each in bpy.context.scene.objects if each.visible_get()])
    baked = (o for o in kept if o.type == "MESH" and bake_in(o.data, settings))
    return report, kept, {each.name for each in baked}


def _is_all_clear(objects: Iterable[Any]) -> bool:
    """A model that cannot be seen at all was saved or imported wrongly."""
    materials: set[Any] = set()
    for obj in objects:
        if obj.type == "MESH" and obj.data.polygons and not is_helper(obj.name):
            slots = [slot.material for slot in obj.material_slots] or [None]
            materials.update(slots[index] for index in np.unique(face_slots(obj.data, len(slots))))
    return bool(materials) and all(map(MaterialReader(Settings()).is_clear, materials))


def _without_notes_for_blender(report: Report) -> Report:
    notes = tuple(
        _PAINT_LOST.about(*note.objects) if note.code == PAINT_KEPT.code else note
        for note in report.notes
        if note.code not in {SECOND_ATTRIBUTE.code, DIVERTED.code}
    )
    return dataclasses.replace(report, notes=notes)
