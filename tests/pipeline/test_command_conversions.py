"""What a conversion through Blender reads, and what it keeps."""

import json

import bpy
import numpy as np
import pytest
from models import REACH, UNDER_ROOF, assert_baked, floor_colors, roofed_floor, run_here, save
from painted import material, texture
from readers import Gltf, assimp

CREDIT = "Copyright 2020 Zoë, CC-BY 4.0"
RED = (0.8, 0.3, 0.2)


@pytest.mark.parametrize("as_text", [True, False])
def test_stl(tmp_path, capfd, as_text):
    roofed_floor()
    source = save(tmp_path / "porch.STL", ascii_format=as_text)
    assert run_here(source, "-o", tmp_path / "out", *REACH) == 0
    assert_baked(tmp_path / "out" / "porch.glb")
    assert run_here(source, "--in-place") == 2
    assert "needs --output" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("ending", "options", "change"),
    [
        ("stl", {}, lambda data: b"solid" + data[5:] + b"\n"),
        ("stl", {"ascii_format": True}, bytes.upper),
        ("stl", {"ascii_format": True}, lambda data: data.replace(b"\n", b"\r")),
        ("obj", {}, lambda data: data.replace(b"\n", b"\r")),
    ],
)
def test_files_as_other_programs_write_them(tmp_path, ending, options, change):
    roofed_floor()
    source = save(tmp_path / f"a.{ending}", **options)
    source.write_bytes(change(source.read_bytes()))
    assert run_here(source, "-o", tmp_path / "a.glb", *REACH) == 0
    assert_baked(tmp_path / "a.glb")


def test_a_damaged_stl_is_named(tmp_path, capfd):
    roofed_floor()
    binary = save(tmp_path / "a.stl").read_bytes()
    text = save(tmp_path / "a.stl", ascii_format=True).read_bytes()
    for message, data in {
        "2,000,000,000 triangles": binary[:80] + (2 * 10**9).to_bytes(4, "little") + binary[84:],
        "cut short": text[: text.rindex(b"vertex")],
        "decimal commas": text.replace(b".", b","),
    }.items():
        (tmp_path / "a.stl").write_bytes(data)
        assert run_here(tmp_path / "a.stl", "-o", tmp_path / "a.glb") == 1
        assert message in capfd.readouterr().err


def test_an_obj_keeps_faces_that_are_doubled_in_reverse(tmp_path):
    (source := tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nf 3 2 1\n")
    assert run_here(source, "-o", tmp_path / "a.glb") == 0
    file = Gltf(tmp_path / "a.glb")
    assert len(file.values(file.tree.meshes[0].primitives[0].indices)) == 6


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_obj_with_a_byte_order_mark(tmp_path, capfd, encoding):
    obj = roofed_floor()
    obj.data.uv_layers.new()
    image = texture(material(obj, "Brick"))
    image.filepath_raw = str(tmp_path / "bricks.png")
    image.save()
    source = save(tmp_path / "models" / "a.obj", path_mode="RELATIVE")
    lines = source.read_text().splitlines()
    lines.sort(key=lambda line: not line.startswith("v "))  # so that the first line counts
    source.write_text("\n".join(lines), encoding=encoding)
    library = source.with_name("draft.mtl")
    library.write_text("newmtl" + library.read_text().partition("newmtl")[2], encoding=encoding)
    assert run_here(source, "-o", tmp_path / "a.glb", *REACH) == 0
    (warning,) = (line for line in capfd.readouterr().err.splitlines() if "warning" in line)
    assert "faces are too large" in warning
    assert_baked(tmp_path / "a.glb")
    (primitive,) = Gltf(tmp_path / "a.glb").primitives("Porch")
    assert len(primitive.positions) == 8
    assert primitive.material.pbrMetallicRoughness.baseColorTexture is not None


@pytest.mark.parametrize(("source", "output"), [("obj", "glb"), ("fbx", "fbx"), ("blend", "blend")])
def test_a_model_that_is_all_clear_shades_itself(tmp_path, capfd, source, output):
    shader = material(roofed_floor()).node_tree.nodes["Principled BSDF"]
    shader.inputs["Alpha"].default_value = 0
    path = tmp_path / f"b.{output}"
    assert run_here(save(tmp_path / f"a.{source}"), "-o", path, *REACH) == 0
    assert_baked(path)


def credited(folder, ending):
    path = folder / f"a.{ending}"
    if ending == "blend":
        bpy.data.texts.new("LICENSE.txt").write(CREDIT)
    save(path)
    data = path.read_bytes()
    if ending == "gltf":
        tree = json.loads(data)
        tree["asset"] |= {"copyright": CREDIT[:18], "extras": {"license": CREDIT[20:]}}
        data = json.dumps(tree).encode()
    elif ending == "ply":
        data = data.replace(b"element", f"comment {CREDIT}\nelement".encode(), 1)
    elif ending == "obj":
        data = f"# {CREDIT}\n".encode() + data
    elif ending == "stl":
        data = CREDIT.encode().ljust(80) + data[80:]
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("ending", ["blend", "gltf", "ply", "obj", "stl"])
def test_the_copyright_and_licence_survive_a_chain_of_conversions(tmp_path, ending):
    roofed_floor()
    path = credited(tmp_path, ending)
    for step in ("fbx", "ply", "blend", "glb"):
        source, path = path, tmp_path / f"b.{step}"
        assert run_here(source, "-o", path, "--channel", "A", "--domain", "POINT") == 0
    found = Gltf(path).tree.asset.copyright
    assert "Copyright 2020 Zoë" in found and "CC-BY 4.0" in found


def test_an_exporters_own_comment_is_no_copyright(tmp_path):
    roofed_floor()
    assert run_here(save(tmp_path / "a.obj"), "-o", tmp_path / "a.glb") == 0
    assert not Gltf(tmp_path / "a.glb").tree.asset.copyright


def test_replaced_paint_is_a_warning(tmp_path, capfd):
    attribute = roofed_floor().data.color_attributes.new("AO", "FLOAT_COLOR", "POINT")
    attribute.data[0].color = (1, 0, 0, 1)
    source = save(tmp_path / "a.blend")
    for ending, advice in (("blend", "Restore Paint"), ("glb", "--attribute")):
        assert run_here(source, "-o", tmp_path / f"b.{ending}") == 0
        errors = capfd.readouterr().err
        assert "replaced paint" in errors and advice in errors


def painted_porch(path, color):
    attribute = roofed_floor().data.color_attributes.new("Col", "FLOAT_COLOR", "POINT")
    attribute.data.foreach_set("color", [*color, 1] * 8)
    options = {".obj": {"export_colors": True}, ".glb": {"export_vertex_color": "ACTIVE"}}
    return save(path, **options.get(path.suffix, {}))


@pytest.mark.parametrize(
    ("source", "output"), [("ply", "glb"), ("obj", "ply"), ("fbx", "glb"), ("glb", "fbx")]
)
def test_paint_shows_after_a_conversion(tmp_path, capfd, source, output):
    source, output = painted_porch(tmp_path / f"a.{source}", RED), tmp_path / f"b.{output}"
    assert run_here(source, "-o", output, *REACH) == 0
    assert "painted colors" not in capfd.readouterr().err
    np.testing.assert_allclose(floor_colors(output)[:, :3] / RED, UNDER_ROOF, atol=0.03)

    assert run_here(source, "-o", output, *REACH, "--channel", "RGB") == 0
    assert "painted colors" in capfd.readouterr().err
    np.testing.assert_allclose(floor_colors(output)[:, :3], UNDER_ROOF, atol=0.03)


@pytest.mark.parametrize("color", [RED, (0.5, 0.5, 0.5), None])
@pytest.mark.parametrize(
    "steps", [("glb", "glb", "glb", "ply"), ("ply", "ply"), ("fbx", "glb", "gltf")]
)
def test_a_baked_file_is_not_darkened_twice(tmp_path, color, steps):
    path = tmp_path / "a.obj"
    if color:
        painted_porch(path, color)
    else:
        roofed_floor()
        save(path)
    for number, step in enumerate(steps):
        source, path = path, tmp_path / f"{number}.{step}"
        assert run_here(source, "-o", path, *REACH) == 0
        np.testing.assert_allclose(floor_colors(path)[:, :3] / (color or 1), UNDER_ROOF, atol=0.03)


def test_a_texture_on_a_mesh_with_no_uv_map_gives_a_valid_gltf(tmp_path):
    texture(material(roofed_floor(), "Brick")).pack()
    assert run_here(save(tmp_path / "a.blend"), "-o", tmp_path / "a.glb") == 0
    assert assimp(tmp_path / "a.glb").tree.meshes
