"""Changes the materials of some primitives, and leaves those of the others as they are."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from .container import Json
from .document import Document

Change = TypeVar("Change", bound=Hashable)


def material_users(primitive: Json) -> list[Json]:
    """The primitive and its variants, each of which may name a material."""
    variants = primitive.get("extensions", {}).get("KHR_materials_variants", {})
    return [primitive, *variants.get("mappings", ())]


def reassign(
    file: Document,
    uses: Sequence[tuple[Json, Change | None]],
    changed: Callable[[int | None, Change | None], Json],
) -> None:
    """`uses` has every primitive, with its change if it has one.

    `changed` gives the entry for a material's index, or None for no material, under a change.
    A material's first use keeps its place, and each other gets a copy.
    """
    users = [
        (user, (user.get("material"), change))
        for primitive, change in uses
        for user in material_users(primitive)
        if "material" in user or change is not None
    ]
    entries = {key: changed(*key) for key in dict.fromkeys(key for _, key in users)}
    unused, places = set(range(len(file.tree.get("materials", ())))), {}
    for key, entry in entries.items():
        if (index := key[0]) is not None and index in unused:
            unused.remove(index)
            file.tree["materials"][int(index)], places[key] = entry, index
        else:
            places[key] = file.add("materials", entry)
    for user, key in users:
        user["material"] = places[key]
