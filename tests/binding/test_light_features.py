"""Tints, translucency, ray visibility, light links and shaped lamps, against closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from rooms import UPWARD, lamp, light, surface
from solids import ball, mesh, plane, transform, unit

from vertex_ao.model.geometry import Alpha, Color, LightLinks, Material, Materials, Placement
from vertex_ao.model.lighting import Falloff

FLOOR = Placement(surface(plane(0.01)), baked=True)
ROOF = plane(2000).moved(z=1)
SUN = lamp("SUN", np.pi)
RED = np.array([0.9, 0.5, 0.1])


@pytest.fixture(params=["tree", "Embree"])
def mean_light(request):
    """The mean light on FLOOR. Many instances, far below it, make Embree trace."""
    crowd = mesh(plane(1, 40))
    count = 40 * (request.param == "Embree")
    others = [Placement(crowd, transform(shift=(0, 0, -9 - n))) for n in range(count)]

    def measure(*placements, floor=FLOOR, **how):
        how = {"bounces": 1, "quality": "DRAFT", **how}
        return light([floor, *placements, *others], **how).mean(axis=0)

    return measure


def near(value):
    return pytest.approx(value * np.ones(3), rel=0.04, abs=0.003)


def pane(alpha, height=0, **colors):
    materials = Materials((Material(Alpha(alpha)),), np.zeros(2, np.uint32))
    return Placement(surface(ROOF.moved(z=height), materials, **colors))


@pytest.mark.parametrize("alpha", [0, 0.25])
@pytest.mark.parametrize("source", [{"lamps": [SUN]}, {"sky": 1}], ids=["sun", "sky"])
def test_each_pane_tints_the_light_that_passes(mean_light, alpha, source):
    panes = [pane(alpha, height, transmittance=RED) for height in (0, 1)]
    assert mean_light(*panes, bounces=0, **source) == near(((1 - alpha) * RED) ** 2)


def test_a_pane_tints_bounced_light_both_ways(mean_light):
    glow = Placement(surface(plane(2000).moved(z=-1), emission=1))
    ceiling = Placement(surface(ROOF.moved(z=1), base_color=0.5))
    assert mean_light(glow, ceiling, pane(0, transmittance=RED)) == near(0.5 * RED**2)


def test_a_translucent_roof_passes_on_the_light_of_its_far_side(mean_light):
    roof = Placement(surface(ROOF, base_color=0.1, translucency=RED))
    assert mean_light(roof, lamps=[SUN]) == near(RED)
    assert mean_light(roof, lamps=[SUN], bounces=0) == near(0)


def test_a_shadowless_roof_passes_the_sun_and_reflects(mean_light):
    roof = Placement(surface(ROOF, base_color=0.5, emission=0.25), shadowless=True)
    assert mean_light(roof, lamps=[SUN], bounces=0) == near(1.25)
    beam = lamp("RECTANGLE", np.pi * 400**2, (0, 0, 0.5), UPWARD, 400, angle=np.pi)
    assert mean_light(roof, lamps=[beam]) == near(0.75)


def test_a_roof_that_is_hidden_from_diffuse_rays_only_blocks_the_sun(mean_light):
    roof = Placement(surface(ROOF, emission=5), hidden_from_diffuse=True)
    assert mean_light(roof, lamps=[SUN], sky=0.25) == near(0.25)


def test_a_twin_that_casts_shadows_is_not_dropped_for_one_that_casts_none(mean_light):
    roof = Placement(surface(ROOF), shadowless=True)
    assert mean_light(roof, replace(roof, shadowless=False), lamps=[SUN]) == near(0)


@pytest.mark.parametrize("number", [0, 63])
def test_a_lamp_ignores_the_sets_that_it_excludes(mean_light, number):
    roof = Placement(surface(ROOF), blocker_set=number)
    floor = replace(FLOOR, receiver_set=number)
    bit, others = 1 << number, 2**64 - 1 - (1 << number)
    suns = [
        lamp("SUN", np.pi * power, links=LightLinks(*masks))
        for power, masks in {1: (others, bit), 2: (bit, bit), 4: (others, others)}.items()
    ]
    assert mean_light(roof, floor=floor, lamps=suns, bounces=0) == near(1)


def test_links_hold_for_emission_and_for_what_reflects(mean_light):
    unlinked = LightLinks(excluded_receivers=1 << 5)
    glow = Placement(surface(plane(2000).moved(z=-1), emission=1), links=unlinked)
    roof = Placement(surface(ROOF, base_color=0.5))
    assert mean_light(glow, roof) == near(0.5)
    assert mean_light(glow, replace(roof, receiver_set=5)) == near(0)


@pytest.mark.parametrize("smoothing", [0, 3])
@pytest.mark.parametrize("falloff", Falloff)
def test_falloff(falloff, smoothing):
    bulb = lamp("POINT", 4 * np.pi**2, (0, 0, 3), falloff=falloff, smoothing=smoothing)
    truth = 3.0 ** (falloff - 2) * 9 / (smoothing + 9)
    assert light([FLOOR], [bulb], bounces=0).mean(axis=0) == near(truth)


@pytest.mark.parametrize(
    ("turn", "texel"),
    [((0, 0, 0), 0), (UPWARD, 12), ((0, np.pi / 2, 0), 8), ((-np.pi / 2, 0, 0), 7)],
    ids=["-Z", "+Z", "+X", "+Y"],
)
def test_a_profile_is_laid_out_along_the_lamps_axes(turn, texel):
    """Three rows of five: the lowest is all 0, the highest all 12, and the other counts up."""
    texels = np.float32([0] * 5 + [6, 7, 8, 9, 10] + [12] * 5)[:, None] * np.float32(RED)
    bulb = lamp("POINT", 4 * np.pi**2, (0, 0, 1), turn, (1, 2, 3), profile=Color(texels, 5))
    assert light([FLOOR], [bulb], bounces=0).mean(axis=0) == near(texel * RED)


def test_a_coarse_ball_has_a_smooth_terminator_unless_it_is_boxed_in():
    globe, toward = ball(1, 3), unit(np.array([1, 0.4, 0.3]))
    normals = unit(globe.corners)
    baked = Placement(mesh(globe, normals=normals), baked=True)
    bulb = lamp("POINT", 4e6 * np.pi**2, 1000 * toward)
    values = light([baked], [bulb], bounces=0)[:, 0]
    assert values == pytest.approx((normals @ toward).clip(0), abs=0.1)
    tight = Placement(surface(globe.scaled(1.02, 1.02, 1.02)))
    assert light([baked, tight], [bulb], bounces=0).max() == 0


@pytest.mark.parametrize(
    "fields",
    [
        {"receiver_set": 64},
        {"blocker_set": 64},
        {"links": LightLinks(-1)},
        {"links": LightLinks(0, 2**64)},
    ],
)
def test_a_set_or_a_mask_out_of_range_is_refused(fields):
    with pytest.raises(ValueError, match="must be"):
        light([replace(FLOOR, **fields)], [SUN])


@pytest.mark.parametrize("method", ["SURFACE", "VERTEX"])
def test_a_translucent_surface_shows_the_light_on_its_back(mean_light, method):
    shade = Placement(surface(plane(0.01), base_color=0.1, translucency=RED), baked=True)
    lamps = [SUN, lamp("POINT", 3 * 4 * np.pi**2, (0, 0, -1))]
    found = mean_light(floor=shade, lamps=lamps, bounces=0, method=method)
    assert found == near((0.1 * 1 + RED * 3) / (0.1 + RED))
