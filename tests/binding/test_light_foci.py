"""Light from a small bright patch or through a small opening is smooth, and has the right mean."""

import numpy as np
import pytest
from rooms import UPWARD, lamp, light, room, surface
from solids import ball, box, plane, unit, wall

from vertex_ao.model.geometry import Placement

GRAY = 0.8


def on_floor(shape):
    return unit(shape.area_normals).repeat(3, axis=0)[:, 2] > 0.9


def lit(shape, *others, **how):
    return light([Placement(surface(shape), baked=True), *others], **how)[:, 0]


def relative_rms(values, truth):
    return np.sqrt(np.mean((values - truth) ** 2)) / np.mean(truth)


def from_small_patch(points, normal, patch, facing, flux):
    """The light of a gray patch that `flux` falls on, at points with one normal."""
    toward = np.subtract(patch, points)
    cosines = (unit(toward) @ normal) * -(unit(toward) @ facing)
    return GRAY * flux * cosines / (np.pi**2 * (toward**2).sum(axis=1))


@pytest.mark.parametrize("method", ["SURFACE", "VERTEX"])
def test_a_narrow_spot_on_the_ceiling_lights_the_floor(method):
    shell, angle = room(), 0.02
    spot = lamp("SPOT", 1e5, (0.5, 0, 2), UPWARD, angle=angle)
    flux = 1e5 * (1 - np.cos(angle / 2)) / 2
    floor = on_floor(shell)
    truth = from_small_patch(shell.corners[floor], (0, 0, 1), (0.5, 0, 3), (0, 0, -1), flux)
    assert relative_rms(lit(shell, lamps=[spot], bounces=1, method=method)[floor], truth) < 0.04


def test_a_sun_through_a_small_hole_lights_the_ceiling_of_a_small_part_of_the_scene():
    shell = room(30, window=0.14)  # the hole is 4/15 by 1/5
    sun = lamp("SUN", 100, turn=(0, np.pi / 4, 0))
    ceiling = on_floor(shell.flipped())
    flux = 100 * 4 / 15 / 5 * np.sqrt(0.5)
    truth = from_small_patch(shell.corners[ceiling], (0, 0, -1), (0.5, 0, 0), (0, 0, 1), flux)
    dark = Placement(surface(plane(60, 40).moved(z=-1), base_color=0), baked=True)
    assert relative_rms(lit(shell, dark, lamps=[sun], bounces=1)[ceiling], truth) < 0.08


@pytest.mark.parametrize("outside", ["sky", "ground"])
def test_a_window_gives_the_light_of_what_lies_behind_it(outside):
    shell = room(window=0.34)  # the window is 2/3 by 1/2
    if outside == "sky":
        seen, normal = on_floor(shell) & (shell.corners[:, 0] < 1), (0, 0, 1)
        values = lit(shell, sky=GRAY, bounces=0)
    else:
        seen, normal = on_floor(shell.flipped()) & (shell.corners[:, 0] < 1), (0, 0, -1)
        ground = Placement(surface(plane(400).moved(z=-0.1)))
        values = lit(shell, ground, lamps=[lamp("SUN", np.pi)], bounces=1)
    steps = (np.arange(8) - 3.5) / 8
    parts = [(2, y * 2 / 3, 1.5 + z / 2) for y in steps for z in steps]
    points = shell.corners[seen]
    truth = sum(from_small_patch(points, normal, at, (-1, 0, 0), np.pi / 3 / 64) for at in parts)
    assert relative_rms(values[seen], truth) < 0.05


BESIDE_A_WALL = {
    "lamp in a corner": ([], [lamp("POINT", 60, (1.95, 1.95, 2.95))]),
    "emissive cube": ([Placement(surface(box(0.04).moved(1.94, 0, 2), emission=500))], []),
    "paper lantern": (
        [Placement(surface(ball(0.1).moved(1.8, 0, 2), base_color=0.2, translucency=0.6))],
        [lamp("POINT", 60, (1.8, 0, 2))],
    ),
}


@pytest.mark.parametrize("name", BESIDE_A_WALL)
def test_a_source_beside_a_wall_leaves_little_noise(name):
    shell, (others, lamps) = room(1), BESIDE_A_WALL[name]
    walls = Placement(surface(shell.only(~on_floor(shell)[::3])))
    first, second = (lit(plane(4, 12), walls, *others, lamps=lamps, seed=seed) for seed in (0, 1))
    assert relative_rms(first, second) / np.sqrt(2) < 0.03


def test_each_bounce_in_a_sphere_is_even_wherever_the_lamp_is():
    """All spots in a sphere see a patch of it alike, so each bounce adds the same light to all."""
    shell = ball(2, 12).flipped()
    values = lit(shell, lamps=[lamp("POINT", 60, (0, 0, 1.95))], bounces=3)
    toward = (0, 0, 1.95) - shell.corners
    cosines = (unit(toward) * -unit(shell.corners)).sum(axis=1)
    direct = 60 / (4 * np.pi**2) * cosines / (toward**2).sum(axis=1)
    bounced = 60 / (np.pi * 16 * np.pi) * (GRAY + GRAY**2 + GRAY**3)
    away = shell.corners[:, 2] < 1
    assert np.mean((values - direct)[away]) == pytest.approx(bounced, rel=0.02)


def test_no_light_leaks_under_a_thin_wall():
    shell, bulb = room(), lamp("POINT", 100, (0.15, 0, 0.05))
    values = lit(shell, Placement(surface(wall(6).moved(x=0.1))), lamps=[bulb], method="VERTEX")
    assert values[shell.corners[:, 0] < 0.1].max() == 0


def test_the_same_light_at_any_thread_count():
    how = {"lamps": [lamp("POINT", 60, (1.95, 0, 2))], "sky": 20, "quality": "DRAFT"}
    one, many = (lit(room(6, window=0.7), threads=threads, **how) for threads in (1, 3))
    assert np.array_equal(one, many)
