"""Blender's objects as the rules of names and roles see them."""

from __future__ import annotations

from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Vector

from ....baking.levels import GROUP_PROPERTY, GROUP_TYPE
from ....model.geometry import Doubles
from ..data.roles import role_of
from . import copies


class SceneObject(NamedTuple):
    obj: bpy.types.Object

    @property
    def name(self) -> str:
        return copies.name_in_layout(self.obj)

    @property
    def role(self) -> str:
        return role_of(self.obj)

    @property
    def parent(self) -> SceneObject | None:
        parent = self.obj.parent
        if parent and copies.COPY in parent and not copies.key_of(parent):
            parent = next(iter(copies.sources_of(parent)), parent)
        return parent and SceneObject(parent)

    @property
    def is_lod_group(self) -> bool:
        return bool(self.obj.get(GROUP_PROPERTY) == GROUP_TYPE)

    @property
    def face_count(self) -> int:
        return len(self.obj.data.polygons) if self.obj.type == "MESH" else 0

    @property
    def box(self) -> Doubles:
        return np.array([self.obj.matrix_world @ Vector(self.obj.bound_box[i]) for i in (0, 6)])
