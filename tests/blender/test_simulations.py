"""Simulations keep the frames that they have cached."""

import itertools

import bpy
import numpy as np
import pytest
import scenes

import vertex_ao
from vertex_ao.hosts.blender.write.retone import retone
from vertex_ao.model.settings import Settings

pytestmark = pytest.mark.usefixtures("registered")
FRAMES = range(1, 13)


def falling(kind):
    """An object that falls towards a floor, and its point cache."""
    floor = scenes.plane("Floor", 6, cuts=2)
    obj = scenes.plane("Falling", cuts=4, location=(0, 0, 0.5))
    if kind == "RIGID_BODY":
        for each, role in ((floor, "PASSIVE"), (obj, "ACTIVE")):
            scenes.select(each)
            bpy.ops.rigidbody.object_add(type=role)
        return obj, floor, bpy.context.scene.rigidbody_world.point_cache
    floor.modifiers.new("Collision", "COLLISION")
    modifier = obj.modifiers.new("Simulation", kind)
    if kind == "DYNAMIC_PAINT":  # waves, from a ball that stands in it
        brush = scenes.ball(radius=0.7, location=(0.1, 0.05, 0.9))
        brush.modifiers.new("Brush", kind).ui_type = "BRUSH"
        for each, role in ((brush, "BRUSH"), (obj, "CANVAS")):
            scenes.select(each)
            bpy.ops.dpaint.type_toggle(type=role)
        (modifier,) = modifier.canvas_settings.canvas_surfaces
        modifier.surface_type = "WAVE"
    if kind == "SOFT_BODY":
        obj.soft_body.use_goal = False
    obj.modifiers.new("Subdivision", "SUBSURF")
    return obj, floor, getattr(modifier, "particle_system", modifier).point_cache


def shape(obj, frame):
    bpy.context.scene.frame_set(frame)
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = [shown.matrix_world @ vertex.co for vertex in shown.data.vertices]
    for system in shown.particle_systems:
        points += [each.location for each in system.particles if each.birth_time < frame - 1]
    return np.array(points)


def change_tone(_path):
    bpy.ops.object.bake_vertex_ao()
    retone(Settings(strength=0.5), bpy.context.selected_objects)


def after_a_bake(action):
    return lambda path: (bpy.ops.object.bake_vertex_ao(), action(path))


ACTIONS = {
    "bake": lambda _: vertex_ao.bake(bpy.context.selected_objects),
    "copy": lambda _: bpy.ops.object.bake_vertex_ao_to_copy(),
    "tone": change_tone,
    "material": after_a_bake(lambda _: bpy.ops.object.use_vertex_ao_in_material()),
    "glb": after_a_bake(lambda path: bpy.ops.export_scene.vertex_ao(filepath=f"{path}.glb")),
    "fbx": after_a_bake(lambda path: bpy.ops.export_scene.vertex_ao(filepath=f"{path}.fbx")),
}


@pytest.mark.parametrize(
    "kind", ["CLOTH", "SOFT_BODY", "PARTICLE_SYSTEM", "RIGID_BODY", "DYNAMIC_PAINT"]
)
@pytest.mark.parametrize(("action", "frame"), [("bake", 1), *((name, 6) for name in ACTIONS)])
def test_cached_frames_are_kept(tmp_path, kind, action, frame):
    if (kind, frame) == ("DYNAMIC_PAINT", 1):
        pytest.skip("going to the start frame clears this cache, with or without a bake")
    obj, floor, cache = falling(kind)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))  # Dynamic Paint caches on disk
    played = {each: shape(obj, each) for each in FRAMES}
    assert not np.array_equal(played[1], played[12])
    shape(obj, frame)
    scenes.select(obj, floor)
    ACTIONS[action](tmp_path / "a")
    bpy.context.view_layer.update()
    assert (cache.is_baked, cache.is_outdated) == (False, False)
    for each in (frame, 12, 3, 9):  # out of order, so that none can be simulated again
        np.testing.assert_allclose(shape(obj, each), played[each], atol=1e-5)


def test_a_cache_that_the_user_outdated_or_baked_stays_so():
    obj, _floor, cache = falling("CLOTH")
    for frame in FRAMES:
        shape(obj, frame)
    obj.location.z += 1
    vertex_ao.bake([obj])
    assert cache.is_outdated
    cache.frame_end = 12
    with bpy.context.temp_override(point_cache=cache):
        bpy.ops.ptcache.bake(bake=True)
    vertex_ao.bake([obj])
    assert (cache.is_baked, cache.is_outdated) == (True, False)


@pytest.mark.parametrize("frame", [6, 12])
def test_a_simulation_zone_keeps_its_frames_until_it_is_rewound(frame):
    obj = scenes.plane(cuts=2)
    tree = bpy.data.node_groups.new("Rise", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = ("SimulationInput", "SetPosition", "SimulationOutput")
    start, move, end = (tree.nodes.new(f"GeometryNode{kind}") for kind in kinds)
    start.pair_with_output(end)
    move.inputs["Offset"].default_value = (0, 0, 0.1)
    chain = [tree.nodes.new("NodeGroupInput"), start, move, end, tree.nodes.new("NodeGroupOutput")]
    for before, after in itertools.pairwise(chain):
        tree.links.new(before.outputs["Geometry"], after.inputs["Geometry"])
    obj.modifiers.new("Rise", "NODES").node_group = tree
    played = {each: shape(obj, each) for each in FRAMES}
    shape(obj, frame)
    vertex_ao.bake([obj])
    for each in (frame, 12, 3, 9):
        np.testing.assert_allclose(shape(obj, each), played[each], atol=1e-5)
    shape(obj, 1)  # the cached frames hold the old colours, so Blender now starts afresh
    assert "AO" in obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.color_attributes
