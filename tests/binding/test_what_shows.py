"""Generated scenes whose visible side, surface and rooms are known, at any scale and heading."""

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
    plane,
    rms,
    shadings,
    transform,
    wall,
    welded,
)

from vertex_ao.core.job import Job, Survey
from vertex_ao.model.geometry import Color, Material, Materials
from vertex_ao.model.lighting import Lamp, LampKind, Lighting
from vertex_ao.model.settings import Settings

pytestmark = pytest.mark.parametrize("seed", range(8))


class Site:
    """Random numbers, and one random placement for all the shapes of a scene."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.between = self.random.uniform
        self.scale = 10 ** self.between(-2, 3)
        shift = self.scale * self.between(-20, 20, 3)
        self.matrix = transform(self.scale, shift, (0, 0, self.between(0, 6)))

    def baked(self, shape, **fields):
        return baked(shape, matrix=self.matrix, **fields)

    def caster(self, shape):
        return caster(shape, matrix=self.matrix)

    def block(self, x, y, *sides, bottom=True):
        return box(1, 2, bottom).moved(z=0.5).scaled(*sides).moved(x, y)

    def room(self, cuts=6, *, floor=True):
        """Wound inward, 2.5 to 3.5 high, with a window of four cells."""
        shape = box(1, cuts, floor).flipped()
        x, y, z = shape.points[shape.faces].mean(axis=1).T
        shape = shape.only((x < 0.499) | (np.maximum(abs(y), abs(z)) > 1 / cuts))
        return shape.moved(z=0.5).scaled(*self.between(3, 7, 2), self.between(2.5, 3.5))

    def distance(self, *placements):
        return Survey(placements, Settings()).distances()[1] / self.scale


def by_triangle(values):
    return values.reshape(-1, 3).mean(axis=1)


@pytest.mark.parametrize("floor", ["its own", "the ground", "its own, on the ground"])
def test_an_empty_room_with_a_window_is_baked_from_inside(floor, seed):
    site = Site(seed)
    room = site.room(site.random.choice([6, 8, 12]), floor=floor != "the ground")
    ground = [] if floor == "its own" else [site.caster(plane(50).moved(z=-0.001))]
    [found] = shadings(site.baked(room), *ground, distance=30 * site.scale)
    assert not found.turned and found.values.mean() < 0.1


@pytest.mark.parametrize("outside", ["dark", "a sun", "a bright sky", "another lamp"])
def test_a_plain_box_is_lit_inside_if_it_shuts_in_all_the_light(outside, seed):
    site = Site(seed)
    watts = (200 * site.scale**2,) * 3
    places = [(*site.between(-1, 1, 2), 2), *[(9, 0, 2)] * (outside == "another lamp")]
    lamps = [Lamp(LampKind.POINT, site.matrix @ transform(shift=at), watts) for at in places]
    lamps += [Lamp(LampKind.SUN, transform(), (1, 1, 1))] * (outside == "a sun")
    world = Color(np.full((1, 3), 5 if outside == "a bright sky" else 0.01, np.float32))
    shell = site.block(0, 0, *site.between(3, 5, 3))
    job = Job([site.baked(shell)], Settings(map="LIGHT", bounces=0), Lighting(lamps, world))
    [shading] = job.result()
    assert job.findings[0].turned == (outside == "dark")
    if outside == "dark":  # all of the lamp's power lands on the inside
        power = np.linalg.norm(shell.area_normals, axis=1) @ by_triangle(shading.values[:, 0])
        assert power == pytest.approx(200 / np.pi, rel=0.1)


def test_a_flipped_crate_with_a_crack_is_still_turned(seed):
    site = Site(seed)
    crate = box(1, 8).flipped()
    crate = crate.only(crate.points[crate.faces].mean(axis=1)[:, 2] > -0.499)
    crate = crate.moved(z=0.5).scaled(*site.between(0.5, 2, 3))
    [found] = shadings(site.baked(crate), site.caster(plane(20)), distance=0.1 * site.scale)
    assert found.turned and np.median(found.values) > 0.9


def machine(site, width=1.9):
    """A body of six loose panels and closed knobs on it."""
    panel = wall(width, 3).moved(1)
    turns = [(0, 0, n * np.pi / 2) for n in range(4)] + [(0, n * np.pi / 2, 0) for n in (1, -1)]
    faces = [transform(turn=turn) for turn in turns]
    knobs = [
        ball(0.15).moved(1.1, *site.between(-0.7, 0.7, 2)).transformed(face) for face in faces * 2
    ]
    return [*(panel.transformed(face) for face in faces), *knobs]


def dungeon(site):
    """A hall of loose walls with no way out, and crates that have no bottom."""
    sides = [
        wall(12 + n / 10, 3).moved(-6).transformed(transform(turn=(0, 0, n * np.pi / 2)))
        for n in range(4)
    ]
    lids = [plane(13, 6), plane(13, 6).flipped().moved(z=4)]
    spots = [(x, y) for x in (-4, 0, 4) for y in (-3, 3)]
    return [
        *sides,
        *lids,
        *(site.block(*at, *site.between(0.5, 2, 3), bottom=False) for at in spots),
    ]


@pytest.mark.parametrize("one_mesh", [False, True], ids=["separate", "joined"])
@pytest.mark.parametrize("model", [machine, dungeon])
def test_a_model_that_is_all_flipped_bakes_as_the_right_one(model, one_mesh, seed):
    site = Site(seed)
    parts = model(site)
    parts = [joined(*parts)] if one_mesh else parts
    right, wrong = (
        shadings(*map(site.baked, shapes), distance=site.scale)
        for shapes in (parts, [part.flipped() for part in parts])
    )
    assert not any(each.turned for each in right)
    differences = [
        (by_triangle(one.values) - by_triangle(other.values))[one.exposure > 0.9]
        for one, other in zip(right, wrong, strict=True)
    ]
    assert rms(np.concatenate(differences)) < 0.03


def test_flipped_crates_take_no_level_along(seed):
    site = Site(seed)
    parts = dungeon(site)
    mixed = [*parts[:6], *(crate.flipped() for crate in parts[6:])]
    found = shadings(*map(site.baked, mixed), distance=site.scale)
    assert [each.turned for each in found] == [False] * 6 + [True] * 6


def test_one_flipped_panel_of_a_body_is_turned(seed):
    site = Site(seed)
    panels = machine(site, 2.002)[:6]
    odd = site.random.choice([0, 1, 2, 3, 5])  # not the bottom, whose back sees only the void
    panels[odd] = panels[odd].flipped()
    [found] = shadings(site.baked(joined(*panels)), distance=5 * site.scale)
    assert found.values.mean() > 0.95


def test_a_ledge_that_shares_its_edges_with_a_wall_stays(seed):
    """Both its long edges are wound against the wall's, which goes on behind it."""
    site = Site(seed)
    depth = site.between(0.1, 0.4)
    hall = welded(box(1, 4).flipped().scaled(8, 8, 4))
    behind = hall.points[hall.faces].mean(axis=1)
    hall = hall.only(~((behind[:, 0] < -3.99) & (abs(behind[:, 2]) > 1)))
    profile = np.array([(-4, 1), (depth - 4, 1), (depth - 4, -1), (-4, -1)])
    points = np.array([[(x, y, z) for y in (-4, -2, 0, 2, 4)] for x, z in profile])
    index = np.arange(20).reshape(4, 5)
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    ledge = Shape(points.reshape(-1, 3), np.stack([a, b, c, a, c, d], -1).reshape(-1, 3))
    values = by_triangle(bake(site.baked(joined(hall, ledge)), distance=site.scale))
    assert values[len(hall.faces) :][ledge.area_normals[:, 0] > 0].min() > 0.5


@pytest.mark.parametrize("solid", [False, True], ids=["a sheet", "a slab"])
def test_floor_under_a_low_plate_does_not_darken_what_shows(solid, seed):
    site = Site(seed)
    width, gap = site.between(0.15, 0.3), site.between(0.001, 0.008)
    plate = box(1).moved(z=0.5).scaled(width, width, 0.001) if solid else plane(width)
    plate = plate.moved(*site.between(-0.3, 0.3, 2), gap)
    assert bake(site.baked(plane(1)), site.caster(plate), distance=0.14 * site.scale).min() > 0.9


def test_a_gap_that_can_be_seen_keeps_its_shade(seed):
    site = Site(seed)
    table = plane(0.5).moved(0.25, 0.25, site.between(0.07, 0.09)).flipped()
    assert bake(site.baked(plane(1)), site.caster(table), distance=0.3 * site.scale).min() < 0.5


@pytest.mark.parametrize("one_mesh", [False, True], ids=["separate", "joined"])
def test_the_room_of_a_house_among_towers_is_lit(one_mesh, seed):
    site = Site(seed)
    room, spread = site.room(), site.between(20, 40)
    spots = [(x * spread, y * spread) for x in (-1, 0, 1) for y in (-1, 1)]
    towers = [site.block(*at, 8, 8, site.between(30, 80)) for at in spots]
    shapes = [room, plane(2.4 * spread, 8).moved(z=-0.01), *towers]
    [found, *_] = shadings(*map(site.baked, [joined(*shapes)] if one_mesh else shapes))
    floor = by_triangle(found.values)[: len(room.faces)][room.area_normals[:, 2] > 0]
    assert 0.4 < np.median(floor) < 0.9


def test_the_way_that_ceilings_face_leaves_the_distance(seed):
    site = Site(seed)
    width = site.between(30, 60)
    walls = box(1, 4, bottom=False).flipped().scaled(width, width, 3).moved(z=1.5)
    walls = walls.only(abs(walls.area_normals[:, 2]) < 1e-9)
    ceiling = plane(width, 4).moved(z=3)
    distances = [
        site.distance(*map(site.baked, (walls, plane(width, 4), top)))
        for top in (ceiling, ceiling.flipped())
    ]
    assert 3 < distances[0] < 4.5
    assert distances[0] == pytest.approx(distances[1], rel=0.03)


@pytest.mark.parametrize("furnished", [False, True])
def test_a_plain_house_in_a_town_is_lit(furnished, seed):
    site = Site(seed)
    house = joined(box(1).scaled(6.4, 5.4, 3.4), box(1).scaled(6, 5, 3).flipped())
    house = house.moved(*site.between(11, 14, 2), 1.52)
    blocks = [site.block(x, y, 12, 12, 12) for x in (-25, 0, 25) for y in (-25, 0, 25)]
    crates = [site.block(12.5, 12.5, 1, 1, 1)] * furnished
    culled = Materials((Material(culled=True),), np.zeros(len(house.faces), np.uint32))
    town = map(site.baked, [plane(100, 12), *blocks, *crates])
    assert 1.4 < site.distance(site.baked(house, materials=culled), *town) < 4.5


def test_the_decks_of_a_car_park_are_lit(seed):
    site = Site(seed)
    width = site.between(50, 100)
    decks = [site.block(0, 0, width, width, 0.3).moved(z=3 * level) for level in range(4)]
    assert 2.5 < site.distance(*map(site.baked, decks)) < 4


def test_a_crawl_space_is_no_room(seed):
    site = Site(seed)
    gap = site.between(0.05, 0.12)
    house = [plane(30, 12), site.block(0, 0, 12, 10, 4).moved(z=gap)]
    footings = [site.block(x, 0, 0.2, 10, gap) for x in (-5.9, 5.9)]
    footings += [site.block(0, y, 12, 0.2, gap) for y in (-4.9, 4.9)]
    alone = site.distance(*map(site.baked, house))
    assert site.distance(*map(site.baked, house + footings)) == pytest.approx(alone, rel=0.05)


def test_a_room_with_one_stool_is_no_sky_box(seed):
    site = Site(seed)
    room = site.baked(site.room())
    stool = site.baked(site.block(0, 0, 0.2, 0.2, 0.3))
    assert site.distance(room, stool) == pytest.approx(site.distance(room), rel=0.05)


def test_a_rug_furnishes_the_room_that_it_is_joined_to(seed):
    site = Site(seed)
    room = site.block(0, 0, *site.between(3, 7, 3)).flipped()
    [found] = shadings(site.baked(joined(room, plane(2).moved(z=0.005))), distance=site.scale)
    assert not found.turned and found.values[-6:].min() > 0.7


def test_a_bolt_that_is_hidden_in_a_flipped_pillar_does_not_furnish_it(seed):
    site = Site(seed)
    pillar = site.block(0, 0, 1, 1, site.between(3, 5)).flipped()
    around = [site.block(0, 0, 8, 8, 6).flipped(), ball(0.1).moved(z=2), site.block(2, 2, 1, 1, 1)]
    [found] = shadings(site.baked(pillar), *map(site.caster, around), distance=2 * site.scale)
    assert found.turned and found.values.mean() > 0.6


def test_partitions_keep_their_winding(seed):
    site = Site(seed)
    panels = joined(*(wall(2).moved(0, 2.5 * n, 1) for n in range(site.random.integers(6, 12))))
    cabinets = site.block(0.3, 14, 0.5, 32, 1)
    around = map(site.caster, (cabinets, plane(100)))
    [found] = shadings(site.baked(panels), *around, distance=2 * site.scale)
    assert not found.turned_cards and found.values.mean() < 0.7


def test_upright_hair_cards_are_no_partitions(seed):
    site = Site(seed)
    turns = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    cards = [wall(0.35).moved(1.1).transformed(transform(turn=(0, 0, turn))) for turn in turns]
    hair = joined(*(card.flipped() if site.between() < 0.5 else card for card in cards))
    assert bake(site.baked(hair), site.caster(ball(1)), distance=site.scale).min() > 0.95


def test_a_small_hollow_leaves_a_prop_its_distance(seed):
    site = Site(seed)
    body, hollow = joined(box(1, 2), box(1, 2).moved(1.2)), box(site.between(0.005, 0.02)).flipped()
    shape = joined(body, hollow.moved(*site.between(-0.3, 0.3, 3)))
    culled = Materials((Material(culled=True),), np.zeros(len(shape.faces), np.uint32))
    alone = site.distance(site.baked(body))
    assert site.distance(site.baked(shape, materials=culled)) == pytest.approx(alone)


def test_the_ground_under_grass_is_no_leaf(seed):
    site = Site(seed)
    spots = site.between(-1, 1, (200, 3))
    blades = [wall(0.4).transformed(transform(1, (x, y, 0.25), (0, 0, 3 * a))) for x, y, a in spots]
    values = bake(site.baked(joined(plane(2, 4), *blades)), distance=site.scale)
    assert values[:96].mean() < 0.5


def test_each_leaf_bakes_alike_when_it_is_wound_and_split_the_other_way(seed):
    site = Site(seed)
    places = zip(
        site.random.normal(0, 0.5, (100, 3)), site.random.normal(0, 2, (100, 3)), strict=True
    )
    leaves = joined(*(plane(0.3).transformed(transform(1, *place)) for place in places))
    quads = leaves.faces.reshape(-1, 6)[:, [0, 1, 2, 5]]
    rewound = Shape(leaves.points, quads[:, [3, 2, 1, 3, 1, 0]].reshape(-1, 3))
    one, other = (
        bake(site.baked(shape), distance=site.scale).reshape(-1, 6).mean(axis=1)
        for shape in (leaves, rewound)
    )
    assert one.min() < 0.5 and abs(one - other).max() < 0.2
