"""When Cycles is started for nodes that cannot be read exactly, and what it leaves behind."""

import subprocess
import tempfile
from pathlib import Path

import addon_utils
import bpy
import numpy as np
import pytest
import scenes
from checks import near
from shaders import Nodes, Shader, image

import vertex_ao
from vertex_ao.hosts.blender.live import Live
from vertex_ao.hosts.blender.read.cycles import runner
from vertex_ao.hosts.blender.read.gather import gather_as_shown
from vertex_ao.hosts.blender.stored.inventory import Cache
from vertex_ao.model.settings import Settings


@pytest.fixture(autouse=True)
def runs(monkeypatch, tmp_path):
    """The processes that have been started. No answer is known at first."""
    started, start = [], subprocess.Popen
    monkeypatch.setattr(runner, "_known", {})
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1]
    )
    monkeypatch.setattr(tempfile, "tempdir", tempfile.mkdtemp(dir=tmp_path))
    return started


def glowing_box(name="Box", strength=0.5, **where):
    """Inside it, the light without bounces is its strength."""
    box = scenes.cube(name, flip=True, **where)
    s = Shader(box)
    checker = s.node("TexChecker", None, (1, 1, 1, 1), (1, 1, 1, 1))
    s.feed(s.surface, s.node("Emission", checker, strength))
    return box, s


def light(*objects):
    vertex_ao.bake(objects, map="LIGHT", bounces=0, quality="DRAFT")
    return [scenes.ao(each, "Light").mean() for each in objects]


def test_ordinary_materials_need_no_cycles(runs):
    box = scenes.cube(flip=True)
    s = Shader(box)
    scenes.paint(box, "Paint"), scenes.lamp(location=(0, 0, 0))
    colors = s.cut_out([[1, 0.5]]), s.node("VertexColor", layer_name="Paint")
    s.feed(s.principled.inputs[0], s.node("MixRGB", 1, *colors, blend_type="MULTIPLY"))
    s.feed(s.principled.inputs["Emission Color"], s.node("TexImage", image=image([[1]])))
    s.feed(s.principled.inputs["Emission Strength"], 2)
    for name in ("Roughness", "Metallic", "Normal", "Specular IOR Level"):
        s.feed(s.principled.inputs[name], s.node("TexNoise"))
    vertex_ao.bake([box], map="LIGHT", times_base_color=True)
    assert runs == []


def test_one_run_serves_many_materials(runs):
    strengths = np.linspace(0.1, 1, 12)
    boxes = [glowing_box(strength=each, location=(500 * each, 0, 0))[0] for each in strengths]
    assert light(*boxes) == near(strengths.tolist())
    assert len(runs) == 1


def test_only_a_change_to_what_counts_starts_cycles_again(runs, registered):
    box, s = glowing_box()
    assert light(box) == near([0.5])
    box.location.x, s.tree.nodes["Checker Texture"].location = 3, (99, 99)
    s.node("TexNoise")
    bpy.ops.object.rebake_vertex_ao()
    assert (light(box), len(runs)) == (near([0.5]), 1)
    s.tree.nodes["Emission"].inputs["Strength"].default_value = 0.25
    assert vertex_ao.stale() == ["Box"]
    gather_as_shown([box], Settings(map="LIGHT"))
    assert len(runs) == 1
    bpy.ops.object.rebake_vertex_ao()
    assert (scenes.ao(box, "Light").mean(), len(runs)) == (near(0.25), 2)


def test_every_kind_of_edit_outdates_the_bake_and_saving_does_not(tmp_path):
    box, s = glowing_box()
    group = bpy.data.node_groups.new("Group", "ShaderNodeTree")
    group.interface.new_socket("Value", in_out="OUTPUT", socket_type="NodeSocketFloat")
    inner = group.nodes.new("ShaderNodeTexNoise")
    group.links.new(inner.outputs[0], group.nodes.new("NodeGroupOutput").inputs[0])
    ramp = s.node("ValToRGB", s.node("Group", node_tree=group))
    picture = s.node("TexImage", image=image([[1, 1]]))
    curves = s.node(
        "RGBCurve", 1, s.node("MixRGB", s.node("ObjectInfo").outputs["Color"], ramp, picture)
    )
    s.feed(s.tree.nodes["Emission"].inputs[0], curves)
    bpy.context.scene.world = bpy.data.worlds.new("World")
    world, lamp = Nodes(bpy.context.scene.world), scenes.lamp()
    sky = world.node("TexSky")
    world.feed(world.surface, world.node("Background", sky))
    bulb = Nodes(lamp.data)
    heat = bulb.node("Blackbody")
    bulb.feed(bulb.surface, bulb.node("Emission", heat))
    light(box)
    for owner, name, value in (
        (inner, "noise_dimensions", "2D"),
        (inner.inputs["Scale"], "default_value", 2),
        (ramp.color_ramp.elements[0], "position", 0.3),
        (curves.mapping.curves[0].points[0], "location", (0, 0.5)),
        (curves, "mute", True),
        (picture.image, "alpha_mode", "NONE"),
        (box, "color", (0, 0, 0, 1)),
        (box.data.uv_layers[0].uv[0], "vector", (0.5, 0.5)),
        (sky, "sun_elevation", 1),
        (heat.inputs[0], "default_value", 4000),
        (box, "visible_shadow", False),
        (box, "visible_diffuse", False),
        (bpy.context.view_layer, "material_override", bpy.data.materials.new("Clay")),
    ):
        before = np.copy(getattr(owner, name)).tolist()
        setattr(owner, name, value)
        box.data.update()
        assert vertex_ao.stale() == ["Box"], name
        setattr(owner, name, before)
        box.data.update()
        assert vertex_ao.stale() == [], name
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "lit.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "lit.blend"))
    assert vertex_ao.stale() == []
    bpy.data.images["Image"].pixels[0] = 0
    assert vertex_ao.stale() == ["Box"]


def test_light_linking_outdates_the_bake():
    floor, lamp, linked = scenes.plane("Floor"), scenes.lamp(), scenes.collection("Lit", False)
    linked.objects.link(floor)
    lamp.light_linking.receiver_collection = linked
    light(floor)
    linked.collection_objects[0].light_linking.link_state = "EXCLUDE"
    assert vertex_ao.stale() == ["Floor"]


def test_live_goes_on_while_cycles_works(runs):
    box, s = glowing_box()
    light(box)
    s.tree.nodes["Emission"].inputs["Strength"].default_value = 0.25
    live = Live(Cache())
    assert live.step(still=True)
    assert runs[-1].poll() is None
    while live.step(still=True):
        pass
    assert (scenes.ao(box, "Light").mean(), len(runs)) == (near(0.25), 2)


def test_a_linked_material_with_an_image_beside_its_library(tmp_path):
    (tmp_path / "kit").mkdir()
    image([[1]], (1, 0, 0)).save(filepath=str(tmp_path / "kit/red.png"))
    _, s = glowing_box()
    picture = s.node("TexImage", image=bpy.data.images.load(str(tmp_path / "kit/red.png")))
    s.feed(s.tree.nodes["Emission"].inputs[0], s.node("Invert", 1, picture))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "kit/kit.blend"))
    picture.image.filepath = "//red.png"
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    box, _ = glowing_box()  # whose material has the same name
    with bpy.data.libraries.load(str(tmp_path / "kit/kit.blend"), link=True, relative=True) as (
        _,
        to,
    ):
        to.materials = ["Leaf"]
    other = scenes.cube(flip=True, location=(5, 0, 0))
    other.data.materials.append(to.materials[0])
    assert light(box, other) == near([0.5, 0])
    assert scenes.colors(other, "Light")[:, 1].mean() == near(0.5)


@pytest.mark.parametrize("fails", [False, True])
def test_it_needs_neither_the_engine_nor_the_add_on_and_leaves_no_trace(fails, monkeypatch):
    box, s = glowing_box()
    bpy.context.scene.render.engine = "BLENDER_WORKBENCH"
    addon_utils.disable("cycles", default_set=True)
    scenes.select(box)
    bpy.ops.object.mode_set(mode="EDIT")

    def state():
        blocks = {(each.name, each.users, each.use_fake_user) for each in bpy.data.user_map()}
        return blocks, len(s.tree.nodes), bpy.context.mode, bpy.context.scene.render.engine

    before = state()
    try:
        if fails:
            monkeypatch.setenv("PYTHONHOME", "nowhere")  # so that the process cannot start
            with pytest.raises(vertex_ao.BakeError, match="Cycles could not evaluate"):
                light(box)
        else:
            vertex_ao.bake([box], map="LIGHT", bounces=0)
        assert state() == before
        assert addon_utils.check("cycles") == (False, False)
        assert not any(Path(tempfile.gettempdir()).iterdir())
    finally:
        addon_utils.enable("cycles", default_set=True)
    bpy.ops.object.mode_set(mode="OBJECT")
    assert fails or scenes.ao(box, "Light").mean() == near(0.5)
