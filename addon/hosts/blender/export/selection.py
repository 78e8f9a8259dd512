"""Which objects go into a file, and which of them must hold the bake."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import bpy

from ....model.maps import label_of
from ....model.remarks import Remarks, quoted
from ....model.settings import Settings
from ...files import safe_stem
from ...request import ExportError
from ..data import destinations, records
from ..data.destinations import Destination
from ..layout.pairing import Layout
from ..select.plan import Recipient, routes, why_skipped

NOTHING_TO_EXPORT = "Nothing to export. Select a baked mesh object"


def with_rigs(files: Iterable[Sequence[Any]]) -> Iterator[list[Any]]:
    """Add the armatures that deform each file's objects, or a mesh would lose its skin."""
    in_scene = set(bpy.context.scene.objects)
    for objects in files:
        rigs = [
            modifier.object
            for each in objects
            for modifier in each.modifiers
            if modifier.type == "ARMATURE" and modifier.object in in_scene
        ]
        yield list(dict.fromkeys([*objects, *rigs]))


class Instances:
    """What some objects instance, and the names of those that scatter by nodes or particles."""

    def __init__(self, objects: Sequence[Any]) -> None:
        self._sources: dict[Any, dict[Any, None]] = {each: {} for each in objects}
        scatterers: dict[str, None] = {}
        for instance in bpy.context.evaluated_depsgraph_get().object_instances:
            if instance.is_instance and (instancer := instance.parent.original) in self._sources:
                if instancer.instance_type != "NONE":
                    self._sources[instancer][instance.object.original] = None
                elif instancer.type == "MESH":
                    scatterers[instancer.name] = None
        self.scatterers = tuple(scatterers)

    def with_sources(self, objects: Sequence[Any]) -> list[Any]:
        sources = (source for each in objects for source in self._sources[each])
        return list(dict.fromkeys([*objects, *sources]))


def bake_in(mesh: Any, settings: Settings) -> Destination | None:
    """Where the mesh has the bake to export. One that is no colour needs only its name."""
    wanted = destinations.target(mesh, settings)
    if wanted.exists and (wanted.kind == "COLOR" or wanted.was_baked):
        return wanted
    name = settings.attribute or label_of(settings)
    stored = (each.destination(mesh) for each in records.records_of(mesh))
    return next((each for each in (*stored, *destinations.baked(mesh)) if each.name == name), None)


def find_baked(objects: Sequence[Any], settings: Settings) -> frozenset[Any]:
    """Those of the objects and their instances that have the attribute.

    Raises ExportError if one that a bake would take has not.
    """
    meshes = [each for each in Instances(objects).with_sources(objects) if each.type == "MESH"]
    baked = {each for each in meshes if bake_in(each.data, settings)}
    missing = [each for each in meshes if each not in baked and each.data.polygons]
    missing = routes(missing, settings, Recipient.COPIES, (), Remarks()).copied
    missing = [each for each in missing if not why_skipped(each, settings, in_place=False)]
    if missing:
        wanted = destinations.target(missing[0].data, settings)
        noun = f"bake in the {wanted.noun}" if wanted.exists else wanted.noun
        advice = "Bake first, or choose the attribute and channel that were baked"
        if not Layout().copies_of.keys().isdisjoint([*objects, *missing]):
            advice = "Click Showing Layout to see the baked copies, and export those"
        names = quoted(each.name for each in missing)
        raise ExportError(f'There is no {noun} "{wanted.name}" on {names}. {advice}')
    if not baked:
        raise ExportError(NOTHING_TO_EXPORT)
    return frozenset(baked)


def file_for_each(
    selected: Sequence[Any], objects: Sequence[Any], baked: frozenset[Any], path: Path
) -> dict[Path, list[Any]]:
    """Assign `objects` to files: each goes with the nearest baked, selected one among it and its
    ancestors, or else with the topmost selected one. That one comes first.

    `path` gives the prefix and the ending.
    """
    heads = set(selected)
    groups: dict[Any, list[Any]] = {}
    for each in objects:
        head, ancestor = None, each
        while ancestor and head not in baked:
            head = ancestor if ancestor in heads else head
            ancestor = ancestor.parent
        groups.setdefault(head, []).append(each)

    prefix, _, ending = path.name.rpartition(".")
    files = {}
    owners: dict[str, Any] = {}
    for head, group in groups.items():
        if not any(each in baked or each.instance_type != "NONE" for each in group):
            continue
        stem = safe_stem(head.name, prefix)
        # On Windows and macOS, letter case does not make another file.
        if (other := owners.setdefault(stem.casefold(), head)) is not head:
            raise ExportError(f"{quoted((other.name, head.name))} would share a file. Rename one")
        files[path.with_name(f"{stem}.{ending}")] = list(dict.fromkeys([head, *group]))
    return files
