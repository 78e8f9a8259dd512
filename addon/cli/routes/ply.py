"""Patches a PLY file, without Blender."""

from __future__ import annotations

import numpy as np

from ...baking import paint
from ...baking.files import bake_scenes
from ...hosts.files import deliver
from ...hosts.ply.colors import PAINT, color_names, with_occlusion
from ...hosts.ply.file import PlyFile
from ...hosts.ply.mesh import VERTEX, read_object
from ...model.remarks import Remark
from ..work import Work


def bake_file(work: Work) -> None:
    with work.stage("read"):
        file = PlyFile(work.task.input.read_bytes())
        obj, vertices = read_object(file, work.task.input.stem)
    with work.stage("bake"):
        (baked,), report = bake_scenes([[obj]], work.settings, work.objects or (), PAINT, work.wait)
    work.record(report)

    with work.stage("write"):
        shape = file.elements[VERTEX].count, baked.values.shape[1]
        values = np.ones(shape, np.float32)  # a vertex in no face is open
        values[vertices] = baked.values
        data, hidden_paint = with_occlusion(
            file, values, work.settings, tint=work.tints_paint, linear=work.ply_colors == "LINEAR"
        )
        deliver(work.task.output, data)
    if hidden_paint:
        work.warn(paint.hidden(", ".join(hidden_paint)).about(obj.name))
    faces = file.elements.get("face")
    if faces and color_names(file, "face")["R"] in faces.properties:
        text = "its faces have colors too, and a viewer shows either those or the bake"
        work.warn(Remark("face_colors", text).about(obj.name))
