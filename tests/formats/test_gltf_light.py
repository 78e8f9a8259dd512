"""Light on a glTF, against closed forms. A value is the irradiance over pi, in watts."""

import io

import numpy as np
import pytest
from gltf_files import QUAD, Model, bake, inline, near, run, square

LUMENS = 683  # in a watt
DOWN = [-np.sqrt(0.5), 0, 0, np.sqrt(0.5)]  # turns a light's -Z to -Y
FACING_DOWN = QUAD[::-1].copy()
LIGHTS = "KHR_lights_punctual"
GLASS = "KHR_materials_transmission"
PAPER = "KHR_materials_diffuse_transmission"


def with_lamp(model, light, **node):
    lights = model.tree.setdefault("extensions", {}).setdefault(LIGHTS, {"lights": []})["lights"]
    lights.append(light)
    extensions = {LIGHTS: {"light": len(lights) - 1}} | node.pop("extensions", {})
    model.node("Lamp", **{"rotation": DOWN, "extensions": extensions} | node)
    return model


def speck(x=0, **more):
    model = Model()
    model.node("Floor", mesh=model.mesh(square(0.002, 0), **more), translation=[x, 0, 0])
    return model


def lit(model, tmp_path, **settings):
    return bake(model.save(tmp_path / "a.gltf"), map="LIGHT", **settings)


def sun(lux):
    return {"type": "directional", "intensity": lux}


def picture(rows):
    file = io.BytesIO()
    pytest.importorskip("PIL.Image").fromarray(np.uint8(rows)).save(file, "PNG")
    return {"uri": inline(file.getvalue(), "image/png")}


def test_a_sun_is_in_lux_and_has_a_color(tmp_path):
    tilted = [-np.sin(np.pi / 12), 0, 0, np.cos(np.pi / 12)]  # 30 degrees above the horizon
    model = with_lamp(speck(), sun(LUMENS * np.pi) | {"color": [1, 0.5, 0]}, rotation=tilted)
    assert lit(model, tmp_path).values()[0] == near((0.5, 0.25, 0, 1), 0.002)


@pytest.mark.parametrize("x", [0, 1, 3])
def test_a_point_is_in_candela_whatever_its_scale(tmp_path, x):
    point = {"type": "point", "intensity": 5000}
    model = with_lamp(speck(x), point, translation=[0, 2, 0], scale=[3, 0.1, 7])
    expected = 5000 / LUMENS * 2 / (4 + x * x) ** 1.5 / np.pi
    assert lit(model, tmp_path).ao() == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("kind", ["point", "spot"])
@pytest.mark.parametrize(("reach", "kept"), [(4, 15 / 16), (2.5, 1 - 0.8**4), (1.9, 0), (0, 1)])
def test_light_ends_at_its_range_whatever_the_scale(tmp_path, kind, reach, kept):
    light = {"type": kind, "intensity": 4 * np.pi * LUMENS, "range": reach}
    model = with_lamp(speck(), light, translation=[0, 2, 0], scale=[3, 3, 3])
    assert lit(model, tmp_path).ao() == near(kept, 0.005)


def test_lamps_out_of_range_leave_a_near_one_as_it_is(tmp_path):
    model = with_lamp(speck(), {"type": "point", "intensity": LUMENS}, translation=[0, 1, 0])
    for x in range(40):
        with_lamp(model, {"type": "point", "intensity": 1e7, "range": 2}, translation=[x, 3, 0])
    assert lit(model, tmp_path).ao() == near(1 / np.pi, 0.01)


@pytest.mark.parametrize("scale", [[1, 1, 1], [4, -0.2, 2]])
@pytest.mark.parametrize(
    ("angle", "lowest", "highest"), [(0.29, 0.99, 1.01), (0.52, 0.1, 0.9), (0.61, 0, 0.001)]
)
def test_a_spot_fades_between_its_cones(tmp_path, scale, angle, lowest, highest):
    cones = {"innerConeAngle": 0.3, "outerConeAngle": 0.6}
    spot = {"type": "spot", "intensity": LUMENS * np.pi, "spot": cones}
    model = with_lamp(speck(np.tan(angle)), spot, translation=[0, 1, 0], scale=scale)
    assert lowest <= lit(model, tmp_path).ao().mean() / np.cos(angle) ** 3 <= highest


@pytest.mark.parametrize(
    "node",
    [
        {"extensions": {"KHR_node_visibility": {"visible": False}}},
        {"extras": {"vertex_ao_role": "IGNORE"}},
    ],
)
def test_without_a_lamp_that_shines_all_is_black_and_the_report_says_so(tmp_path, node):
    result = lit(with_lamp(speck(), sun(1000), **node), tmp_path)
    assert not result.ao().any()
    assert [each.code for each in result.outcome.warnings] == ["no_light"]


def test_a_ceiling_glows_by_its_factor_strength_and_transformed_texture(tmp_path):
    model = speck()
    image = model.add(
        "images", **picture([[(255, 0, 0), (255, 255, 255)], [(0, 0, 0), (188,) * 3]])
    )
    moved = {"KHR_texture_transform": {"offset": [0.75, 0.75], "scale": [0.1, 0.1]}}
    material = model.add(
        "materials",
        emissiveFactor=[0.4, 0.2, 0.1],
        emissiveTexture={"index": model.add("textures", source=image), "extensions": moved},
        extensions={"KHR_materials_emissive_strength": {"emissiveStrength": 4}},
    )
    uvs = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)])
    ceiling = model.mesh(square(50, 1), FACING_DOWN, material=material, TEXCOORD_0=uvs)
    model.node("Ceiling", mesh=ceiling)
    result = lit(model, tmp_path, bounces=0, objects=["Floor"], quality="HIGH")
    assert result.values()[:, :3].mean(axis=0) == near((0.8, 0.4, 0.2), 0.03)  # sRGB 188 is 0.5


@pytest.mark.parametrize(
    ("material", "expected"),
    [
        ({"extensions": {GLASS: {"transmissionFactor": 1}}}, (0.8, 0.4, 0)),
        ({"extensions": {GLASS: {"transmissionFactor": 0.5}}}, (0.4, 0.2, 0)),
        ({"extensions": {GLASS: {"transmissionFactor": 1}}, "alphaMode": "BLEND"}, (0.9, 0.7, 0.5)),
        ({"alphaMode": "BLEND"}, (0.5, 0.5, 0.5)),
        ({"extensions": {PAPER: {"diffuseTransmissionFactor": 0.3}}}, (0.3, 0.3, 0.3)),
    ],
)
def test_a_roof_lets_through_the_light_that_its_material_says(tmp_path, material, expected):
    model = with_lamp(speck(), sun(LUMENS * np.pi))
    surface = {"baseColorFactor": [0.8, 0.4, 0, 0.5], "metallicFactor": 0}
    index = model.add("materials", pbrMetallicRoughness=surface, **material)
    model.node("Roof", mesh=model.mesh(square(50, 1), material=index))
    result = lit(model, tmp_path, bounces=1, objects=["Floor"])
    assert result.values()[:, :3].mean(axis=0) == near(expected, 0.02)


def under_a_speck(paint):
    """A wide floor in the sun, and above it a speck that sees nothing else."""
    model = Model()
    material = model.textured(picture([[(255, 188, 255)]]))
    model.tree["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = [1, 1, 0.25, 1]
    colors = np.tile(np.float32(paint), (4, 1))
    model.node("Floor", mesh=model.mesh(square(50, 0), material=material, COLOR_0=colors))
    model.node("Speck", mesh=model.mesh(square(0.01, 1), FACING_DOWN))
    return with_lamp(model, sun(LUMENS * np.pi * 0.8))


@pytest.mark.parametrize(("paint", "red"), [((0.5, 1, 1), 0.5), ((0, 0, 0), 1)])
def test_a_bounce_takes_the_base_color_and_the_paint_but_no_earlier_bake(tmp_path, paint, red):
    result = lit(under_a_speck(paint), tmp_path, sides="FRONT")
    once = result.path.read_bytes()
    assert result.values(name="Speck")[:, :3].mean(axis=0) == near((0.8 * red, 0.4, 0.2), 0.02)
    assert result.values()[0, :3] == near((0.8 * red, 0.8, 0.8), 0.02)
    assert bake(result.path, map="LIGHT", sides="FRONT").path.read_bytes() == once


def test_times_base_color_counts_the_paint_once_and_adds_the_glow(tmp_path):
    model = under_a_speck((0.5, 1, 1))
    model.tree["materials"][0]["emissiveFactor"] = [0, 0, 0.3]
    result = lit(model, tmp_path, times_base_color=True)
    assert result.values()[0, :3] == near((0.4, 0.4, 0.5), 0.02)


def test_a_glow_reaches_the_unlit_colors_of_a_mesh_without_normals(tmp_path):
    model = speck(material=0, TEXCOORD_0=np.float32([(0.2, 0.5)] * 4))
    model.textured(picture([[(255, 0, 0), (0, 0, 0)]]))
    material = model.tree["materials"][0]
    material["emissiveTexture"] = material.pop("pbrMetallicRoughness")["baseColorTexture"]
    material["emissiveFactor"] = [1, 1, 1]
    assert lit(model, tmp_path).values()[:, 0] == near(1, 0.01)


def test_warnings_name_an_unread_image_and_light_that_is_dimmed(tmp_path):
    model = speck(material=0)
    model.textured({"uri": inline(b"\xabKTX 20\xbb", "image/ktx2")})
    point = {"type": "point", "intensity": 4 * np.pi * LUMENS}
    result = lit(with_lamp(model, point, translation=[0, 1, 0]), tmp_path)
    codes = {each.code for each in result.outcome.warnings}
    assert codes == {"color_guessed", "clipped"}
    assert "exposure of -2.0" in result.warnings and result.ao() == near(1, 0)


@pytest.mark.parametrize("light", [{"type": "area"}, sun("bright"), sun(1) | {"color": [1]}, {}])
def test_a_damaged_light_fails_the_file(tmp_path, light):
    source = with_lamp(speck(), light).save(tmp_path / "a.gltf")
    assert "damaged: node 1" in run(source, tmp_path / "b.glb", map="LIGHT").error
    assert not (tmp_path / "b.glb").exists()
