"""The viewpoint method on Blender's objects, in background mode."""

import bpy
import numpy as np
import pytest
import scenes

import vertex_ao
from vertex_ao.model.errors import BakeError

RAYS = {"method": "VERTEX", "pattern": "UNIFORM", "rays": 256, "distance": 1e30}


def difference_from_rays(objects, **settings):
    vertex_ao.bake(objects, attribute="Views", method="VIEWPOINT", views=512, **settings)
    vertex_ao.bake(objects, attribute="Rays", **RAYS, **settings)
    gaps = [scenes.ao(obj, "Views") - scenes.ao(obj, "Rays") for obj in objects]
    return np.sqrt(np.mean(np.concatenate(gaps) ** 2))


def test_the_scorpion_agrees_with_rays(shared_folder):
    bpy.ops.wm.obj_import(filepath=str(shared_folder / "assets" / "dense_scorpion.obj"))
    [scorpion] = bpy.context.selected_objects
    scorpion.data.shade_smooth()
    assert difference_from_rays([scorpion]) < 0.03


@pytest.mark.parametrize("levels", [0, 2])
def test_suzanne_agrees_with_rays(levels):
    suzanne = scenes.monkey()
    suzanne.data.shade_smooth()
    suzanne.modifiers.new("Smooth", "SUBSURF").levels = levels
    shown = suzanne.evaluated_get(bpy.context.evaluated_depsgraph_get())
    suzanne.data = bpy.data.meshes.new_from_object(shown)
    suzanne.modifiers.clear()
    assert difference_from_rays([suzanne]) < 0.03


@pytest.mark.parametrize("occluders", ["SCENE", "SELF"])
@pytest.mark.parametrize("domain", ["CORNER", "POINT"])
def test_objects_on_a_floor_agree_with_rays(occluders, domain):
    objects = [scenes.plane(size=8, cuts=11), scenes.ball(location=(2.2, 0, 1.1))]
    objects += [scenes.cube(location=(0, 0, 1))]
    assert difference_from_rays(objects, occluders=occluders, domain=domain) < 0.03


def test_the_gpu_without_a_context_is_a_clear_error():
    ball = scenes.ball()
    with pytest.raises(BakeError, match="needs a graphics context"):
        vertex_ao.bake([ball], method="VIEWPOINT", device="GPU")
    assert not ball.data.color_attributes
    vertex_ao.bake([ball], method="VIEWPOINT", device="AUTO")
    assert scenes.ao(ball).min() == 1
