"""Live without its timer. tests/window has it with the mouse and the undo history."""

import bpy
import numpy as np
import pytest
import room
import scenes
from room import changed, shades, worst_rms

import vertex_ao
from vertex_ao.hosts.blender.live import Live, Pass
from vertex_ao.hosts.blender.stored.inventory import Cache


class Artist:
    def __init__(self):
        self.cache = Cache()
        self.live = Live(self.cache)
        self.stop()

    def move(self, obj, x):
        obj.location.x = x
        self.cache.forget(obj.session_uid)
        self.live.scene_changed()
        self.live.step(still=False)
        while self.live.running:
            self.live.step(still=False)

    def stop(self):
        while self.live.step(still=True):
            pass


@pytest.fixture(params=["tiles", "one floor"])
def crate(request):
    tiles, crate = room.build()
    tiles = tiles if request.param == "tiles" else [scenes.join(*tiles)]
    vertex_ao.bake([*tiles, crate], distance=0.5)
    return crate


def test_the_shade_is_rough_at_once_and_leaves_no_trail(crate):
    artist, before = Artist(), shades()
    for x in (4, 6, 8):
        artist.move(crate, x)
    rough = shades()
    assert "Crate" in vertex_ao.stale()
    artist.stop()
    final = shades()
    assert vertex_ao.stale() == []
    assert np.array_equal(final["Tile0"][:16], before["Tile0"][:16])  # out of reach
    vertex_ao.bake([bpy.data.objects[name] for name in final], distance=0.5)
    assert worst_rms(final, shades()) < 0.015 < worst_rms(before, shades())
    assert worst_rms(rough, shades()) < 0.04


def test_a_change_during_the_final_pass_starts_it_again(crate):
    artist = Artist()
    artist.move(crate, 4)
    artist.live.step(still=True)
    assert artist.live.running is Pass.FINAL
    artist.move(crate, 8)
    artist.stop()
    assert vertex_ao.stale() == []


def test_paint_stays(crate):
    floor = bpy.data.objects.get("Tile1") or bpy.data.objects["Tile0"]
    artist = Artist()
    for corner in floor.data.color_attributes["AO"].data[:][::3]:
        corner.color = (1, 0, 0, 1)
    before = shades()
    artist.move(crate, 4)
    artist.stop()
    assert floor.name in changed(before)
    assert (scenes.colors(floor)[::3] == (1, 0, 0, 1)).all()


def test_what_cannot_be_baked_is_not_tried_for_ever(crate):
    artist = Artist()
    crate.data.vertices[0].co.x = np.nan
    artist.move(crate, 4)
    artist.stop()
    assert vertex_ao.stale() == ["Crate"]


@pytest.mark.parametrize("detail", [None, "NONE", "AUTO"])
def test_light_follows_a_lamp_at_once_and_keeps_its_bounces(detail):
    floor, _ = scenes.plane("Floor", 8, cuts=16), scenes.ceiling(height=1.5)
    lamp = scenes.lamp(location=(-2, 0, 1))

    def bake(attribute):
        settings = {"map": "LIGHT", "attribute": attribute}
        if detail is None:
            return vertex_ao.bake([floor], **settings)
        return vertex_ao.bake_to_copy([floor], detail=detail, **settings)

    shown = bpy.data.objects[bake("Light").baked[0]]

    def light():
        return scenes.colors_at(shown, [(-2, 0, 0), (2, 0, 0)], "Light")[:, 0]

    before, artist = light(), Artist()
    assert np.array_equal(light(), before)
    artist.move(lamp, 2)
    # Straight below, a lamp gives its power over 4 pi^2. From 4 m aside, it gives 17^-1.5 of that.
    change = 50 / (4 * np.pi**2) * (1 - 17**-1.5)
    assert light() - before == pytest.approx((-change, change), rel=0.06)
    artist.stop()
    assert light() == pytest.approx(before[::-1], rel=0.06) and vertex_ao.stale() == []
