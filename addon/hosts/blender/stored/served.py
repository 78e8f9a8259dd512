"""The other bakes of the copies that a bake makes anew, whose detail must not be lost."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from dataclasses import replace

import bpy

from ....model.errors import BakeError
from ....model.maps import letters_of
from ....model.remarks import Remarks
from ....model.scene import Scene
from ....model.settings import Settings
from ..data import destinations, records
from ..data.records import Record, State
from ..read.gather import gather
from ..select.choice import Choice
from .inventory import Inventory


def served_bakes(
    choice: Choice, settings: Settings, inventory: Inventory
) -> dict[str, tuple[Scene, Settings]]:
    """By its name, the scene and the settings of each, for the sources whose copies have it."""
    layout, letters = inventory.layout, letters_of(settings)
    sources: dict[str, dict[bpy.types.Object, None]] = defaultdict(dict)
    stored: dict[str, tuple[Record, State]] = {}
    remade = {copy for source in choice.copied for copy in layout.copies_of.get(source, ())}
    for source in choice.copied:
        for copy in layout.copies_of.get(choice.models.get(source, source), ()):
            for record, state in layout.bakes_of(copy):
                if record.frozen or not record.settings.adds_detail:
                    continue
                name = destinations.target(copy.data, settings).name
                if not records.is_displaced(record, name, letters):
                    sources[record.bake][source] = None
                    stored[record.bake] = record, state
    served = {}
    for bake, some in sources.items():
        staying = (copy for copy in layout.sources_of if copy not in remade)
        spent = sum(records.states_of(copy).get(bake, State()).added for copy in staying)
        its_settings = _refining(*stored[bake], settings.pose, spent)
        its_choice = replace(
            choice, in_place=[], copied=list(some), skipped=Remarks(), notes=Remarks()
        )
        with contextlib.suppress(BakeError):  # repeating the bake will report why
            gathered = gather(its_choice, its_settings)
            served[bake] = Scene(gathered.placements, gathered.lighting), its_settings
    return served


def _refining(record: Record, state: State, pose: str, spent: int) -> Settings:
    """Settings that refine in the copies' new pose, with what other copies leave of a budget."""
    return replace(
        record.settings,
        pose="AUTO" if pose == "ANIMATED" else pose,
        distance=state.distance
        if record.settings.has_automatic_distance
        else record.settings.distance,
        detail_triangles=max(record.settings.detail_triangles - spent, 0),
        multiply_by="",
    )
