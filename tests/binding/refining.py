"""Short ways to bake with Add Detail, and to read the refined shapes."""

import numpy as np
from solids import Shape, baked

from vertex_ao.core.job import Job
from vertex_ao.model.geometry import DetailLimits
from vertex_ao.model.settings import Settings


def detailed(shape, attributes=None, **fields):
    none = np.zeros((shape.faces.size, 1), np.float32)
    return baked(shape, detail=DetailLimits(none if attributes is None else attributes), **fields)


def refine(*placements, budget=None, distance=1, lighting=None, **settings):
    """For each baked placement, its shape in the world and the value of each corner of that."""
    detail = (
        {"detail": "AUTO"} if budget is None else {"detail": "BUDGET", "detail_triangles": budget}
    )
    shadings = Job(placements, Settings(distance=distance, **detail, **settings), lighting).result()
    found = []
    for placement, shading in zip(placements, shadings, strict=False):
        mesh, added = placement.mesh, shading.detail
        points, vertices, corners = mesh.positions, mesh.corner_vertices, mesh.triangles
        values = shading.values
        if added:
            points = np.vstack([points, added.positions])
            vertices = np.concatenate([vertices, added.corner_vertices])
            corners = np.vstack([corners[~added.replaced], added.triangles])
            values = np.vstack([values, added.values])
        world = points @ placement.matrix[:3, :3].T + placement.matrix[:3, 3]
        found.append((Shape(world, vertices[corners].astype(int)), values[corners.ravel(), 0]))
    return found


def aspects(shape):
    corners = shape.points[shape.faces]
    longest = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=-1).max(axis=1)
    return 2 * np.linalg.norm(shape.area_normals, axis=1) / longest**2


def value_at(shape, values, x, y):
    """On a level shape."""
    corners = np.concatenate(
        [shape.points[shape.faces][..., :2], np.ones((len(shape.faces), 3, 1))], -1
    )
    weights = np.array([x, y, 1]) @ np.linalg.inv(corners)
    inside = weights.min(axis=1).argmax()
    return weights[inside] @ values.reshape(-1, 3)[inside]
