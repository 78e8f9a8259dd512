"""The other bakes of the copies that a bake makes anew, whose detail must not be lost."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from dataclasses import replace

import bpy

from ....model.errors import BakeError
from ....model.remarks import Remarks
from ....model.scene import Scene
from ....model.settings import Settings
from ..data import attributes, records
from ..data.records import Record, State
from ..read.gather import gather
from ..select.choice import Choice
from .inventory import Inventory


def served_bakes(
    choice: Choice, settings: Settings, inventory: Inventory
) -> list[tuple[Scene, Settings]]:
    """The scene and the settings of each such bake, for the sources whose copies have it."""
    layout = inventory.layout
    sources: dict[str, dict[bpy.types.Object, None]] = defaultdict(dict)
    stored: dict[str, dict[bpy.types.Object, tuple[Record, State]]] = defaultdict(dict)
    for source in choice.copied:
        for copy in layout.copies_of.get(choice.models.get(source, source), ()):
            for record, state in layout.bakes_of(copy):
                name = attributes.target_name(copy.data, settings)
                if record.settings.adds_detail and not records.is_displaced(record, name, settings):
                    sources[record.bake][source] = None
                    stored[record.bake][copy] = record, state
    served = []
    for bake, some in sources.items():
        its_settings = _refining(list(stored[bake].values()), settings.pose)
        its_choice = replace(
            choice, in_place=[], copied=list(some), skipped=Remarks(), notes=Remarks()
        )
        with contextlib.suppress(BakeError):  # repeating the bake will report why
            gathered = gather(its_choice, its_settings)
            served.append((Scene(gathered.placements, gathered.lighting), its_settings))
    return served


def _refining(stored: list[tuple[Record, State]], pose: str) -> Settings:
    """The settings that refine in the copies' new pose, within the budget that they have used."""
    record, state = stored[0]
    return replace(
        record.settings,
        pose="AUTO" if pose == "ANIMATED" else pose,
        distance=state.distance
        if record.settings.has_automatic_distance
        else record.settings.distance,
        detail_triangles=sum(each.added for _, each in stored),
        multiply_by="",
    )
