"""The look of a source: all that its copies take from it besides its shape and its place.

A copy records the look that it was made from, and is behind its source once that has changed.
"""

from __future__ import annotations

import functools
import json
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import bpy

from ....model.maps import CHANNELS, letters_of
from ....model.roles import NO_DETAIL
from ..data import destinations, records
from ..data.fingerprint import checksum
from ..data.hidden import is_hidden_field
from ..data.journal import frozen
from ..data.poses import armature_modifiers
from ..data.records import Record
from ..data.roles import takes_detail
from ..layout import contents
from ..layout.contents import Fields, Links
from ..layout.copies import COPY
from ..read.shapes import shown_mesh
from ..read.staging import outline_modifiers

# fmt: off
FOLLOWED = (
    "color", "pass_index", "display_type", "empty_display_type", "empty_display_size",
    "visible_camera", "visible_diffuse", "visible_glossy", "visible_transmission",
    "visible_volume_scatter", "visible_shadow", "is_holdout", "is_shadow_catcher",
)
# fmt: on
_TAKEN = ("parent", "parent_bone", "constraints", "animation_data")
BASE = ""  # the key of everything in a look that no bake has written

# Checksums of BASE, and of each channel in which a source holds a bake of its own. Those are kept
# apart, since they do not matter to a copy that writes over them.
Look = dict[str, int]


def of_mesh(evaluated: bpy.types.Object) -> int:
    """A checksum of the mesh that an object shows, without the attributes that it has baked."""
    original, links = evaluated.original, Links()
    baked = {each.attribute for each in mesh_records(original)}
    with shown_mesh(evaluated) as mesh:
        fields = contents.of_mesh(mesh, links, original.vertex_groups.keys(), skipped=baked)
    slots = [slot.material and slot.material.name for slot in evaluated.material_slots]
    layers = {name: each for name, each in fields["layers"].items() if not is_hidden_field(name)}
    return _checksum([layers, fields["rendered"], slots, _beside_layers(fields)], {})


def of_layers(mesh: bpy.types.Mesh, groups: Sequence[str]) -> str:
    """A checksum of a mesh without its materials, as text, since a property holds 31 bits."""
    fields = contents.of_mesh(mesh, Links(), groups)
    return f"{_checksum([fields['layers'], fields['rendered'], _beside_layers(fields)], {}):x}"


def of_object(obj: bpy.types.Object, *, rendered: bool) -> int:
    links = Links()
    fields, animated = contents.of_object(obj, links, _TAKEN), contents.animated(obj)
    # These count even at their defaults, which Blender declares otherwise from version to version.
    fields |= {name: frozen(getattr(obj, name)) for name in (*FOLLOWED, "parent_type")}
    fields = {name: value for name, value in fields.items() if name not in animated}
    if not takes_detail(obj):
        fields[NO_DETAIL] = True
    live = (*armature_modifiers(obj), *outline_modifiers(obj))
    modifiers = [contents.of_struct(each, links) for each in live]
    if obj.type == "MESH":
        fields |= contents.of_shape_keys(obj.data, links)
    elif obj.data:
        links["data"] = obj.data
    return _checksum([fields, modifiers, rendered, obj.vertex_groups.keys()], links)


def channels_of(written: Iterable[Record]) -> set[str]:
    """The keys of the channels that these bakes write in full."""
    return {
        f"{record.attribute}/{letter}"
        for record in written
        if not record.settings.only_selected
        for letter in letters_of(record.settings)
    }


class BakedChannels:
    """Reads each mesh once. Drop it before any of them is written."""

    def __init__(self) -> None:
        self._known: dict[tuple[bpy.types.Mesh, str], Look] = {}

    def of(self, members: Iterable[bpy.types.Object], covered: Collection[str]) -> Look:
        """The part of a look that these objects' own bakes give, without the `covered` keys."""
        found: Counter[str] = Counter()
        baked = ((obj.data, record.attribute) for obj in members for record in mesh_records(obj))
        for mesh, attribute in dict.fromkeys(baked):
            if (mesh, attribute) not in self._known:
                with contents.readable(mesh) as shown:
                    colors = destinations.named(shown, attribute).read()
                self._known[mesh, attribute] = {
                    f"{attribute}/{letter}": checksum(colors[:, CHANNELS[letter]])
                    for letter in "RGBA"
                }
            found.update(self._known[mesh, attribute])
        return {key: value for key, value in found.items() if key not in covered}


class SourceLooks:
    """The looks of one bake's sources as they were read. It refers to none of Blender's data."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[int, list[int]]] = {}

    def add(self, source: bpy.types.Object, base: int, members: Iterable[bpy.types.Object]) -> None:
        self._known[source.session_uid] = base, [obj.session_uid for obj in members]

    def reader(self) -> Callable[[Sequence[bpy.types.Object]], Look]:
        """Gives the look of a copy of some sources, with the bakes that they hold by now."""
        living, channels = {obj.session_uid: obj for obj in bpy.data.objects}, BakedChannels()

        @functools.cache
        def look_of(*sources: int) -> Look:
            bases, members = zip(*(self._known[uid] for uid in sources), strict=True)
            objects = (living[uid] for uids in members for uid in uids if uid in living)
            return {BASE: sum(bases)} | channels.of(objects, ())

        return lambda sources: look_of(*(source.session_uid for source in sources))


def shows_through(record: Record, covered: Collection[str]) -> bool:
    """Whether some channel of a source's bake reaches a copy whose own bakes have `covered`."""
    return any(f"{record.attribute}/{each}" not in covered for each in letters_of(record.settings))


def recorded(copy: bpy.types.Object) -> Look | None:
    """The look that a copy was made from. Release 0.2.0 recorded none."""
    text = copy[COPY].get("look")
    return json.loads(text) if text else None


def as_recorded(look: Look) -> bytes:
    return json.dumps(look).encode()


def forget(copy: bpy.types.Object, attribute: str, letters: str) -> None:
    """Note that these channels of the copy no longer come from a bake of its source."""
    if look := recorded(copy):
        gone = {f"{attribute}/{letter}" for letter in letters}
        copy[COPY]["look"] = as_recorded(
            {key: each for key, each in look.items() if key not in gone}
        )


def differs(now: Look, before: Mapping[str, int]) -> bool:
    return any(before.get(key) != value for key, value in now.items())


def mesh_records(obj: bpy.types.Object) -> list[Record]:
    return records.records_of(obj.data) if obj.type == "MESH" else []


def _beside_layers(fields: Fields) -> Fields:
    """Only the fields that are the same in an original mesh and in its evaluated one."""
    wanted = {"counts", "normals", "weights"}
    return {name: each for name, each in fields.items() if name in wanted or name.startswith("[")}


def _checksum(values: Any, links: Links) -> int:
    names = {path: block.name for path, block in links.items()}
    return zlib.crc32(json.dumps([values, names], sort_keys=True).encode())
