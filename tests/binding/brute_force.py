"""The reference: every ray against every triangle, in double precision."""

import numpy as np
from solids import unit


def first_hits(shape, origins, directions):
    """The distance along each ray to either side of a triangle; infinite for a miss."""
    origins, directions = np.broadcast_arrays(origins, directions)
    starts, ways = origins.reshape(-1, 3), directions.reshape(-1, 3).astype(float)
    a, b, c = shape.points[shape.faces].transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    edges = [(p, q - p) for p, q in ((a, b), (b, c), (c, a))]
    lengths = []
    for first in range(0, len(starts), 2048):
        start, way = starts[first : first + 2048], ways[first : first + 2048]
        moment = np.cross(start, way)
        # A ray meets a triangle if it passes all three edges on the same hand.
        hands = np.array([way @ np.cross(p, edge).T + moment @ edge.T for p, edge in edges])
        inside = (hands.min(axis=0) >= -1e-13) | (hands.max(axis=0) <= 1e-13)
        with np.errstate(all="ignore"):
            along = ((a * normals).sum(axis=1) - start @ normals.T) / (way @ normals.T)
        lengths.append(np.where(inside & (along > 0), along, np.inf).min(axis=1))
    return np.concatenate(lengths).reshape(origins.shape[:-1])


def openness(shape, origins, directions, distance, falloff=0):
    """One value for each row of directions."""
    lengths = first_hits(shape, origins, directions)
    weights = 1 - falloff * np.minimum(lengths, distance) / distance
    return 1 - np.mean(weights * (lengths < distance), axis=-1)


def round_normals(directions, normals):
    """Directions round +Z, turned to each normal by the shortest arc."""
    axes = np.cross((0, 0, 1), normals)[:, None]
    once = np.cross(axes, directions)
    return directions + once + np.cross(axes, once) / (1 + normals[:, 2, None, None] + 1e-300)


def polar(heights, azimuths):
    radii = np.sqrt(1 - heights**2)
    return np.stack([radii * np.cos(azimuths), radii * np.sin(azimuths), heights], -1)


def hemisphere(pattern="COSINE", side=32, spread=1):
    """One random direction in each of side x side cells of equal weight."""
    jitter = np.random.default_rng(0).random((2, side * side))
    shares, turns = (np.indices((side, side)).reshape(2, -1) + jitter) / side
    rim = np.cos(spread * np.pi / 2)
    heights = np.sqrt(1 - shares * (1 - rim**2)) if pattern == "COSINE" else 1 - shares * (1 - rim)
    return polar(heights, 2 * np.pi * turns)


def grid(azimuth_rays=8, elevation_rays=8, min_elevation=0.2):
    i, j = np.indices((azimuth_rays, elevation_rays)).reshape(2, -1) + 1
    angles = (np.pi / 2 - min_elevation) * j / elevation_rays
    return polar(np.cos(angles), 2 * np.pi * i / azimuth_rays)


def cube(side=5):
    u, v = np.arcsin(0.841 * ((2 * np.indices((side, side)).reshape(2, -1) + 1) / side - 1))
    faces = [np.stack([u, v, sign + 0 * u], -1) for sign in (1, -1)]
    return unit(np.vstack([np.roll(face, axis, axis=1) for face in faces for axis in range(3)]))


def true_values(shape, points, normals, distance, side):
    """Cosine-weighted visibility at points on a surface that does not face straight down."""
    jitter = np.random.default_rng(0).random((2, len(points), side * side))
    shares, turns = (np.indices((side, side)).reshape(2, 1, -1) + jitter) / side
    directions = round_normals(polar(np.sqrt(shares), 2 * np.pi * turns), normals)
    return openness(shape, (points + 1e-6 * normals)[:, None], directions, distance)


def beside_a_wall(gaps, distance):
    """The closed form for a floor at these gaps from an endless upright wall."""
    x = np.minimum(gaps / distance, 1)
    return 1 - (np.arccos(x) - x * np.sqrt(1 - x * x)) / np.pi
