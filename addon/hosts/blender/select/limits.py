"""How much one bake turns into copies. Past this, Blender is too slow to work in."""

from __future__ import annotations

from collections import Counter

import bpy

from ....model.errors import BakeError
from ....model.remarks import Remark
from ....model.settings import Settings

MOST_COPIES = 20_000
MOST_JOINED = 200_000  # instances, where they are joined by material
MOST_TRIANGLES = 20_000_000

_FEWER = "bake fewer at a time, or give the scatter the role Cast Only to keep just its shadows"


def too_many_instances(
    counts: Counter[bpy.types.Object], settings: Settings
) -> tuple[list[bpy.types.Object], Remark]:
    """The largest instancers, without which the rest keep to the limit, and the way out."""
    limit, total = MOST_JOINED if settings.join else MOST_COPIES, counts.total()
    can_join = not settings.join and total <= MOST_JOINED
    way_out = f"Turn on {{join}}, {_FEWER}" if can_join else f"Thin them out, {_FEWER}"
    fact = f"{total:,} instances are more than the {limit:,} that one bake copies"
    refused = []
    for obj, count in counts.most_common():
        if total > limit:
            refused.append(obj)
            total -= count
    return refused, Remark("too_many_instances", fact, way_out)


def check_triangles(count: int) -> None:
    if count > MOST_TRIANGLES:
        raise BakeError(
            f"The copies would have {count:,} triangles, and one bake makes {MOST_TRIANGLES:,} "
            f"at most. Bake the instanced objects themselves, {_FEWER}"
        )
