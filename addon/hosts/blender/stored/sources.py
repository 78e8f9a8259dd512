"""What copies of the layout's objects would be made from, as the scene is now."""

from __future__ import annotations

import zlib
from collections.abc import Hashable, Iterable

import bpy

from ....model.settings import Settings
from ..select.cast import Members
from . import looks
from .inventory import Entry, Inventory, reading_of
from .looks import BASE, BakedChannels, Look

_ALONE = Settings(occluders="SELF")


class Sources:
    """Reads each source's look once. Drop it together with its inventory."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory, self.layout = inventory, inventory.layout
        self._member_looks: dict[Hashable, int] = {}
        self._looks: dict[Hashable, Look] = {}
        self._baked_channels = BakedChannels()

    def has_surface(self, source: bpy.types.Object, settings: Settings) -> bool:
        """Whether a bake to copies would find anything to bake in this source."""
        entry = self._inventory.as_source(source, settings)
        wanted = (each.session_uid for each in self._members_as_copied(source, entry).wanted)
        return not {source.session_uid, *wanted}.isdisjoint(entry.repeated)

    def members_of(
        self, sources: Iterable[bpy.types.Object], settings: Settings
    ) -> list[bpy.types.Object]:
        """The sources, and all the objects that they instance."""
        return [
            o
            for s in sources
            for o in (s, *self._inventory.members(self._inventory.as_source(s, settings)))
        ]

    def source_look(
        self, source: bpy.types.Object, settings: Settings, helpers: Iterable[bpy.types.Object]
    ) -> int:
        """The BASE of a source's look, with that of the collision hulls that are copied with it."""
        return sum(self._single_look(each, settings) for each in (source, *helpers))

    def look(self, copy: bpy.types.Object, settings: Settings) -> Look:
        """The look that this copy would be made from now."""
        sources = self.layout.sources_of[copy]
        covered = looks.channels_of(record for record, _ in self.layout.bakes_of(copy))
        key = reading_of(settings), frozenset(covered), *sources
        if key not in self._looks:
            helpers = self.layout.helpers
            base = sum(self.source_look(s, settings, helpers.get(s, ())) for s in sources)
            baked = self._baked_channels.of(self.members_of(sources, settings), covered)
            self._looks[key] = {BASE: base} | baked
        return self._looks[key]

    def _single_look(self, source: bpy.types.Object, settings: Settings) -> int:
        entry = self._inventory.as_source(source, settings)
        rendered = not self.layout.visibility.flags(source)[1]
        look = (entry.look or 0) + looks.of_object(source, rendered=rendered)
        if entry.members:
            key = source.instance_collection, entry.members
            if key not in self._member_looks:
                unrendered = self._members_as_copied(source, entry).unrendered
                self._member_looks[key] = sum(
                    zlib.crc32(o.name.encode(), looks.of_object(o, rendered=o not in unrendered))
                    for o in self._inventory.members(entry)
                )
            look += self._member_looks[key]
        return look

    def _members_as_copied(self, source: bpy.types.Object, entry: Entry) -> Members:
        cast = self._inventory.cast(self.layout.side(), (), _ALONE)
        return cast.members(source, self._inventory.members(entry), copied=True)
