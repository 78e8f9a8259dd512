"""Read each evaluated mesh once, however many objects and instances show it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import bpy
import numpy as np

from ....model.geometry import Doubles, Mesh
from ....model.maps import colorings_of, letters_of
from ....model.remarks import Remark
from ....model.settings import Settings
from ..data import meshes
from .materials.gaps import Gaps
from .materials.reader import MaterialReader
from .materials.seams import Seams


@dataclass(frozen=True, eq=False)
class Shape:
    mesh: Mesh
    finite: bool
    all_smooth: bool = False  # its normals follow from its faces alone
    gaps: Gaps | None = None  # these four are as in `Dressed`
    remarks: tuple[Remark, ...] = ()
    shadowless: bool = False
    seams: tuple[Seams, ...] = ()

    def is_finite_at(self, matrix: Doubles) -> bool:
        return self.finite and bool(np.isfinite(matrix).all())


def is_plain(obj: bpy.types.Object) -> bool:
    """Whether it shows just its own mesh at its own transform, and so needs no evaluating."""
    if obj.type != "MESH" or obj.instance_type != "NONE":
        return False
    moves = obj.parent or obj.constraints or obj.animation_data or obj.rigid_body
    return not (moves or obj.modifiers or obj.data.shape_keys or obj.data.is_editmode)


def evaluated_of(obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> bpy.types.Object:
    """A plain object that is hidden stands for itself, which spares revealing a whole layout."""
    return obj.evaluated_get(depsgraph) if obj.visible_get() or not is_plain(obj) else obj


def matrix_of(placed: bpy.types.Object | bpy.types.DepsgraphObjectInstance) -> Doubles:
    """Blender does not keep `matrix_world` current on an object that it does not evaluate."""
    matrix = placed.matrix_world if getattr(placed, "is_evaluated", True) else placed.matrix_basis
    return np.array(matrix, np.float64, order="C")


@contextmanager
def shown_mesh(evaluated: bpy.types.Object) -> Iterator[bpy.types.Mesh]:
    """An evaluated object's mesh, which in Edit Mode has to be made first."""
    if not evaluated.data.is_editmode and evaluated.data.vertices:
        yield evaluated.data
        return
    try:
        yield evaluated.to_mesh()
    finally:
        evaluated.to_mesh_clear()


def may_feed_back(settings: Settings) -> bool:
    """Whether a material could turn what this bake writes into colour or opacity."""
    return bool(colorings_of(settings)) or "A" in letters_of(settings)


def material_override(settings: Settings) -> bpy.types.Material | None:
    return bpy.context.view_layer.material_override if colorings_of(settings) else None


class ShapeReader:
    def __init__(self, settings: Settings) -> None:
        self._materials = MaterialReader(settings, settings if may_feed_back(settings) else None)
        self._override = material_override(settings)
        self._shapes: dict[tuple[object, ...], Shape] = {}
        self._still: dict[tuple[object, ...], Shape] = {}  # those that no pose can change

    def forget_moving(self) -> None:
        self._shapes = dict(self._still)

    def read(self, evaluated: bpy.types.Object, *, baked: bool = False) -> Shape:
        """Read the baked objects first: only they need normals, and the others can share them."""
        # Cycles is given the originals, which also hold the values that animation has set.
        materials = [slot.material and slot.material.original for slot in evaluated.material_slots]
        materials = [self._override] if self._override else materials
        # The number guards against an address that another mesh has taken over.
        key = (evaluated.data.as_pointer(), evaluated.data.original.session_uid, *materials)
        if key not in self._shapes or (baked and self._shapes[key].mesh.normals is None):
            original = evaluated.original
            with shown_mesh(evaluated) as mesh:
                stored = original.data if original.type == "MESH" else mesh
                self._shapes[key] = self._read(mesh, stored, materials, baked)
            if original.type == "MESH" and not original.modifiers and not original.data.shape_keys:
                self._still[key] = self._shapes[key]
        return self._shapes[key]

    def _read(
        self,
        source: bpy.types.Mesh,
        stored: bpy.types.Mesh,
        materials: list[bpy.types.Material | None],
        baked: bool,
    ) -> Shape:
        mesh = meshes.read(source, with_normals=baked)
        finite = bool(np.isfinite(mesh.positions).all())
        if not finite or not len(mesh.triangles):
            return Shape(mesh, finite)
        dressed = self._materials.dressed(mesh, source, materials, stored)
        all_smooth = baked and source.normals_domain == "POINT" and not source.has_custom_normals
        return Shape(dressed.mesh, finite, all_smooth, *dressed[1:])
