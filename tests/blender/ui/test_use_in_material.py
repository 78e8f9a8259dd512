"""Use in Material, judged by what Cycles renders."""

import bpy
import numpy as np
import pytest
import scenes

import vertex_ao

pytestmark = pytest.mark.usefixtures("registered")
use = bpy.ops.object.use_vertex_ao_in_material
remove = bpy.ops.object.remove_vertex_ao_from_material
BASE = np.array([0.8, 0.4, 0.2])
PAINT = (0.1, 0.3, 0.6, 0.5)


def new_material(name):
    material = bpy.data.materials.new(name)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    return material


@pytest.fixture
def plane():
    """Painted, and glowing in its base colour, so that a render shows that colour exactly."""
    plane = scenes.plane()
    plane.active_material = new_material("Glow")
    tree = plane.active_material.node_tree
    glow = tree.nodes.new("ShaderNodeEmission")
    glow.inputs["Color"].default_value = (*BASE, 1)
    tree.links.new(glow.outputs[0], tree.nodes["Material Output"].inputs["Surface"])
    scenes.paint(plane, "AO", PAINT)
    plane.data.color_attributes.default_color_name = "AO"
    scenes.select(plane)
    return plane


@pytest.fixture
def rendered(tmp_path):
    def at(x):
        scene = bpy.context.scene
        scene.camera = scenes.link("Camera", bpy.data.cameras.new("Camera"), (x, 0, 1))
        scene.cycles.samples, scene.cycles.use_denoising = 1, False
        render = scene.render
        render.engine, render.resolution_x, render.resolution_y = "CYCLES", 4, 4
        render.image_settings.file_format, render.filepath = "OPEN_EXR", str(tmp_path / "a.exr")
        bpy.ops.render.render(write_still=True)
        return pytest.approx(bpy.data.images.load(render.filepath).pixels[:3], abs=0.002)

    return at


def wiring(material):
    tree = material.node_tree
    links = {
        (k.from_node.name, k.from_socket.name, k.to_node.name, k.to_socket.name) for k in tree.links
    }
    return set(tree.nodes.keys()), links


@pytest.mark.parametrize(("channel", "factor"), [("RGB", PAINT[:3]), ("G", 0.3), ("A", 0.5)])
def test_the_channel_multiplies_the_colour_once(plane, rendered, channel, factor):
    use(channel="R")
    use(channel=channel)
    use(channel=channel)
    assert tuple(BASE * factor) == rendered(0)
    assert len(bpy.data.node_groups) == (2 if channel == "RGB" else 1)  # one more for glTF


@pytest.mark.parametrize(
    "output",
    [
        {"destination": "FLOAT"},
        {"destination": "UV"},
        {"destination": "UV", "channel": "G"},
        {"encoding": "SRGB"},
        {"encoding": "BYTES", "channel": "G"},
    ],
    ids=str,
)
def test_any_destination_and_encoding_shows_its_value(plane, rendered, output):
    bpy.ops.object.bake_vertex_ao(map="CURVATURE", **output)
    where = {name: value for name, value in output.items() if name != "encoding"}
    use(map="CURVATURE", **where)
    assert tuple(BASE * 0.5) == rendered(0)


def test_weights_are_refused(plane):
    bpy.ops.object.bake_vertex_ao(destination="WEIGHTS")
    with pytest.raises(RuntimeError, match="cannot read a vertex group"):
        use(destination="WEIGHTS")


def test_an_unbaked_user_of_the_material_keeps_its_look(plane, rendered):
    scenes.plane("Other", location=(5, 0, 0)).active_material = plane.active_material
    use()
    assert tuple(BASE) == rendered(5)


def test_removing_restores_the_links_and_leaves_nothing(plane):
    plane.active_material = material = new_material("Textured")
    tree = material.node_tree
    image = tree.nodes.new("ShaderNodeTexImage")
    tree.links.new(image.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    before = wiring(material)
    use()
    use()
    assert ("Mix", "Result", "Principled BSDF", "Base Color") in wiring(material)[1]
    assert ("Image Texture", "Color", "Mix", "A") in wiring(material)[1]
    for index, name in enumerate(wiring(material)[0] - before[0]):
        tree.nodes[name].label = tree.nodes[name].name = f"Renamed {index}"
    bpy.data.node_groups[0].name = "Renamed"
    remove()
    assert wiring(material) == before
    assert not bpy.data.node_groups
    assert not plane.data.keys()
    assert remove() == {"CANCELLED"}


def test_a_colour_that_was_changed_meanwhile_survives_removal(plane, rendered):
    use()
    plane.active_material.node_tree.nodes["Mix"].inputs["A"].default_value = (0, 1, 0, 1)
    remove()
    assert rendered(0) == (0, 1, 0)


def test_an_object_without_a_material_gets_one(plane):
    plane.data.materials.clear()
    use()
    assert "Vertex AO" in plane.active_material.node_tree.nodes


def test_it_asks_for_a_bake_first(plane):
    before = wiring(plane.active_material)
    with pytest.raises(RuntimeError, match=r'no color attribute "Other"\. Bake first'):
        use(attribute="Other")
    assert wiring(plane.active_material) == before


def test_a_users_own_group_of_our_name_is_left_alone(plane):
    tree = plane.active_material.node_tree
    node = tree.nodes.new("ShaderNodeGroup")
    node.node_tree, node.name = bpy.data.node_groups.new("Vertex AO", "ShaderNodeTree"), "Vertex AO"
    before = wiring(plane.active_material)
    use()
    remove()
    assert wiring(plane.active_material) == before
    assert bpy.data.node_groups.keys() == ["Vertex AO"]


@pytest.mark.parametrize("rewired", [False, True])
def test_the_wiring_of_the_first_release_comes_out(shared_folder, rewired):
    bpy.ops.wm.open_mainfile(filepath=str(shared_folder / "released/0.1.0.blend"))
    head = bpy.data.objects["Head"]
    scenes.select(head)
    if rewired:
        use()
        assert len(bpy.data.node_groups) == 1
    remove()
    color = head.active_material.node_tree.nodes["Principled BSDF"].inputs["Base Color"]
    assert not color.is_linked
    assert color.default_value[:] == pytest.approx((0.8, 0.05, 0.05, 1))
    assert not bpy.data.node_groups


@pytest.mark.parametrize("times_base_color", [False, True])
def test_baked_light_shows_unlit_and_can_be_removed(rendered, times_base_color):
    plane = scenes.plane()
    plane.active_material = material = new_material("Lit")
    inputs = material.node_tree.nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value = (*BASE, 1)
    inputs["Emission Color"].default_value = 0, 0, 1, 1
    inputs["Emission Strength"].default_value = 0.3
    sun = scenes.link("Sun", bpy.data.lights.new("Sun", "SUN"), (0, 0, 3))
    sun.data.energy = np.pi / 2
    vertex_ao.bake([plane], map="LIGHT", exposure=-1, times_base_color=times_base_color)
    before = wiring(material)
    scenes.select(plane)
    use(map="LIGHT")
    use(map="LIGHT")
    assert vertex_ao.stale() == []
    sun.data.energy = 50
    assert tuple(BASE / 2 + (0, 0, 0.3)) == rendered(0)
    scenes.select(plane)
    remove()
    assert wiring(material) == before
    assert not bpy.data.node_groups
