"""A model file's objects as plain records, whatever the format."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.job import bounds
from ..model.geometry import Doubles, Floats, Mesh
from ..model.lighting import Lamp


class Pose(NamedTuple):
    mesh: Mesh
    matrices: Doubles


@dataclass(frozen=True, eq=False)
class FileObject:
    name: str
    mesh: Mesh | None = None  # with normals, and no vertex that is in no triangle
    matrices: Doubles = field(default_factory=lambda: np.eye(4)[None])  # (instances, 4, 4); Z is up
    # The stored mesh that takes the values. Its users' meshes may differ in pose, not in corners.
    source: Hashable = None
    parent: FileObject | None = None
    role: str = "AUTO"
    takes_detail: bool = True
    visible: bool = True
    poses: tuple[Pose, ...] = ()  # under `pose=ANIMATED`; all objects with a mesh have as many
    is_lod_group: bool = False
    lamp: Lamp | None = None
    camera: Doubles | None = None  # where it stands, if it is one

    @property
    def face_count(self) -> int:
        return len(self.mesh.triangles) if self.mesh else 0

    @cached_property
    def box(self) -> Doubles:
        """The lowest and the highest corner in world space; NaN if anything is not finite."""
        assert self.mesh is not None
        boxes = np.array([bounds(self.mesh, matrix) for matrix in self.matrices])
        return np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])


class BakedMesh(NamedTuple):
    source: Hashable
    users: list[FileObject]  # under `shared=SPLIT`, one; there is an entry for each baked user
    values: Floats  # (corners, channels) toned; one column serves red, green and blue alike
