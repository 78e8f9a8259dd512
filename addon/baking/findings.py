"""Turns what the core has found out into remarks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..core import boxes
from ..model.geometry import Findings, Placement
from ..model.remarks import BUTTONS, OUTLINE, TO_COPY, Fix, Remark, Remarks
from ..model.scene import Scene
from ..model.settings import DECLARATIONS, Settings

_NO_LIGHT = Remark(
    "no_light", "The scene has no lamp, no light in its world and nothing that glows"
)
_SUN = Fix("Add a Sun", "object.light_add", {"type": "SUN", "rotation": (0.8, 0, 0.6)})
_HIDDEN = Remark("enclosed", "looks wholly hidden by other geometry")
_TURNED = Remark(
    "turned", "flipped faces were turned for the bake, so that the side which shows is shaded"
)
_TURNED_CARDS = Remark(
    "turned_cards", "its cards were baked on their more open side, and some turned for that"
)
_LEVEL = Remark("level_of_detail", "baked without the other levels of detail")
_USERS_DIFFER = Remark(
    "users_differ",
    "they share a mesh, which shows only what all of them have in common",
    "{copy} gives each its own",
    (Fix("Give Each Its Own", TO_COPY.operator, on_all=True),),
)
_MODIFIER_COPIES = Remark(
    "modifier_copies",
    "the copies that its modifiers make share one result",
    "{copy} gives each its own",
    (TO_COPY,),
)
_ALONE = "Bake again, with each object shading only itself"
_OVERLAPPED = Remark(
    "overlapped",
    "they stand in the same place, largely inside one another",
    "If only one shows at a time, bake each alone (Occluders: Self)",
    (Fix("Bake Each Alone", "object.bake_vertex_ao", {"occluders": "SELF"}, _ALONE),),
)
_COARSE = Remark(
    "coarse",
    "the faces are too large to show what was baked",
    "{detail} cuts them",
    (Fix(BUTTONS["detail"], "object.add_vertex_ao_detail", on_all=True),),
)


def remarks_on(
    scene: Scene,
    settings: Settings,
    placements: Sequence[Placement],
    found: Sequence[Findings],
    *,
    has_detail: bool,
) -> Remarks:
    """`placements` are those of the pose that `found` is about. One with no name is left out."""
    notes = Remarks()
    if lighting := scene.lighting:
        has_sky = lighting.world is not None and lighting.world.texels.any()
        if not (lighting.lamps or has_sky or any(each.mesh.emission for each in scene.placements)):
            notes.add(replace(_NO_LIGHT, fixes=() if settings.light_collection else (_SUN,)))
    named = [
        (each, findings) for each, findings in zip(placements, found, strict=True) if each.name
    ]
    for placement, findings in named:
        for remark in _on_placement(placement, findings):
            notes.add(remark, placement.name)
    may_stand_alone = DECLARATIONS["occluders"].applies(settings) and not scene.lighting
    if may_stand_alone and (piled := _piled([each for each, its in named if its.overlapped])):
        notes.add(_OVERLAPPED, *piled)
    shown = ((each, its) for each, its in named if not (its.outline or its.hidden))
    if not has_detail and (coarse := [each.name for each, findings in shown if findings.coarse]):
        notes.add(_COARSE, *coarse)
    return notes


def _piled(overlapped: Sequence[Placement]) -> list[str]:
    """The names of those that take the place of another: each has its middle in the other's box.

    It is ordinary for one object to lie inside another, as a head does in a helmet, and for the
    ends of walls to overlap.
    """
    if len(overlapped) < 2:
        return []
    points = (each.mesh.positions for each in overlapped)
    local = np.array([np.hstack([each.min(axis=0), each.max(axis=0)]) for each in points], float)
    lows, highs = np.hsplit(boxes.transformed(local, np.array([p.matrix for p in overlapped])), 2)
    middles, halves = (lows + highs) / 2, (highs - lows) / 2
    names = np.array([each.name for each in overlapped])
    # A scatter can have thousands, so each is compared only with a slice along the widest axis.
    axis = np.ptp(middles, axis=0).argmax()
    order = middles[:, axis].argsort()
    starts = np.searchsorted(middles[order, axis], lows[:, axis], "left")
    ends = np.searchsorted(middles[order, axis], highs[:, axis], "right")

    def is_piled(index: int) -> bool:
        near = order[starts[index] : ends[index]]
        meets = abs(middles[near] - middles[index]) <= np.minimum(halves[near], halves[index])
        return bool((meets.all(axis=1) & (names[near] != names[index])).any())

    return [each.name for index, each in enumerate(overlapped) if is_piled(index)]


def _on_placement(placement: Placement, findings: Findings) -> Iterator[Remark]:
    if placement.baked and placement.family:
        yield _LEVEL
    if findings.outline or findings.hidden:
        yield OUTLINE if findings.outline else _HIDDEN
    if findings.turned or findings.turned_cards:
        yield _TURNED if findings.turned else _TURNED_CARDS
    if findings.differs:
        yield _USERS_DIFFER
    if findings.copies:
        yield _MODIFIER_COPIES
