"""The automatic distance follows what matters in a selection, and the rooms of a level."""

import numpy as np
import pytest
from solids import baked, ball, box, caster, joined, lumpy_ball, plane, shadings, sheet

from vertex_ao.core.job import Survey
from vertex_ao.model.geometry import Casts
from vertex_ao.model.settings import Settings

PROP = lumpy_ball(4).moved(z=1.4)
LEGS = [box(1).scaled(0.1, 0.1, 0.1).moved(x, y, 0.05) for x in (-2, 2) for y in (-1, 1)]
SUBJECTS = {
    "a prop": PROP,
    "a furnished room": joined(box(1).scaled(6, 6, 3).moved(z=1.5).flipped(), PROP),
    "a low platform on legs": joined(box(1).scaled(4.2, 2.2, 1).moved(z=0.6), *LEGS),
    "steps": joined(*(box(1).scaled(4 - n, 4 - n, 0.2).moved(z=0.1 + n / 5) for n in range(3))),
    "a pair": joined(PROP.moved(-2), PROP.moved(2)),
}
_X, _Y = np.meshgrid(*[np.linspace(-100, 100, 40)] * 2, indexing="ij")
STRAY = plane(0.5).only([0])
BACKDROPS = {
    "a ground plane": plane(1000).moved(z=-0.01),
    "a small, fine ground plane": plane(15, 40).moved(z=-0.01),
    "a slab": box(1).scaled(80, 80, 1).moved(z=-0.51),
    "hills": sheet(np.stack([_X, _Y, np.sin(_X / 9) * np.sin(_Y / 9) - 1], -1)),
    "a sky dome": ball(100, 6).flipped(),
    "a sky dome that faces out": ball(40, 6),
    "a sky box": box(500).flipped(),
    "a stray face": STRAY.moved(1000, 0, 5),
    "stray faces all round": joined(STRAY.moved(z=15), STRAY.moved(-40), STRAY.moved(0, 9e4)),
    "all at once": joined(plane(300), ball(100, 6).flipped(), STRAY.moved(30, 0, 9)),
}


def distance_of(*placements, **settings):
    return Survey(placements, Settings(**settings)).distances()[1]


def diagonal(shape):
    return np.linalg.norm(np.ptp(shape.points, axis=0))


@pytest.mark.parametrize("name", SUBJECTS)
def test_a_prop_gets_a_tenth_of_its_diagonal(name):
    shape = SUBJECTS[name]
    assert distance_of(baked(shape)) == pytest.approx(diagonal(shape) / 10, rel=1e-5)


@pytest.mark.parametrize("one_mesh", [False, True], ids=["separate", "joined"])
@pytest.mark.parametrize("backdrop", BACKDROPS)
@pytest.mark.parametrize("subject", SUBJECTS)
def test_a_backdrop_changes_nothing(subject, backdrop, one_mesh):
    shapes = SUBJECTS[subject], BACKDROPS[backdrop]
    placements = [baked(joined(*shapes))] if one_mesh else map(baked, shapes)
    assert distance_of(*placements) == pytest.approx(diagonal(shapes[0]) / 10, rel=0.05)


@pytest.mark.parametrize("spacing", [2.2, 2.6, 3.5])
@pytest.mark.parametrize("height", [0.4, 0.8])
def test_the_gaps_under_boulders_are_no_rooms(spacing, height):
    places = [(x * spacing, y * spacing) for x in range(-3, 4) for y in range(-3, 4)]
    rocks = joined(*(ball(1, 4).moved(x + y / 7, y, height) for x, y in places))
    found = distance_of(baked(rocks), baked(plane(9 * spacing, 20)))
    assert found > diagonal(rocks) / 11


def test_flat_things_alone_keep_their_own_size():
    assert distance_of(baked(plane(10))) == pytest.approx(np.sqrt(2))


def room(x, y):
    return box(1, 4).scaled(10, 10, 3).moved(x, y, 1.5).flipped()


@pytest.mark.parametrize("spacing", [11, 40], ids=["a maze", "a town"])
def test_the_floors_of_a_level_are_lit_and_its_corners_show(spacing):
    spots = [(spacing * x, spacing * y) for x in range(8) for y in range(8)]
    rooms = joined(*(room(*spot) for spot in spots))
    crates = joined(*(box(0.5).moved(x + 3, y + 3, 0.25) for x, y in spots))
    [level, _] = shadings(baked(rooms), baked(crates), quality="DRAFT")
    floors = level.values[(rooms.area_normals[:, 2] > 0).repeat(3)]
    assert diagonal(rooms) / 10 > 12
    assert np.median(floors) > 0.55 and floors.min() < 0.5


def test_a_roof_that_only_casts_counts_too():
    floor, hall = plane(100, 4), box(1).scaled(100, 100, 3.1).moved(z=1.45).flipped()
    assert 3 < distance_of(baked(floor), caster(hall)) < 4


def test_under_self_each_object_gets_its_own():
    shapes = PROP, PROP.scaled(10)
    apart = [baked(shape, casts=Casts.OWNER, owner=owner) for owner, shape in enumerate(shapes)]
    found = [each.distance for each in shadings(*apart, occluders="SELF", quality="DRAFT")]
    assert found == pytest.approx([diagonal(shape) / 10 for shape in shapes], rel=1e-5)


def test_the_distance_that_a_bake_reports_gives_the_same_bake():
    [automatic] = shadings(baked(PROP))
    [pinned] = shadings(baked(PROP), distance=automatic.distance)
    assert automatic.distance == distance_of(baked(PROP))
    assert np.array_equal(automatic.values, pinned.values)
