"""Linked duplicates never show one another's lamps."""

import bpy
import numpy as np
import pytest
import scenes

import vertex_ao
from vertex_ao.hosts.blender.bake import Bake
from vertex_ao.hosts.blender.select.plan import Recipient
from vertex_ao.model.settings import Settings

pytestmark = pytest.mark.usefixtures("registered")
UNDER_LAMP = 100 / (4 * np.pi**2 * 2**2)


@pytest.fixture
def tiles():
    """Two users of one mesh, with a lamp over the first, and a floor that stands alone."""
    lit = scenes.plane("Lit", cuts=6)
    scenes.lamp(watts=100)
    return lit, scenes.link("Far", lit.data, (30, 0, 0)), scenes.plane("Lone", location=(0, 9, 0))


def from_button(objects, **settings):
    return Bake(objects, Settings(**{"map": "LIGHT"} | settings), Recipient.AUTO).finish()


def brightest(name):
    return scenes.colors(bpy.data.objects[name], "Light")[:, 0].max()


@pytest.mark.parametrize("order", [1, -1])
def test_in_place_they_get_the_light_that_all_have(tiles, order):
    sun = scenes.link("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy = np.pi / 4
    vertex_ao.bake(tiles[:2][::order], map="LIGHT")
    np.testing.assert_allclose(scenes.colors(tiles[0], "Light")[:, :3], 0.25, atol=0.01)


def test_the_button_gives_each_a_copy_and_keeps_it_the_second_time(tiles):
    first = from_button(tiles)
    assert from_button(tiles).baked == first.baked
    far, lit, lone = sorted(first.baked)
    assert lone == "Lone"
    assert brightest(lit) == pytest.approx(UNDER_LAMP, rel=0.05)
    assert brightest(far) < 0.001
    assert not tiles[0].data.color_attributes


def test_the_button_spares_a_user_that_is_not_selected(tiles):
    assert from_button(tiles[:1]).copies
    assert not tiles[1].data.color_attributes


@pytest.mark.parametrize("settings", [{"map": "AO"}, {"shared": "SPLIT"}, {"shared": "AVERAGE"}])
def test_other_maps_and_choices_stay_in_place(tiles, settings):
    assert from_button(tiles, **settings).baked == ("Lit", "Far", "Lone")
