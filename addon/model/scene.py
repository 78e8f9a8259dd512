"""What every host reads its data into, and what the driver gives back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .geometry import Placement, Shading
from .lighting import Lighting
from .remarks import Remark
from .settings import Settings


@dataclass(frozen=True, eq=False)
class Scene:
    placements: Sequence[Placement]
    lighting: Lighting | None = None
    # Under the pose ANIMATED, the placements of each pose. The baked ones are in the same order.
    poses: Sequence[Sequence[Placement]] = ()
    # Other bakes that the added triangles must serve too. Their placements match these by `key`.
    served: Sequence[tuple[Scene, Settings]] = ()


@dataclass(frozen=True, eq=False)
class Result:
    """Each list has an entry for each baked placement."""

    shadings: list[Shading]  # the users of one result have the same arrays
    distances: list[float]  # how far the rays went
    added: list[tuple[int, ...]]  # the triangles for each served bake, and last for this one
    notes: tuple[Remark, ...]
    triangles: tuple[int, int]  # of all that has a name, before and after detail was added
