"""The opacity that is read from a node tree, against what Cycles renders of it."""

import bpy
import numpy as np
import pytest
import scenes
from shaders import Shader, image, import_card

from vertex_ao.hosts.blender.read.cycles.runner import answers
from vertex_ao.hosts.blender.read.materials.filling import Filling, Use
from vertex_ao.hosts.blender.read.shapes import ShapeReader, matrix_of
from vertex_ao.model.geometry import Alpha, Wrap
from vertex_ao.model.settings import Settings

SIDE = 24
ALPHAS = np.random.default_rng(4).permutation(12).reshape(3, 4) / 11
REPEAT, CLAMP, MIRROR = 10497, 33071, 33648


def read(obj):
    """Its materials, and whether they needed Cycles."""
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    shape = ShapeReader(Settings()).read(shown)
    filling = Filling([Use(shape.mesh, shape.gaps, obj, matrix_of(shown), obj.name)])
    return filling.meshes(answers(filling.requests()))[0].materials, bool(shape.gaps)


def texel(coordinate, size, wrap):
    index = np.floor(coordinate * size).astype(int)
    if wrap == Wrap.REPEAT:
        return index % size
    if wrap == Wrap.MIRROR:
        return np.minimum(index % (2 * size), (-1 - index) % (2 * size))
    return index.clip(0, size - 1)


def predicted(card):
    """The opacity at each pixel's centre, for a card with one material."""
    opacity, _ = read(card)
    if opacity is None:
        return np.ones((SIDE, SIDE))
    alpha = opacity.slots[0].alpha
    if alpha.image is None:
        return np.full((SIDE, SIDE), alpha.factor)
    corners = scenes.corner_positions(card) * (1, 1, 0) + (0, 0, 1)
    to_uv = np.linalg.lstsq(corners, opacity.uvs, rcond=None)[0]
    centres = (np.arange(SIDE) + 0.5) / SIDE * 2 - 1
    uvs = np.dstack([*np.meshgrid(centres, centres), np.ones((SIDE, SIDE))]) @ to_uv
    height, width = alpha.image.shape
    rows, columns = (
        texel(uvs[..., 1], height, alpha.wrap[1]),
        texel(uvs[..., 0], width, alpha.wrap[0]),
    )
    clipped = (alpha.wrap[0] == Wrap.CLIP) & ((uvs < 0) | (uvs > 1)).any(axis=2)
    return alpha.factor * alpha.image[rows, columns] / 255 * ~clipped


def rendered(folder):
    scene = bpy.context.scene
    scene.camera = scenes.link("Camera", bpy.data.cameras.new("Camera"), (0, 0, 1))
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 2
    render = scene.render
    render.engine, render.film_transparent = "CYCLES", True
    render.resolution_x = render.resolution_y = SIDE
    render.image_settings.file_format, render.filepath = "OPEN_EXR", str(folder / "card.exr")
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.filter_width = 256, False, 0.01
    scene.cycles.max_bounces, scene.cycles.use_adaptive_sampling = 0, False
    bpy.ops.render.render(write_still=True)
    return np.reshape(bpy.data.images.load(render.filepath).pixels[3:][::4], (SIDE, SIDE))


def assert_as_rendered(card, folder):
    wrong = np.abs(predicted(card) - rendered(folder)) > 0.012
    assert wrong.mean() < 0.02  # a pixel's centre can lie on the border of two texels


def textured(mode="BLEND", factor=1, more=None, **texture):
    colour = {"baseColorFactor": [1, 1, 1, factor], "baseColorTexture": {"index": 0, **texture}}
    return {"alphaMode": mode, "pbrMetallicRoughness": colour, **(more or {})}


UNLIT = {"extensions": {"KHR_materials_unlit": {}}}
TRANSFORM = {"KHR_texture_transform": {"offset": [0.13, 0.4], "rotation": 0.5, "scale": [2, 0.7]}}
GLTF = {
    "opaque": {"material": textured("OPAQUE", 0.5)},
    "constant": {"material": textured() | {"pbrMetallicRoughness": {"baseColorFactor": [0.4] * 4}}},
    "blend": {"material": textured(factor=0.6)},
    "mask": {"material": textured("MASK", 0.8, {"alphaCutoff": 0.3})},
    "unlit": {"material": textured("MASK", more=UNLIT)},
    "unlit opaque": {"material": textured("OPAQUE", more=UNLIT)},
    "vertex colours": {"material": textured(factor=0.6), "vertex_colors": True},
    "transform": {"material": textured(extensions=TRANSFORM)},
} | {
    f"wrap {s} {t}": {"material": textured(texCoord=1), "sampler": {"wrapS": s, "wrapT": t}}
    for s, t in [(REPEAT,) * 2, (CLAMP,) * 2, (MIRROR,) * 2, (CLAMP, REPEAT), (REPEAT, MIRROR)]
}


@pytest.mark.parametrize("case", GLTF)
def test_what_the_gltf_importer_builds(case, tmp_path):
    card = import_card(tmp_path, ALPHAS, **GLTF[case])
    assert_as_rendered(card, tmp_path)
    alpha = read(card)[0].slots[0].alpha
    assert (alpha.image is None and alpha.factor == 1) == ("opaque" in case)
    assert not read(card)[1]


def clipped_and_mapped(shader):
    place = shader.node("TexCoord").outputs["UV"]
    mapping = shader.node("Mapping", place, (0.3, 0.1, 0), (0, 0, 0.4), (0.6, 0.5, 1))
    mapping.vector_type = "TEXTURE"
    shader.cut_out(ALPHAS, mapping, extension="CLIP")


def grey_opacity_map(shader):
    node = shader.cut_out(ALPHAS, image=image(np.ones((3, 4)), ALPHAS[..., None] * (1, 0.8, 0.3)))
    shader.feed(shader.alpha, shader.node("Invert", 1, node.outputs["Color"]))


def packed_channel(shader):
    packed = image(np.ones((3, 4)), ALPHAS[..., None] * (0, 1, 0), is_data=True)
    node = shader.cut_out(ALPHAS, image=packed)
    shader.feed(shader.alpha, shader.node("SeparateColor", node).outputs["Green"])


def ramp_behind_a_reroute_and_a_muted_node(shader):
    ramp = shader.node("ValToRGB", shader.cut_out(ALPHAS).outputs["Alpha"])
    ramp.color_ramp.elements[0].position = 0.4
    muted = shader.node("Math", ramp, 0.1, operation="MULTIPLY", mute=True)
    shader.feed(shader.alpha, shader.node("NodeReroute", muted))


def mixed_with_transparent(shader):
    amount = shader.cut_out(ALPHAS).outputs["Alpha"]
    mix = shader.node(
        "MixShader", amount, shader.node("BsdfDiffuse"), shader.node("BsdfTransparent")
    )
    shader.feed(shader.surface, mix)


def principled_in_a_group(shader):
    group = bpy.data.node_groups.new("Group", "ShaderNodeTree")
    group.interface.new_socket("Cover", socket_type="NodeSocketFloat")
    group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    kinds = "NodeGroupInput", "ShaderNodeBsdfPrincipled", "NodeGroupOutput"
    first, principled, last = (group.nodes.new(kind) for kind in kinds)
    group.links.new(first.outputs[0], principled.inputs["Alpha"])
    group.links.new(principled.outputs[0], last.inputs[0])
    cover = shader.cut_out(ALPHAS).outputs["Alpha"]
    shader.feed(shader.surface, shader.node("Group", cover, node_tree=group))


def uv_map_that_the_mesh_lacks(shader):
    shader.cut_out(ALPHAS, shader.node("UVMap", uv_map="Gone"))


@pytest.mark.parametrize(
    "build",
    [
        clipped_and_mapped,
        grey_opacity_map,
        packed_channel,
        ramp_behind_a_reroute_and_a_muted_node,
        mixed_with_transparent,
        principled_in_a_group,
        uv_map_that_the_mesh_lacks,
    ],
)
def test_what_artists_build(build, tmp_path):
    card = scenes.plane()
    build(Shader(card))
    assert_as_rendered(card, tmp_path)
    assert predicted(card).min() < 0.95
    assert not read(card)[1]


def noise(shader):
    shader.feed(shader.alpha, shader.node("TexNoise", None, None, 0.5, 0))


def two_images(shader):
    alphas = [shader.cut_out(each).outputs["Alpha"] for each in (ALPHAS, ALPHAS[::-1])]
    shader.feed(shader.alpha, shader.node("Math", *alphas, operation="MULTIPLY"))


def two_images_that_repeat(shader):
    two_images(shader)
    for each in bpy.data.meshes[0].uv_layers[0].uv:
        each.vector *= 2


def painted_and_not_saved(shader):
    two_images(shader)
    bpy.data.images[0].pixels[3] = 1


def endless_doubling(shader):
    node = shader.node("Value")
    node.outputs[0].default_value = 2**-61
    for _ in range(60):
        node = shader.node("Math", node, node)
    shader.feed(shader.alpha, node)


@pytest.mark.parametrize(
    "build", [noise, two_images, two_images_that_repeat, painted_and_not_saved, endless_doubling]
)
def test_what_is_left_to_cycles(build, tmp_path):
    card = scenes.plane()
    build(Shader(card))
    assert_as_rendered(card, tmp_path)
    assert predicted(card).min() < 0.95
    assert read(card)[1]


def test_opaque_materials_need_no_data_and_no_remark():
    card = scenes.plane(cuts=2)
    Shader(card).cut_out(np.ones((2, 2)))
    blend = Shader(card)
    shaders = blend.principled, blend.node("BsdfDiffuse")
    blend.feed(blend.surface, blend.node("MixShader", blend.node("TexNoise"), *shaders))
    card.data.materials.append(None)
    Shader(card, "On no face").alpha.default_value = 0.5
    card.data.polygons.foreach_set("material_index", [0, 1, 2, 2])
    assert read(card) == (None, False)


def test_each_face_gets_its_own_material_and_uv_transform():
    corners = [(x, y, 0) for x in range(4) for y in range(2)]
    card = scenes.from_faces("Card", corners, [(0, 2, 1), (2, 4, 6, 5, 3), (5, 6, 7)])
    card.data.uv_layers.new().uv.foreach_set("vector", [0.5] * 22)
    plain, moved = Shader(card), Shader(card)
    picture = plain.cut_out(ALPHAS).image
    moved.cut_out(ALPHAS, moved.node("Mapping", moved.node("UVMap"), (1, 2, 0)), image=picture)
    card.data.polygons.foreach_set("material_index", [1, 0, 7])  # Blender clamps the last one
    opacity, _ = read(card)
    assert opacity.triangle_slots.tolist() == [1, 0, 0, 0, 1]
    assert opacity.uvs.tolist() == [[1.5, 2.5]] * 3 + [[0.5, 0.5]] * 5 + [[1.5, 2.5]] * 3
    assert opacity.slots[0].alpha.image is opacity.slots[1].alpha.image


def transmissive(weight, metallic=0, alpha=1):
    def build(shader):
        for name, value in ("Transmission Weight", weight), ("Metallic", metallic):
            shader.feed(shader.principled.inputs[name], value(shader) if callable(value) else value)
        shader.feed(shader.alpha, alpha(shader) if callable(alpha) else alpha)

    return build


def texture(shader):
    return shader.node("TexImage", image=image(ALPHAS), interpolation="Closest").outputs["Alpha"]


def mixed(amount, first, second):
    def build(shader):
        factor = amount(shader) if callable(amount) else amount
        mix = shader.node("MixShader", factor, shader.node(first), shader.node(second))
        shader.feed(shader.surface, mix)

    return build


def facing(shader):
    return shader.node("LayerWeight", 0.25).outputs["Facing"]


GLASS = {
    "clear": (transmissive(1), 0),
    "half": (transmissive(0.5, alpha=0.8), 0.4),
    "metal": (transmissive(1, metallic=1), 1),
    "textured": (transmissive(texture), 1 - ALPHAS),
    "in a metal frame": (transmissive(1, metallic=texture), ALPHAS),
    "with a second image for the metal": (
        transmissive(texture, texture),
        1 - ALPHAS * (1 - ALPHAS),
    ),
    "with holes": (transmissive(0.5, alpha=texture), ALPHAS / 2),
    "glass shader": (mixed(0.3, "BsdfGlass", "BsdfDiffuse"), 0.3),
    "refraction by an image": (mixed(texture, "BsdfRefraction", "BsdfDiffuse"), ALPHAS),
    # Glass of index 1.5 reflects 9.2% of diffuse light.
    "fresnel": (mixed(lambda s: s.node("Fresnel", 1.5), "BsdfRefraction", "BsdfDiffuse"), 0.092),
    # The integral of (1 - sqrt(c)) * 2c over the cosine c.
    "facing": (mixed(facing, "BsdfTransparent", "BsdfDiffuse"), 0.2),
}


@pytest.mark.parametrize("case", GLASS)
def test_glass_lets_light_through(case):
    build, expected = GLASS[case]
    card = scenes.plane()
    build(Shader(card))
    opacity, _ = read(card)
    alpha = opacity.slots[0].alpha if opacity else Alpha()
    stopped = alpha.factor * (1 if alpha.image is None else alpha.image / 255)
    if np.shape(stopped) > ALPHAS.shape:  # Cycles has evaluated it, and more finely
        stopped = stopped.reshape(3, len(stopped) // 3, 4, -1).mean(axis=(1, 3))
    assert stopped == pytest.approx(expected, abs=0.01)


def test_an_image_is_left_as_it_was_found(tmp_path):
    """One that only the bake loaded is freed again, and unsaved paint stays."""
    alphas = np.random.default_rng(1).integers(0, 256, (300, 301)) / 255  # more than one band
    image(alphas).save(filepath=str(tmp_path / "leaf.png"))
    stored, card = bpy.data.images.load(str(tmp_path / "leaf.png")), scenes.plane()
    Shader(card).cut_out(ALPHAS, image=stored)
    assert np.array_equal(read(card)[0].slots[0].alpha.image, np.rint(alphas * 255))
    assert not stored.has_data
    stored.pixels[3] = 0.2
    assert read(card)[0].slots[0].alpha.image[0, 0] == 51
    assert stored.pixels[3] == pytest.approx(0.2)
