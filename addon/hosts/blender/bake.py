"""A bake that the artist asks for, from the objects to the report."""

from __future__ import annotations

from collections.abc import Iterable

import bpy

from ...model.settings import Settings
from .batch import Batch
from .copies import switch
from .portion_bake import PortionBake
from .select.choice import choose
from .select.plan import Recipient as Recipient
from .stored import freezing
from .stored.inventory import Inventory
from .stored.portion import continued


class Bake(Batch):
    """Starts tracing at once, on C threads. Raises BakeError if there is nothing to bake."""

    def __init__(
        self,
        objects: Iterable[bpy.types.Object],
        settings: Settings,
        recipient: Recipient = Recipient.IN_PLACE,
    ) -> None:
        super().__init__()
        if recipient is Recipient.IN_PLACE:
            settings.check_in_place()
        layout = switch.settled_layout()
        inventory = Inventory(layout)
        relit = freezing.relit(settings, inventory)
        self._freezing = {bake.name for bake in relit}
        if recipient is not Recipient.IN_PLACE:
            self._spared = freezing.spared(settings, inventory) - self._freezing
        layout.take_as_frozen(self._freezing | self._spared)
        portion = continued(objects, settings, recipient, inventory)
        held = freezing.held_copies(inventory, settings)
        choice = choose(
            layout,
            portion.objects,
            portion.settings,
            recipient,
            of_copies=portion.of_copies,
            held=held,
        )
        choice.notes.extend(freezing.remarks_on(relit))
        self._bakes.append(PortionBake(portion, choice, inventory, starts=True))
        self._shows_copies = recipient is not Recipient.IN_PLACE
        if choice.copied:
            self._lapsed = {copy.session_uid for copy in layout.lapsed}
