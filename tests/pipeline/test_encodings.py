"""The numbers that stand for a bake, in Blender and in every kind of file."""

import bpy
import numpy as np
import pytest
from models import REACH, UNDER_ROOF, floor_colors, roofed_floor, run_here, save
from painted import export

import vertex_ao

SRGB_OF_A_QUARTER, SRGB_OF_AN_EIGHTH, LINEAR_OF_A_QUARTER = 0.5371, 0.3886, 0.0509


def stored(obj, name="AO", form="color"):
    """RGBA at the floor's corners."""
    return np.array([getattr(each, form) for each in obj.data.color_attributes[name].data[:4]])


def half_gray_paint(obj):
    paint = obj.data.color_attributes.new("Paint", "FLOAT_COLOR", "CORNER")
    paint.data.foreach_set("color", [0.5, 0.5, 0.5, 1] * len(paint.data))


@pytest.mark.parametrize("data_type", ["FLOAT_COLOR", "BYTE_COLOR"])
@pytest.mark.parametrize(
    ("encoding", "linear"),
    [("LINEAR", UNDER_ROOF), ("SRGB", SRGB_OF_A_QUARTER), ("BYTES", LINEAR_OF_A_QUARTER)],
)
def test_only_the_baked_channel_is_encoded(encoding, linear, data_type):
    obj, fill = roofed_floor(), (0, 0.5, 0.5, 0.5)
    vertex_ao.bake(
        [obj], distance=1, channel="R", fill=fill, encoding=encoding, data_type=data_type
    )
    assert stored(obj) == pytest.approx(np.tile((linear, *fill[1:]), (4, 1)), abs=0.012)


def test_alpha_is_never_encoded():
    vertex_ao.bake([obj := roofed_floor()], distance=1, channel="A", encoding="SRGB")
    assert stored(obj)[:, 3] == pytest.approx(UNDER_ROOF, abs=0.012)


def test_every_byte_can_be_baked():
    heights = np.arange(256).repeat(2)
    mesh = bpy.data.meshes.new("Ladder")
    points = np.column_stack([np.tile((0, 1), 256), np.zeros(512), heights])
    mesh.from_pydata(points.tolist(), [], [(i, i + 1, i + 3, i + 2) for i in range(0, 510, 2)])
    bpy.context.collection.objects.link(obj := bpy.data.objects.new("Ladder", mesh))
    output = {"domain": "POINT", "data_type": "BYTE_COLOR", "encoding": "BYTES"}
    vertex_ao.bake([obj], map="HEIGHT", method="VERTEX", **output)
    found = [round(each.color_srgb[0] * 255) for each in mesh.color_attributes[0].data]
    assert found == heights.tolist()


def test_the_product_with_paint_is_encoded_and_a_factor_is_decoded():
    half_gray_paint(obj := roofed_floor())
    vertex_ao.bake([obj], distance=1, multiply_by="Paint", encoding="SRGB")
    assert stored(obj)[:, 0] == pytest.approx(SRGB_OF_AN_EIGHTH, abs=0.012)
    vertex_ao.bake([obj], distance=0.1, attribute="Again", multiply_by="AO")
    assert stored(obj, "Again")[:, 0] == pytest.approx(UNDER_ROOF / 2, abs=0.012)


def test_tone_and_update_keep_the_encoding(whole_addon):
    (obj := roofed_floor()).select_set(True)
    bpy.ops.object.bake_vertex_ao(distance=1, encoding="BYTES")
    bpy.context.scene.vertex_ao.floor = 0.5
    assert stored(obj, form="color_srgb")[:, 0] == pytest.approx(0.5, abs=1e-3)
    obj.scale.z = 1.6
    bpy.ops.object.rebake_vertex_ao()
    assert stored(obj, form="color_srgb")[:, 0] == pytest.approx(0.64, abs=0.02)


@pytest.mark.parametrize("ending", [".glb", ".fbx"])
@pytest.mark.parametrize("data_type", ["FLOAT_COLOR", "BYTE_COLOR"])
@pytest.mark.parametrize(("encoding", "number"), [("SRGB", SRGB_OF_A_QUARTER), ("BYTES", 0.25)])
def test_an_export_holds_what_the_engine_wants(tmp_path, ending, data_type, encoding, number):
    vertex_ao.bake([obj := roofed_floor()], distance=1, encoding=encoding, data_type=data_type)
    path = export(tmp_path / f"out{ending}", obj)
    assert floor_colors(path)[:, 0] == pytest.approx(number, abs=0.012)


@pytest.mark.parametrize(
    "endings", [".glb .glb", ".fbx .fbx", ".glb .fbx", ".glb .ply", ".ply .ply"], ids=str
)
@pytest.mark.parametrize("encoding", ["SRGB", "BYTES"])
def test_a_patch_and_a_conversion_encode_alike_every_time(tmp_path, endings, encoding):
    source, output = (tmp_path / f"{n}{e}" for n, e in zip("ab", endings.split(), strict=True))
    roofed_floor()
    save(source)
    number = {"SRGB": SRGB_OF_A_QUARTER, "BYTES": UNDER_ROOF}[encoding]
    if output.suffix == ".ply":  # which is loaded as sRGB
        number = {"SRGB": UNDER_ROOF, "BYTES": LINEAR_OF_A_QUARTER}[encoding]
    for words in ((source, "-o", output), (output, "--in-place")):
        assert run_here(*words, *REACH, "--encoding", encoding) == 0
        assert floor_colors(output)[:, 0] == pytest.approx(number, abs=0.015)


@pytest.mark.parametrize("ending", [".glb", ".fbx"])
def test_a_file_s_paint_is_multiplied_before_the_encoding(tmp_path, ending):
    half_gray_paint(roofed_floor())
    source, output = save(tmp_path / "a.glb", export_vertex_color="ACTIVE"), tmp_path / f"b{ending}"
    assert run_here(source, "-o", output, *REACH, "--encoding", "SRGB") == 0
    assert floor_colors(output)[:, 0] == pytest.approx(SRGB_OF_AN_EIGHTH, abs=0.015)
