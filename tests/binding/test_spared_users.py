"""Of many users of a fine mesh, only those that can lighten their common shade are baked."""

import dataclasses

import numpy as np
import pytest
import solids
from solids import bake, bake_all, baked, caster, plane, shadings, transform
from test_shared_results import UNDER_ROOF, at, roof, steps_between, users

from vertex_ao.core.job import Job
from vertex_ao.model.settings import Settings

TILE = plane(cuts=32)
PLACES = [20 * i for i in range(24)]
ROW = users(TILE, *map(at, PLACES))


def rays(*scene, **settings):
    job = Job(scene, Settings(**settings))
    job.result()
    return job.statistics["rays"]


@pytest.mark.parametrize("highest", [0, 7, 23])
def test_the_user_under_the_highest_roof_wins(highest):
    roofs = [roof(0.8 if i == highest else 0.3 + i / 100, x) for i, x in enumerate(PLACES)]
    found = shadings(*ROW, *roofs, distance=1)[0]
    assert found.values == pytest.approx(0.8**2, abs=0.04)
    assert found.differs


def test_users_alike_cost_a_few_bakes_and_do_not_differ():
    scene = *ROW, *(roof(x=x) for x in PLACES)
    found = shadings(*scene, distance=1)[0]
    assert found.values == pytest.approx(UNDER_ROOF, abs=0.04)
    assert not found.differs
    assert rays(*scene, distance=1) < rays(*scene, distance=1, shared="AVERAGE") / 4


def test_a_shaded_user_differs_though_it_is_spared():
    found = shadings(*ROW, roof(x=PLACES[9]), distance=1)[0]
    assert found.values.min() == 1
    assert found.differs


@pytest.mark.parametrize("spot", np.random.default_rng(2).uniform(-0.9, 0.9, (4, 2)).tolist())
def test_a_small_shadow_that_one_user_lacks_does_not_show(spot):
    pebbles = [caster(solids.ball(0.03).moved(x + spot[0], spot[1], 0.035)) for x in PLACES]
    assert bake(*ROW, *pebbles, distance=0.1).min() < 0.9
    assert bake(*ROW, *pebbles[:11], *pebbles[12:], distance=0.1).min() > 0.97


def test_each_corner_of_a_large_face_takes_its_own_lightest_user():
    """A lid covers all of the large face but one corner, which is another one in three users."""
    face = plane(4)
    shape = solids.joined(face, TILE.moved(z=-3))
    lid = plane(8).flipped()
    shifts = {0: (-4, -4), 5: (4, -4), 6: (-4, 4), 20: (4, 4)}
    lids = [
        caster(lid.moved(x + shifts.get(i, (0, 0))[0], shifts.get(i, (0, 0))[1], 0.1))
        for i, x in enumerate(PLACES)
    ]
    values = bake(*users(shape, *map(at, PLACES)), *lids, distance=1)
    assert values[: len(face.corners)].min() > 0.95


def test_the_one_user_that_is_not_buried_decides():
    blocks = [caster(solids.box(3).moved(x)) for x in PLACES[:-1]]
    found = shadings(*ROW, *blocks, roof(x=PLACES[-1]), distance=1)
    assert found[0].values == pytest.approx(UNDER_ROOF, abs=0.04)
    assert [each.hidden for each in found] == [True] * 23 + [False]


@pytest.mark.parametrize("kind", ["AO", "SKY"])
def test_turned_scaled_and_mirrored_users_on_a_floor_match_their_own_bakes(kind):
    shape, random = solids.lumpy_ball(14), np.random.default_rng(3)
    assert len(shape.faces) >= 2000
    scene = users(
        shape,
        *(
            transform(
                random.uniform(0.4, 0.9) * np.array([(-1) ** i, 1, random.uniform(0.8, 1)]),
                (2.6 * (i % 5), 2.6 * (i // 5), 1.3),
                (0, 0, random.uniform(0, 6)),
            )
            for i in range(25)
        ),
    )
    floor, settings = caster(plane(60)), {"distance": 2, "map": kind}
    own = np.array(
        bake_all(*(dataclasses.replace(s, result_id=0) for s in scene), floor, **settings)
    )
    common = bake(*scene, floor, **settings)
    assert solids.rms(own[0] - own.max(axis=0)) > 0.04
    # A tally of all the users stays 0.027 to 0.03 below the lightest, which noise has raised.
    assert solids.rms(common - own.max(axis=0)) < 0.03
    assert np.array_equal(common, bake(*scene, floor, threads=3, **settings))


def test_spared_users_meet_each_other_and_a_single_object_without_a_seam():
    matrices = [at(2 * i) for i in range(20)]
    ball = solids.ball(0.4).moved(0.8, 0.3, 0.5)
    balls = [caster(ball.transformed(matrix)) for matrix in matrices]
    single = TILE.moved(20, 2)
    *_, values, own = bake_all(*users(TILE, *matrices), baked(single, owner=20), *balls, distance=1)
    assert values.min() < 0.7
    border = np.abs(TILE.corners).max(axis=1) == 1
    rim = TILE.corners[border], values[border]
    assert steps_between(rim, (rim[0] + (2, 0, 0), rim[1])).max() < 1e-6
    beside = single.corners[border] - (20, 0, 0), own[border]
    assert steps_between(rim, beside).max() < 1e-6


def test_many_users_get_the_automatic_distance_of_as_many_objects():
    """The hall is so wide that its ceiling, and not its size, sets the distance."""
    bay = solids.joined(TILE, plane().flipped().moved(z=1))
    floors = users(bay, *(at(2 * (i % 11), 2 * (i // 11)) for i in range(121)))
    walls = caster(solids.box(1).flipped().transformed(transform((23, 23, 3), (10, 10, 1.4))))
    apart = [dataclasses.replace(each, result_id=0) for each in floors]
    shared, own = (
        shadings(*scene, walls, quality="DRAFT", sides="FRONT")[0].distance
        for scene in (floors, apart)
    )
    assert own < 0.07 * np.hypot(22, 22)
    assert shared == pytest.approx(own, rel=0.01)
