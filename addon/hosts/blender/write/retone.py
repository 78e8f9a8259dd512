"""Change the tone of stored bakes without tracing again."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import bpy

from ....model.geometry import Floats, Mesh
from ....model.maps import kind_of, letters_of
from ....model.settings import DECLARATIONS, TONE, Settings
from ..data import authorship, destinations, records
from ..data.modes import object_mode
from ..data.records import Record
from ..data.weights import vertex_weights
from ..layout import copies, edits
from ..read.materials.colorings import colored_meshes
from ..select import plan
from .raw_values import RawValues


@dataclass(frozen=True)
class Retoned:
    written: tuple[str, ...]  # object names
    refused: tuple[str, ...]  # painted since the bake, or without its inputs, and so left alone


def stored_tones(
    settings: Settings, objects: Iterable[bpy.types.Object]
) -> dict[bpy.types.Object, Record]:
    """The record of each object that has a bake where `settings` would write."""
    return {
        obj: record
        for obj in objects
        if obj.type == "MESH"
        for record in records.records_of(obj.data)
        if kind_of(record.settings) == kind_of(settings)
        and letters_of(record.settings) == letters_of(settings)
        and record.attribute == destinations.target(obj.data, settings).name
    }


def retone(
    settings: Settings, objects: Iterable[bpy.types.Object], names: Iterable[str] = TONE
) -> Retoned:
    """Give their stored bakes the tone of `settings`, or only the settings in `names`."""
    tone = {name: getattr(settings, name) for name in names if DECLARATIONS[name].applies(settings)}
    baked = stored_tones(settings, objects) if tone else {}
    # A copy shows the bakes of its source too, and would lose their tone when it is made again.
    heirs = [o for o, record in baked.items() if record.bake not in records.states_of(o)]
    baked |= stored_tones(settings, copies.all_sources(heirs)) if heirs else {}
    return set_tone(baked, tone)


def set_tone(baked: Mapping[bpy.types.Object, Record], tone: Mapping[str, Any]) -> Retoned:
    """Change these settings of the stored bakes, which keep their others."""
    toned = {
        record: replace(record.settings, attribute=record.attribute, **tone)
        for record in set(baked.values())
    }
    writable = {o.data: (o, r) for o, r in baked.items() if not plan.why_skipped(o, toned[r])}
    done = set()
    with object_mode(obj for obj, _ in writable.values()), edits.not_counted(writable):
        colored = colored_meshes({obj: toned[record] for obj, record in writable.values()}, {})
        for mask in {each.mask for each in toned.values()}:
            group = [mesh for mesh, (_, record) in writable.items() if record.settings.mask == mask]
            masks = vertex_weights(group, mask) if mask and group else [None] * len(group)
            for mesh, weights in zip(group, masks, strict=True):
                obj, record = writable[mesh]
                if _rewrite(mesh, toned[record], weights, colored.get(obj)):
                    records.set_record(mesh, record._replace(settings=toned[record]))
                    done.add(mesh)
    return Retoned(
        tuple(obj.name for obj in baked if obj.data in done),
        tuple(obj.name for obj in baked if obj.data not in done),
    )


def _rewrite(
    mesh: bpy.types.Mesh, settings: Settings, weights: Floats | None, colored: Mesh | None
) -> bool:
    raw = RawValues.stored(mesh, settings, weights)
    if raw is None:
        return False
    painted = authorship.is_painted(authorship.fields_of(mesh, raw.attribute), letters_of(settings))
    if (painted if raw.selected is None else painted[raw.selected]).any():
        return False
    colors = raw.current(mesh, settings)
    raw.apply(colors, mesh, settings, colored)
    raw.store(colors, mesh, settings)
    return True
