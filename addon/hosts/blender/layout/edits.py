"""Tells whether the artist has changed a copy since the add-on left it.

A stamp in the copy's record holds all of its contents. Renaming a copy and hiding it in the
viewport are no edits, and neither is what the add-on itself does to it.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import bpy

from ..data.journal import Changes, detached
from . import contents, copies, migration
from .contents import Fields, Links
from .copies import COPY, HIDDEN

# fmt: off
TRANSFORM = (
    "rotation_mode", "location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle",
    "scale", "delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale",
)
# fmt: on
_BLENDER_MAY_CHANGE = {*TRANSFORM, "matrix_parent_inverse", "parent_bone", "constraints"}
# Renaming a bone renames the vertex groups and the drivers' targets that are called after it.
_BLENDER_MAY_CHANGE |= {"vertex_groups", "animation_data", "mesh.key_playback"}
BLENDER = "{}.{}".format(*bpy.app.version)
_EDITED = "edited"  # a field that no object has, and so makes a stamp that never fits


class Inspector:
    """Reads each mesh once, however many copies share it. Drop it before any of them changes."""

    def __init__(self) -> None:
        self._meshes: dict[bpy.types.Mesh, tuple[Fields, Links]] = {}

    def stamp(self, copy: bpy.types.Object, *, edited: bool = False) -> dict[str, Any]:
        """The fields of its record that say what it holds now."""
        fields, links = self._read(copy)
        return {
            "name": copy.name,
            "blender": BLENDER,
            "contents": _text(fields | {_EDITED: True} if edited else fields),
            "links": links,
        }

    def is_edited(self, copy: bpy.types.Object) -> bool:
        if "contents" not in copy[COPY]:
            return migration.is_edited(copy)
        return bool(self.changes(copy))

    def changes(self, copy: bpy.types.Object) -> set[str]:
        """The fields that differ from the stamp."""
        record = copy[COPY]
        fields, links = self._read(copy)
        recorded = {path: block for path, block in record["links"].items() if block}
        changed = {"links"} if recorded != links else set()
        if (text := _text(fields)) == record["contents"]:
            return changed
        differing = _differing(copy, json.loads(record["contents"]), json.loads(text))
        # What Blender does to the source as well is no edit, such as renaming its parent's bone or
        # giving it the properties of a new version.
        is_upgraded = record["blender"] != BLENDER
        for source in copies.sources_of(copy)[:1] if differing else ():
            repeated = bpy.data.objects.get(record["key"].rpartition("/")[0], source)
            model, now = json.loads(_text(self._read(repeated)[0])), json.loads(text)
            differing = {
                name
                for name in differing
                if now.get(name) != model.get(name)
                or name == _EDITED
                or (not is_upgraded and (record["key"] or name not in _BLENDER_MAY_CHANGE))
            }
        return changed | differing

    def _read(self, obj: bpy.types.Object) -> tuple[Fields, Links]:
        links: Links = {}
        fields = contents.of_object(obj, links)
        if obj.get(HIDDEN, {}).get("hide_render", obj.hide_render):
            fields["hide_render"] = True
        if obj.type == "MESH":
            of_mesh, mesh_links = self._read_mesh(obj.data, obj.vertex_groups.keys())
            fields |= of_mesh
            links |= mesh_links
        elif obj.data:
            links["data"] = obj.data
        # The name of a custom property has 63 bytes at most.
        return fields, {f"{zlib.crc32(path.encode()):x}": block for path, block in links.items()}

    def _read_mesh(self, mesh: bpy.types.Mesh, groups: Sequence[str]) -> tuple[Fields, Links]:
        if mesh not in self._meshes:
            links: Links = {}
            with contents.readable(mesh) as shown:
                fields = contents.of_mesh(shown, links, groups)
                if shown.shape_keys:  # a duplicate has its own, which go with it
                    links["mesh.shape_keys"] = mesh.shape_keys
                    fields |= contents.of_shape_keys(mesh, links)
            self._meshes[mesh] = {f"mesh.{n}": each for n, each in fields.items()}, links
        return self._meshes[mesh]


def not_counted(meshes: Container[bpy.types.Mesh]) -> AbstractContextManager[None]:
    """What the block does to the copies that use these meshes is no edit."""
    return not_counted_on(o for o in bpy.data.objects if o.data in meshes and copies.is_copy(o))


@contextmanager
def not_counted_on(
    changed: Iterable[bpy.types.Object], changes: Changes | None = None
) -> Iterator[None]:
    before, edits = Inspector(), {}
    for copy in changed:
        if "contents" in copy[COPY]:
            edits[copy] = before.changes(copy)
        elif not migration.is_edited(copy):
            edits[copy] = set()
    yield
    after, changes = Inspector(), changes or Changes()
    for copy, edited in edits.items():
        record, stamp = detached(copy[COPY]), after.stamp(copy)
        if edited:  # only the artist's own changes stay different from the stamp
            old, new = json.loads(record["contents"]), json.loads(stamp["contents"])
            fields = {n: value for n, value in new.items() if n not in edited}
            stamp["contents"] = _text(fields | {n: old[n] for n in edited & old.keys()})
            stamp["links"] = record["links"] if "links" in edited else stamp["links"]
        changes.set_custom(copy, COPY, record | stamp | {"name": record.get("name", "")})


def stamped_transform(copy: bpy.types.Object) -> Fields | None:
    """The place that the add-on gave it, if the artist has moved it from there."""
    if "contents" not in copy[COPY]:
        return None
    before = json.loads(copy[COPY]["contents"])
    now = json.loads(_text(contents.of_object(copy, {}, TRANSFORM)))
    if _differing(copy, before, now).isdisjoint(TRANSFORM):
        return None
    declared = copy.bl_rna.properties
    defaults = {name: tuple(declared[name].default_array) for name in TRANSFORM[1:]}
    defaults["rotation_mode"] = declared["rotation_mode"].default
    return {name: before.get(name, defaults[name]) for name in TRANSFORM}


def stamp_transform(copy: bpy.types.Object, changes: Changes) -> None:
    """Record a copy's present place, which then no longer counts as an edit."""
    before, now = json.loads(copy[COPY]["contents"]), contents.of_object(copy, {}, TRANSFORM)
    fields = {name: value for name, value in before.items() if name not in TRANSFORM}
    fields |= {name: now[name] for name in TRANSFORM if name in now}
    changes.set_field(copy, COPY, "contents", _text(fields))


def _differing(copy: bpy.types.Object, before: Fields, now: Fields) -> set[str]:
    """The fields that differ, except for values that the copy's animation sets."""
    found = {name for name in before | now if before.get(name) != now.get(name)}
    for name, keyed in contents.animated(copy).items():
        declared = copy.bl_rna.properties.get(name)
        default = list(declared.default_array) if getattr(declared, "is_array", False) else None
        old, new = (each.get(name, default) if default else () for each in (before, now))
        if all(
            a == b for index, (a, b) in enumerate(zip(old, new, strict=True)) if index not in keyed
        ):
            found.discard(name)
    return found


def _text(fields: Fields) -> bytes:
    return json.dumps(fields, sort_keys=True, separators=(",", ":")).encode()
