"""Turns what the core has found out into remarks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.geometry import Findings, Placement
from ..model.remarks import BUTTONS, OUTLINE, TO_COPY, Fix, Remark, Remarks
from ..model.scene import Scene

_NO_LIGHT = Remark(
    "no_light", "The scene has no lamp, no light in its world and nothing that glows"
)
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
    "they share a mesh, which shows only the shadows or the light that all of them have",
    "{copy} gives each its own",
    (Fix("Give Each Its Own Shadows", TO_COPY.operator, on_all=True),),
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
    "largely inside other baked objects",
    "If they never show together, as with spare gear or a kit, bake each alone (Occluders: Self)",
    (Fix("Bake Each Alone", "object.bake_vertex_ao", {"occluders": "SELF"}, _ALONE),),
)
_COARSE = Remark(
    "coarse",
    "the faces are too large to show what was baked",
    "{detail} cuts them",
    (Fix(BUTTONS["detail"], "object.add_vertex_ao_detail", on_all=True),),
)


def remarks_on(
    scene: Scene, placements: Sequence[Placement], found: Sequence[Findings], *, has_detail: bool
) -> Remarks:
    """`placements` are those of the pose that `found` is about. One with no name is left out."""
    notes = Remarks()
    if lighting := scene.lighting:
        has_sky = lighting.world is not None and lighting.world.texels.any()
        if not (lighting.lamps or has_sky or any(each.mesh.emission for each in scene.placements)):
            notes.add(_NO_LIGHT)
    named = [
        (each, findings) for each, findings in zip(placements, found, strict=True) if each.name
    ]
    for placement, findings in named:
        for remark in _on_placement(placement, findings):
            notes.add(remark, placement.name)
    # One object inside another is ordinary, as an eye in a head is. Nor is light baked alone.
    overlapped = dict.fromkeys(each.name for each, findings in named if findings.overlapped)
    if len(overlapped) > 1 and not scene.lighting:
        notes.add(_OVERLAPPED, *overlapped)
    if not has_detail and (coarse := [each.name for each, findings in named if findings.coarse]):
        notes.add(_COARSE, *coarse)
    return notes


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
