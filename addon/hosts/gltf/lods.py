"""MSFT_lod: nodes that no scene lists, and that an engine shows in place of another node."""

from __future__ import annotations

from collections import defaultdict

from ...baking.objects import FileObject
from .container import Json
from .document import Document, extension
from .transforms import AT_REST

_PLACING = {"matrix", *AT_REST}

Levels = dict[int, list[int]]  # for the node of each highest level, the nodes of the lower ones


def lower_levels(document: Document) -> Levels:
    """A node has one place, so it counts for the first node that names it, unless it is a child."""
    nodes = document.tree.get("nodes", ())
    placed = {child for node in nodes for child in node.get("children", ())}
    levels = defaultdict(list)
    for index, node in enumerate(nodes):
        for lower in extension(node, "MSFT_lod").get("ids", ()):
            document.entry("nodes", lower)  # checks the index
            if lower not in placed and lower != index:
                placed.add(lower)
                levels[index].append(int(lower))
    return dict(levels)


def placed_nodes(nodes: list[Json], levels: Levels) -> list[Json]:
    """The nodes, in which a lower level that has no transform takes that of the highest."""
    nodes = list(nodes)
    for highest, lowers in levels.items():
        place = {key: value for key, value in nodes[highest].items() if key in _PLACING}
        for index in lowers:
            if not _PLACING & nodes[index].keys():
                nodes[index] = nodes[index] | place
    return nodes


def lod_group(name: str, count: int, parent: FileObject | None, visible: bool) -> list[FileObject]:
    """A group and a parent for each of its levels, since the bake knows levels by their parents."""
    group = FileObject(name, parent=parent, visible=visible, is_lod_group=True)
    names = (f"{name}_LOD{number}" for number in range(count))
    return [group, *(FileObject(each, parent=group, visible=visible) for each in names)]
