"""A toon outline casts nothing; what only resembles one still does."""

import bpy
import numpy as np
import pytest
import scenes
from checks import named, near
from scenes import ao

from vertex_ao import bake

REACH = 1.0


def _shell(radius=1.05, culled=True, **where):
    shell = scenes.ball("Shell", radius, flip=True, **where)
    scenes.material(shell, "Outline", culled)
    return shell


@pytest.mark.parametrize("baked_too", [False, True])
@pytest.mark.parametrize("scale", [1, -1, 0.001, 1000])
def test_a_shell_object(scale, baked_too):
    body, shell = scenes.ball("Body"), _shell()
    body.scale = shell.scale = (scale,) * 3
    report = bake([body, shell][: 1 + baked_too], distance=REACH * abs(scale))
    assert ao(body) == near(1)
    assert [remark.objects for remark in report.notes] == [("Shell",)]
    assert named(report.notes, "outline") == {"Shell"}


@pytest.mark.parametrize("occluders", ["SCENE", "SELF"])
def test_a_shell_in_a_material_slot_leaves_the_body_casting(occluders):
    body = scenes.monkey("Body")
    scenes.material(body, "Skin", culled=True)
    bake([body], distance=REACH, quality="HIGH")
    plain, shell = ao(body), scenes.link("Shell", body.data.copy())
    for vertex, normal in zip(shell.data.vertices, body.data.vertex_normals, strict=True):
        vertex.co += 0.03 * normal.vector
    shell.data.flip_normals()
    shell.data.materials.clear()
    scenes.material(shell, "Outline", culled=True)
    report = bake([scenes.join(body, shell)], distance=REACH, quality="HIGH", occluders=occluders)
    assert plain.std() > 0.1
    assert np.abs(ao(body)[: len(plain)] - plain).mean() < 0.02
    assert named(report.notes, "outline") == {"Body"}


@pytest.mark.parametrize("own_slot", [True, False])
@pytest.mark.parametrize(("thickness", "offset"), [(0.03, 1), (-0.03, -1), (0.03, -1)])
def test_a_flipped_solidify(thickness, offset, own_slot):
    body, floor = scenes.monkey("Body"), scenes.plane(cuts=8, location=(0, 0, -1.1))
    bake([body, floor], distance=REACH)
    plain = np.r_[ao(body), ao(floor)]
    if own_slot:
        scenes.material(body, "Skin")
    scenes.material(body, "Outline", culled=True)
    hull = body.modifiers.new("Outline", "SOLIDIFY")
    hull.thickness, hull.offset, hull.use_flip_normals = thickness, offset, True
    hull.material_offset = own_slot
    report = bake([body, floor], distance=REACH)
    assert np.r_[ao(body), ao(floor)] == near(plain)
    assert named(report.notes, "outline") == {"Body"}
    assert hull.show_viewport


def test_one_shell_round_many_objects_of_which_one_is_baked():
    bodies = [scenes.ball(f"Body {i}", location=(4 * i, 0, 0)) for i in range(6)]
    scenes.join(*(_shell(location=body.location) for body in bodies))
    bake(bodies[:1], distance=REACH)
    assert ao(bodies[0]) == near(1)


def test_an_instanced_shell():
    kit = scenes.collection("Kit", linked=False)
    scenes.ball("Body", collection=kit)
    _shell(1.1, collection=kit)
    instancer = scenes.link("Instancer")
    instancer.instance_type, instancer.instance_collection = "COLLECTION", kit
    badge = scenes.plane(size=0.01, location=(0, 0, 1.02))  # between the two
    bake([badge], distance=REACH)
    assert ao(badge) == near(1)


def test_a_shell_that_is_not_culled_casts():
    body, shell = scenes.ball("Body"), _shell(culled=False)
    report = bake([body, shell], distance=REACH)
    assert ao(body) == near(0)
    assert not named(report.notes, "outline")


def test_a_role_makes_a_shell_cast():
    body = scenes.ball("Body")
    scenes.set_role(_shell(), "CAST_ONLY")
    assert not named(bake([body], distance=REACH).notes, "outline")
    assert ao(body) == near(0)


@pytest.mark.parametrize("size", [(4, 4, 3), (100, 2, 2), (100, 100, 3)])
@pytest.mark.parametrize("ceiling_apart", [False, True])
def test_a_furnished_room_with_inward_normals_casts(size, ceiling_apart):
    room = scenes.cube("Room", size=1, flip=True)
    room.scale = size
    scenes.material(room, "Walls", culled=True)
    if ceiling_apart:
        scenes.material(room, "Ceiling")
        max(room.data.polygons, key=lambda face: face.center.z).material_index = 1
    scenes.cube("Table", size=1, location=(1, 0, 0.6 - size[2] / 2))
    shelf = scenes.plane("Shelf", size=0.05, location=(0, 0, size[2] / 2 - 0.25))
    report = bake([shelf], distance=0.5)
    assert ao(shelf) == near(0.25)
    assert not report.notes


def test_littlest_tokyo_bakes_as_if_its_three_shells_were_not_there(shared_folder):
    bpy.ops.import_scene.gltf(filepath=str(shared_folder / "assets/scene_littlest_tokyo.glb"))
    shells = {obj.name for obj in bpy.data.objects if "_outline_" in obj.name}
    walls = bpy.data.objects["Object649_normal_0"]
    for material in bpy.data.materials:
        material.use_backface_culling = True  # as most models have it; that alone makes no shell

    def brightness():
        report = bake([walls], method="VERTEX", rays=16)
        return ao(walls).mean(), named(report.notes, "outline")

    outlined, reported = brightness()
    assert len(shells) == 3
    assert reported == shells
    bpy.data.materials["outline"].use_backface_culling = False
    assert brightness()[0] < outlined - 0.1  # what the shells would do
    bpy.data.batch_remove([bpy.data.objects[name] for name in shells])
    assert brightness() == (near(outlined, 0.001), set())
