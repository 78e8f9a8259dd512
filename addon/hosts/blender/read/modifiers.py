"""Tags meshes so that what comes out of their modifiers tells where it came from."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....model.geometry import Floats, Origin
from ..data import attribute_arrays, attributes, meshes
from ..data.hidden import same_active_attributes
from ..data.modes import object_mode
from ..select.cutters import cutters_of

# Any type that is not listed, a future one included, takes the path that works for all.
# fmt: off
KEEP_TOPOLOGY = frozenset({
    "ARMATURE", "CAST", "CLOTH", "COLLISION", "CORRECTIVE_SMOOTH", "CURVE", "DATA_TRANSFER",
    "DISPLACE", "DYNAMIC_PAINT", "HOOK", "LAPLACIANDEFORM", "LAPLACIANSMOOTH", "LATTICE",
    "MESH_CACHE", "MESH_DEFORM", "NORMAL_EDIT", "PARTICLE_SYSTEM", "SHRINKWRAP", "SIMPLE_DEFORM",
    "SMOOTH", "SOFT_BODY", "SURFACE", "SURFACE_DEFORM", "UV_PROJECT", "UV_WARP",
    "VERTEX_WEIGHT_EDIT", "VERTEX_WEIGHT_MIX", "VERTEX_WEIGHT_PROXIMITY", "WARP", "WAVE",
    "WEIGHTED_NORMAL",
})
# fmt: on
# Modifiers copy the first. The second holds positions as colours, so that it is interpolated just
# as the result will be: Decimate does not interpolate vectors.
FACE_TAG = ".vertex_ao_face"
REST_TAG = ".vertex_ao_rest"


def may_rebuild(obj: Any) -> bool:
    """Whether the corners that `obj` shows can be other than those of its own mesh."""
    return obj.type == "MESH" and any(
        modifier.show_viewport and modifier.type not in KEEP_TOPOLOGY for modifier in obj.modifiers
    )


class _Tagged(NamedTuple):
    untraced: Origin
    first_tag: int


class Tracer:
    """Valid inside its `tracing` block."""

    def __init__(self, tagged: dict[Any, _Tagged]) -> None:
        self._tagged = tagged

    def origin(self, obj: Any, shown: Any) -> Origin | None:
        """Where the evaluated mesh `shown` came from. None if it has the corners of `obj.data`."""
        if not may_rebuild(obj):
            return None
        tagged = self._tagged[obj.data]
        origin, face_count = tagged.untraced, len(obj.data.polygons)
        face_tag, rest_tag = shown.attributes.get(FACE_TAG), shown.attributes.get(REST_TAG)
        if not (_is(face_tag, "INT", "FACE") and _is(rest_tag, "FLOAT_COLOR", "CORNER")):
            return origin
        faces = meshes.column(face_tag.data, "value", np.int32) - tagged.first_tag
        # Faces that a Boolean or a node brought in have no tag, or that of another mesh.
        faces[(faces < 0) | (faces >= face_count)] = -1
        if (faces < 0).all():
            return origin
        rest = meshes.column(rest_tag.data, "color", np.float32, 4)[:, :3].copy()
        if np.array_equal(faces, np.arange(face_count)) and np.array_equal(rest, _rest(origin)):
            return None  # as under Smooth by Angle
        corner_faces = np.repeat(faces, np.diff(meshes.face_starts(shown)))
        return dataclasses.replace(origin, faces=corner_faces, rest=rest)

    def drops_colors(self, obj: Any, shown: Any) -> bool:
        return may_rebuild(obj) and not _is(shown.attributes.get(REST_TAG), "FLOAT_COLOR", "CORNER")

    def shows_black(self, obj: Any, shown: Any) -> bool:
        """Whether the modifiers bring in faces that no colour of the mesh or a cutter reaches."""
        if not may_rebuild(obj) or self.drops_colors(obj, shown):
            return False
        alphas = meshes.column(shown.attributes[REST_TAG].data, "color", np.float32, 4)[:, 3]
        return bool((np.maximum.reduceat(alphas, meshes.face_starts(shown)[:-1]) == 0).any())


@contextmanager
def tracing(objects: Iterable[Any]) -> Iterator[Tracer]:
    """Evaluate and read the objects inside this block. It leaves nothing behind."""
    rebuilt = [obj for obj in objects if may_rebuild(obj)]
    tagged: dict[Any, _Tagged] = {}
    # An edit mesh has no bulk access to its attributes.
    with object_mode(rebuilt), ExitStack() as undo:
        first_tag = 1
        for mesh in dict.fromkeys(obj.data for obj in rebuilt):
            tagged[mesh] = _Tagged(_untraced(mesh), first_tag)
            rest = np.pad(_rest(tagged[mesh].untraced), ((0, 0), (0, 1)), constant_values=1)
            _tag(mesh, rest, undo, np.arange(len(mesh.polygons)) + first_tag)
            first_tag += len(mesh.polygons)
        # A bake makes these white, so their faces must not count as black.
        for mesh in {cutter.data for obj in rebuilt for cutter in cutters_of(obj)} - tagged.keys():
            if not mesh.is_editmode and not attributes.why_read_only(mesh):
                _tag(mesh, np.ones((len(mesh.loops), 4), np.float32), undo)
        yield Tracer(tagged)


def _tag(mesh: Any, rest: Floats, undo: ExitStack, faces: NDArray[Any] | None = None) -> None:
    undo.enter_context(same_active_attributes(mesh))
    undo.callback(_untag, mesh)
    if faces is not None:
        attribute_arrays.add(mesh, FACE_TAG, "INT", "FACE", faces)
    attribute_arrays.add(mesh, REST_TAG, "FLOAT_COLOR", "CORNER", rest)
    mesh.update_tag()


def _untag(mesh: Any) -> None:
    attributes = mesh.attributes
    for name in (FACE_TAG, REST_TAG):
        if name in attributes:
            attributes.remove(attributes[name])
    mesh.update_tag()


def _untraced(mesh: Any) -> Origin:
    source = meshes.read(mesh, with_normals=True)
    # The modifiers may mask out a broken vertex, and what is shown is then fit to bake.
    np.nan_to_num(source.positions, copy=False, posinf=0, neginf=0)
    return Origin(source, meshes.face_starts(mesh))


def _rest(origin: Origin) -> Floats:
    return origin.source.positions[origin.source.corner_vertices]


def _is(attribute: Any, data_type: str, domain: str) -> bool:
    return attribute is not None and (attribute.data_type, attribute.domain) == (data_type, domain)
