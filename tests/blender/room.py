"""A row of floor tiles along a wall, with a crate on the second."""

import bpy
import numpy as np
import scenes

TILES = [f"Tile{index}" for index in range(6)]


def build(cuts=8):
    tiles = [scenes.plane(name, cuts=cuts, location=(2 * i, 0, 0)) for i, name in enumerate(TILES)]
    wall = scenes.cube("Wall", location=(5, 1.1, 1))
    wall.scale = (6, 0.1, 1)
    crate = scenes.cube("Crate", size=0.6, location=(2, 0, 0.3))
    scenes.select(*tiles, crate)
    return tiles, crate


def shades(name="AO"):
    bpy.context.view_layer.update()
    shown = (obj for obj in bpy.context.scene.objects if obj.type == "MESH" and obj.visible_get())
    return {
        obj.name: scenes.colors(obj, name) for obj in shown if name in obj.data.color_attributes
    }


def changed(before, name="AO"):
    return {key for key, now in shades(name).items() if not np.array_equal(now, before.get(key))}


def worst_rms(first, second):
    assert first.keys() == second.keys()
    return max(float(np.sqrt(np.mean((first[name] - second[name]) ** 2))) for name in first)


def seam(left, right):
    """The largest step between the corners of two tiles that are at one place."""
    places = [scenes.corner_positions(obj) for obj in (left, right)]
    same = np.linalg.norm(places[0][:, None] - places[1][None], axis=2) < 1e-5
    assert same.any()
    return float(np.abs(scenes.ao(left)[:, None] - scenes.ao(right)[None])[same].max())
