"""Applies added triangles to arrays, and makes one `Detail` of two that follow each other."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..model.geometry import (
    COLORINGS,
    NO_VERTEX,
    Coloring,
    Detail,
    DetailLimits,
    Floats,
    Indices,
    Materials,
    Mesh,
    Placement,
    Shading,
)

# The weight of a normal or a tangent among the attributes of `DetailLimits`. Model files round
# those far more coarsely than UVs.
DIRECTION_WEIGHT = 0.02

Layers = TypeVar("Layers", Materials, Coloring)


def at_corners(detail: Detail, values: NDArray[Any]) -> NDArray[Any]:
    """Values for the mesh's corners, followed by those that they give the new ones."""
    return _extended(values, detail.corner_sources, detail.corner_weights)


def at_vertices(detail: Detail, mesh: Mesh, values: NDArray[Any]) -> NDArray[Any]:
    """Values for the mesh's vertices, followed by those that they give the new ones."""
    return _extended(values, *vertex_sources(detail, mesh))


def vertex_sources(detail: Detail, mesh: Mesh) -> tuple[Indices, Floats]:
    """For each new vertex, the mesh's vertices that it lies between, and their weights."""
    vertices, first = np.unique(detail.corner_vertices, return_index=True)
    first = first[vertices >= len(mesh.positions)]
    return mesh.corner_vertices[detail.corner_sources[first]], detail.corner_weights[first]


def edges_under(detail: Detail, mesh: Mesh, ends: NDArray[Any]) -> Indices:
    """For pairs of the refined mesh's vertices, the mesh's edge that both lie on, or NO_VERTEX."""
    themselves = np.arange(len(mesh.positions), dtype=np.uint32).repeat(2).reshape(-1, 2)
    nowhere = np.full((1, 2), NO_VERTEX, np.uint32)
    table = np.concatenate([themselves, detail.vertex_edges, nowhere])
    spans = table[ends.clip(max=len(table) - 1)].reshape(-1, 4)
    edges = np.column_stack([spans.min(axis=1), spans.max(axis=1)])
    along = ((spans == edges[:, :1]) | (spans == edges[:, 1:])).all(axis=1)
    return np.where((along & (edges[:, 1] != NO_VERTEX))[:, None], edges, nowhere)


def refined(placement: Placement, detail: Detail) -> Placement:
    """The placement with a detail applied. The detail may have been made in another pose."""
    mesh, sources = placement.mesh, triangle_sources(detail)
    layers = {name: getattr(mesh, name) for name in ("materials", *COLORINGS)}
    finer = Mesh(
        at_vertices(detail, mesh, mesh.positions),
        np.concatenate([mesh.corner_vertices, detail.corner_vertices]),
        np.concatenate([mesh.triangles[~detail.replaced], detail.triangles]),
        None if mesh.normals is None else at_corners(detail, mesh.normals),
        seam_keys=None if mesh.seam_keys is None else at_corners(detail, mesh.seam_keys),
        **{name: each and _refined_layers(each, detail, sources) for name, each in layers.items()},
    )
    limits = placement.detail and _refined_limits(placement.detail, detail, finer)
    return replace(placement, mesh=finer, detail=limits, is_refined=True)


def with_earlier(shading: Shading, mesh: Mesh, earlier: Detail) -> Shading:
    """From the shading of a refined mesh, that of the mesh itself with all its added triangles."""
    corners, sources = len(mesh.corner_vertices), triangle_sources(earlier)
    detail = earlier._replace(values=shading.values[corners:])
    measures = np.zeros((3, len(mesh.triangles)), np.float32)
    for worst, values in zip(
        measures, (shading.exposure, shading.errors, shading.escape), strict=True
    ):
        np.maximum.at(worst, sources, values)
    exposure, errors, escape = measures
    detail = _composed(detail, shading.detail, mesh) if shading.detail else detail
    return Shading(shading.values[:corners], exposure, errors, escape, detail)


def fixed_limits(mesh: Mesh) -> DetailLimits:
    """The limits under which every edge of the mesh stays."""
    no_attributes = np.zeros((len(mesh.corner_vertices), 1), np.float32)
    return DetailLimits(no_attributes, np.ones(len(mesh.positions), np.bool_))


def without_detail(shading: Shading) -> Shading:
    """For a detail that adds no vertex: each of its corners gives its values to its source."""
    if (detail := shading.detail) is None:
        return shading
    values = shading.values.copy()
    values[_nearest(detail.corner_sources, detail.corner_weights)] = detail.values
    return replace(shading, values=values, detail=None)


def _nearest(sources: Indices, weights: Floats) -> Indices:
    return sources[np.arange(len(sources)), weights.argmax(axis=1)]


def _extended(old: NDArray[Any], sources: Indices, weights: Floats) -> NDArray[Any]:
    """Numbers that cannot be blended come from the nearest source."""
    new = old[_nearest(sources, weights)]
    if old.dtype.kind == "f":  # from the nearest, so that equal values stay exactly so
        new += np.einsum("ij,ij...->i...", weights, old[sources] - new[:, None])
    return np.concatenate([old, new])


def triangle_sources(detail: Detail) -> Indices:
    """For each triangle of the refined mesh, one of the mesh that it lies in or beside."""
    kept = np.flatnonzero(~detail.replaced).astype(np.uint32)
    return np.concatenate([kept, detail.triangle_sources])


def _refined_layers(layers: Layers, detail: Detail, sources: Indices) -> Layers:
    of_corners = {name: getattr(layers, name, None) for name in ("uvs", "tints")}
    finer: dict[str, Any] = {
        n: at_corners(detail, each) for n, each in of_corners.items() if each is not None
    }
    return replace(layers, triangle_slots=layers.triangle_slots[sources], **finer)


def _refined_limits(limits: DetailLimits, detail: Detail, finer: Mesh) -> DetailLimits:
    """The edges of the added triangles stay, since another bake's shade needs them."""
    creased = np.zeros(len(finer.positions), np.bool_)
    creased[finer.corner_vertices[detail.triangles]] = True
    if limits.creased is not None:
        creased[: len(limits.creased)] |= limits.creased
    wanted = None if limits.wanted is None else limits.wanted[triangle_sources(detail)]
    return DetailLimits(at_corners(detail, limits.attributes), creased, wanted)


def _composed(first: Detail, second: Detail, mesh: Mesh) -> Detail:
    """`second` refines what `first` has made of the mesh."""
    corners, width = len(mesh.corner_vertices), first.corner_sources.shape[1]
    themselves = np.arange(corners, dtype=np.uint32)[:, None].repeat(width, axis=1)
    sources = np.concatenate([themselves, first.corner_sources])
    weights = np.concatenate(
        [np.eye(1, width, dtype=np.float32).repeat(corners, 0), first.corner_weights]
    )
    through = weights[second.corner_sources] * second.corner_weights[..., None]
    padding = (0, 0), (0, 2 * width)
    blends = _merged(
        np.concatenate(
            [
                np.pad(first.corner_sources, padding, "edge"),
                sources[second.corner_sources].reshape(-1, 3 * width),
            ]
        ),
        np.concatenate([np.pad(first.corner_weights, padding), through.reshape(-1, 3 * width)]),
    )
    of_mesh, of_first = np.split(second.replaced, [np.count_nonzero(~first.replaced)])
    replaced = first.replaced.copy()
    replaced[~first.replaced] = of_mesh
    return Detail(
        np.concatenate([first.positions, second.positions]),
        np.concatenate([first.vertex_edges, edges_under(first, mesh, second.vertex_edges)]),
        np.concatenate([first.corner_vertices, second.corner_vertices]),
        *blends,
        np.concatenate([first.values, second.values]),
        np.concatenate([first.triangles[~of_first], second.triangles]),
        np.concatenate(
            [first.triangle_sources[~of_first], triangle_sources(first)[second.triangle_sources]]
        ),
        replaced,
    )


def summed_weights(sources: NDArray[Any], weights: Floats) -> Floats:
    """In each row, the weights of equal sources are added up in the first place of that source."""
    rows, sums = np.arange(len(sources)), np.zeros_like(weights)
    for source, weight in zip(sources.T, weights.T, strict=True):
        sums[rows, (sources == source[:, None]).argmax(axis=1)] += weight
    return sums


def _merged(sources: Indices, weights: Floats) -> tuple[Indices, Floats]:
    """Each source once, so that the rows do not grow with every detail."""
    sums = summed_weights(sources, weights)
    largest = np.argsort(-np.abs(sums), axis=1)[:, : np.count_nonzero(sums, axis=1).max(initial=1)]
    return np.take_along_axis(sources, largest, 1), np.take_along_axis(sums, largest, 1)
