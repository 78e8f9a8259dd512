"""Draws the rays that the core casts from a few vertices, or the viewpoints that it uses."""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

import bpy
import numpy as np
from numpy.typing import NDArray

from ...baking.moments import farthest_points
from ...core import job
from ...core.views import viewpoints
from ...hosts.blender.data import meshes
from ...hosts.blender.read.gather import Gathered, gather_as_shown
from ...model.geometry import Placement, Rays
from ...model.settings import DECLARATIONS, UNLIMITED, Settings
from ..deferred import Deferred
from ..windows import Overlay
from .lines import Lines

_CANDIDATES = 8  # considered for each vertex that is drawn
_MOST_RAYS = 2**18


class RayLines(NamedTuple):
    hits: Lines
    misses: Lines
    normals: Lines


def _selected_positions(obj: bpy.types.Object, placement: Placement) -> NDArray[np.float32]:
    obj.update_from_editmode()
    vertices, shown = obj.data.vertices, placement.mesh.positions
    positions = (
        shown if len(shown) == len(vertices) else meshes.column(vertices, "co", np.float32, 3)
    )
    return positions[meshes.column(vertices, "select", np.bool_)]


def _corners_near(placement: Placement, position: NDArray[np.float32]) -> list[int]:
    """At the shown vertex nearest to `position`, one corner for each distinct normal."""
    mesh = placement.mesh
    gaps = np.square(mesh.positions - position).sum(axis=1)[mesh.corner_vertices]
    corners = np.flatnonzero(gaps == gaps.min())
    assert mesh.normals is not None
    _, distinct = np.unique(mesh.normals[corners].round(3) + 0.0, axis=0, return_index=True)
    return corners[distinct].tolist()


def _picks(
    objects: list[bpy.types.Object], gathered: Gathered, count: int
) -> list[tuple[int, int]]:
    placements = gathered.placements
    edited = {
        index: _selected_positions(obj, placements[index])
        for obj in objects
        if obj.mode == "EDIT" and (index := gathered.indices.get(obj.session_uid)) is not None
    }
    chosen = {index: positions for index, positions in edited.items() if len(positions)}
    groups = chosen or {
        index: placements[index].mesh.positions for index in gathered.indices.values()
    }
    owners = np.repeat(list(groups), [len(positions) for positions in groups.values()])
    local = np.concatenate(list(groups.values()))
    # Choosing among all vertices would favour tips and corners, where no ray hits anything.
    few = np.random.default_rng(0).choice(len(local), min(len(local), _CANDIDATES * count), False)
    owners, local = owners[few], local[few]
    matrices = np.array([placements[owner].matrix for owner in owners])
    world = np.einsum("nij,nj->ni", matrices[:, :3, :3], local) + matrices[:, :3, 3]
    return [
        (int(owners[pick]), corner)
        for pick in farthest_points(world, 0, count)
        for corner in _corners_near(placements[owners[pick]], local[pick])[: None if chosen else 1]
    ]


def _ray_lines(fans: list[Rays], miss_length: float, normal_length: float) -> RayLines:
    origins = np.concatenate([fan.origins for fan in fans])
    directions = np.concatenate([fan.directions for fan in fans])
    lengths = np.concatenate([fan.lengths for fan in fans])
    hit = np.isfinite(lengths)
    ends = origins + directions * np.where(hit, lengths, miss_length)[:, None]
    bases = np.array([fan.origins.mean(axis=0) for fan in fans])
    tips = bases + np.array([fan.normal for fan in fans]) * normal_length
    return RayLines(
        Lines(origins[hit], ends[hit]), Lines(origins[~hit], ends[~hit]), Lines(bases, tips)
    )


def _viewpoints(gathered: Gathered, settings: Settings) -> RayLines:
    """A short line from each viewpoint toward the objects, with its start marked."""
    centre, eyes = viewpoints(gathered.placements, settings)
    inward = centre - eyes
    nothing = Lines(eyes[:0], eyes[:0])
    return RayLines(nothing, Lines(eyes, eyes + 0.15 * inward), Lines(eyes, eyes + 0.02 * inward))


def _rays_a_pick(settings: Settings) -> int:
    """At least 1. The counts that the quality gives are too small to matter here."""
    if DECLARATIONS["cube_side"].applies(settings):
        return 6 * settings.cube_side**2
    if DECLARATIONS["azimuth_rays"].applies(settings):
        return settings.azimuth_rays * settings.elevation_rays
    return settings.rays or 1


def _trace(objects: list[bpy.types.Object], settings: Settings) -> RayLines:
    display = bpy.context.scene.vertex_ao_display
    gathered = gather_as_shown(objects, settings)
    if settings.method == "VIEWPOINT":
        return _viewpoints(gathered, settings)
    picks = _picks(objects, gathered, display.vertices)[: _MOST_RAYS // _rays_a_pick(settings)]
    fans = job.trace_rays(gathered.placements, settings, picks)
    limited = (
        settings if settings.distance < UNLIMITED else dataclasses.replace(settings, distance=0)
    )
    reach = job.Survey(gathered.placements, limited).distances()[1]
    return _ray_lines(fans, display.miss_length or reach, display.normal_length or 1.25 * reach)


lines = Deferred(_trace, "WINDOW")


def _draw(context: bpy.types.Context) -> None:
    if drawing := lines.get(context):
        display = context.scene.vertex_ao_display
        drawing.misses.draw(display.miss_color, 1)
        drawing.hits.draw(display.hit_color, 1.5)
        drawing.normals.draw(display.normal_color, 3)


_overlay = Overlay(_draw)


def show(shown: bool) -> None:
    lines.forget()
    _overlay.show(shown)
