"""Scenes whose occlusion is known in closed form, for both methods that trace rays."""

import numpy as np
import pytest
from brute_force import beside_a_wall
from solids import RAY_METHODS, bake, baked, ball, box, caster, lathed, plane, transform, wall

from vertex_ao import occlusion

pytestmark = pytest.mark.parametrize("method", RAY_METHODS)
both_domains = pytest.mark.parametrize("per_vertex", [False, True], ids=["corner", "point"])

ASKEW = transform(turn=(0.4, -0.9, 0.2), shift=(3, 1, -2))
CONVEX = {
    "plane": plane(2, 5),
    "box": box(),
    "fine box": box(1, 6),
    "tetrahedron": lathed([(0, 0), (1, 0), (0, 1.4)], 3),
    "ball": ball(1, 2),
    "needle": lathed([(0, 0), (0.02, 0), (0, 2)], 6),
    "coin": lathed([(0, 0), (1, 0), (1, 0.01), (0, 0.01)], 48),
    "rod": lathed([(0, 0), (0.01, 0), (0.01, 3), (0, 3)], 32),
}


def under_a_ceiling(height, per_vertex=False, **settings):
    floor = baked(plane(1, 3), per_vertex=per_vertex)
    return bake(floor, caster(plane(50).moved(z=height)), distance=1, **settings)


@both_domains
@pytest.mark.parametrize("smooth", [False, True], ids=["flat", "smooth"])
@pytest.mark.parametrize("name", CONVEX)
def test_convex_shapes_are_open(name, smooth, per_vertex, method):
    for matrix in (np.eye(4), ASKEW):
        shape = baked(CONVEX[name], smooth=smooth, per_vertex=per_vertex, matrix=matrix)
        assert bake(shape, method=method, distance=1e30).min() >= 0.98


@both_domains
@pytest.mark.parametrize("smooth", [False, True], ids=["flat", "smooth"])
@pytest.mark.parametrize("pattern", ["COSINE", "UNIFORM", "GRID"])
def test_no_ray_leaks_out_of_a_closed_box(pattern, smooth, per_vertex, method):
    for matrix in (np.eye(4), ASKEW):
        room = baked(box(1, 3).flipped(), smooth=smooth, per_vertex=per_vertex, matrix=matrix)
        assert bake(room, method=method, pattern=pattern, distance=1.8, sides="FRONT").max() <= 0.02


@both_domains
@pytest.mark.parametrize("height", [0.1, 0.5, 0.9, 1.01])
def test_floor_under_a_ceiling(height, per_vertex, method):
    values = under_a_ceiling(height, per_vertex, method=method)
    assert values == pytest.approx(min(height, 1) ** 2, abs=0.02)


def test_both_sides_of_a_face_shade_alike(method):
    ceiling = plane(50).moved(z=0.6)
    for side in (ceiling, ceiling.flipped()):
        values = bake(baked(plane(1, 3)), caster(side), distance=1, method=method)
        assert values == pytest.approx(0.36, abs=0.02)


@both_domains
@pytest.mark.parametrize("falloff", [0.5, 1])
@pytest.mark.parametrize("height", [0.2, 0.6])
def test_falloff(height, falloff, per_vertex, method):
    # The integral of 2 c (1 - falloff * height / c) over the cosines c from `height` to 1.
    expected = height**2 + 2 * falloff * height * (1 - height)
    values = under_a_ceiling(height, per_vertex, falloff=falloff, method=method)
    assert values == pytest.approx(expected, abs=0.02)


@both_domains
@pytest.mark.parametrize("spread", [0.05, 0.5, 0.8])
def test_spread(spread, per_vertex, method):
    rim = np.cos(spread * np.pi / 2)
    values = under_a_ceiling(0.8, per_vertex, spread=spread, method=method)
    assert values == pytest.approx(max(0.8**2 - rim**2, 0) / (1 - rim**2), abs=0.02)


def test_offset_lifts_the_origins(method):
    assert under_a_ceiling(0.9, offset=0.4, method=method) == pytest.approx(0.25, abs=0.02)


def test_floor_beside_a_wall(method):
    floor = plane(1, 12).moved(x=0.501)
    values = bake(baked(floor), caster(wall(20)), distance=0.8, method=method, quality="HIGH")
    assert values == pytest.approx(beside_a_wall(floor.corners[:, 0], 0.8), abs=0.02)


def test_each_side_of_a_hard_edge_has_its_own_value(method):
    cube = box()
    values = bake(baked(cube), caster(plane(50).moved(z=0.6)), distance=0.5, method=method)
    heights = cube.area_normals[:, 2].repeat(3)
    top_edge = cube.corners[:, 2] > 0
    assert values[heights > 0] == pytest.approx(0.04, abs=0.02)
    assert values[(heights == 0) & top_edge].min() > 0.5


def test_the_point_domain_gives_a_vertex_one_value(method):
    cube = box()
    ceiling = caster(plane(50).moved(z=0.6))
    values = bake(baked(cube, per_vertex=True), ceiling, distance=0.5, method=method)
    by_vertex = np.empty(8, np.float32)
    by_vertex[cube.faces.ravel()] = values
    assert np.array_equal(values, by_vertex[cube.faces.ravel()])
    assert by_vertex[cube.points[:, 2] > 0].max() < by_vertex[cube.points[:, 2] < 0].min()


def test_the_ground_shades_a_wall_as_a_wall_shades_the_ground(method):
    upright = wall(1, 12)
    values = bake(baked(upright), ground=True, distance=0.8, method=method, quality="HIGH")
    assert values == pytest.approx(beside_a_wall(upright.corners[:, 2] + 0.5, 0.8), abs=0.02)


def test_the_ground_ignores_lower_casters_and_leaves_a_floor_open(method):
    below = caster(box(0.1).moved(-0.5, 0, -0.6))
    values = bake(baked(wall(1, 2)), below, ground=True, distance=1e30, method=method)
    assert values == pytest.approx(0.5, abs=0.02)
    assert bake(baked(plane()), ground=True, distance=1e30, method=method).min() == 1


def test_the_automatic_distance_is_a_tenth_of_the_baked_diagonal(method):
    ceiling = caster(plane(500).moved(z=0.25))
    values = bake(baked(plane(1).scaled(3, 4, 1)), ceiling, method=method)
    assert values == pytest.approx(0.25, abs=0.02)


def test_occlusion_keeps_its_detail_far_from_the_origin(method):
    points, faces = box(0.01, 2).flipped().moved(1e7, -2e7, 3e6)
    assert occlusion(points, faces, distance=0.02, method=method, sides="FRONT").max() <= 0.02
    assert occlusion(points, faces[:, ::-1], distance=0.02, method=method).min() >= 0.98


@pytest.mark.parametrize("family", [0, 1], ids=["our tree", "Embree"])
def test_a_vertex_that_lies_in_a_thin_wall_is_not_black(family, method):
    floor = plane(2, 2)
    values = bake(baked(floor, family=family), caster(wall(20)), method=method, distance=0.5)
    assert values[(floor.corners == 0).all(axis=1)].min() > 0.45
