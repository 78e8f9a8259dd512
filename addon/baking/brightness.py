"""Light above 1: how it fits a format that ends there, and the exposure that suits a level."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..model.geometry import Doubles, Floats, Mesh
from ..model.remarks import Fix, Remark
from ..model.settings import DECLARATIONS

SCALE = "vertex_ao_light_scale"  # under this name, a file records the result of `light_scale`
_HIGHLIGHTS = 0.02  # the share of the lit surface that may stay above 1, as beside a torch
# Rooms are about this share of a building's lit surface, or more. Outdoors, less is in deep shade.
_DIM_SHARE = 0.4
_READABLE = 0.08  # no exposure takes the brightest of that dim share below this
_DARK = 1e-3  # of the mean light. The outside of a dungeon is darker, and does not count.
_SLACK = 0.005  # in steps of exposure, and less than a byte shows
_FIT = Fix("Fit Exposure", "object.fit_vertex_ao_exposure")


class LitSurface(NamedTuple):
    """One object's light, with an entry for each corner."""

    name: str
    peaks: Floats  # the largest channel, at an exposure of 0
    areas: Doubles
    exposure: float


def fitted(colors: NDArray[Any]) -> NDArray[Any]:
    """RGB or RGBA from 0 to 1. A brighter colour is dimmed as a whole, and so keeps its hue."""
    colors = colors.clip(0)
    colors[..., :3] /= colors[..., :3].max(axis=-1, keepdims=True).clip(1)
    return colors.clip(0, 1)


def light_scale(exposure: float) -> float:
    """What an engine multiplies the colours by, to get the light of the scene back."""
    return float(2**-exposure)


def lit_surface(
    name: str, light: Floats, mesh: Mesh, matrix: Doubles, exposure: float
) -> LitSurface:
    """`light` has a row for each corner, at an exposure of 0."""
    a, b, c = (mesh.positions @ matrix[:3, :3].T)[mesh.corner_vertices[mesh.triangles.T]]
    sizes = np.linalg.norm(np.cross(b - a, c - a), axis=1).repeat(3)
    areas = np.bincount(mesh.triangles.ravel(), sizes, len(light)).astype(np.float64)
    return LitSurface(name, np.nan_to_num(light.max(axis=1)), np.nan_to_num(areas), exposure)


def fitting_exposure(surfaces: Sequence[LitSurface]) -> float | None:
    """The highest exposure, in tenths, at which all but the highlights fit. None in the dark.

    It falls below 0 only while the dim part stays readable, so a sunlit roof blackens no room.
    """
    peaks, shares = _lit([each.peaks for each in surfaces], surfaces)
    if not len(peaks):
        return None
    order = np.argsort(peaks)
    places = np.searchsorted(shares[order].cumsum(), (_DIM_SHARE, 1 - _HIGHLIGHTS))
    dim, bright = peaks[order[places]]
    level = min(bright, max(dim / _READABLE, 1))
    tenths = math.floor(10 * (_SLACK - math.log2(level)))
    return float(max(tenths / 10, DECLARATIONS["exposure"].minimum))


def too_bright(surfaces: Sequence[LitSurface]) -> list[Remark]:
    """One remark for all of them, if more than the highlights had to be dimmed needlessly."""
    exposed = [each.peaks * 2 ** (each.exposure - 2 * _SLACK) for each in surfaces]
    peaks, shares = _lit(exposed, surfaces)
    if (share := shares[peaks > 1].sum()) <= _HIGHLIGHTS:
        return []
    exposure = fitting_exposure(surfaces)
    if exposure is None or exposure > max(each.exposure for each in surfaces) - _SLACK:
        return []
    remark = Remark(
        "clipped",
        f"{share:.0%} of the lit surface is brighter than 1, and an export would dim it",
        f"An exposure of {exposure:.1f} suits it",
        (_FIT,),
    )
    names = (each.name for each, light in zip(surfaces, exposed, strict=True) if (light > 1).any())
    return [remark.about(*names)]


def _lit(light: Sequence[Floats], surfaces: Sequence[LitSurface]) -> tuple[Doubles, Doubles]:
    """The light of the corners that have some, and the share of their area that each stands for."""
    peaks = np.concatenate([np.empty(0), *light])
    areas = np.concatenate([np.empty(0), *(each.areas for each in surfaces)])
    lit = (areas > 0) & (peaks * areas.sum() > _DARK * (peaks @ areas))
    return peaks[lit], areas[lit] / (areas[lit].sum() or 1)
