"""One bake, from the objects to the report."""

from __future__ import annotations

import time
from collections.abc import Iterable

import bpy
import numpy as np

from ..arrays.job import Job
from ..arrays.settings import Settings
from . import attributes, meshes
from .gather import gather
from .modes import object_mode
from .report import Report
from .retone import RawBake


class Bake:
    """Starts tracing at once, on C threads. Raises BakeError if there is nothing to bake."""

    def __init__(self, objects: Iterable[bpy.types.Object], settings: Settings) -> None:
        self._started = time.perf_counter()
        self._settings = settings
        self._gathered = gather(objects, settings)
        self.placements = self._gathered.placements
        self._job = Job(self.placements, self._gathered.settings)
        self.raw: RawBake | None = None  # set by `finish`

    @property
    def progress(self) -> float:
        return self._job.progress

    @property
    def done(self) -> bool:
        return self._job.done

    def cancel(self) -> None:
        self._job.cancel()

    def finish(self, *, check: bool = True) -> Report:
        """Wait, then write. Pass `check=False` only if nothing ran since the bake started."""
        shadings, settings = self._job.result(), self._settings
        indices = self._gathered.indices
        objects = [obj for obj in bpy.data.objects if obj.session_uid in indices]
        raw, names, ranges = {}, {}, {}
        with object_mode(objects, undoable=True):
            for obj in objects:
                mesh, values = obj.data, shadings[indices[obj.session_uid]].values
                name = names[obj.name] = attributes.target_name(mesh, settings)
                if name not in mesh.color_attributes:
                    new = mesh.color_attributes.new(name, settings.data_type, settings.domain)
                    fill = np.tile(np.array(settings.fill, np.float32), (len(new.data), 1))
                    attributes.write(mesh, name, fill)
                if attributes.target_domain(mesh, settings) == "POINT":
                    vertices = meshes.corner_vertices(mesh)
                    values = meshes.vertex_means(values, vertices, len(mesh.vertices))
                raw[obj.session_uid] = values
                ranges[obj.name] = (float(values.min()), float(values.max()))
            self.raw = RawBake(settings, raw)
            self.raw.retone(settings, objects)
        distance, seconds = self._gathered.settings.distance, time.perf_counter() - self._started
        return Report(tuple(names), (), (), distance, seconds, settings, names, ranges)
