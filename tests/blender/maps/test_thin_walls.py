"""With Add Detail, a floor is dark just behind a wall with no thickness, and lit before it."""

import bpy
import numpy as np
import pytest
import scenes

from vertex_ao import bake_to_copy


@pytest.mark.parametrize("facing", [1, -1])
@pytest.mark.parametrize(("x", "turn"), [(0, 0), (0.002, 0), (0.03, 0), (0.1, 0), (0.1, 0.3)])
@pytest.mark.parametrize(("cuts", "has_seams"), [(1, False), (4, False), (32, False), (4, True)])
def test_no_light_leaks_behind_a_one_sided_wall(cuts, has_seams, x, turn, facing):
    floor = scenes.plane("Floor", 4, cuts=cuts)
    if has_seams:
        uvs = floor.data.uv_layers[0].uv
        uvs.foreach_set("vector", np.random.default_rng(0).random(2 * len(uvs)))
    wall = scenes.plane("Wall", 16, location=(x, 0, 0))
    wall.rotation_euler = (0, facing * np.pi / 2, turn)
    lamp = scenes.lamp(location=(x + 1, 0, 1), watts=40)
    bake_to_copy([floor], map="LIGHT", detail="AUTO", bounces=0)
    ys = np.linspace(-1.95, 1.95, 41)
    foot = np.column_stack([x - ys * np.tan(turn), ys, 0 * ys])
    behind, before = (foot + np.array((gap, 0, 0)) for gap in (-0.02, 0.05))
    copy = bpy.data.objects["Floor_AO"]
    assert scenes.colors_at(copy, behind, "Light")[:, 0].max() < 0.01
    truth = 40 / (4 * np.pi**2) / np.linalg.norm(before - lamp.location, axis=1) ** 3
    # Spots that see the wall's back pass for half buried, and so get less of the detail.
    margin = 0.04 if facing > 0 else 0.12
    assert scenes.colors_at(copy, before, "Light")[:, 0] == pytest.approx(truth, abs=margin)
