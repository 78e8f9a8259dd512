"""Sorts the objects of a bake into those that are written in place and those that get copies."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import bpy

from ....model.remarks import TO_COPY, Fix, Remark, Remarks
from ....model.settings import Settings
from ..data import destinations
from ..layout import copies
from ..layout.newcomers import newcomers
from ..layout.pairing import Layout, Objects, View
from . import plan
from .plan import Recipient

_EDITED = Remark(
    "edited",
    "edited by hand, so it was shaded as it is, and does not follow the layout",
    fixes=(Fix("Replace with Fresh Copies", "object.replace_vertex_ao_copies"),),
)
_HELD = Remark(
    "held",
    "it keeps its triangles for a bake that is frozen or has other light, and so got no new ones",
    "Unfreeze or update that bake first",
)
_DROPPED = Remark(
    "dropped",
    "its copy was deleted or joined to another, so it does not show among the copies",
    fixes=(TO_COPY,),
)
_EDITED_SIBLING = Remark(
    "edited_sibling",
    "another copy of its source is edited too",
    "Select all of them to replace them",
)


@dataclass(eq=False)
class Choice:
    recipient: Recipient
    chosen: list[bpy.types.Object]  # baked or not
    view: View  # in which the objects are read
    outcome: View  # in which they will be checked afterwards
    in_place: list[bpy.types.Object] = field(default_factory=list)
    copied: list[bpy.types.Object] = field(default_factory=list)
    leaving: Sequence[bpy.types.Object] = ()  # sources whose copies, or parts of a join, go
    replaced: Objects = frozenset()  # copies whose edits the artist has given up
    # For each newcomer, the source whose copies are the model for its own.
    models: Mapping[bpy.types.Object, bpy.types.Object] = field(default_factory=dict)
    skipped: Remarks = field(default_factory=Remarks)
    notes: Remarks = field(default_factory=Remarks)


def choose(
    layout: Layout,
    objects: Iterable[bpy.types.Object],
    settings: Settings,
    recipient: Recipient,
    *,
    of_copies: bool = False,
    held: Objects = frozenset(),
) -> Choice:
    """For a bake that the artist asks for. `of_copies` is that of `Layout.side`.

    The `held` copies keep their meshes for the sake of a frozen bake.
    """
    chosen = plan.chosen(objects, settings, layout.is_visible)
    skipped, given = Remarks(), set(chosen)
    if recipient is Recipient.IN_PLACE:
        in_place = plan.routes(chosen, settings, recipient, (), skipped).in_place
        plan.skip_instancers(chosen, in_place, skipped)
        return _choice(layout, recipient, chosen, in_place, [], skipped, of_copies=of_copies)
    replaced: Objects = frozenset()
    if recipient is Recipient.FRESH_COPIES:
        replaced = layout.bound_to(given.intersection(layout.sources_of))
        for copy in (each for each in replaced - given if layout.is_edited(each)):
            spared = layout.bound_to([copy])
            skipped.add(_EDITED_SIBLING, *(each.name for each in spared & given))
            replaced -= spared
    in_layout = _with_joined(chosen, layout)[0]  # a source may have children that its copy lacks
    chosen, leaving = _with_joined(plan.chosen(in_layout, settings, layout.is_visible), layout)
    added, again = {}, set(chosen)
    if not again.isdisjoint(layout.copies_of):
        found = newcomers(layout).items()
        added = {obj: models[0] for obj, models in found if not again.isdisjoint(models)}
    chosen = list(dict.fromkeys([*chosen, *added]))
    kept = (layout.kept | held) - replaced
    standing = {
        copy: None for obj in chosen for copy in layout.copies_of.get(obj, ()) if copy in kept
    }
    spoken_for = {source for copy in standing for source in layout.sources_of[copy]}
    free = [obj for obj in chosen if obj not in spoken_for]
    chosen = [obj for obj in chosen if obj not in spoken_for or not layout.is_helper(obj)]
    has_copies = layout.copies_of.keys() | added
    in_place, copied = plan.routes(free, settings, recipient, has_copies, skipped)
    copied = [obj for obj in copied if _copies_can_take(obj, layout, settings, skipped)]
    in_place += plan.routes(standing, settings, Recipient.IN_PLACE, (), Remarks()).in_place
    choice = _choice(layout, recipient, chosen, in_place, copied, skipped, of_copies=of_copies)
    choice.replaced, choice.models = replaced, added
    if settings.adds_detail and (unrefined := [each.name for each in in_place if each in held]):
        choice.notes.add(_HELD, *unrefined)
    if replaced and (missing := sorted(obj.name for obj in layout.dropped.difference(copied))):
        choice.notes.add(_DROPPED, *missing)
    choice.leaving = [obj for obj in leaving if kept.isdisjoint(layout.copies_of[obj])]
    return choice


def choose_stored(
    layout: Layout,
    in_place: Sequence[bpy.types.Object],
    sources: Sequence[bpy.types.Object],
    emptied: Collection[bpy.types.Object],
    settings: Settings,
    *,
    of_copies: bool,
) -> Choice:
    """For an Update, which sends each result where it was. `emptied` sources lose their copies."""
    skipped = Remarks()
    sources, leaving = _with_joined([s for s in sources if layout.is_visible(s)], layout)
    sources = [source for source in sources if source not in emptied]
    chosen = [*in_place, *sources]
    written = plan.routes(in_place, settings, Recipient.IN_PLACE, (), skipped).in_place
    bakeable = [source for source in sources if not layout.is_helper(source)]
    copied = plan.routes(bakeable, settings, Recipient.COPIES, (), skipped).copied
    choice = _choice(
        layout, Recipient.IN_PLACE, chosen, written, copied, skipped, of_copies=of_copies
    )
    choice.leaving = [*leaving, *emptied]
    return choice


def choose_as_shown(
    objects: Iterable[bpy.types.Object], settings: Settings, recipient: Recipient
) -> Choice:
    """For an overlay, which takes a copy for an object like any other."""
    view, chosen = Layout().view_as_shown(), plan.chosen(objects, settings)
    choice = Choice(recipient, chosen, view, view)
    choice.in_place, choice.copied = plan.routes(chosen, settings, recipient, (), choice.skipped)
    return choice


def _choice(
    layout: Layout,
    recipient: Recipient,
    chosen: list[bpy.types.Object],
    in_place: list[bpy.types.Object],
    copied: list[bpy.types.Object],
    skipped: Remarks,
    *,
    of_copies: bool,
) -> Choice:
    """What is baked is there, whichever side it is on, and the other half of its pair is not."""
    written_copies = [obj for obj in in_place if obj in layout.sources_of]
    of_copies = of_copies or layout.shows_copies or bool(written_copies or copied)
    sources = [obj for obj in (*in_place, *copied) if obj not in layout.sources_of]
    displaced = layout.bound_to(copy for obj in sources for copy in layout.copies_of.get(obj, ()))
    stand_ins = (layout.stand_ins if of_copies else frozenset()) - displaced
    back = layout.dropped.intersection(sources)
    outcome = layout.view(stand_ins, of_copies=of_copies, present=back)
    view = layout.view(
        stand_ins | layout.bound_to(written_copies), of_copies=of_copies, present=back
    )
    choice = Choice(recipient, chosen, view, outcome, in_place, copied, skipped=skipped)
    if edited := layout.bound_to(layout.edited) if written_copies else ():
        names = [copy.name for copy in written_copies if copy in edited]
        if names:
            choice.notes.add(_EDITED, *names)
    return choice


def _copies_can_take(
    source: bpy.types.Object, layout: Layout, settings: Settings, skipped: Remarks
) -> bool:
    """A copy's other bakes have names that its source knows nothing of."""
    for copy in layout.copies_of.get(source, ()):
        others = {each.settings.destination for each, _ in layout.bakes_of(copy)}
        if others - {settings.destination} and (
            reason := destinations.target(copy.data, settings).why_refused(copy)
        ):
            skipped.add(reason, source.name)
            return False
    return True


def _with_joined(
    objects: Sequence[bpy.types.Object], layout: Layout
) -> tuple[list[bpy.types.Object], list[bpy.types.Object]]:
    """The objects, with sources in the place of copies, and those that leave a join.

    A part of a joined copy cannot be hidden alone, so a source that is hidden leaves it.
    """
    given = {obj for obj in objects if obj not in layout.sources_of}
    found = layout.with_joined(s for obj in objects for s in layout.sources_of.get(obj, [obj]))
    leaving = [
        source
        for source in found
        if any(map(copies.is_joined, layout.copies_of.get(source, ())))
        and not (layout.is_bakeable(source) and (source in given or layout.is_visible(source)))
    ]
    gone = set(leaving)
    return [obj for obj in found if obj not in gone], leaving
