"""With a set distance, values depend on what is within reach, and a part can be baked again."""

import numpy as np
import pytest
from solids import (
    RAY_METHODS,
    Shape,
    bake,
    bake_all,
    baked,
    box,
    caster,
    joined,
    lumpy_ball,
    plane,
    rms,
    shadings,
)

pytestmark = pytest.mark.parametrize("method", RAY_METHODS)

PROP = lumpy_ball(6)


def assert_same(values, expected):
    """Rounding may turn a rare ray, and with it the samples of a triangle."""
    assert expected.min() < 0.8
    assert rms(values - expected) < 0.001


@pytest.mark.parametrize("role", [baked, caster])
@pytest.mark.parametrize("gap", [4, 1e3, 1e7])
def test_an_object_out_of_reach_changes_nothing(gap, role, method):
    other = role(plane(3, 60).moved(gap), owner=1)
    alone = bake(baked(PROP), distance=0.6, method=method)
    assert_same(bake(baked(PROP), other, distance=0.6, method=method), alone)


def test_loose_vertices_change_nothing(method):
    loose = Shape(np.vstack([PROP.points, [(1e6, 0, 0), (0, 0, -3)]]), PROP.faces)
    with_them, without = (bake(baked(s), ground=True, method=method) for s in (loose, PROP))
    assert_same(with_them, without)


def test_the_order_of_vertices_and_faces_changes_nothing(method):
    generator = np.random.default_rng(0)
    vertices, faces = (generator.permutation(len(each)) for each in PROP)
    shuffled = Shape(PROP.points[vertices], np.argsort(vertices)[PROP.faces[faces]])
    values, expected = (
        bake(baked(shape, smooth=True), distance=1, method=method) for shape in (shuffled, PROP)
    )
    assert_same(values, expected.reshape(-1, 3)[faces].ravel())


def test_a_tile_baked_against_its_held_neighbour_leaves_no_seam(method):
    left, right = plane(2, 8).moved(-1), plane(2, 8).moved(1)
    crate = caster(box(1).moved(0, 0, 0.7))
    first = bake_all(baked(left), baked(right), crate, distance=1.5, method=method)
    pinned = baked(left, pinned=first[0][:, None].copy())
    again = bake_all(pinned, baked(right), crate, distance=1.5, method=method, seed=1)
    seam = right.corners[:, 0] == 0
    assert np.array_equal(again[0], first[0])
    assert np.array_equal(again[1][seam], first[1][seam]) and first[1][seam].min() < 0.5
    assert 0 < rms(again[1] - first[1]) < 0.01


def test_only_the_corners_that_are_held_stay(method):
    floor = plane(2, 4)
    pinned = np.where(floor.corners[:, :1] == -1, 0.25, np.nan).astype(np.float32)
    values = bake(baked(floor, pinned=pinned), distance=1, method=method)
    assert (values[floor.corners[:, 0] == -1] == 0.25).all()
    assert values[floor.corners[:, 0] == 1].min() > 0.98


def test_errors_tell_where_the_mesh_is_too_coarse(method):
    coarse, fine, far = plane(3), plane(3, 30), plane(3).moved(20)
    crate = caster(box(1).moved(z=0.6))
    first, second = (
        shadings(baked(joined(floor, far)), crate, distance=1, method=method)[0].errors
        for floor in (coarse, fine)
    )
    assert first[-2:].max() < 0.001
    if method == "SURFACE":
        assert first[:2].min() > 0.2 and np.median(second) < 0.03
    else:
        assert not first.any()
