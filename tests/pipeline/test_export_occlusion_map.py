"""The occlusion texture, sampled as a shader would."""

import bpy
import numpy as np
import pytest
from painted import cube, export, material, shade, texture, tint
from readers import Gltf, assert_close


def exported(tmp_path, *objects, name="a.glb", **options):
    return Gltf(export(tmp_path / name, *objects, mode="OCCLUSION_MAP", **options))


def assert_occluded(file, primitive, tmp_path):
    reference = primitive.material.occlusionTexture
    ramp = file.tree.textures[reference.index]
    assert file.tree.samplers[ramp.sampler].magFilter == 9729  # linear
    path = tmp_path / "ramp.png"
    path.write_bytes(file.view(file.tree.images[ramp.source].bufferView))
    image = bpy.data.images.load(str(path))
    width, height = image.size
    reds = np.reshape(image.pixels[:], (height, width, 4))[:, :, 0]
    assert (reds == reds[0]).all()
    u = primitive.uvs[reference.texCoord][:, 0]
    sampled = np.interp(u, (np.arange(width) + 0.5) / width, reds[0])
    np.testing.assert_allclose(sampled, shade(primitive.positions, primitive.normals), atol=1e-5)
    return reds[0]


def test_the_ramp_holds_under_repeat_and_mipmaps(tmp_path):
    obj = cube()
    file = exported(tmp_path, obj)
    texels = assert_occluded(file, *file.primitives("Cube"), tmp_path)
    occlusion = np.linspace(0, 1, 256)
    u = (128.5 + 255 * occlusion) / 512  # as the manual gives it
    for level in range(8):
        mipmap = texels.reshape(-1, 2**level).mean(axis=1)
        sampled = np.interp(u, (np.arange(len(mipmap)) + 0.5) / len(mipmap), mipmap, period=1)
        # All that is left is the rounding of the ramp's two bends: a quarter of a texel.
        np.testing.assert_allclose(sampled, occlusion, rtol=0, atol=2**level / 4 / 255 + 1e-6)


@pytest.mark.parametrize("name", ["a.glb", "a.gltf"])
@pytest.mark.parametrize("uvs", [False, True])
@pytest.mark.parametrize("slots", [0, 1, 3])
def test_the_map_gives_the_ao_and_no_color_doubles_it(tmp_path, name, uvs, slots):
    obj = cube(uvs=uvs)
    for index in range(slots):
        material(obj, f"Material {index}", reads="AO")
    file = exported(tmp_path, obj, name=name)
    assert len(file.tree.images) == 1
    for primitive in file.primitives("Cube"):
        assert_occluded(file, primitive, tmp_path)
        assert (len(primitive.uvs), primitive.colors) == (uvs + 1, [])


@pytest.mark.parametrize("channel", ["RGB", "A"])
def test_uvs_textures_and_paint_survive(tmp_path, channel):
    obj = cube(channel=channel, painted=True)
    texture(material(obj))
    plain = Gltf(export(tmp_path / "b.glb", obj, channel=channel))
    (before,) = plain.primitives("Cube")
    file = exported(tmp_path, obj, channel=channel)
    (primitive,) = file.primitives("Cube")
    assert_occluded(file, primitive, tmp_path)
    assert primitive.material.pbrMetallicRoughness == before.material.pbrMetallicRoughness
    assert {image.name for image in file.tree.images} == {"Bricks", "vertex_ao_ramp"}
    np.testing.assert_array_equal(
        primitive.uvs[0][file.values(primitive.source.indices)],
        before.uvs[0][plain.values(before.source.indices)],
    )
    paint = tint(primitive.positions)
    if channel == "A":
        paint[:, 3] = 1
    (colors,) = primitive.colors
    assert_close(colors, paint)


def test_one_material_on_meshes_with_different_uv_sets(tmp_path):
    objects = [cube("One"), cube("Eight"), cube("UCX_One", channel=None)]
    while len(objects[1].data.uv_layers) < 8:
        objects[1].data.uv_layers.new()
    for obj in objects:
        material(obj)
    file = exported(tmp_path, *objects)
    for name in ("One", "Eight"):
        assert_occluded(file, *file.primitives(name), tmp_path)
    assert file.primitives("UCX_One")[0].material.occlusionTexture is None
    assert [each.name for each in file.tree.materials] == ["Stone"] * 3


def test_an_existing_occlusion_texture_is_not_replaced(tmp_path):
    obj = cube()
    stone = material(obj)
    outputs = bpy.data.node_groups.new("glTF Material Output", "ShaderNodeTree")
    outputs.interface.new_socket("Occlusion", socket_type="NodeSocketFloat")
    node = stone.node_tree.nodes.new("ShaderNodeGroup")
    node.node_tree = outputs
    texture(stone, node.inputs["Occlusion"])
    with pytest.raises(RuntimeError, match='occlusion texture of material "Stone"'):
        exported(tmp_path, obj)
    assert not list(tmp_path.iterdir())


def test_what_cannot_be_a_map_is_refused(tmp_path):
    obj = cube(painted=True)
    with pytest.raises(RuntimeError, match="holds only gray"):
        exported(tmp_path, obj, attribute="Paint")
    with pytest.raises(RuntimeError, match="Only glTF and GLB"):
        exported(tmp_path, obj, name="a.fbx")
