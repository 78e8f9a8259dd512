"""Tags meshes so that what comes out of their modifiers tells where it came from."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np

from ...arrays.transfer import Origin, Source
from .stack import may_rebuild

# Modifiers copy face attributes and interpolate corner attributes, as they will the colours.
FACE_TAG = ".vertex_ao_face"
REST_TAG = ".vertex_ao_rest"


@dataclasses.dataclass(frozen=True)
class _Tagged:
    source: Source
    first_tag: int


class Tracer:
    """Valid inside its `tracing` block."""

    def __init__(self, tagged: dict[Any, _Tagged]) -> None:
        self._tagged = tagged

    def origin(self, obj: Any, shown: Any) -> Origin | None:
        """Where `shown`, the evaluated mesh of `obj`, came from. None if it has the same corners."""
        if not may_rebuild(obj):
            return None
        tagged = self._tagged[obj.data]
        source = tagged.source
        face_tag, rest_tag = shown.attributes.get(FACE_TAG), shown.attributes.get(REST_TAG)
        if not (_is(face_tag, "INT", "FACE") and _is(rest_tag, "FLOAT_VECTOR", "CORNER")):
            return Origin(source)
        faces = _read(face_tag.data, "value", np.int32) - tagged.first_tag
        # Faces that a Boolean or a node brought in have no tag, or that of another mesh.
        faces[(faces < 0) | (faces >= len(source.face_starts) - 1)] = -1
        if (faces < 0).all():
            return Origin(source)
        rest = _read(rest_tag.data, "vector", np.float32, 3)
        if np.array_equal(faces, np.arange(len(source.face_starts) - 1)) and np.array_equal(
            rest, source.positions[source.corner_vertices]
        ):
            return None  # such as Smooth by Angle
        return Origin(source, np.repeat(faces, np.diff(_face_starts(shown))), rest)


@contextmanager
def tracing(objects: Iterable[Any]) -> Iterator[Tracer]:
    """Evaluate and read the objects inside this block. It leaves nothing behind."""
    meshes = list(dict.fromkeys(obj.data for obj in objects if may_rebuild(obj)))
    tagged: dict[Any, _Tagged] = {}
    with ExitStack() as undo:
        if any(mesh.is_editmode for mesh in meshes):
            # An edit mesh has no bulk access to its attributes.
            bpy.ops.object.mode_set(mode="OBJECT")
            undo.callback(bpy.ops.object.mode_set, mode="EDIT")
        first_tag = 1
        for mesh in meshes:
            tagged[mesh] = _Tagged(_source(mesh), first_tag)
            undo.callback(_untag, mesh, _active_attribute(mesh))
            _tag(mesh, tagged[mesh])
            first_tag += len(mesh.polygons)
        yield Tracer(tagged)


def _tag(mesh: Any, tagged: _Tagged) -> None:
    source = tagged.source
    faces = np.arange(len(mesh.polygons), dtype=np.int32) + tagged.first_tag
    mesh.attributes.new(FACE_TAG, "INT", "FACE").data.foreach_set("value", faces)
    rest = source.positions[source.corner_vertices].ravel()
    mesh.attributes.new(REST_TAG, "FLOAT_VECTOR", "CORNER").data.foreach_set("vector", rest)
    mesh.update_tag()


def _untag(mesh: Any, active: str) -> None:
    for name in (FACE_TAG, REST_TAG):
        if name in mesh.attributes:
            mesh.attributes.remove(mesh.attributes[name])
    if active and _active_attribute(mesh) != active:
        mesh.attributes.active = mesh.attributes[active]
    mesh.update_tag()


def _active_attribute(mesh: Any) -> str:
    return str(mesh.attributes.active.name) if mesh.attributes.active else ""


def _source(mesh: Any) -> Source:
    return Source(
        positions=_read(mesh.vertices, "co", np.float32, 3),
        corner_vertices=_read(mesh.loops, "vertex_index", np.int32).view(np.uint32),
        triangles=_read(mesh.loop_triangles, "loops", np.uint32, 3),
        normals=_read(mesh.corner_normals, "vector", np.float32, 3),
        face_starts=_face_starts(mesh),
    )


def _face_starts(mesh: Any) -> Any:
    starts = _read(mesh.polygons, "loop_start", np.int32)
    return np.append(starts, len(mesh.loops)).astype(np.uint32)


def _is(attribute: Any, data_type: str, domain: str) -> bool:
    return attribute is not None and (attribute.data_type, attribute.domain) == (data_type, domain)


def _read(collection: Any, name: str, dtype: type, width: int = 1) -> Any:
    values: Any = np.empty(len(collection) * width, dtype)
    collection.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values
