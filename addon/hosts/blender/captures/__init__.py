"""Method VIEWPOINT on the GPU, and the choice between that and the core."""

from __future__ import annotations

from collections.abc import Sequence

import gpu

from ....core.job import Job
from ....model.errors import BakeError
from ....model.geometry import Placement
from ....model.lighting import Lighting
from ....model.settings import Settings
from .job import GpuJob, RacingJob


def start_job(
    placements: Sequence[Placement], settings: Settings, lighting: Lighting | None = None
) -> Job:
    """Start a bake by any method, on the device that the settings ask for."""
    if settings.method != "VIEWPOINT" or settings.device == "CPU":
        return Job(placements, settings, lighting)
    device = _device_type()
    if settings.device == "GPU" and device is None:
        raise BakeError(
            "Device GPU needs a graphics context, and Blender has none in background mode. "
            "Use device CPU or AUTO"
        )
    if settings.device == "GPU":
        return GpuJob(placements, settings)
    return (Job if device in (None, "SOFTWARE") else RacingJob)(placements, settings)


def _device_type() -> str | None:
    """None without a context. `gpu.init()` could make one, but aborts Blender where it fails."""
    try:
        return gpu.platform.device_type_get()
    except SystemError:
        return None
