"""The primitives that a bake writes, and the materials that draw them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...baking.objects import BakedMesh
from ...model.geometry import Floats
from ...model.remarks import quoted
from . import draco
from .container import Json
from .document import Document
from .material_uses import material_users
from .primitives import Primitive
from .scenes import Scenes


class BakedPrimitive(NamedTuple):
    primitive: Primitive
    entry: Json  # the primitive to change: the entry that was read, or a copy of it
    values: Floats  # (used vertices, channels) toned
    objects: tuple[str, ...]
    mesh: Json  # the entry that holds `entry`


def targets_of(scenes: Scenes, baked: Sequence[BakedMesh], split: bool) -> Iterator[BakedPrimitive]:
    """Each is ready for one more attribute, and so is no longer compressed with Draco.

    With `split`, a baked node whose mesh has other users gets a copy of that mesh's entry.
    """
    draco.decode(scenes.document, (p for m in baked for p in scenes.meshes.primitives(m.source)))
    for mesh in baked:
        entry = scenes.document.entry("meshes", mesh.source)
        entry = scenes.single_user_mesh(mesh.users[0]) if split else entry
        names = tuple(obj.name for obj in mesh.users)
        for primitive, values in scenes.meshes.vertex_values(mesh.source, mesh.values):
            yield BakedPrimitive(
                primitive, entry["primitives"][primitive.place], values, names, entry
            )


def names_of(materials: Sequence[Json]) -> str:
    return quoted(each.get("name", "") for each in materials)


def materials_of(document: Document, primitive: Json) -> list[Json]:
    users = material_users(primitive)
    return [document.entry("materials", user["material"]) for user in users if "material" in user]
