"""A part of a stored bake that is baked again, and what it takes over from the whole."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import bpy
import numpy as np

from ....core import boxes
from ....core.boxes import NO_BOXES
from ....model.geometry import Doubles, Floats
from ....model.maps import kind_of, letters_of, occluders_of, traits_of, uses_heights
from ....model.settings import DECLARATIONS, TONE, Settings
from ..data import destinations
from ..layout import copies
from ..layout.pairing import Layout
from ..select import plan
from ..select.plan import Recipient
from .bakes import Member, StoredBake, settings_of, stored_bakes
from .checking import check, is_divisible
from .inventory import Inventory, gap_of, rows_of, within
from .surroundings import Heights, Surroundings
from .windows import Window

# The members of one stored bake may differ in these settings.
_PER_MEMBER = {
    *TONE,
    "attribute",
    "distance",
    "domain",
    "data_type",
    "encoding",
    "fill",
    "only_selected",
    "children",
}
_PER_MEMBER |= {"quality", "rays", "seed", "threads", "device"}


@dataclass(eq=False)
class Portion:
    """What one job bakes. The defaults are those of a new bake, which is part of no other."""

    objects: Sequence[bpy.types.Object]
    settings: Settings  # with which the values are measured
    bake: str = ""  # the name of the stored bake that it stays a part of
    recorded: Settings | None = None  # the settings to store, where they differ from `settings`
    # By session_uid, the settings with which a member is written, since each has its tone.
    member_settings: Mapping[int, Settings] = field(default_factory=dict)
    sources: Sequence[bpy.types.Object] = ()  # in an Update these get copies, and `objects` do not
    # For each newcomer, the source whose copies are the model for its own.
    models: Mapping[bpy.types.Object, bpy.types.Object] = field(default_factory=dict)
    of_copies: bool = False  # as in StoredBake
    same_faces: Collection[int] = ()  # members that are written only where they have raw values
    selected: Sequence[bpy.types.Object] = ()  # as in Scope, and so is the next
    nearby: Container[int] | None = None
    neighbours: Sequence[Member] = ()  # its borders are pinned to the values of these
    boxes: Doubles = field(default_factory=lambda: NO_BOXES)  # round all that gets new values
    heights: Heights = (0, 0)  # the lowest and the highest point of the whole stored bake
    bent: bool = False  # one of the neighbours is itself out of date
    rough: bool = False  # it is Live's first guess
    # By session_uid, what a rough measure of light lacks at each corner. It is added to that.
    remainders: Mapping[int, Floats] = field(default_factory=dict)
    spares_paint: bool = False  # what the artist has painted over the bake stays
    # By session_uid, the triangles that are baked again. The others keep their values.
    windows: Mapping[int, Window] = field(default_factory=dict)
    surroundings: Surroundings | None = None  # where the check has read them already


def is_local(settings: Settings) -> bool:
    """Whether only a change of shapes close by can change a value."""
    others = settings.ground or settings.mask or settings.multiply_by
    return (
        is_divisible(settings) and not others and all(m.uses_distance for m in traits_of(settings))
    )


def continued(
    objects: Iterable[bpy.types.Object],
    settings: Settings,
    recipient: Recipient,
    inventory: Inventory,
) -> Portion:
    """The portion that bakes these objects. It continues a stored bake that they are part of."""
    objects = list(objects)
    portion = Portion(objects, settings)
    chosen = plan.chosen(objects, settings, inventory.layout.is_visible)
    bake, members = _mostly_part_of(chosen, settings, recipient, inventory.layout)
    if bake is None:
        return portion
    distance = members[0].state.distance
    if settings.has_automatic_distance:
        portion.settings = dataclasses.replace(settings, distance=distance)
        portion.recorded = settings
    if _is_alike(settings, bake.settings) and math.isclose(
        portion.settings.distance, distance, rel_tol=1e-5
    ):
        sources = (each for obj in chosen for each in inventory.layout.sources_of.get(obj, [obj]))
        subjects = [obj for obj in sources if obj.type == "MESH" and copies.COPY not in obj]
        join(portion, bake, members, inventory, subjects)
        if portion.neighbours:
            beside = dataclasses.replace(bake, members=list(portion.neighbours), newcomers={})
            [around] = check([beside], inventory)
            portion.bent = bool(around.stale)
    return portion


def kept_distance(objects: Iterable[bpy.types.Object], settings: Settings) -> float:
    """The automatic distance that a bake would take over from a stored one, or else 0."""
    bake, members = _mostly_part_of(
        plan.chosen(objects, settings), settings, Recipient.AUTO, Layout()
    )
    return members[0].state.distance if bake and settings.has_automatic_distance else 0


def join(
    portion: Portion,
    bake: StoredBake,
    members: Sequence[Member],
    inventory: Inventory,
    newcomers: Sequence[bpy.types.Object] = (),
) -> None:
    """Give the portion of these `members` the heights, neighbours and budget of its bake."""
    settings = portion.settings
    portion.bake, portion.of_copies = bake.name, bake.of_copies
    is_shared = settings.shared != "SPLIT"
    meshes = {m.obj.data for m in members if is_shared and copies.COPY not in m.obj}
    # A source that is baked to a copy now is no neighbour, though it has values of its own.
    inside = {each.obj for each in members}.union(newcomers)
    rest = [
        m
        for m in bake.members
        if m.obj not in inside and (copies.COPY in m.obj or m.obj.data not in meshes)
    ]
    if settings.ground or uses_heights(settings):
        whole = boxes.union(boxes_of(bake.members, settings, inventory, newcomers))
        portion.heights = (float(whole[0, 2]), float(whole[0, 5])) if len(whole) else (0, 0)
    whole_ones = (each for each in members if each.obj.session_uid not in portion.windows)
    whole_boxes = boxes_of(whole_ones, settings, inventory, newcomers)
    portion.boxes = np.concatenate([whole_boxes, *(each.box for each in portion.windows.values())])
    if not portion.rough:
        portion.neighbours = touching(rest, portion.boxes, settings, inventory)
    if rest and settings.detail == "BUDGET":
        left = settings.detail_triangles - sum(each.state.added for each in rest)
        portion.recorded = portion.recorded or settings
        portion.settings = dataclasses.replace(settings, detail_triangles=max(left, 0))


def touching(
    candidates: Sequence[Member], touched: Doubles, settings: Settings, inventory: Inventory
) -> list[Member]:
    if not candidates:
        return []
    gap = gap_of(touched, candidates[0].state.distance)
    subjects = [each.subjects for each in candidates]
    entries = inventory.casting({obj for some in subjects for obj in some}, settings, touched, gap)
    near = within(entries, touched, gap)
    return [
        each for each, some in zip(candidates, subjects, strict=True) if not near.isdisjoint(some)
    ]


def boxes_of(
    members: Iterable[Member],
    settings: Settings,
    inventory: Inventory,
    more: Iterable[bpy.types.Object] = (),
) -> Doubles:
    subjects = {obj for m in members for obj in m.subjects}
    return rows_of(inventory.baked(subjects.union(more), settings))[0]


def _mostly_part_of(
    chosen: Collection[bpy.types.Object],
    settings: Settings,
    recipient: Recipient,
    layout: Layout,
) -> tuple[StoredBake | None, list[Member]]:
    """The stored bake that has most of these objects and others too, and those members."""
    # With the occluders SELECTED, another selection is another scene.
    if not is_divisible(settings) or occluders_of(settings) in {"SELECTED", "SELF"}:
        return None, []
    inside = set(chosen)
    if recipient is not Recipient.IN_PLACE:  # a source's result goes to its copies
        sources = layout.with_joined(s for obj in chosen for s in layout.sources_of.get(obj, [obj]))
        inside = {copy for obj in sources for copy in layout.copies_of.get(obj, [obj])}
    best: tuple[StoredBake | None, list[Member]] = None, []
    for bake in stored_bakes(layout):
        members = [each for each in bake.members if _is_baked_again(each, inside, settings)]
        if len(best[1]) < len(members) < len(bake.members) + settings.only_selected:
            best = bake, members
    return best if 2 * len(best[1]) >= sum(obj.type == "MESH" for obj in chosen) else (None, [])


def _is_baked_again(member: Member, chosen: set[bpy.types.Object], settings: Settings) -> bool:
    obj = member.obj
    if obj not in chosen:
        return False
    stored = settings_of(member)
    same = kind_of(stored) == kind_of(settings) and letters_of(stored) == letters_of(settings)
    same &= stored.occluders == settings.occluders
    return (
        same
        and is_divisible(stored)
        and stored.attribute == destinations.target(obj.data, settings).name
    )


def _is_alike(first: Settings, second: Settings) -> bool:
    return all(
        getattr(first, name) == getattr(second, name) for name in DECLARATIONS.keys() - _PER_MEMBER
    )
