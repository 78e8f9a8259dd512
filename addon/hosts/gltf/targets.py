"""The primitives that a bake writes, and the materials that draw them."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...baking.objects import BakedMesh
from ...model.geometry import Floats
from .container import Json
from .document import Document
from .meshes import Meshes
from .primitives import Primitive
from .ramp import material_users
from .scenes import Scenes


class Target(NamedTuple):
    primitive: Primitive
    entry: Json  # the primitive to change: that one's own entry, or a copy of it
    values: Floats  # (used vertices, channels) toned
    objects: tuple[str, ...]


def targets_of(
    document: Document, meshes: Meshes, scenes: Scenes, baked: Sequence[BakedMesh], split: bool
) -> Iterator[Target]:
    """With `split`, a baked node whose mesh has other users gets a copy of that mesh's entry."""
    users = Counter(obj.source for obj in scenes.nodes)
    for mesh in baked:
        assert isinstance(mesh.source, int)
        entry = document.entry("meshes", mesh.source)
        if split and users[mesh.source] > 1:
            users[mesh.source] -= 1
            entry = copy.deepcopy(entry)
            node = document.entry("nodes", scenes.nodes[mesh.users[0]])
            node["mesh"] = document.add("meshes", entry)
        names = tuple(obj.name for obj in mesh.users)
        for primitive, values in meshes.vertex_values(mesh.source, mesh.values):
            yield Target(primitive, entry["primitives"][primitive.place], values, names)


def materials_of(document: Document, primitive: Json) -> list[Json]:
    users = material_users(primitive)
    return [document.entry("materials", user["material"]) for user in users if "material" in user]
