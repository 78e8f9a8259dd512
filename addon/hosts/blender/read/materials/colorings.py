"""The colours of objects as a camera sees them, for Times Base Color."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from .....model.geometry import Doubles, Mesh
from .....model.settings import Settings
from ...data import meshes
from ..cycles.runner import answers
from .filling import Filling, Use
from .reader import MaterialReader


def colored_meshes(
    objects: Mapping[Any, Settings], models: Mapping[Any, tuple[Any, Doubles]]
) -> dict[Any, Mesh]:
    """The mesh of each object whose settings multiply by the base colour.

    `models` has the original and the matrix of each copy that is not yet in its place.
    """
    readers: dict[Settings, MaterialReader] = {}
    uses = {}
    for obj, settings in objects.items():
        if settings.times_base_color:
            if settings not in readers:
                readers[settings] = MaterialReader(settings, settings, for_tone=True)
            mesh = meshes.read(obj.data, with_normals=False)
            materials = [slot.material for slot in obj.material_slots]
            mesh, gaps, *_ = readers[settings].dressed(mesh, obj.data, materials, obj.data)
            model, matrix = models.get(obj) or (obj, np.array(obj.matrix_world))
            uses[obj] = Use(mesh, gaps, model, matrix, model.name)
    filling = Filling(list(uses.values()))
    filled = filling.meshes(answers(filling.requests()))
    return dict(zip(uses, filled, strict=True))
