"""Frozen bakes, which keep their values whatever becomes of the scene."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import bpy

from ....model.errors import BakeError
from ....model.maps import letters_of, needs_lamps
from ....model.remarks import Fix, Remark
from ....model.settings import LIGHT_SET, Settings
from ..data import destinations, records
from ..data.journal import Changes
from ..data.meshes import ADDED_EDGES
from ..layout.copies import COPY
from ..layout.pairing import Objects
from .bakes import Member, StoredBake, stored_bakes
from .checking import check, is_behind, surroundings_of
from .inventory import Inventory
from .portion import Portion
from .sources import Sources

NOTHING = "Vertex AO: nothing"  # as the attribute of a bake that only makes copies again


def set_frozen(bakes: Collection[str], frozen: bool, changes: Changes) -> None:
    for mesh in (each for each in bpy.data.meshes if bakes and not each.library):
        before = records.records_of(mesh)
        after = [each._replace(frozen=frozen) if each.bake in bakes else each for each in before]
        if after != before:
            records.keep_as_is(mesh, changes)
            records.set_records(mesh, after)


def relit(settings: Settings, inventory: Inventory) -> list[StoredBake]:
    """The other bakes whose lamps, world or glow have been changed for a bake with these settings.

    An Update would give them the light of that bake, as it would turn a day into the night.
    """
    bakes = stored_bakes(inventory.layout) if needs_lamps(settings) else []
    return [
        bake
        for bake in bakes
        if needs_lamps(bake.settings)
        and not _is_replaced(bake.members[0], settings)
        and _shares_a_change(bake, settings, inventory)
    ]


def spared(settings: Settings, inventory: Inventory) -> set[str]:
    """The other bakes on copies whose light has changed, which only an Update may repeat."""
    layout = inventory.layout
    stored = (record for copy in layout.sources_of for record, _ in layout.bakes_of(copy))
    bakes = stored_bakes(layout) if any(needs_lamps(each.settings) for each in stored) else []
    return {
        bake.name
        for bake in bakes
        if bake.of_copies and needs_lamps(bake.settings)
        if not _is_replaced(bake.members[0], settings) and any(_changes(bake, inventory) or ())
    }


def lagging(inventory: Inventory) -> list[Member]:
    """The copies that are behind their sources, and have no bake that would make them again."""
    layout = inventory.layout
    idle = {
        copy
        for copy in layout.sources_of
        if (bakes := layout.bakes_of(copy)) and all(record.frozen for record, _ in bakes)
    }
    frozen, sources = stored_bakes(layout, frozen=True) if idle else [], Sources(inventory)
    members = {m.obj: m for bake in frozen for m in bake.members if m.obj in idle}
    followers = (each for copy, each in members.items() if copy not in layout.stand_ins)
    return [each for each in followers if is_behind(each, each.record.settings, sources)]


def following(members: Sequence[Member]) -> list[Portion]:
    """The portions that make these copies again, and write no bake."""
    groups: dict[tuple[bool, str], list[bpy.types.Object]] = defaultdict(list)
    for member in members:
        record = member.obj[COPY]
        groups[bool(record.get("join")), record.get("pose", "AUTO")] += member.subjects
    # Height needs no rays, so it is the cheapest map to throw away.
    cheap = Settings(map="HEIGHT", attribute=NOTHING, quality="DRAFT", children=False)
    return [
        Portion([], replace(cheap, join=join, pose=pose), sources=sources, of_copies=True)
        for (join, pose), sources in groups.items()
    ]


def remarks_on(frozen: Collection[StoredBake]) -> Iterator[Remark]:
    places = ((bake.settings.attribute, letters_of(bake.settings)) for bake in frozen)
    for name, letters in dict.fromkeys(places):
        channel = "" if letters == "RGB" else f" ({letters})"
        fix = Fix("Unfreeze", "object.freeze_vertex_ao", {"attribute": name, "frozen": False})
        yield Remark(
            "frozen",
            f'"{name}"{channel} was baked under other light, so it is now frozen',
            "To update both, give each its own light under Scene",
            (fix,),
        )


def held_copies(inventory: Inventory, settings: Settings | None = None) -> Objects:
    """The copies that keep their added triangles, since a frozen bake cannot follow to new ones.

    A copy whose source has changed is made again all the same. `settings` are those of a new bake.
    """
    layout = inventory.layout
    if not any(record.frozen for copy in layout.sources_of for record, _ in layout.bakes_of(copy)):
        return frozenset()
    sources = Sources(inventory)
    members = [
        (member, bake.settings)
        for bake in stored_bakes(layout, frozen=True)
        for member in bake.members
        if member.obj in layout.sources_of and not (settings and _is_replaced(member, settings))
    ]
    held = layout.bound_to(m.obj for m, _ in members if ADDED_EDGES in m.obj.data.attributes)
    behind = (m.obj for m, its in members if m.obj in held and is_behind(m, its, sources))
    return held - layout.bound_to(behind)


def _is_replaced(member: Member, settings: Settings) -> bool:
    name = destinations.target(member.obj.data, settings).name
    return records.is_displaced(member.record, name, letters_of(settings))


def _shares_a_change(bake: StoredBake, settings: Settings, inventory: Inventory) -> bool:
    if (changes := _changes(bake, inventory)) is None:
        return bool(check([bake], inventory)[0].changed)
    named = ({getattr(each, name) for each in (settings, bake.settings)} for name in LIGHT_SET)
    are_apart = [*(len(names - {""}) == 2 for names in named), False]  # a glow lights every bake
    return any(changed and not apart for changed, apart in zip(changes, are_apart, strict=True))


def _changes(bake: StoredBake, inventory: Inventory) -> list[bool] | None:
    """Whether its lamps, its world and its glow have changed. Release 0.2.0 recorded none."""
    if not all(each.state.lighting for each in bake.members):
        return None
    try:
        lighting = inventory.lighting(bake.view, bake.settings)
    except BakeError:  # its collection or its world is gone, so no Update can change it
        return [False] * (len(LIGHT_SET) + 1)
    now = (*lighting, surroundings_of([bake], inventory).glow)
    before = {(*each.state.lighting, each.state.glow) for each in bake.members}
    return [any(sums[index] != each for sums in before) for index, each in enumerate(now)]
