"""Method SURFACE: one smooth field, with nothing in it that the scene does not have."""

import numpy as np
import pytest
from brute_force import beside_a_wall
from solids import (
    RAY_METHODS,
    Shape,
    bake,
    bake_all,
    baked,
    ball,
    box,
    caster,
    joined,
    lathed,
    lumpy_ball,
    plane,
    rms,
    transform,
    unit,
    wall,
    welded,
)

both_methods = pytest.mark.parametrize("method", RAY_METHODS)
both_domains = pytest.mark.parametrize("per_vertex", [False, True], ids=["corner", "point"])
qualities = pytest.mark.parametrize("quality", ["DRAFT", "NORMAL", "HIGH"])
SHADE = caster(box(1.5).moved(1.9, 0.3, 0.2))


def widest_seam(places, values):
    """The largest difference between corners whose rows in `places` are equal."""
    _, group = np.unique(places.round(6) + 0, axis=0, return_inverse=True)
    lowest = np.ones(len(values))
    np.minimum.at(lowest, group.ravel(), values)
    assert np.ptp(values) > 0.2
    return (values - lowest[group.ravel()]).max()


def halves(shape):
    upper = shape.points[shape.faces].mean(axis=1)[:, 2] > 0
    return shape.only(upper), shape.only(~upper)


@both_methods
@both_domains
def test_no_seam_where_a_mesh_is_split(per_vertex, method):
    shape = ball(1, 4).split()
    sphere = baked(shape, normals=unit(shape.corners), per_vertex=per_vertex)
    assert widest_seam(shape.corners, bake(sphere, SHADE, distance=2, method=method)) == 0


@both_methods
@both_domains
@pytest.mark.parametrize("terrain", [0, 100, 10_000])
def test_no_seam_between_placements(terrain, per_vertex, method):
    """Each half has a transform of its own, so that rounding parts their vertices a little."""
    parts = halves(ball(1, 12))
    matrices = np.eye(4), transform(0.37, (1, 2, 3), (0.3, 0.2, 1))
    placements = []
    for part, matrix in zip(parts, matrices, strict=True):
        normals = unit(part.corners) @ matrix[:3, :3]
        local = part.transformed(np.linalg.inv(matrix))
        placements.append(baked(local, normals=normals, matrix=matrix, per_vertex=per_vertex))
    land = [baked(plane(terrain).moved(z=-1.5))] if terrain else []
    values = bake_all(*placements, *land, SHADE, distance=2, method=method)[:2]
    assert widest_seam(np.vstack([part.corners for part in parts]), np.concatenate(values)) == 0


def test_no_seam_between_floor_tiles():
    tile = plane(1, 2)
    shifts = [(x, y, 0) for x in (-0.5, 0.5) for y in (-0.5, 0.5)]
    tiles = [baked(tile, matrix=transform(shift=shift)) for shift in shifts]
    values = np.concatenate(bake_all(*tiles, SHADE, distance=2))
    assert widest_seam(np.vstack([tile.corners + shift for shift in shifts]), values) == 0


@both_domains
@pytest.mark.parametrize("sides", [5, 8])
def test_a_smooth_low_poly_column_shows_no_facets(sides, per_vertex):
    column = lathed([(0.3, height) for height in np.linspace(0.001, 1, 9)], sides)
    normals = unit(column.corners * (1, 1, 0))
    placement = baked(column, normals=normals, per_vertex=per_vertex)
    values = bake(placement, caster(plane(20)), distance=0.8)
    assert widest_seam(column.corners, values) == 0
    assert values == pytest.approx(beside_a_wall(column.corners[:, 2], 0.8), abs=0.03)


@qualities
@pytest.mark.parametrize("along", ["the wall", "the slope"])
def test_no_streaks_on_thin_triangles(along, quality):
    cuts = (300, 1) if along == "the wall" else (1, 300)
    floor = plane(1, *cuts).moved(x=0.5)
    values = bake(baked(floor), caster(wall(20)), distance=1, quality=quality)
    by_vertex = np.empty(len(floor.points))
    by_vertex[floor.faces.ravel()] = values
    rows = by_vertex.reshape(cuts[0] + 1, cuts[1] + 1)
    steps = np.diff(rows, axis=int(np.argmax(cuts)))
    assert abs(steps).max() < (0.04 if quality == "DRAFT" else 0.02)


def test_no_streaks_on_a_fan_of_slivers():
    disc = lathed([(1, 0), (0, 0)], 400)
    values = bake(baked(disc), caster(plane(50).moved(z=0.7)), distance=1)
    assert values == pytest.approx(0.49, abs=0.02)


@qualities
@pytest.mark.parametrize("edge", [0, 0.03, 0.05, 0.08])
def test_no_ringing_at_a_sharp_shadow(edge, quality):
    """The step is between two greys, where clamping to [0, 1] cannot hide an overshoot."""
    floor = plane(2, 20)
    shelf = plane(20).moved(10 + edge, 0, 0.02).flipped()
    ceiling = plane(50).moved(z=0.8).flipped()
    values = bake(baked(floor), caster(shelf), caster(ceiling), distance=1, quality=quality)
    x = floor.corners[:, 0].round(6)
    profile = np.array([values[x == column].mean() for column in np.unique(x)])
    assert profile[0] == pytest.approx(0.64, abs=0.02) and profile[-1] < 0.02
    assert np.diff(profile).max() < 0.03


@pytest.mark.parametrize(
    ("quality", "noise"), [("DRAFT", 0.03), ("NORMAL", 0.015), ("HIGH", 0.008)]
)
def test_no_speckle_in_even_shade(quality, noise):
    ceiling = caster(plane(50).moved(z=0.7).flipped())
    values = bake(baked(plane(2, 80)), ceiling, distance=1, quality=quality)
    assert rms(values - 0.49) < noise


def test_a_dense_flat_shaded_mesh_beats_64_rays_from_each_corner():
    shape = lumpy_ball(40)
    dense = baked(shape)
    truth, from_corners, fitted = (
        bake(dense, distance=1, **settings).reshape(-1, 3).mean(axis=1)
        for settings in ({"rays": 128}, {"method": "VERTEX", "rays": 64}, {})
    )
    assert truth.min() < 0.7
    assert rms(fitted - truth) < rms(from_corners - truth)


def polygon(sides, first):
    """A regular one that faces up, split into a fan from its corner `first`."""
    angles = 2 * np.pi * (np.arange(sides) + 0.5) / sides
    faces = (np.array([(0, i, i + 1) for i in range(1, sides - 1)]) + first) % sides
    return Shape(np.c_[np.cos(angles), np.sin(angles), 0 * angles], faces)


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("sides", [4, 5, 6, 8, 16])
def test_a_symmetric_scene_hides_how_a_face_is_split(sides, first):
    well = caster(lathed([(1.05, -1), (1.05, 3)], 48).flipped())
    values = bake(baked(polygon(sides, first)), well, distance=0.8)
    assert values.mean() < 0.9
    assert np.ptp(values) < 0.04


@pytest.mark.parametrize("size", [(2, 3), (6, 2), (1, 4)])
def test_a_wall_between_floor_and_ceiling_does_not_show_its_diagonal(size):
    upright = wall(1).scaled(1, *size).split()
    slabs = (caster(box(20).moved(z=way * (10 + size[1] / 2))) for way in (-1, 1))
    assert np.ptp(bake(baked(upright), *slabs, distance=1.2)) < 0.03


@pytest.mark.parametrize("sides", [6, 8, 16])
def test_a_hidden_cap_leaves_no_stripes_on_a_smooth_column(sides):
    column = lathed([(0.4, 0), (0.3, 2)], sides)
    cap = Shape(column.points[column.points[:, 2] == 0], polygon(sides, 0).faces)
    order = np.argsort(np.arctan2(cap.points[:, 1], cap.points[:, 0]))
    whole = welded(joined(column, Shape(cap.points[order], cap.faces).flipped()))
    values = bake(baked(whole, smooth=True), caster(plane(9)), distance=0.6)
    assert np.ptp(values[whole.corners[:, 2] == 0]) < 0.03


@pytest.mark.parametrize("apart", [False, True], ids=["one mesh", "two"])
def test_a_t_junction_leaves_no_step(apart):
    coarse, fine = plane(8).moved(y=4), plane(8, 8, 1).scaled(1, 0.125, 1).moved(y=-0.5)
    shapes = [coarse, fine] if apart else [joined(coarse, fine)]
    values = np.concatenate(bake_all(*map(baked, shapes), caster(box(2).moved(z=1.1)), distance=2))
    corners = np.vstack([coarse.corners, fine.corners])
    seam = corners[:, 1] == 0
    ends = [values[seam & (corners[:, 0] == x)].mean() for x in (-4, 4)]
    assert values[seam] == pytest.approx(np.interp(corners[seam, 0], (-4, 4), ends), abs=0.005)


@pytest.mark.parametrize("degrees", [3, 10])
def test_a_gentle_fold_has_no_step(degrees):
    flat = plane(2).moved(-1)
    tilted = plane(2).moved(1).transformed(transform(turn=(0, np.radians(degrees), 0)))
    shape = joined(flat, tilted)
    values = bake(baked(shape), caster(box(1).moved(-1, 0, 0.6)), distance=1)
    assert values.min() < 0.8
    on_fold = abs(shape.corners[:, 0]) < 1e-9
    assert all(np.ptp(values[on_fold & (shape.corners[:, 1] == y)]) < 0.04 for y in (-1, 1))


@pytest.mark.parametrize("cuts", [16, 32, 100])
def test_a_fine_floor_is_not_mottled(cuts):
    floor = plane(2, cuts).moved(x=1)
    errors = bake(baked(floor), caster(wall(100)), distance=2)
    errors -= beside_a_wall(floor.corners[:, 0], 2)
    assert rms(errors) < 0.0025 and abs(errors).max() < 0.015
