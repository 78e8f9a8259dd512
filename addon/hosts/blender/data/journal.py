"""Changes to Blender's data that can be taken back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, ClassVar, Self, TypeVar

import bpy
import numpy as np

from .id_properties import store

Block = TypeVar("Block", bound=bpy.types.ID)

FLAGS = ("hide_viewport", "hide_render")
Flags = tuple[bool, bool]  # the values of FLAGS


class Changes(ExitStack):
    """Takes back all that was done through it, last first, when its block ends."""

    _open: ClassVar[int] = 0

    def __enter__(self) -> Self:
        Changes._open += 1
        return self

    def __exit__(self, *details: Any) -> bool | None:
        try:
            return super().__exit__(*details)
        finally:
            Changes._open -= 1

    @classmethod
    def are_pending(cls) -> bool:
        """Whether the scene is in a passing state, to which no handler may react."""
        return cls._open > 0

    def set(self, owner: Any, name: str, value: Any) -> None:
        before = getattr(owner, name)
        # Each assignment makes Blender notify the whole file.
        if before != value and frozen(before) != frozen(value):
            self.callback(setattr, owner, name, _assignable(before))
            setattr(owner, name, value)

    def keep(self, owner: Any, *names: str) -> None:
        """Put these properties back, last first, if something else changes them."""
        for name in names:
            self.callback(_put_back, owner, name, _assignable(getattr(owner, name)))

    def set_custom(self, owner: Any, name: str, value: Any) -> None:
        """Set a custom property of a data-block. None removes it."""
        self.callback(store, owner, name, detached(owner.get(name)))
        store(owner, name, value)

    def set_field(self, block: bpy.types.ID, group: str, name: str, value: Any) -> None:
        """The same inside a group, which is looked up again since Blender frees a replaced one."""
        before = detached(block[group].get(name))
        self.callback(lambda: store(block[group], name, before))
        store(block[group], name, value)

    def set_flags(self, wanted: dict[bpy.types.Object, Flags]) -> None:
        """Disable or enable objects in viewports and in renders."""
        before = {obj: (obj.hide_viewport, obj.hide_render) for obj in wanted}
        if changed := [obj for obj in wanted if wanted[obj] != before[obj]]:
            self.callback(_set_flags, {obj: before[obj] for obj in changed})
            _set_flags({obj: wanted[obj] for obj in changed})

    def set_eye(self, obj: bpy.types.Object, closed: bool, layer: bpy.types.ViewLayer) -> None:
        if obj.hide_get(view_layer=layer) != closed:
            self.callback(obj.hide_set, not closed, view_layer=layer)
            obj.hide_set(closed, view_layer=layer)

    def link(self, members: Any, block: bpy.types.ID) -> None:
        """Add to the `objects` or the `children` of a collection."""
        members.link(block)
        self.callback(members.unlink, block)

    def unlink(self, members: Any, block: bpy.types.ID) -> None:
        members.unlink(block)
        self.callback(members.link, block)


class Journal(Changes):
    """Changes that stay if all of them succeed. A deletion cannot be taken back, so it waits."""

    def __init__(self) -> None:
        super().__init__()
        self.made: set[bpy.types.ID] = set()
        self.discarded: set[bpy.types.ID] = set()
        self.mesh_names: dict[bpy.types.Mesh, str] = {}  # which are free after the deletions
        self.callback(_remove, self.made)

    def new(self, block: Block) -> Block:
        self.made.add(block)
        return block

    def discard(self, blocks: Iterable[bpy.types.ID]) -> None:
        """Delete these in the end. A mesh is deleted only if nothing uses it then."""
        self.discarded.update(blocks)


@contextmanager
def all_or_nothing() -> Iterator[Journal]:
    with Journal() as journal:
        in_layer = bpy.context.view_layer.objects  # which deselects what is hidden or unlinked
        journal.callback(_select, list(in_layer.selected), in_layer.active)
        yield journal
        journal.pop_all()
        blocks = journal.made | journal.discarded
        meshes = {block for block in blocks if isinstance(block, bpy.types.Mesh)}
        # Blender takes much longer over objects and meshes together.
        _remove(journal.discarded - meshes)
        unused = {mesh for mesh in meshes if not mesh.users}
        names = [(mesh, name) for mesh, name in journal.mesh_names.items() if mesh not in unused]
        _remove(unused)
        for mesh, name in names:
            mesh.name = name


def frozen(value: Any) -> Any:
    """A vector or an array is a view of Blender's data, and would change with it."""
    is_array = hasattr(value, "__len__") and not isinstance(value, str | set)
    return tuple(map(frozen, value)) if is_array else value


def detached(value: Any) -> Any:
    """The value of a custom property, in a form that outlives it and that Blender takes back."""
    if hasattr(value, "items"):
        return (
            value if isinstance(value, bpy.types.ID) else {n: detached(v) for n, v in value.items()}
        )
    if isinstance(value, list):  # which may hold an empty group, but not None, for a deleted object
        return [{} if each is None else detached(each) for each in value]
    return value.to_list() if hasattr(value, "to_list") else value


def _remove(blocks: set[bpy.types.ID]) -> None:
    if blocks:  # Blender would build its dependency graph anew even for none
        bpy.data.batch_remove(blocks)


def _select(objects: Iterable[bpy.types.Object], active: bpy.types.Object | None) -> None:
    bpy.context.view_layer.objects.active = active
    for obj in objects:
        obj.select_set(True)


def _put_back(owner: Any, name: str, before: Any) -> None:
    if frozen(getattr(owner, name)) != frozen(before):
        setattr(owner, name, before)


def _assignable(value: Any) -> Any:
    """Blender reads a nested tuple as columns, where a matrix gives rows."""
    return value.copy() if hasattr(value, "transposed") else frozen(value)


def _set_flags(wanted: dict[bpy.types.Object, Flags]) -> None:
    """Blender visits every collection's members after each assignment, so only the last is one."""
    objects = bpy.data.objects
    places = [(index, wanted[obj]) for index, obj in enumerate(objects) if obj in wanted]
    column = np.empty(len(objects), np.bool_)
    for number, flag in enumerate(FLAGS):
        objects.foreach_get(flag, column)
        for index, flags in places:
            column[index] = flags[number]
        objects.foreach_set(flag, column)
    for obj in wanted:
        obj.update_tag(refresh={"OBJECT"})  # or its evaluated twin would keep the old switches
    for each in {obj, *(other for other in wanted if other.library)}:  # which bulk access skips
        each.hide_viewport, each.hide_render = wanted[each]
