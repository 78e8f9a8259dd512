"""What casts in a glTF: names, roles, settings and materials."""

import io
import math

import numpy as np
import pytest
from gltf_files import QUAD, UNDER_ROOF, Model, bake, inline, near, png, porch, run, square

from vertex_ao.baking.nearest import PointTree
from vertex_ao.hosts.blender.decoders import BlenderDecoders
from vertex_ao.hosts.gltf.decoders import Decoders


@pytest.fixture
def baked(tmp_path):
    return lambda model, **settings: bake(model.save(tmp_path / "a.gltf"), **settings)


@pytest.mark.parametrize(
    ("roof", "is_baked", "casts"),
    [
        ({"name": "UCX_Roof"}, False, False),
        ({"name": "Roof-colonly"}, False, False),
        ({"name": "Roof_OuterCage"}, False, False),
        ({"name": "UCX_Roof", "extras": {"vertex_ao_role": "BAKE_AND_CAST"}}, True, True),
        ({"extras": {"vertex_ao_role": 2}}, False, True),
        ({"extras": {"vertex_ao_role": "BAKE_ONLY"}}, True, False),
        ({"extras": {"vertex_ao_role": "IGNORE"}}, False, False),
        ({"extras": {"vertex_ao_role": ["no role"]}}, True, True),
        ({"extensions": {"KHR_node_visibility": {"visible": False}}}, False, False),
    ],
)
def test_names_and_roles(baked, roof, is_baked, casts):
    model = porch()
    model.tree["nodes"][1] |= roof
    result = baked(model)
    assert result.ao() == near(UNDER_ROOF if casts else 1)
    assert ("COLOR_0" in result.primitive(roof.get("name", "Roof"))["attributes"]) == is_baked
    assert ("not baked" in result.warnings) != is_baked


def test_only_the_most_detailed_level_shades_others(baked):
    model = Model()
    model.floor()
    model.roof("Roof_LOD1", 0.2)
    model.roof("Roof_LOD0", 0.5)
    result = baked(model)
    assert (result.ao(), result.ao("Roof_LOD1")) == (near(UNDER_ROOF), near(1))


@pytest.mark.parametrize("group", [{"name": "LOD_Group"}, {"extras": {"fbx_type": "LodGroup"}}])
def test_the_children_of_an_lod_group_are_levels(baked, group):
    model = Model()
    near_parts = [model.floor(), model.roof(height=0.8), model.roof("Attic", 0.9)]
    far_parts = [model.floor("Far Floor"), model.roof("Far Roof")]
    levels = [model.node("Far", children=far_parts), model.node("Near", children=near_parts)]
    model.tree["scenes"][0]["nodes"] = [model.add("nodes", children=levels, **group)]
    result = baked(model)
    assert (result.ao(), result.ao("Far Floor")) == (near(0.64), near(UNDER_ROOF))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"objects": ["Fl*"]}, UNDER_ROOF),
        ({"objects": ["Group"]}, UNDER_ROOF),
        ({"objects": ["Fl*"], "occluders": "SELECTED"}, 1),
        ({"occluders": "SELF"}, 1),
        ({"strength": 0.5}, 0.625),
        ({"invert": True}, 0.75),
        ({"method": "VERTEX", "domain": "POINT"}, UNDER_ROOF),
    ],
)
def test_settings(baked, settings, expected):
    model = porch()
    model.tree["scenes"][0]["nodes"].remove(0)
    model.node("Group", children=[0])
    result = baked(model, **settings)
    assert result.ao() == near(expected)
    assert ("COLOR_0" in result.primitive("Roof")["attributes"]) != ("objects" in settings)


@pytest.mark.parametrize(
    ("settings", "way_out"),
    [
        ({"mask": "Group"}, ".blend"),
        ({"only_selected": True}, ".blend"),
        ({"occluders": "COLLECTION", "occluder_collection": "High"}, ".blend"),
        ({"method": "VIEWPOINT", "device": "GPU"}, ".blend"),
        ({"attribute": "COLOR_1"}, "--multiply-by COLOR_1"),
        ({"multiply_by": "Dirt"}, "COLOR_0, COLOR_1"),
        ({"objects": ["Wall"]}, "No object's name matches Wall"),
    ],
)
def test_what_a_gltf_cannot_do_is_refused(tmp_path, settings, way_out):
    path = porch().save(tmp_path / "a.gltf")
    before = path.read_bytes()
    assert way_out in run(path, **settings).error
    assert path.read_bytes() == before


def tinted(alpha, **material):
    return {"pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, alpha]}, **material}


@pytest.mark.parametrize(
    ("material", "opacity"),
    [
        (tinted(0.4), 1),
        (tinted(0.4, alphaMode="BLEND"), 0.4),
        (tinted(0.4, alphaMode="MASK"), 0),
        (tinted(0.4, alphaMode="MASK", alphaCutoff=0.3), 1),
        (
            {
                "alphaMode": "BLEND",
                "extensions": {"KHR_materials_pbrSpecularGlossiness": {"diffuseFactor": [0.5] * 4}},
            },
            0.5,
        ),
    ],
)
def test_a_materials_alpha(baked, material, opacity):
    model = Model()
    model.floor()
    model.roof(material=model.add("materials", **material))
    assert baked(model).ao() == near(1 - opacity * (1 - UNDER_ROOF))
    assert baked(model, transparency=False).ao() == near(UNDER_ROOF)


@pytest.mark.parametrize(
    ("mode", "alphas", "opacity"),
    [
        ("OPAQUE", (0.2,) * 4, 1),
        ("BLEND", (0.2,) * 4, 0.2),
        ("BLEND", (0, 0.8, 0.8, 0), 0.4),
        ("MASK", (0, 0.8, 0.8, 0), 0),
        ("MASK", (0.4, 1, 1, 0.4), 1),
    ],
)
def test_a_painted_alpha_and_no_baked_one(tmp_path, mode, alphas, opacity):
    model, paint = Model(), np.float32([(1, 1, 1, alpha) for alpha in alphas])
    model.floor()
    model.roof(material=model.add("materials", **tinted(1, alphaMode=mode)), COLOR_0=paint)
    result = bake(model.save(tmp_path / "a.gltf"), channel="A")
    assert result.values()[:, 3] == near(1 - opacity * (1 - UNDER_ROOF))
    once = result.path.read_bytes()
    assert bake(result.path, channel="A").path.read_bytes() == once


@pytest.mark.parametrize(
    ("uv", "reference", "sampler", "alpha"),
    [
        ((0.75, 0.25), {}, {}, 0.2),
        ((0.25, 0.75), {}, {}, 0.6),
        ((1.25, 0.75), {}, {}, 0.6),
        ((1.25, 0.75), {}, {"wrapS": 33071}, 1),
        ((0.25, 1.75), {}, {"wrapT": 33648}, 0),
        ((0.25, 0.25), {"offset": [0.5, 0], "scale": [1, 3]}, {}, 1),
        # The extension turns u toward -v, which is upward.
        ((0.25, 0.25), {"rotation": math.pi / 2}, {}, 0.6),
    ],
)
def test_an_images_alpha(baked, uv, reference, sampler, alpha):
    model = Model()
    model.floor()
    material = model.textured({"uri": inline(png([[0, 51], [153, 255]]))}, alphaMode="BLEND")
    model.tree["textures"][0]["sampler"] = model.add("samplers", **sampler)
    texture = model.tree["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]
    texture |= {"texCoord": 1, "extensions": {"KHR_texture_transform": reference}}
    uvs = np.tile(np.float32(uv), (4, 1))
    model.roof(material=material, TEXCOORD_0=uvs * 0, TEXCOORD_1=uvs)
    assert baked(model).ao() == near(1 - alpha * (1 - UNDER_ROOF))


@pytest.mark.parametrize("decoders", [Decoders, BlenderDecoders])
def test_both_image_decoders_give_the_top_row_first(decoders):
    pytest.importorskip("bpy")
    alpha = np.arange(256, dtype=np.uint8).reshape(8, 32)
    assert (decoders().channels(png(alpha), "A")[..., 0] == alpha).all()
    with pytest.raises(ValueError, match="damaged"):
        decoders().channels(b"\xabKTX 20\xbb", "A")


@pytest.mark.parametrize("uri", ["missing.png", inline(b"\xabKTX 20\xbb", "image/ktx2")])
def test_an_image_that_cannot_be_read_is_opaque_and_reported(baked, uri):
    model = Model()
    model.floor()
    model.roof(material=model.textured({"uri": uri}, alphaMode="MASK"))
    result = baked(model)
    assert result.ao() == near(UNDER_ROOF)
    assert "Material Leaf counts as opaque" in result.warnings


def test_a_model_that_is_wholly_clear_shades_itself_as_if_opaque(baked):
    model = Model()
    clear = model.add("materials", **tinted(0, alphaMode="BLEND"))
    model.floor(material=clear)
    model.node("Roof", mesh=model.mesh(square(5, 0.5), material=clear))
    result = baked(model)
    assert result.ao() == near(UNDER_ROOF)
    assert "as if opaque" in result.warnings


def test_the_point_tree_finds_what_a_full_search_finds():
    random = np.random.default_rng(1)
    points = random.normal(size=(1000, 3)) * (1, 9, 0)
    tree = PointTree(points)
    for point in random.normal(size=(200, 3)) * 4:
        assert tree.nearest(point)[1] == np.linalg.norm(points - point, axis=1).argmin()


def rgb_png(texels):
    file = io.BytesIO()
    pytest.importorskip("PIL.Image").fromarray(np.uint8(texels)).save(file, "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("glass", "surface", "opacity"),
    [
        ({"transmissionFactor": 1}, {"metallicFactor": 0}, 0),
        ({"transmissionFactor": 0.5}, {"metallicFactor": 0.5}, 0.75),
        ({"transmissionFactor": 1}, {}, 1),  # glTF's default is metal
        (
            {"transmissionFactor": 1, "transmissionTexture": {"index": 0}},
            {"metallicFactor": 0},
            0.4,
        ),
        ({"transmissionFactor": 1}, {"metallicRoughnessTexture": {"index": 0}}, 0.2),
    ],
)
def test_glass_lets_light_through(baked, glass, surface, opacity):
    model = Model()
    model.floor()
    material = model.textured({"uri": inline(rgb_png([[(153, 0, 51), (0, 0, 0)]]))})
    model.tree["materials"][material] = {
        "pbrMetallicRoughness": surface,
        "extensions": {"KHR_materials_transmission": glass},
    }
    model.roof(material=material, TEXCOORD_0=np.full((4, 2), 0.25, np.float32))
    assert baked(model).ao() == near(1 - opacity * (1 - UNDER_ROOF))
    assert baked(model, transparency=False).ao() == near(UNDER_ROOF)


@pytest.mark.parametrize("decoders", [Decoders, BlenderDecoders])
def test_both_image_decoders_leave_colour_channels_as_stored(decoders):
    pytest.importorskip("bpy")
    texels = np.arange(240).reshape(8, 10, 3)
    for index, name in enumerate("RGB"):
        assert (decoders().channels(rgb_png(texels), name)[..., 0] == texels[..., index]).all()
    assert decoders().channels(rgb_png(texels), "A").min() == 255


def toon(gap, *, one_mesh=False, **outline):
    """A cube inside an inverted hull."""
    corners = np.float32([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    faces = np.uint16(quads)[:, QUAD].ravel()
    model = Model()
    body = model.primitive(corners, faces, material=model.add("materials", name="Skin"))
    ink = model.add("materials", name="Outline", **outline)
    hull = model.primitive(corners * np.float32(1 + gap), faces[::-1], material=ink)
    parts = {"Body": [body, hull]} if one_mesh else {"Body": [body], "Hull": [hull]}
    for name, primitives in parts.items():
        model.node(name, mesh=model.add("meshes", primitives=primitives))
    return model


@pytest.mark.parametrize("one_mesh", [False, True])
@pytest.mark.parametrize("settings", [{}, {"objects": ["Body"]}, {"transparency": False}])
def test_an_outline_shell_casts_nothing(baked, one_mesh, settings):
    result = baked(toon(0.04, one_mesh=one_mesh), **settings)
    assert result.ao("Body") == near(1)
    assert "outline" in result.warnings


def test_what_only_resembles_an_outline_shell_casts(baked):
    with_role = toon(0.04)
    with_role.tree["nodes"][1]["extras"] = {"vertex_ao_role": "CAST_ONLY"}
    for model in (toon(0.04, doubleSided=True), with_role, toon(0.6)):
        result = baked(model, distance=10)
        assert result.ao("Body").max() < 0.05
        assert "outline" not in result.warnings
