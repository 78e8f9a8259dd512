"""Update: bakes again what is out of date in the scene's stored bakes."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator

import bpy

from .batch import Batch
from .copies import switch
from .data import records
from .stored import freezing
from .stored.bakes import stored_bakes
from .stored.checking import Checked, check, stale_objects
from .stored.inventory import Inventory
from .stored.planning import portions_for
from .stored.portion import Portion


class Update(Batch):
    """With `tidies`, it also takes away the copies whose sources are gone."""

    def __init__(self, planned: Iterable[Portion], inventory: Inventory, *, tidies: bool) -> None:
        super().__init__()
        layout, planned = inventory.layout, list(planned)
        # What is baked in place on a copy waits until that copy has been made again.
        sources = layout.with_joined(source for each in planned for source in each.sources)
        remade = {copy for source in sources for copy in layout.copies_of.get(source, ())}
        for portion in planned:
            self._waiting += [(o.session_uid, portion.bake) for o in portion.objects if o in remade]
            portion.objects = [obj for obj in portion.objects if obj not in remade]
        self._add(_without_served(planned), inventory)
        if tidies and layout.sources_of:
            self._tidies = True
            self._lapsed.update(copy.session_uid for copy in layout.lapsed)
        for bake in self._bakes[:1]:
            bake.driver.start()


def _without_served(planned: Iterable[Portion]) -> Iterator[Portion]:
    """The first bake that adds detail to some copies brings their other bakes along."""
    refined: set[bpy.types.Object] = set()
    for portion in planned:
        if not portion.settings.adds_detail:
            yield portion
        elif portion.objects or not refined.issuperset(portion.sources):
            refined.update(portion.sources)
            yield portion


def has_stored_bakes() -> bool:
    """Whether any scene has a stored bake, even one whose members are all hidden."""
    return any(map(records.is_baked, bpy.data.objects))


def stale(among: Container[bpy.types.Object] | None = None) -> list[str]:
    inventory = Inventory(switch.settled_layout())
    found = stale_objects(_checked(inventory, among), inventory.layout)
    found.update(each.obj for each in freezing.lagging(inventory))
    return sorted(obj.name for obj in found if among is None or obj in among)


def start_update(
    *, only_stale: bool = True, among: Container[bpy.types.Object] | None = None
) -> Update:
    """With `among`, it updates those objects, and what their copies take colours from."""
    inventory, planned = Inventory(switch.settled_layout()), []
    layout = inventory.layout

    def counts(obj: bpy.types.Object) -> bool:
        return among is None or any(each in among for each in (obj, *layout.copies_of.get(obj, ())))

    for each in _checked(inventory, among):
        members = [m for m in (each.stale if only_stale else each.bake.members) if counts(m.obj)]
        newcomers = list(filter(counts, each.newcomers))
        if members or newcomers:
            planned += portions_for(each, members, inventory, newcomers=newcomers)
    remade = {source for each in planned for source in each.sources}
    lagging = [m for m in freezing.lagging(inventory) if counts(m.obj)]
    planned += freezing.following([m for m in lagging if remade.isdisjoint(m.subjects)])
    return Update(planned, inventory, tidies=True)


def _checked(inventory: Inventory, among: Container[bpy.types.Object] | None) -> list[Checked]:
    """The bakes that can matter to these objects."""
    bakes, layout = stored_bakes(inventory.layout), inventory.layout
    if among is not None and not layout.sources_of:
        bakes = [bake for bake in bakes if any(each.obj in among for each in bake.members)]
    return check(bakes, inventory)
