"""Small shapes as plain arrays, and short ways to bake them."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from vertex_ao.core.job import Job
from vertex_ao.model.geometry import Mesh, Placement
from vertex_ao.model.settings import Settings

RAY_METHODS = ["SURFACE", "VERTEX"]


class Shape(NamedTuple):
    points: np.ndarray  # (vertices, 3)
    faces: np.ndarray  # (triangles, 3) vertices

    @property
    def corners(self):
        """The position of each corner, in the order of a bake's values."""
        return self.points[self.faces.ravel()]

    @property
    def area_normals(self):
        a, b, c = self.points[self.faces].transpose(1, 0, 2)
        return np.cross(b - a, c - a) / 2

    def moved(self, x=0, y=0, z=0):
        return Shape(self.points + np.array([x, y, z]), self.faces)

    def scaled(self, *factors):
        return Shape(self.points * factors, self.faces)

    def transformed(self, matrix):
        moved = Shape(self.points @ matrix[:3, :3].T + matrix[:3, 3], self.faces)
        return moved.flipped() if np.linalg.det(matrix) < 0 else moved

    def flipped(self):
        return Shape(self.points, self.faces[:, ::-1])

    def split(self):
        """With three vertices of its own for each triangle."""
        return Shape(self.corners, np.arange(self.faces.size).reshape(-1, 3))

    def only(self, kept):
        used, faces = np.unique(self.faces[kept].ravel(), return_inverse=True)
        return Shape(self.points[used], faces.reshape(-1, 3))


def joined(*shapes):
    firsts = np.cumsum([0, *(len(shape.points) for shape in shapes)])
    faces = [shape.faces + first for shape, first in zip(shapes, firsts, strict=False)]
    return Shape(np.vstack([shape.points for shape in shapes]), np.vstack(faces))


def sheet(points):
    """Triangles over an array of points of shape (columns, rows, 3)."""
    index = np.arange(points.size // 3).reshape(points.shape[:2])
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    return Shape(points.reshape(-1, 3), np.stack([a, b, c, a, c, d], -1).reshape(-1, 3))


def plane(width=2, cuts=1, rows=None):
    """A square round the origin that faces up."""
    steps = (np.linspace(-width / 2, width / 2, count + 1) for count in (cuts, rows or cuts))
    x, y = np.meshgrid(*steps, indexing="ij")
    return sheet(np.stack([x, y, 0 * x], -1))


def wall(width=2, cuts=1):
    """A square in the plane x = 0 that faces +x."""
    points, faces = plane(width, cuts)
    return Shape(np.roll(points, 1, axis=1), faces)


def welded(shape):
    points, index = np.unique(shape.points.round(12) + 0, axis=0, return_inverse=True)
    faces = index.ravel()[shape.faces]
    return Shape(points, faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)])


def box(width=1, cuts=1, bottom=True):
    """A cube round the origin."""
    top = plane(width, cuts).moved(z=width / 2)
    ends = [top, top.scaled(1, -1, -1)]
    sides = [Shape(np.roll(end.points, n, axis=1), end.faces) for end in ends for n in (1, 2)]
    return welded(joined(*sides, *ends[: 1 + bottom]))


def ball(radius=1, cuts=4):
    points, faces = box(1, cuts)
    return Shape(radius * unit(points), faces)


def lathed(profile, sides):
    """The surface that a rising line of (radius, height) sweeps round the z axis."""
    radius, height = np.array(profile, float).T
    angle = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    rings = [radius * np.cos(angle), radius * np.sin(angle), height + 0 * angle]
    return welded(sheet(np.stack(rings, -1)))


def lumpy_ball(cuts):
    """A closed shape with valleys, which shades itself."""
    points, faces = ball(1, cuts)
    return Shape(points * (1 + 0.35 * np.sin(5 * points + 1).prod(axis=1, keepdims=True)), faces)


def unit(vectors):
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)


def transform(scale=1, shift=(0, 0, 0), turn=(0, 0, 0)):
    """A matrix that scales, turns about the vector `turn` by its length, and shifts."""
    angle = np.linalg.norm(turn)
    cross = np.cross(np.eye(3), unit(np.array(turn, float)))
    matrix = np.eye(4)
    matrix[:3, :3] += np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
    matrix[:3, :3] *= scale
    matrix[:3, 3] = shift
    return matrix


def vertex_normals(shape):
    sums = np.zeros_like(shape.points)
    np.add.at(sums, shape.faces.ravel(), shape.area_normals.repeat(3, axis=0))
    return unit(sums)


def mesh(shape, smooth=False, normals=None, materials=None):
    """With three corners for each triangle."""
    if normals is None and smooth:
        normals = vertex_normals(shape)[shape.faces.ravel()]
    elif normals is None:
        normals = unit(shape.area_normals).repeat(3, axis=0)
    return Mesh(
        shape.points.astype(np.float32),
        shape.faces.ravel().astype(np.uint32),
        np.arange(shape.faces.size, dtype=np.uint32).reshape(-1, 3),
        normals.astype(np.float32),
        materials,
    )


def caster(shape, smooth=False, normals=None, materials=None, **fields):
    return Placement(mesh(shape, smooth, normals, materials), **fields)


def baked(shape, **fields):
    return caster(shape, baked=True, **fields)


def shadings(*placements, **settings):
    """For each baked placement, its shading and findings in one, with flat values."""
    job = Job(placements, Settings(**settings))
    found = job.result()
    findings = [each for each, one in zip(job.findings, placements, strict=True) if one.baked]
    return [
        SimpleNamespace(**vars(shading) | {"values": shading.values[:, 0]}, **each._asdict())
        for shading, each in zip(found, findings, strict=True)
    ]


def bake_all(*placements, **settings):
    """The corner values of each baked placement."""
    return [shading.values for shading in shadings(*placements, **settings)]


def bake(*placements, **settings):
    """The corner values of the first baked placement."""
    return bake_all(*placements, **settings)[0]


def rms(differences):
    return float(np.sqrt(np.mean(np.square(differences))))
