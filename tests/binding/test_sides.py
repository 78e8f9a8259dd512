"""Method SURFACE bakes the side that can be seen, however the faces are wound."""

import numpy as np
import pytest
from solids import (
    Shape,
    bake,
    baked,
    ball,
    box,
    caster,
    joined,
    lathed,
    lumpy_ball,
    plane,
    rms,
    shadings,
    transform,
    wall,
)

from vertex_ao.model.geometry import Material, Materials

FLOOR = plane(6, 12).moved(z=-1.4)
ROOM = box(6).flipped()
BOWL = lathed([(0, 0), (1, 0), (1.5, 1), (1.45, 1), (0.97, 0.05), (0, 0.05)], 16)
SOLIDS = {
    "a box": box(1, 2).moved(z=-0.9),
    "a lumpy ball": lumpy_ball(6),
    "a thin bowl": BOWL.moved(z=-1.3),
    "a box with no bottom": box(1, 2, bottom=False).moved(z=-0.9),
    "a box sunk in the floor": box(1, 2).moved(z=-1.2),
    "parts that cut each other": joined(box(1, 2), ball(0.5).moved(0.6), ball(0.4).moved(z=0.6)),
}


def with_flips(shape, flips):
    return Shape(shape.points, np.where(flips[:, None], shape.faces[:, ::-1], shape.faces))


def assert_as_if_wound_right(shape, flips, *others, **fields):
    [right] = shadings(baked(shape, **fields), *others, distance=1, quality="HIGH")
    wrong = baked(with_flips(shape, flips), **fields)
    [found] = shadings(wrong, *others, distance=1, quality="HIGH")
    values = found.values.reshape(-1, 3)
    values = np.where(flips[:, None], values[:, ::-1], values).ravel()
    assert rms((values - right.values)[right.exposure.repeat(3) > 0.5]) < 0.015
    assert found.turned and not right.turned


def culled(shape):
    return Materials((Material(culled=True),), np.zeros(len(shape.faces), np.uint32))


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("name", SOLIDS)
def test_a_solid_that_is_inside_out(name, mirror):
    flips = np.ones(len(SOLIDS[name].faces), bool)
    assert_as_if_wound_right(SOLIDS[name], flips, caster(FLOOR), matrix=transform((mirror, 1, 1)))


@pytest.mark.parametrize("share", [0.05, 0.5, 0.95])
@pytest.mark.parametrize("name", ["a box", "a lumpy ball", "a box with no bottom"])
def test_faces_that_are_flipped_at_random(name, share):
    flips = np.random.default_rng(1).random(len(SOLIDS[name].faces)) < share
    assert_as_if_wound_right(SOLIDS[name], flips, caster(FLOOR))


@pytest.mark.parametrize("first", [True, False])
def test_one_flipped_part_of_a_mesh(first):
    parts = box(1, 2), ball(0.6).moved(0.8)
    flips = np.repeat([first, not first], [len(part.faces) for part in parts])
    assert_as_if_wound_right(joined(*parts), flips)


def test_a_flipped_ceiling_slab_does_not_hold_the_walls_that_reach_into_it():
    slab = box(1).scaled(6, 6, 0.2).moved(z=3)
    walls = [box(1).scaled(0.2, 5, 3).moved(x, 0, 1.5) for x in (-2, 0, 2)]
    assert_as_if_wound_right(slab, np.ones(12, bool), *map(caster, [*walls, plane(50)]))


def test_a_mirrored_half():
    shape = lumpy_ball(6)
    assert_as_if_wound_right(shape, shape.points[shape.faces].mean(axis=1)[:, 0] < 0)


@pytest.mark.parametrize("share", [0.1, 1])
def test_a_floor_with_flipped_faces_keeps_its_contact_shadow(share):
    flips = np.random.default_rng(2).random(len(FLOOR.faces)) < share
    assert_as_if_wound_right(FLOOR, flips, caster(box(1).moved(z=-0.8)))


def test_an_inside_out_caster_shades_and_buries_as_a_right_one():
    crate = box(1.3).moved(z=-1)
    right, wrong = (bake(baked(FLOOR), caster(s), distance=1) for s in (crate, crate.flipped()))
    assert right.min() < 0.7 and rms(wrong - right) < 0.002


@pytest.mark.parametrize(
    "content",
    [ball(0.05), box(1).moved(z=-2.55), box(1).moved(2.6, 0, -2), plane(3).moved(z=-2)],
    ids=["a speck", "a crate sunk in the floor", "a crate through a wall", "a sheet"],
)
def test_a_room_that_holds_something_is_baked_from_inside(content):
    [room] = shadings(baked(ROOM), caster(content), distance=20)
    assert not room.turned and room.values.max() < 0.02


def test_a_room_that_is_joined_to_its_furniture_is_too():
    [room] = shadings(baked(joined(ROOM, box(1).moved(z=-2.5))), distance=20)
    assert not room.turned and room.values[: ROOM.faces.size].max() < 0.02


@pytest.mark.parametrize(
    "placement",
    [
        pytest.param(baked(ROOM, materials=culled(ROOM)), id="a culled room"),
        pytest.param(baked(box(6, bottom=False).scaled(1, 1, -1)), id="a room with no ceiling"),
        pytest.param(baked(joined(box(7), ROOM)), id="a room with thick walls"),
        pytest.param(baked(lathed([(1, 0), (1, 2)], 12).flipped()), id="a drilled hole"),
        pytest.param(baked(plane(3).flipped()), id="a ceiling"),
        pytest.param(baked(joined(plane(3, 3), plane(3, 3).flipped())), id="a doubled sheet"),
    ],
)
def test_what_is_meant_to_face_that_way_stays(placement):
    [found], [wound] = (shadings(placement, distance=3, sides=each) for each in ("AUTO", "FRONT"))
    assert not found.turned and np.array_equal(found.values, wound.values)


@pytest.mark.parametrize("settings", [{"sides": "FRONT"}, {"method": "VERTEX"}])
def test_front_and_the_vertex_method_take_faces_as_wound(settings):
    [found] = shadings(baked(ROOM), distance=20, **settings)
    assert not found.turned and found.values.max() < 0.02


def test_loose_walls_that_meet_are_no_cards():
    """Each wall's vertices lie on the edges of others, and the void behind is the more open."""
    sides = [wall(3 + turn / 10).moved(-1.5) for turn in range(4)]
    rooms = [
        side.transformed(transform(shift=(20 * room, 0, 0), turn=(0, 0, turn * np.pi / 2)))
        for room in range(3)
        for turn, side in enumerate(sides)
    ]
    lids = [plane(4).moved(20 * room, 0, -1.5) for room in range(3)]
    lids += [lid.moved(z=3).flipped() for lid in lids]
    [found] = shadings(baked(joined(*rooms, *lids)), distance=10)
    assert not found.turned_cards and found.values[:72].mean() < 0.1


@pytest.mark.parametrize("seed", range(3))
def test_cards_bake_alike_whichever_way_they_are_wound(seed):
    generator = np.random.default_rng(seed)
    places = zip(generator.normal(0, 0.5, (40, 3)), generator.normal(0, 2, (40, 3)), strict=True)
    cards = joined(*(plane(0.4).transformed(transform(1, *place)) for place in places))
    flips = generator.random(40).repeat(2) < 0.5
    one, other = (
        bake(baked(shape), distance=1, quality="HIGH").reshape(40, 6).mean(axis=1)
        for shape in (cards, with_flips(cards, flips))
    )
    wound = bake(baked(cards), distance=1, sides="FRONT")
    assert abs(one - other).max() < 0.02
    assert wound.mean() < one.mean() < 0.95


def test_normals_that_oppose_the_winding_change_nothing():
    shape = lumpy_ball(6)
    normals = baked(shape, smooth=True).mesh.normals
    right, opposed = (bake(baked(shape, normals=n), distance=1) for n in (normals, -normals))
    assert right.min() < 0.8 and rms(opposed - right) < 0.002
