"""Light linking and ray visibility, in the terms of `Placement`."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import bpy

from ....model.errors import BakeError
from ....model.geometry import LightLinks
from ....model.roles import ALWAYS_CASTS
from ..data.roles import role_of

_MOST_SETS = 64
_KINDS = ("receiver_collection", "blocker_collection")

# An instance and then its instancer, or an object alone. The first that has a setting decides.
Chain = Sequence[bpy.types.Object]


class Links:
    """Sorts objects into sets that all emitters treat alike."""

    def __init__(self, emitters: Iterable[Chain], objects: Iterable[Chain]) -> None:
        named = {_collections(each) for each in emitters}
        chains = set(map(tuple, objects))
        self._sets = [_Sets({each[kind] for each in named}, chains) for kind in range(2)]

    def of_emitter(self, emitter: Chain) -> LightLinks:
        pairs = zip(self._sets, _collections(emitter), strict=True)
        return LightLinks(*(sets.excluded_by.get(collection, 0) for sets, collection in pairs))

    def of_object(self, chain: Chain) -> dict[str, int]:
        receivers, blockers = (sets.numbers.get(tuple(chain), 0) for sets in self._sets)
        return {"receiver_set": receivers, "blocker_set": blockers}


class _Sets:
    def __init__(self, collections: set[Any], objects: set[tuple[Any, ...]]) -> None:
        states = {each: _states(each) for each in collections if each}
        includes = {each: any(found.values()) for each, found in states.items()}
        sets: dict[frozenset[Any], int] = {}
        self.numbers: dict[tuple[Any, ...], int] = {}
        for chain in objects if states else ():
            excluding = frozenset(
                collection
                for collection, state in states.items()
                if not next((state[o] for o in chain[::-1] if o in state), not includes[collection])
            )
            self.numbers[chain] = sets.setdefault(excluding, len(sets))
        if len(sets) > _MOST_SETS:
            raise BakeError(f"Light linking sorts the objects into more than {_MOST_SETS} sets")
        self.excluded_by = {
            each: sum(1 << number for excluding, number in sets.items() if each in excluding)
            for each in states
        }


def ray_visibility(chain: Chain) -> dict[str, bool]:
    """A casting role overrides both switches."""
    ruled = [obj for obj in chain if not (obj.visible_shadow and obj.visible_diffuse)]
    ruled = [obj for obj in ruled if role_of(obj) not in ALWAYS_CASTS]
    return {
        "shadowless": not all(obj.visible_shadow for obj in ruled),
        "hidden_from_diffuse": not all(obj.visible_diffuse for obj in ruled),
    }


def links_sum(emitter: Chain) -> int:
    """A checksum of what it is linked to, which is 0 without light linking."""
    states = [_states(each) if each else {} for each in _collections(emitter)]
    named = [sorted((obj.name, state) for obj, state in each.items()) for each in states]
    return zlib.crc32(repr(named).encode()) if any(named) else 0


def _collections(emitter: Chain) -> tuple[Any, ...]:
    return tuple(
        next(filter(None, (getattr(obj.light_linking, kind) for obj in emitter)), None)
        for kind in _KINDS
    )


def _states(collection: bpy.types.Collection) -> dict[bpy.types.Object, bool]:
    """Whether each object that it names is included. To be excluded once is enough."""
    entries = [
        *zip(collection.collection_objects, ([obj] for obj in collection.objects), strict=True),
        *zip(
            collection.collection_children,
            (child.all_objects for child in collection.children),
            strict=True,
        ),
    ]
    found: dict[bpy.types.Object, bool] = {}
    for entry, objects in entries:
        is_included = entry.light_linking.link_state == "INCLUDE"
        found.update({obj: is_included and found.get(obj, True) for obj in objects})
    return found
