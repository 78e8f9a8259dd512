"""Which objects a call names, and which of a file's are then baked and which cast."""

from __future__ import annotations

import fnmatch
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ..model.errors import BakeError
from ..model.maps import occluders_of
from ..model.remarks import NO_FACES, NOT_FINITE, Remark, Remarks
from ..model.roles import ALWAYS_CASTS, may_cast, why_not_baked
from ..model.settings import Settings
from .casting import Visibility, visibilities
from .levels import Object
from .objects import FileObject


def matching(scene: Sequence[Object], patterns: Sequence[str]) -> list[Object]:
    """The objects that the patterns name."""
    return [
        obj
        for obj in scene
        if any(obj.name == text or fnmatch.fnmatchcase(obj.name, text) for text in patterns)
    ]


def named(scene: Sequence[Object], patterns: Sequence[str]) -> list[Object]:
    """The objects that the patterns match. Raises BakeError if there is none."""
    if not (found := matching(scene, patterns)):
        raise BakeError(f"No object's name matches {' or '.join(patterns)}")
    return found


def descendants(scene: Iterable[Any], parents: Iterable[Any]) -> Iterator[Any]:
    """All that hangs from these objects. Blender's `children` would scan the file for each."""
    children, pending = defaultdict(list), list(parents)
    for obj in scene:
        children[obj.parent].append(obj)
    while pending:
        yield from (below := children.pop(pending.pop(), []))
        pending += below


def choose(
    scene: Sequence[FileObject], patterns: Sequence[str], settings: Settings, skipped: Remarks
) -> tuple[list[FileObject], dict[FileObject, Visibility]]:
    """The objects to bake, and all that take part, with the baked ones first."""
    chosen = _chosen(scene, patterns, settings, skipped)
    solid = [obj for obj in scene if obj.mesh and _is_sound(obj, obj in chosen, skipped)]
    baked = []
    for obj in filter(chosen.__contains__, solid):
        if reason := why_not_baked(obj.name, obj.role):
            skipped.add(reason, obj.name)
        else:
            baked.append(obj)

    def casts(obj: FileObject) -> bool:
        in_pool = obj in chosen if occluders_of(settings) == "SELECTED" else obj.visible
        return obj.role in ALWAYS_CASTS or (in_pool and may_cast(obj.name, obj.role))

    casting = () if occluders_of(settings) == "SELF" else filter(casts, solid)
    return baked, visibilities(baked, casting, settings)


def _chosen(
    scene: Sequence[FileObject], patterns: Sequence[str], settings: Settings, skipped: Remarks
) -> set[FileObject]:
    if not patterns:
        if hidden := [obj.name for obj in scene if obj.mesh and not obj.visible]:
            skipped.add(Remark("hidden", "hidden", "To bake it, name it with --objects"), *hidden)
        return {obj for obj in scene if obj.visible}
    parents = matching(scene, patterns)
    below = descendants(scene, parents) if settings.children else ()
    return {*parents, *(child for child in below if child.visible)}


def _is_sound(obj: FileObject, chosen: bool, skipped: Remarks) -> bool:
    assert obj.mesh is not None
    if not len(obj.mesh.triangles) or not len(obj.matrices):
        if chosen:
            skipped.add(NO_FACES, obj.name)
    elif not np.isfinite(obj.box).all():
        skipped.add(NOT_FINITE, obj.name)
    else:
        return True
    return False
