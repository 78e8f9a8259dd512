"""Shows either the layout or its baked copies, in every scene and view layer that has them."""

from __future__ import annotations

from collections.abc import Collection, Iterable

import bpy

from ..data.journal import FLAGS, Journal, all_or_nothing
from ..data.simulations import caches_kept, is_simulated
from ..layout import contents, copies
from ..layout.copies import COLLECTION
from ..layout.pairing import Layout
from ..layout.repeats import still_repeated
from ..layout.visibility import Switches, layer_key
from . import objects
from .concealing import DISABLED, Concealer, Concealment, view_layers
from .homes import place


def show(
    journal: Journal,
    layout: Layout,
    *,
    copies_show: bool | None = None,
    freed: Collection[bpy.types.Object] = (),
) -> list[bpy.types.Object]:
    """Change only what is not as it should be. Returns the sources that must go on rendering.

    With no side given, the present one stays, and so does what the artist has unhidden by hand.
    `freed` are sources whose copies the add-on has taken away.
    """
    keeps_side = copies_show is None
    copies_show = bool(layout.sources_of) and (layout.shows_copies if keeps_side else copies_show)
    objects.release(journal, layout)
    sources = [obj for obj in (*layout.copies_of, *layout.dropped) if obj not in freed]
    if layout.holder and set(copies.listed(layout.holder, "sources")) != set(sources):
        journal.set_field(layout.holder, COLLECTION, "sources", sources or None)
    elsewhere = place(journal, layout, copies_show=bool(copies_show))
    concealer = Concealer(journal, layout, spares_unhidden=keeps_side)
    if not copies_show:
        concealer.exclude((), ())
        concealer.conceal(dict.fromkeys(elsewhere, DISABLED))
        return []
    wanted, rendered = _for_sources(layout, set(sources), concealer)
    concealer.conceal(wanted | _for_copies(layout, rendered))
    return rendered


def toggle() -> None:
    with caches_kept(), all_or_nothing() as journal:
        layout = Layout()
        leave_modes(layout.objects)
        show(journal, layout, copies_show=not layout.shows_copies)


def settle(layout: Layout | None = None) -> None:
    """Make the sides agree again with what the artist has deleted, duplicated or brought in.

    It evaluates nothing, so a handler of the dependency graph may call it.
    """
    layout = layout or Layout()
    if layout.holder or layout.marks or layout.sources_of or layout.strangers:
        with all_or_nothing() as journal:
            show(journal, layout)


def settled_layout() -> Layout:
    """A look at the scene, which is settled first if a bake would take something for a copy or a
    source that is none any more.
    """
    bpy.context.view_layer.update()  # visibility is stale after a script has changed the scene
    layout = Layout()
    paired = layout.copies_of.keys() | layout.sources_of.keys() | layout.dropped
    strays = (obj for obj in layout.marks if obj not in paired and obj.parent not in paired)
    if not layout.strangers and not any(strays):
        return layout
    settle(layout)
    bpy.context.view_layer.update()
    return Layout()


def leave_modes(hidden: Iterable[bpy.types.Object]) -> None:
    """Blender cannot take an object out of its mode once that is disabled."""
    if any(obj.mode != "OBJECT" for obj in hidden) and bpy.ops.object.mode_set.poll():
        bpy.ops.object.mode_set(mode="OBJECT")


def _for_sources(
    layout: Layout, sources: set[bpy.types.Object], concealer: Concealer
) -> tuple[dict[bpy.types.Object, Concealment], list[bpy.types.Object]]:
    """How each source is concealed, and the sources that can be hidden only in the viewport."""
    if repeaters := {obj for obj in sources if obj.instance_type in {"VERTS", "FACES"}}:
        sources = sources | {obj for obj in layout.objects if obj.parent in repeaters}
    # A disabled object vanishes from instances of it too, keys would enable it again, and a library
    # does not keep the change.
    needed = still_repeated(sources) & sources
    needed.update(obj for obj in sources if not contents.animated(obj).keys().isdisjoint(FLAGS))
    excluded = concealer.exclude(needed | {obj for obj in sources if obj.library}, sources)
    everywhere = frozenset(map(layer_key, view_layers()))
    wanted = {}
    for obj in sources:
        if obj in excluded:
            wanted[obj] = Concealment()
        elif obj in needed:
            wanted[obj] = Concealment(eyes=everywhere)
        elif obj.library:
            wanted[obj] = DISABLED._replace(eyes=everywhere)
        elif is_simulated(obj):  # Blender drops a disabled object from its simulations
            wanted[obj] = Concealment(render=True, eyes=everywhere)
        else:
            wanted[obj] = DISABLED
    return wanted, sorted(needed - excluded, key=lambda obj: obj.name)


def _for_copies(
    layout: Layout, rendered: Iterable[bpy.types.Object]
) -> dict[bpy.types.Object, Concealment]:
    """A copy is hidden where the artist has hidden its source, and where that still renders."""
    wanted = {
        copy: Concealment(render=True)
        for source in rendered
        for copy in layout.copies_of.get(source, ())
        if not copies.is_joined(copy)
    }
    visibility = Switches(layout.marks, layout.holder)  # with what has just been excluded
    for layer in layout.scene.view_layers:
        reached = visibility.in_shown_collections(layer)
        shown = {s for s in layout.copies_of if s in reached and visibility.is_enabled(s, layer)}
        for copy, sources in layout.sources_of.items():
            if copy in reached and sources and shown.isdisjoint(sources):
                how = wanted.get(copy, Concealment())
                wanted[copy] = how._replace(eyes=how.eyes | {layer_key(layer)})
    return wanted
