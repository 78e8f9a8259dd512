"""Tells the accessors that a bake wrote from the artist's, so that no bake is taken for paint."""

from __future__ import annotations

import re
from collections.abc import Iterable

from .container import Json
from .document import Document

FIRST = "COLOR_0"
MARK = "vertex_ao"  # a key in an accessor's extras
_EXPORTED = "Baked ambient occlusion"
_EXPORTED_SET = "Baked as "
_EXPORTED_NAME = re.compile(rf"{_EXPORTED}(?: times (COLOR_\d+))?")


def exported_name(paint: str) -> str:
    """For the accessor of an exported bake, which takes no extras. `paint` is a set, or empty."""
    return f"{_EXPORTED} times {paint}" if paint else _EXPORTED


def exported_set_name(name: str) -> str:
    """The same for a bake in a set of its own, which had this name in Blender."""
    return f"{_EXPORTED_SET}{name}"


def own_sets(document: Document, primitives: Iterable[Json]) -> dict[str, str]:
    """For each UV set or custom attribute that holds a bake, the name that it was baked under."""
    sets = (each for primitive in primitives for each in primitive["attributes"].items())
    names = {place: _own_name(document.entry("accessors", index)) for place, index in sets}
    return {place: name for place, name in names.items() if isinstance(name, str)}


def _own_name(accessor: Json) -> object:
    if (title := str(accessor.get("name"))).startswith(_EXPORTED_SET):
        return title.removeprefix(_EXPORTED_SET)
    return (mark_of(accessor) or {}).get("name")


def mark_of(accessor: Json) -> Json | None:
    """What a patch left on the accessor."""
    extras = accessor.get("extras")
    mark = extras.get(MARK) if isinstance(extras, dict) else None
    return mark if isinstance(mark, dict) else None


def has_bake(tree: Json) -> bool:
    accessors = tree.get("accessors", ())
    return any(_bake_mark(each) is not None or _own_name(each) for each in accessors)


def holds_bake(document: Document, primitive: Json) -> bool:
    index = primitive["attributes"].get(FIRST)
    return index is not None and _bake_mark(document.entry("accessors", index)) is not None


def paint_set(document: Document, primitive: Json) -> str:
    """The name of the set that holds the artist's first colours, or empty if there is none."""
    sets = primitive["attributes"]
    if FIRST not in sets:
        return ""
    mark = _bake_mark(document.entry("accessors", sets[FIRST]))
    paint = FIRST if mark is None else mark.get("paint", "")
    # Where another tool has dropped the original, the first set is all that is left of the paint.
    return paint if not paint or paint in sets else FIRST


def _bake_mark(accessor: Json) -> Json | None:
    """What a patch or an export left on the accessor of its bake."""
    exported = _EXPORTED_NAME.fullmatch(str(accessor.get("name")))
    return {"paint": exported[1] or ""} if exported else mark_of(accessor)
