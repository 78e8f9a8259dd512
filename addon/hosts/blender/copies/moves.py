"""Moves a source to where the artist has put its copy, which then follows it again."""

from __future__ import annotations

import bpy

from ..data.journal import Journal, all_or_nothing
from ..layout import copies, edits
from ..layout.edits import TRANSFORM
from ..layout.pairing import Layout
from ..read.parts import ITSELF


def moved_copies(layout: Layout) -> list[bpy.types.Object]:
    """The copies that the artist has moved in a way that their sources could follow."""
    moved = (copy for copy in layout.sources_of if copy in layout.edited)
    return [copy for copy in moved if _root_of(copy, layout) and edits.stamped_transform(copy)]


def move_sources() -> int:
    """Returns how many were moved."""
    layout = Layout()
    roots: dict[bpy.types.Object, None] = {}
    with all_or_nothing() as journal:
        for copy in moved_copies(layout):
            roots[root := _root_of(copy, layout)] = None
            if root != copy:
                _hand_move_up(journal, copy, root)
        for root in roots:
            for name in TRANSFORM:
                journal.set(layout.sources_of[root][0], name, getattr(root, name))
            edits.stamp_transform(root, journal)
    return len(roots)


def _root_of(copy: bpy.types.Object, layout: Layout) -> bpy.types.Object | None:
    """The copy that has the source's place: itself, or the Empty of an instance of one part."""
    sources = layout.sources_of[copy]
    if copies.is_joined(copy) or not sources or sources[0].library:
        return None
    root = copy if copies.key_of(copy) == ITSELF else copy.parent
    if root != copy:
        siblings = layout.copies_of[sources[0]]
        is_whole = root in siblings and not root.data and copies.key_of(root) == ITSELF
        if not is_whole or any(each.parent == root for each in siblings if each != copy):
            return None
    above = layout.sources_of.get(root.parent, [root.parent])
    return root if above == [sources[0].parent] else None


def _hand_move_up(journal: Journal, part: bpy.types.Object, root: bpy.types.Object) -> None:
    """Put the part back in its Empty, and move that so that the part stays where it is."""
    moved = part.matrix_parent_inverse @ part.matrix_basis
    for name, value in (edits.stamped_transform(part) or {}).items():
        journal.set(part, name, value)
    journal.keep(root, *TRANSFORM)
    resting = part.matrix_parent_inverse @ part.matrix_basis
    root.matrix_basis = root.matrix_basis @ moved @ resting.inverted_safe()
