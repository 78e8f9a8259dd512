"""Base colours, shadows and the passes of light in a glTF that is baked without Blender."""

import numpy as np
import pytest
from gltf_files import Model, bake, near, square
from test_gltf_light import GLASS, LUMENS, picture, speck, sun, under_a_speck, with_lamp

NEAREST, LINEAR = 9728, 9729


def on_a_stripe(u, filter_):
    """A floor whose UVs all lie at one spot of a wide blue atlas, which has one red texel."""
    model, texels = Model(), np.tile((0, 0, 255), (2, 2048, 1))
    texels[:, 1000] = (255, 0, 0)
    material = model.textured(picture(texels))
    model.tree["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = [0.5, 1, 1, 1]
    model.tree["textures"][0]["sampler"] = model.add("samplers", magFilter=filter_)
    model.floor(material=material, TEXCOORD_0=np.tile(np.float32((u / 2048, 0.5)), (4, 1)))
    return with_lamp(model, sun(LUMENS * np.pi))


@pytest.mark.parametrize(
    "settings", [{"map": "BASE_COLOR"}, {"map": "LIGHT", "times_base_color": True}]
)
@pytest.mark.parametrize(("filter_", "red"), [(NEAREST, 1), (LINEAR, 0.75)])
def test_one_texel_of_an_atlas_keeps_its_colour(tmp_path, settings, filter_, red):
    result = bake(on_a_stripe(1000.75, filter_).save(tmp_path / "a.gltf"), **settings)
    assert result.values()[:, :3] == near(np.tile((red / 2, 0, 1 - red), (4, 1)), 0.005)


def test_the_base_color_has_the_paint_once_and_steps_between_primitives(tmp_path):
    model, colors = Model(), [[1, 0.5, 0, 1], [0, 0.5, 1, 1]]
    primitives = [
        model.primitive(
            square(1, 0) + np.float32((2 * place, 0, 0)),
            material=model.add("materials", pbrMetallicRoughness={"baseColorFactor": color}),
            COLOR_0=np.full((4, 3), 0.5, np.float32),
        )
        for place, color in enumerate(colors)
    ]
    model.node("Floor", mesh=model.add("meshes", primitives=primitives))
    result = bake(model.save(tmp_path / "a.gltf"), map="BASE_COLOR")
    for place, color in enumerate(colors):
        assert result.values(place=place)[:, :3] == near(np.tile(color[:3], (4, 1)) / 2, 0.002)
    once = result.path.read_bytes()
    assert bake(result.path, map="BASE_COLOR").path.read_bytes() == once


def test_a_material_that_only_glows_has_the_colour_of_its_glow(tmp_path):
    model, black = Model(), {"baseColorFactor": [0, 0, 0, 1]}
    glow = model.add("materials", pbrMetallicRoughness=black, emissiveFactor=[1, 0.5, 0])
    model.floor(material=glow)
    result = bake(model.save(tmp_path / "a.gltf"), map="BASE_COLOR")
    assert result.values()[:, :3] == near(np.tile((1, 0.5, 0), (4, 1)), 0.002)


@pytest.mark.parametrize("settings", [{"map": "SHADOW"}, {"pack": True, "pack_r": "SHADOW"}])
def test_a_shadow_is_what_tinted_glass_lets_through(tmp_path, settings):
    model = with_lamp(speck(), sun(5))
    surface = {"baseColorFactor": [0.8, 0.4, 0, 1], "metallicFactor": 0}
    glass = {GLASS: {"transmissionFactor": 1}}
    index = model.add("materials", pbrMetallicRoughness=surface, extensions=glass)
    model.node("Roof", mesh=model.mesh(square(50, 1), material=index))
    result = bake(model.save(tmp_path / "a.gltf"), objects=["Floor"], **settings)
    assert result.values()[:, 0] == near(0.4, 0.01)


@pytest.mark.parametrize(("name", "floor", "above"), [("DIRECT", 0.8, 0), ("INDIRECT", 0, 0.8)])
def test_a_pass_has_its_part_of_the_light_and_leaves_materials_lit(tmp_path, name, floor, above):
    source = under_a_speck((1, 1, 1)).save(tmp_path / "a.gltf")
    result = bake(source, map="LIGHT", light_pass=name, sides="FRONT")
    assert result.values()[:, 0] == near(floor, 0.02)
    assert result.values(name="Speck")[:, 0] == near(above, 0.02)
    assert b"KHR_materials_unlit" not in result.path.read_bytes()
