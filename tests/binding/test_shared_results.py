"""Placements that share a result, and pieces that are baked as if they repeated."""

import dataclasses

import numpy as np
import pytest
import solids
from solids import RAY_METHODS, bake, bake_all, baked, caster, plane, shadings, transform

UNDER_ROOF = 0.25  # half of the distance below it


def users(shape, *matrices, **fields):
    first = baked(shape, result_id=1, **fields)
    return [dataclasses.replace(first, matrix=m, owner=i) for i, m in enumerate(matrices)]


def at(x, y=0, z=0):
    return transform(shift=(x, y, z))


def roof(height=0.5, x=0):
    return caster(plane(8).flipped().moved(x, 0, height))


def steps_between(first, second):
    """Where two (positions, values) meet, the differences of their values."""
    near = np.linalg.norm(first[0][:, None] - second[0], axis=-1) < 1e-4
    assert near.any()
    return np.abs(first[1][:, None] - second[1])[near]


@pytest.mark.parametrize("method", RAY_METHODS)
@pytest.mark.parametrize(("shared", "expected"), [("COMMON", 0.64), ("AVERAGE", 0.445)])
def test_two_users_under_roofs_of_different_heights(method, shared, expected):
    scene = *users(plane(cuts=4), at(0), at(20)), roof(0.5), roof(0.8, x=20)
    first, second = shadings(*scene, distance=1, shared=shared, method=method)
    assert first.values == pytest.approx(expected, abs=0.03)
    assert np.array_equal(first.values, second.values)
    assert first.differs


@pytest.mark.parametrize("quality", ["DRAFT", "NORMAL"])
def test_many_users_alike_neither_drift_to_white_nor_differ(quality):
    shape, turns = solids.lumpy_ball(6), np.random.default_rng(1).normal(size=(400, 3))
    alone = bake(baked(shape), distance=2, quality="HIGH")
    placed = (transform(shift=(8 * i, 0, 0), turn=turn) for i, turn in enumerate(turns))
    found = shadings(*users(shape, *placed), distance=2, quality=quality)[0]
    assert alone.mean() < 0.97
    assert found.values.mean() == pytest.approx(alone.mean(), abs=0.01)
    assert not found.differs


def test_one_open_user_outweighs_many_shaded_ones():
    spots = [at(x / 4, y / 4) for x in range(-10, 10) for y in range(-10, 10)]
    assert bake(*users(plane(0.2), *spots, at(20)), roof(), distance=1).min() > 0.99


def test_a_buried_user_has_no_say():
    block = caster(solids.box(6).moved(20))
    values = bake(*users(plane(), at(0), at(20)), roof(), block, distance=1)
    assert values == pytest.approx(UNDER_ROOF, abs=0.02)


@pytest.mark.parametrize("turn", [0, np.pi / 2, np.pi])
def test_borders_that_meet_are_tied(turn):
    """The ball is over the first tile's east edge, and a second one is in the same place there."""
    tile = plane(cuts=8)
    matrices = at(0), transform(shift=(2, 0, 0), turn=(0, 0, turn))
    ball = solids.ball(0.4).moved(0.8, 0.3, 0.5)
    balls = [caster(ball.transformed(matrix)) for matrix in matrices]
    values = bake(*users(tile, *matrices), *balls, distance=1)
    assert values.min() < 0.7
    first, second = ((tile.transformed(matrix).corners, values) for matrix in matrices)
    assert steps_between(first, second).max() < 1e-6


def test_a_single_object_meets_a_shared_one_without_a_seam():
    tile, single = plane(cuts=4), plane(cuts=4).moved(2)
    scene = *users(tile, at(0), at(20)), baked(single, owner=2), roof()
    shared, _, own = bake_all(*scene, distance=1)
    assert steps_between((tile.corners, shared), (single.corners, own)).max() < 1e-6
    assert own[single.corners[:, 0] > 2] == pytest.approx(UNDER_ROOF, abs=0.03)


def test_more_users_than_one_batch_give_the_same_at_any_thread_count():
    shape = solids.lumpy_ball(24)
    scene = users(shape, *(at(2.2 * (i % 9), 2.2 * (i // 9)) for i in range(81)))
    one, many = (bake(*scene, distance=1, quality="DRAFT", threads=n) for n in (1, 3))
    assert np.array_equal(one, many)


def test_users_must_have_the_same_corners():
    with pytest.raises(ValueError, match="share a result"):
        bake(baked(plane(), result_id=1), baked(plane(cuts=2), result_id=1, owner=1))


@pytest.fixture
def post():
    """A floor with a post near its east edge."""
    return solids.joined(plane(cuts=16), solids.box(0.4, bottom=False).moved(0.72, 0, 0.2))


@pytest.mark.parametrize("method", RAY_METHODS)
@pytest.mark.parametrize("matrix", [at(0), transform(2, (5, 1, 0), (0.3, 0.2, 1))])
def test_a_tile_is_the_middle_of_a_row_of_itself(post, method, matrix):
    settings = {"distance": np.linalg.norm(matrix[:3, 0]), "method": method, "quality": "HIGH"}
    tiled = bake(baked(post, matrix=matrix), tile=(True, False, False), **settings)
    row = bake(*(baked(post, matrix=matrix @ at(x)) for x in (0, -2, 2)), **settings)
    alone = bake(baked(post, matrix=matrix), **settings)
    west = post.corners[:, 0] == -1
    assert solids.rms(tiled - row) < 0.01
    assert tiled[west].min() < alone[west].min() - 0.1
    assert steps_between((post.corners, tiled), (post.moved(2).corners, tiled)).max() < 0.002


def test_the_tile_size_sets_where_the_repeats_stand():
    values = bake(
        baked(solids.joined(plane(0.2), plane(8).flipped().moved(z=-2.5))),
        tile=(False, False, True),
        tile_size=(0, 0, 3),
        distance=1,
        sides="FRONT",
    )
    assert values[:6] == pytest.approx(UNDER_ROOF, abs=0.02)


def test_a_tile_repeats_as_far_as_its_rays_go():
    """Twelve repeats to each side make a square roof, whose form factor is known."""
    floor, height = plane(), 4
    tile = solids.joined(floor, floor.flipped().moved(z=height))
    sky = bake(baked(tile), map="SKY", tile=(True, True, False), distance=0.1, sides="FRONT")
    sine = np.sin(np.arctan(12.5 * np.ptp(floor.corners[:, 0]) / height))
    covered = 4 / np.pi * sine * np.arctan(sine)
    assert sky[: len(floor.corners)].mean() == pytest.approx(1 - covered, abs=0.01)


def test_tiles_that_stand_apart_repeat_each_on_its_own(post):
    settings = {"tile": (True, True, False), "distance": 1}
    both = bake_all(baked(post), baked(post, matrix=at(7), owner=1), **settings)
    assert solids.rms(both[1] - bake(baked(post), **settings)) < 0.01
