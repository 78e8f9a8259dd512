"""The fit and Add Detail spend their effort on the light that a viewer sees."""

import numpy as np
import pytest
from refining import aspects, detailed, refine, value_at
from rooms import light, room
from solids import Shape, baked, box, caster, joined, plane, rms, transform

from vertex_ao.core.job import Job
from vertex_ao.model.geometry import Color
from vertex_ao.model.lighting import Lamp, LampKind, Lighting
from vertex_ao.model.settings import Settings

SKY = Color(np.full((1, 3), 0.1, np.float32))


def sun(irradiance=np.pi, turn=(0, 0, 0)):
    return Lamp(LampKind.SUN, transform(turn=turn), (irradiance,) * 3, angle=0.005)


def point(watts, at, kind=LampKind.POINT, **fields):
    return Lamp(kind, transform(shift=at), (watts,) * 3, **fields)


def lit(*placements, lamps, world=None, cameras=(), **settings):
    lighting = Lighting(lamps, world, np.array(cameras, float).reshape(-1, 3))
    return refine(*placements, lighting=lighting, **{"map": "LIGHT", "bounces": 0} | settings)


def bars(turn):
    """Four bars, 0.2 wide and 0.6 apart, that run along Y before they are turned."""
    shapes = (box().scaled(0.2, 3, 0.001).moved(x, 0, 2) for x in (-0.9, -0.3, 0.3, 0.9))
    return caster(joined(*shapes), matrix=transform(turn=(0, 0, turn)))


@pytest.mark.parametrize("turn", [0.3, 1.1])
def test_the_shadows_of_bars_have_straight_edges(turn):
    (floor,) = lit(detailed(plane(8)), bars(turn), lamps=[sun()], budget=1500)
    along = np.linspace(-1.3, 1.3, 14)
    for edge, inward in ((-1.0, 1), (-0.2, -1), (0.2, 1), (1.0, -1)):
        for offset, expected in ((0.025, 0), (-0.025, 1)):
            spots = np.c_[np.full(14, edge + inward * offset), along]
            spots = spots @ transform(turn=(0, 0, turn))[:2, :2].T
            assert [value_at(*floor, *at) for at in spots] == pytest.approx(
                [expected] * 14, abs=0.1
            )
    assert aspects(floor[0]).min() > 0.039


def test_a_shadow_crosses_the_seam_of_two_kit_pieces():
    """Their hidden sides are slivers, 0.02 high and 4 long."""
    tile = box().scaled(4, 2, 0.02).moved(z=-0.01)
    tiles = [detailed(tile.moved(y=y), owner=owner) for owner, y in enumerate((1, -1))]
    shape, values = lit(*tiles, bars(0), lamps=[sun()], budget=2500, distance=2)[0]
    top = (shape.points[shape.faces][..., 2] > -1e-4).all(axis=1)
    top = Shape(shape.points, shape.faces[top]), values.reshape(-1, 3)[top]
    found = [value_at(*top, x, 0.001) for x in np.arange(-1.2, 1.21, 0.3)]
    assert found == pytest.approx([1, 0] * 4 + [1], abs=0.1)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("width", [20, 100, 300])
def test_no_spot_is_missed_on_a_wide_floor(width, seed):
    places = [(3, 2, 2), (-7, 5, 2), (1, -6, 2)]
    spots = [
        point(watts, at, LampKind.SPOT, angle=0.3)
        for watts, at in zip((40, 160, 4000), places, strict=True)
    ]
    (floor,) = lit(detailed(plane(width)), lamps=spots, seed=seed)
    for lamp, (x, y, height) in zip(spots, places, strict=True):
        expected = lamp.color[0] / (4 * np.pi**2 * height**2)
        assert value_at(*floor, x, y) == pytest.approx(expected, rel=0.15)


def test_light_that_shows_as_white_takes_few_triangles():
    """A sun's shadows fall into the pool of a spot, on a floor that is dim elsewhere."""

    def triangles(watts):
        glare = point(watts, (0, 0, 10), LampKind.SPOT, angle=0.45, shadowless=True)
        shape = lit(detailed(plane(30)), bars(0.3), lamps=[sun(1), glare], world=SKY)[0][0]
        return (np.linalg.norm(shape.points[shape.faces].mean(axis=1), axis=1) < 1.9).sum()

    assert triangles(0) > 4 * triangles(6e4)


@pytest.mark.parametrize("power", [1e-6, 1e4])
def test_light_that_is_not_yet_exposed_gets_its_detail(power):
    world = Color(SKY.texels * np.float32(power))
    (floor,) = lit(detailed(plane(8)), bars(0), lamps=[sun(np.pi * power)], world=world)
    found = [value_at(*floor, x, 0) / power for x in (-0.36, -0.44, 0.14, 0.26)]
    assert found == pytest.approx([0.1, 1.1, 1.1, 0.1], abs=0.12)


def test_a_patch_of_sun_on_a_coarse_floor_hardly_depends_on_the_seed():
    shell = room(window=0.34)
    on_floor = shell.area_normals.repeat(3, axis=0)[:, 2] > 0
    first, second = (
        light([baked(shell)], [sun(30, (0, 0.8, 0.2))], seed=seed)[on_floor] for seed in (0, 1)
    )
    in_patch = first[:, 0] > 1
    assert in_patch.any()
    assert rms(first[in_patch] / second[in_patch] - 1) < 0.02


def test_a_dim_shadow_gets_detail_beside_a_bright_lamp():
    lamps = [sun(0.1), point(300, (3, 3, 0.1), LampKind.SPOT, angle=2.8, blend=0.5)]
    (floor,) = lit(detailed(plane(8)), bars(0), lamps=lamps, budget=600)
    found = [value_at(*floor, x, -0.5) * np.pi / 0.1 for x in (-0.9, -0.6, -0.3, 0, 0.3)]
    assert found == pytest.approx([0, 1, 0, 1, 0], abs=0.2)


@pytest.mark.parametrize(
    ("cameras", "is_spared"),
    [([(20, 0, 1)], True), ([(20, 0, 1), (0, 9, 3)], False), ([(0, 0, 1)], False)],
)
def test_the_outdoors_is_spared_if_all_cameras_are_indoors(cameras, is_spared):
    def triangles(cameras):
        hut = caster(box(3).moved(20, 0, 1.5).flipped())
        floor = lit(detailed(plane(8)), bars(0.3), hut, lamps=[sun(1)], cameras=cameras)[0]
        return len(floor[0].faces)

    ratio = triangles(cameras) / triangles([])
    assert ratio < 0.5 if is_spared else ratio == 1


@pytest.mark.parametrize("cuts", [2, 4, 7])
def test_no_corner_is_darker_than_its_faces_or_has_another_hue(cuts):
    """A white sun falls through a hole, on a floor that a far, blue sun lights all over."""
    sheets = [plane(6).moved(x, y, 3) for x, y in ((3.6, 0), (-3.2, 0), (0, 3.3), (0, -3.5))]
    blue = Lamp(
        LampKind.SUN, np.eye(4), (0.01 * np.pi, 0.02 * np.pi, 0.04 * np.pi), shadowless=True
    )
    scene = [baked(plane(4, cuts)), caster(joined(*sheets))]
    settings = Settings(map="LIGHT", bounces=0)
    values = Job(scene, settings, Lighting([sun(9), blue])).result()[0].values
    assert (values > 0.7 * np.array([0.01, 0.02, 0.04])).all()
    assert values.max() > 0.1


def test_sky_light_stays_smooth_on_the_small_triangles_of_a_sharp_shadow():
    roof = caster(plane(40).moved(21, 0, 6))
    scene = detailed(plane(3)), bars(0.3), roof
    (floor,) = lit(*scene, lamps=[sun(0.3)], world=SKY)
    spots = np.random.default_rng(0).uniform(-1.4, 1.4, (300, 2))
    across = (spots @ transform(turn=(0, 0, 0.3))[:2, :2])[:, 0]
    spots = spots[np.abs((across + 1.2) % 0.6 - 0.3) < 0.06][:60]
    spots = spots[np.abs(spots).max(axis=1) < 0.9]
    (truth,) = lit(
        detailed(plane(3, 12)), *scene[1:], lamps=[], world=SKY, budget=0, quality="HIGH"
    )
    found, expected = (np.array([value_at(*each, *at) for at in spots]) for each in (floor, truth))
    assert len(spots) > 15
    assert rms(found / expected - 1) < 0.04


@pytest.mark.parametrize("seed", range(3))
def test_every_edge_of_a_box_gets_its_curvature(seed):
    solid = box().scaled(2, 3, 1.5)
    ((shape, values),) = refine(detailed(solid), map="CURVATURE", distance=0, seed=seed)
    half = np.array([1, 1.5, 0.75])
    for axis in range(3):
        order = [(axis + 1) % 3, (axis + 2) % 3, axis]
        for side in (-1, 1):
            on_face = (side * shape.points[shape.faces][..., axis] > half[axis] - 1e-4).all(axis=1)
            face = (
                Shape(shape.points[:, order], shape.faces[on_face]),
                values.reshape(-1, 3)[on_face],
            )
            spots = [(a, b) for a in (-0.9995, 0.9995) for b in (-0.6, 0, 0.6)]
            spots = np.array(spots + [each[::-1] for each in spots]) * half[order[:2]]
            assert [value_at(*face, *at) for at in spots] == pytest.approx([0.9] * 12, abs=0.1)
    assert aspects(shape).min() > 0.039
