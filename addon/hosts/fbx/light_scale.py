"""Records what gives an object's light back, as a user property, which engines can read."""

from __future__ import annotations

from collections.abc import Mapping

from ...baking.brightness import SCALE, light_scale
from .geometry import Geometry
from .records import FbxFile, FbxRecord


def record_scales(file: FbxFile, exposures: Mapping[Geometry, float | None]) -> None:
    """On each object that shows one of the geometries. None is for one that holds no light."""
    name = SCALE.encode()
    by_id = {geometry.identifier: exposure for geometry, exposure in exposures.items()}
    links = (each.values() for group in file.root.all(b"Connections") for each in group.children)
    by_model = {link[2]: by_id[link[1]] for link in links if len(link) > 2 and link[1] in by_id}
    for model in (each for group in file.root.all(b"Objects") for each in group.all(b"Model")):
        if model.number() not in by_model:
            continue
        for table in model.all(b"Properties70"):
            table.children[:] = [each for each in table.children if each.values()[:1] != [name]]
        if (exposure := by_model[model.number()]) is not None:
            if not model.all(b"Properties70"):
                model.children.append(FbxRecord(b"Properties70"))
            entry = FbxRecord.of(b"P", name, b"double", b"Number", b"U", light_scale(exposure))
            model.all(b"Properties70")[0].children.append(entry)
