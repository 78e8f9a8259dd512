"""Shaders that Blender's glTF exporter cannot read, in an unlit file."""

import bpy
import pytest
from readers import Gltf
from test_light_delivery import BLACK, GRAY, RED, delivered, floor, near, shown, sun, surface

WHITE, GREEN = (1, 1, 1, 1), (0.2, 0.9, 0.4, 1)


def output(tree, kind):
    node = tree.nodes.new(kind)
    tree.links.new(node.outputs[0], tree.nodes["Material Output"].inputs[0])
    return node


@pytest.mark.parametrize("times_base_color", [False, True])
@pytest.mark.parametrize("kind", ["Principled", "Glass", "Transparent"])
def test_glass_is_a_tinted_pane(tmp_path, kind, times_base_color):
    shader = output(surface(obj := floor(2), GRAY).node_tree, f"ShaderNodeBsdf{kind}")
    shader.inputs[0].default_value = GREEN
    if kind == "Principled":
        shader.inputs["Transmission Weight"].default_value = 1
    sun(1)
    path = delivered("export", tmp_path, obj, times_base_color=times_base_color)
    assert shown(path, 0.5) == near((*GREEN[:3], 0.5))
    assert Gltf(path).primitives("Grid")[0].material.alphaMode == "BLEND"


@pytest.mark.parametrize("is_mixed", [False, True])
def test_a_glow_keeps_its_mask(tmp_path, capfd, is_mixed):
    tree = surface(obj := floor(), GRAY, [BLACK, WHITE], strength=0).node_tree
    shader, mask = tree.nodes["Principled BSDF"], tree.nodes["Image Texture"].outputs[0]
    tree.links.remove(mask.links[0])
    if is_mixed:
        mix, glow = output(tree, "ShaderNodeMixShader"), tree.nodes.new("ShaderNodeEmission")
        glow.inputs[0].default_value = RED
        for given, socket in zip(
            (mask, shader.outputs[0], glow.outputs[0]), mix.inputs, strict=True
        ):
            tree.links.new(given, socket)
    else:
        shader.inputs["Emission Color"].default_value = RED
        tree.links.new(mask, shader.inputs["Emission Strength"])
    sun(0.2)
    path = delivered("export", tmp_path, obj)
    assert shown(path, 0.25) == near((0.1, 0.1, 0.1, 1))
    assert shown(path, 0.75) == near(RED if is_mixed else (0.7, 0.1, 0.1, 1))
    assert "Warning" not in "".join(capfd.readouterr())
    delivered("export", tmp_path, obj, times_base_color=True)
    assert 'blurs the glow of "Surface"' in "".join(capfd.readouterr())


@pytest.mark.parametrize("times_base_color", [False, True])
def test_a_glow_on_a_clear_sheet_is_cut_out(tmp_path, times_base_color):
    tree = surface(obj := floor(), [BLACK, WHITE]).node_tree
    mix, glow = output(tree, "ShaderNodeMixShader"), tree.nodes.new("ShaderNodeEmission")
    glow.inputs[0].default_value = RED
    sources = tree.nodes["Image Texture"], tree.nodes.new("ShaderNodeBsdfTransparent"), glow
    for given, socket in zip(sources, mix.inputs, strict=True):
        tree.links.new(given.outputs[0], socket)
    sun(0.2)
    path = delivered("export", tmp_path, obj, times_base_color=times_base_color)
    assert shown(path, 0.25)[3] == 0
    assert shown(path, 0.75) == near(RED)
    assert Gltf(path).primitives("Grid")[0].material.alphaMode == "BLEND"


@pytest.mark.parametrize("times_base_color", [False, True])
def test_a_color_that_no_texture_can_hold_gets_its_mean(tmp_path, capfd, times_base_color):
    tree = surface(obj := floor(2), GRAY).node_tree
    checker = tree.nodes.new("ShaderNodeTexChecker")
    tree.links.new(checker.outputs[0], tree.nodes["Principled BSDF"].inputs["Base Color"])
    sun(1)
    checker.inputs["Color1"].default_value, checker.inputs["Color2"].default_value = RED, BLACK
    checker.inputs["Scale"].default_value = 4
    path = delivered("export", tmp_path, obj, times_base_color=times_base_color)
    assert ('the nodes of "Surface"' in "".join(capfd.readouterr())) != times_base_color
    assert times_base_color or shown(path, 0.5) == near((0.3, 0, 0, 1))


@pytest.mark.parametrize("alpha", [1, 0.4])
def test_an_image_keeps_what_nodes_make_of_it(tmp_path, capfd, alpha):
    tree = surface(obj := floor(), [RED, (*GREEN[:3], alpha)]).node_tree
    invert = tree.nodes.new("ShaderNodeInvert")
    tree.links.new(tree.nodes["Image Texture"].outputs[0], invert.inputs["Color"])
    tree.links.new(invert.outputs[0], tree.nodes["Principled BSDF"].inputs["Base Color"])
    sun(1)
    path = delivered("export", tmp_path, obj)
    assert shown(path, 0.25) == near((0.4, 1, 1, 1))
    assert shown(path, 0.75) == near((0.8, 0.1, 0.6, alpha))
    assert "Warning" not in "".join(capfd.readouterr())


def test_light_that_a_material_shows_stays_out_of_the_file(tmp_path, whole_addon):
    tree = surface(obj := floor(), GRAY, [BLACK, WHITE], strength=0).node_tree
    shader, mask = tree.nodes["Principled BSDF"], tree.nodes["Image Texture"].outputs[0]
    tree.links.new(mask, shader.inputs["Emission Strength"])
    sun(0.2)
    delivered("export", tmp_path, obj)
    assert bpy.ops.object.use_vertex_ao_in_material(map="LIGHT") == {"FINISHED"}
    links = len(tree.links)
    path = delivered("export", tmp_path, obj)
    assert shown(path, 0.25) == near((0.1, 0.1, 0.1, 1))
    assert shown(path, 0.75) == near(WHITE)
    assert len(tree.links) == links


@pytest.mark.parametrize("alpha", [1, 0.4])
@pytest.mark.parametrize(("kind", "turn"), [("POINT", 0), ("POINT", 0.5), ("TEXTURE", 0)])
def test_a_tiled_image_keeps_what_nodes_make_of_it(tmp_path, capfd, kind, turn, alpha):
    tree = surface(obj := floor(), [RED, (*GREEN[:3], alpha)]).node_tree
    uvs, mapping, invert = (
        tree.nodes.new(f"ShaderNode{name}") for name in ("TexCoord", "Mapping", "Invert")
    )
    image = tree.nodes["Image Texture"]
    tree.links.new(uvs.outputs["UV"], mapping.inputs["Vector"])
    tree.links.new(mapping.outputs[0], image.inputs["Vector"])
    tree.links.new(image.outputs[0], invert.inputs["Color"])
    tree.links.new(invert.outputs[0], tree.nodes["Principled BSDF"].inputs["Base Color"])
    mapping.vector_type = kind
    mapping.inputs["Location"].default_value = (0.3, 0.1, 0)
    mapping.inputs["Rotation"].default_value = (0, 0, turn)
    mapping.inputs["Scale"].default_value = (40, 7, 1)
    sun(1)
    path = delivered("export", tmp_path, obj)
    assert shown(path, 0.25) == near((0.4, 1, 1, 1))  # within one repeat of the texture
    assert shown(path, 0.75) == near((0.8, 0.1, 0.6, alpha))
    assert "Warning" not in "".join(capfd.readouterr())
    (primitive,) = Gltf(path).primitives("Grid")
    texture = primitive.material.pbrMetallicRoughness.baseColorTexture
    scale = texture.extensions["KHR_texture_transform"]["scale"]
    assert scale == pytest.approx((40, 7) if kind == "POINT" else (1 / 40, 1 / 7))
