"""The file's scenes as lists of plain objects."""

from __future__ import annotations

import copy
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from ...baking.levels import GROUP_PROPERTY, GROUP_TYPE
from ...baking.objects import FileObject, Pose
from ...model.maps import needs_lamps
from ...model.roles import NO_DETAIL, PROPERTY, stored_role
from ...model.settings import Settings
from .. import FormatError
from .animations import animated_nodes, posed_nodes
from .container import Json
from .document import Document, extension, reading
from .lamps import lamp_of
from .lods import Levels, lod_group, lower_levels, placed_nodes
from .meshes import Meshes
from .transforms import Z_UP, Transforms


class Scenes:
    """An object's `source` is the index of its mesh."""

    def __init__(self, document: Document, settings: Settings) -> None:
        self.document, self.meshes = document, Meshes(document, settings)
        self._reads_lamps = needs_lamps(settings)
        self._names = _Names()
        self._objects: dict[int | None, FileObject] = {}
        self._groups: dict[int, list[FileObject]] = {}  # by the node of the highest level
        self._holders: dict[int, FileObject] = {}  # the parent of each level, by its node
        with reading("an animation or its skin"), np.errstate(all="ignore"):
            resting = _resting_skins(document, settings.pose)
            posed = posed_nodes(document, settings.quality) if settings.pose == "ANIMATED" else []
        with reading("a node"), np.errstate(all="ignore"):
            self._levels = lower_levels(document)
            self._parents = _parents(document, self._levels)
            states = [
                (document.tree.get("nodes", []), resting),
                *((nodes, set()) for nodes in posed),
            ]
            self._states = [
                (
                    nodes,
                    Transforms(document, placed_nodes(nodes, self._levels), self._parents, skins),
                )
                for nodes, skins in states
            ]
            names = [self._name(*each) for each in enumerate(document.tree.get("nodes", ()))]
            for index in self._parents:
                with reading(f"node {index}"):
                    self._objects[index] = self._object(index, names[index])
        self._nodes = {obj: index for index, obj in self._objects.items()}
        self._users = Counter(obj.source for obj in self._nodes)
        with reading("a scene"):
            self.scenes = self._scenes()

    def single_user_mesh(self, obj: FileObject) -> Json:
        """The entry of the object's mesh. If other nodes use that, its node gets a copy."""
        entry = self.document.entry("meshes", obj.source)
        if self._users[obj.source] > 1:
            self._users[obj.source] -= 1
            entry = copy.deepcopy(entry)
            node = self.document.entry("nodes", self._nodes[obj])
            node["mesh"] = self.document.add("meshes", entry)
        return entry

    def _name(self, index: int, node: Json) -> str:
        mesh = self.document.entry("meshes", node["mesh"]) if "mesh" in node else {}
        return self._names.unique(node.get("name") or mesh.get("name") or f"Node_{index}")

    def _object(self, index: int, name: str) -> FileObject:
        node, parent = self.document.entry("nodes", index), self._objects.get(self._parents[index])
        extras = node["extras"] if isinstance(node.get("extras"), dict) else {}
        shown = extension(node, "KHR_node_visibility").get("visible", True)
        parent = self._holders.get(index, parent)
        visible = shown and (parent is None or parent.visible)
        if lowers := self._levels.get(index):
            group = self._groups[index] = lod_group(name, 1 + len(lowers), parent, visible)
            parent = group[1]
            self._holders.update(zip(lowers, group[2:], strict=True))
        common: Json = {
            "parent": parent,
            "role": stored_role(extras.get(PROPERTY)),
            "takes_detail": not extras.get(NO_DETAIL),
            "is_lod_group": extras.get(GROUP_PROPERTY) == GROUP_TYPE,
            "visible": visible,
        }
        if self._reads_lamps:
            common["lamp"] = lamp_of(self.document, node, self._states[0][1].of_node(index))
        if "camera" in node:
            common["camera"] = self._states[0][1].of_node(index)[:3, 3]
        if "mesh" not in node:
            return FileObject(name, **common)
        still, *poses = (
            Pose(
                self.meshes.shape(node["mesh"], nodes[index].get("weights"), placed.joints(index)),
                placed.of_mesh(index) @ Z_UP.T,  # the shape is upright already
            )
            for nodes, placed in self._states
        )
        return FileObject(name, *still, int(node["mesh"]), poses=tuple(poses), **common)

    def _scenes(self) -> list[list[FileObject]]:
        """What no scene shows is baked as a separate scene."""
        roots = [
            i for i, above in self._parents.items() if above is None and i not in self._holders
        ]
        listed = [scene.get("nodes", ()) for scene in self.document.tree.get("scenes", ())]
        scenes = [self._below(nodes) for nodes in listed or [roots]]
        shown = {obj.source for scene in scenes for obj in scene}
        for root in roots:
            scenes.append([obj for obj in self._below([root]) if obj.source not in shown])
        used = {obj.source for obj in self._objects.values()}
        for index, mesh in enumerate(self.document.tree.get("meshes", ())):
            if index not in used:
                name = self._names.unique(mesh.get("name") or f"Mesh_{index}")
                scenes.append([FileObject(name, self.meshes.shape(index), np.eye(4)[None], index)])
        return [scene for scene in scenes if scene]

    def _below(self, roots: Iterable[int]) -> list[FileObject]:
        nodes = sorted({index for index, _ in _walk(self.document, roots, self._levels)})
        return [obj for i in nodes for obj in (*self._groups.get(i, ()), self._objects[i])]


class _Names:
    """Tells equal names apart as Blender's importer does, by ".001" and so on."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._numbers: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(1))

    def unique(self, wanted: object) -> str:
        name = stem = str(wanted)
        while name in self._taken:
            name = f"{stem}.{next(self._numbers[stem]):03}"
        self._taken.add(name)
        return name


def _resting_skins(document: Document, pose: str) -> set[int]:
    """Skins that have a joint in common are one armature, so they rest together."""
    skins = [set(skin["joints"]) for skin in document.tree.get("skins", ())]
    if pose in ("CURRENT", "REST"):
        return set(range(len(skins))) if pose == "REST" else set()
    moving = animated_nodes(document) if skins else set()
    moving = moving.union(*(joints for joints in skins if joints & moving))
    return {index for index, joints in enumerate(skins) if joints & moving}


def _walk(
    document: Document, roots: Iterable[int], levels: Levels
) -> Iterator[tuple[int, int | None]]:
    """Each node below these with its parent. A lower level shares the parent of the highest."""
    found: list[tuple[int, int | None]] = [(root, None) for root in dict.fromkeys(roots)]
    for index, parent in found:
        children = document.entry("nodes", index).get("children", ())
        yield index, parent
        found += [(child, index) for child in dict.fromkeys(children)]
        found += [(lower, parent) for lower in levels.get(index, ())]


def _parents(document: Document, levels: Levels) -> dict[int, int | None]:
    nodes = document.tree.get("nodes", ())
    children: dict[int, int] = {}
    for index, node in enumerate(nodes):
        for child in node.get("children", ()):
            if children.setdefault(child, index) != index:
                raise FormatError(f"Node {child} has two parents")
    placed = {*children, *itertools.chain(*levels.values())}
    parents = dict(_walk(document, (i for i in range(len(nodes)) if i not in placed), levels))
    if len(parents) < len(nodes):
        raise FormatError("Some of its nodes are their own ancestors")
    return parents
