"""After Use in Material, Blender's own exporters still write the material, and glTF the bake."""

import bpy
import pytest
from painted import cube, material, shade, surface, texture, tint
from readers import Gltf, assert_close

from vertex_ao.hosts.blender.write import shader_nodes
from vertex_ao.model.settings import Settings


def multiply(stone, by):
    """Multiply the base colour by a constant or by an attribute."""
    tree, base = stone.node_tree, surface(stone).inputs["Base Color"]
    mix = tree.nodes.new("ShaderNodeMix")
    mix.data_type, mix.blend_type, mix.inputs[0].default_value = "RGBA", "MULTIPLY", 1
    tree.links.new(base.links[0].from_socket, mix.inputs[6])
    tree.links.new(mix.outputs[2], base)
    if isinstance(by, str):
        attribute = tree.nodes.new("ShaderNodeVertexColor")
        attribute.layer_name = by
        tree.links.new(attribute.outputs[0], mix.inputs[7])
    else:
        mix.inputs[7].default_value = by


def stone(obj, kind):
    made = material(obj)
    surface(made).inputs["Base Color"].default_value = (0.8, 0.05, 0.05, 1)
    surface(made).inputs["Roughness"].default_value = 0.25
    if kind != "plain":
        texture(made)
    if kind == "painted":
        multiply(made, "Paint")
    if kind in ("tinted", "painted"):
        multiply(made, (0.2, 0.4, 0.6, 1))
    return made


def stock_gltf(path):
    bpy.ops.export_scene.gltf(filepath=str(path))
    return Gltf(path)


@pytest.mark.parametrize("channel", ["RGB", "G", "A"])
@pytest.mark.parametrize("kind", ["plain", "textured", "tinted", "painted"])
def test_gltf_keeps_the_material_and_gets_an_rgb_bake(tmp_path, request, kind, channel):
    if kind == "painted" and channel != "A" and (5, 2, 0) <= bpy.app.version < (5, 2, 6):
        reason = "this exporter whitens COLOR_0 on any mesh with two color attributes"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    obj = cube(channel=channel, painted=kind == "painted")
    made = stone(obj, kind)
    cube("Unbaked", channel=None).data.materials.append(made)
    before = stock_gltf(tmp_path / "before.glb")
    shader_nodes.add([obj], Settings(channel=channel))
    after = stock_gltf(tmp_path / "after.glb")
    assert after.tree.materials == before.tree.materials
    assert len(after.tree.images) == (kind != "plain")
    assert not after.primitives("Unbaked")[0].colors
    (primitive,) = after.primitives("Cube")
    if channel == "RGB":
        baked = shade(primitive.positions, primitive.normals)[:, None]
        assert_close(primitive.colors[0][:, :3], baked)
    elif kind == "painted":
        assert_close(primitive.colors[0][:, :3], tint(primitive.positions)[:, :3])


@pytest.mark.parametrize("wired_before", [False, True])
def test_gltf_keeps_the_users_own_occlusion_texture(tmp_path, wired_before):
    obj = cube()
    made = stone(obj, "textured")
    if wired_before:
        shader_nodes.add([obj], Settings())
    outputs = made.node_tree.nodes.new("ShaderNodeGroup")
    outputs.node_tree = bpy.data.node_groups.new("glTF Material Output", "ShaderNodeTree")
    outputs.node_tree.interface.new_socket("Occlusion", socket_type="NodeSocketFloat")
    (image,) = (node for node in made.node_tree.nodes if node.type == "TEX_IMAGE")
    made.node_tree.links.new(image.outputs[0], outputs.inputs[0])
    shader_nodes.add([obj], Settings())
    assert stock_gltf(tmp_path / "a.glb").tree.materials[0].occlusionTexture is not None


def stock_fbx(path):
    """The material's values, and the number of textures on its colour."""
    bpy.ops.export_scene.fbx(filepath=str(path))
    from io_scene_fbx import parse_fbx

    sections = {each.id: each.elems for each in parse_fbx.parse(str(path))[0].elems}
    (made,) = (each for each in sections[b"Objects"] if each.id == b"Material")
    (values,) = (each.elems for each in made.elems if each.id == b"Properties70")
    textures = sum(each.props[-1] == b"DiffuseColor" for each in sections[b"Connections"])
    return {each.props[0]: each.props[4:] for each in values}, textures


@pytest.mark.parametrize("kind", ["plain", "textured"])
def test_fbx_keeps_the_material_and_wiring_again_brings_it_up_to_date(tmp_path, kind):
    obj = cube()
    made = stone(obj, kind)
    before = stock_fbx(tmp_path / "a.fbx")
    assert before[1] == (kind == "textured")
    shader_nodes.add([obj], Settings())
    assert stock_fbx(tmp_path / "a.fbx") == before
    surface(made).inputs["Roughness"].default_value = 0.75
    surface(made).inputs["Emission Color"].default_value = (0, 1, 0, 1)
    shader_nodes.add([obj], Settings())
    wired = stock_fbx(tmp_path / "a.fbx")
    shader_nodes.remove([obj])
    assert wired == stock_fbx(tmp_path / "a.fbx") != before
