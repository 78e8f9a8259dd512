"""Frozen bakes, which keep their values whatever becomes of the scene."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import bpy

from ....model.errors import BakeError
from ....model.maps import letters_of, needs_lamps
from ....model.remarks import Fix, Remark
from ....model.settings import LIGHT_SET, Settings
from ..data import destinations, records
from ..data.journal import Changes
from ..data.meshes import ADDED_EDGES
from ..layout.pairing import Objects
from .bakes import Member, StoredBake, stored_bakes
from .checking import check, is_behind
from .inventory import Inventory
from .sources import Sources


def set_frozen(bakes: Collection[str], frozen: bool, changes: Changes) -> None:
    for mesh in (each for each in bpy.data.meshes if bakes and not each.library):
        before = records.records_of(mesh)
        after = [each._replace(frozen=frozen) if each.bake in bakes else each for each in before]
        if after != before:
            records.keep_as_is(mesh, changes)
            records.set_records(mesh, after)


def relit(settings: Settings, inventory: Inventory) -> list[StoredBake]:
    """The other bakes whose lamps or world have been changed for a bake with these settings.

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


def remarks_on(frozen: Collection[StoredBake]) -> Iterator[Remark]:
    for name in dict.fromkeys(bake.settings.attribute for bake in frozen):
        fix = Fix("Unfreeze", "object.freeze_vertex_ao", {"attribute": name, "frozen": False})
        yield Remark(
            "frozen",
            f'"{name}" was baked under other light, so it is now frozen',
            "To update both, give each its own Lamps and World",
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
    try:
        now = inventory.lighting(bake.view, bake.settings)
    except BakeError:  # its collection or its world is gone, so no Update can change it
        return False
    before = {tuple(each.state.lighting) for each in bake.members}
    if () in before:  # release 0.2.0 did not record the light apart from the rest
        return bool(check([bake], inventory)[0].changed)
    for index, name in enumerate(LIGHT_SET):
        chosen = {getattr(each, name) for each in (settings, bake.settings)}
        are_apart = len(chosen - {""}) == 2
        if not are_apart and any(sums[index] != now[index] for sums in before):
            return True
    return False
