"""Containers, links and damage: all that was in a glTF stays, and nothing else gets in."""

import copy
import struct

import numpy as np
import pytest
from gltf_files import UNDER_ROOF, Result, assert_only_colors_added, bake, inline, near, porch, run

IMAGE = b"\x89PNG\r\n\x1a\n and so on"


def linked(folder, buffer="a.bin", image="wood.png"):
    model = porch()
    model.textured({"uri": image})
    path = model.save(folder / "a.gltf", buffer)
    (folder / "a.bin").write_bytes(model.data)
    (folder / "wood.png").write_bytes(IMAGE)
    return path


def image_bytes(result):
    image = result.file.images[0]
    return result.view(image.bufferView) if image.uri is None else image.uri


@pytest.mark.parametrize("endings", [["gltf"], ["glb"], ["glb", "glb"], ["glb", "gltf"]], ids=str)
def test_what_is_unknown_stays(tmp_path, endings):
    model = porch(extras={"é": [1e-320, 2**70, "\ud83d"]}, extensions={"ACME_x": {"view": 4}})
    model.view(b"only an extension knows these bytes")
    model.tree |= {
        "extensionsUsed": ["ACME_x"],
        "extensionsRequired": ["ACME_x"],
        "extras": {"a": 7},
    }
    model.tree["asset"] |= {"copyright": "© An artist", "generator": "A tool"}
    path = source = model.save(tmp_path / "in.gltf")
    for number, ending in enumerate(endings):
        path = bake(path, tmp_path / f"{number}.{ending}").path
    assert_only_colors_added(source, path)
    assert Result(path).ao() == near(UNDER_ROOF)


def test_an_extensions_chunk_stays_in_a_glb(tmp_path):
    path = bake(porch().save(tmp_path / "in.gltf"), tmp_path / "a.glb", objects=["Roof"]).path
    data, chunk = path.read_bytes(), b"\4\0\0\0ACMEdata"
    path.write_bytes(data[:8] + struct.pack("<I", len(data) + len(chunk)) + data[12:] + chunk)
    assert run(path).status == "baked"
    assert path.read_bytes().endswith(chunk)
    assert struct.unpack_from("<I", path.read_bytes(), 8) == (path.stat().st_size,)
    assert "only a .glb" in run(path, tmp_path / "a.gltf").error


def test_in_place_links_stay_links(tmp_path):
    path = linked(tmp_path)
    before, files = Result(path).tree, {p: p.read_bytes() for p in tmp_path.iterdir() if p != path}
    result = bake(path)
    assert result.ao() == near(UNDER_ROOF)
    assert (result.tree["buffers"][:1], result.tree["images"]) == (
        before["buffers"],
        before["images"],
    )
    assert {p: p.read_bytes() for p in tmp_path.iterdir() if p != path} == files


@pytest.mark.parametrize(
    ("ending", "image"), [("glb", IMAGE), ("gltf", inline(IMAGE, "image/png"))]
)
@pytest.mark.parametrize(
    ("uri", "file"),
    [
        ("my%20wood%C3%A9.png", "in/my woodé.png"),
        ("100% wood.png", "in/100% wood.png"),
        ("maps\\wood.png", "in/maps/wood.png"),
        ("../maps/wood.png", "maps/wood.png"),
    ],
)
def test_an_output_elsewhere_is_one_file(tmp_path, ending, image, uri, file):
    source = linked(tmp_path / "in", image=uri)
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_bytes(IMAGE)
    result = bake(source, tmp_path / "out" / f"a.{ending}")
    assert_only_colors_added(source, result.path)
    assert image_bytes(result) == image
    assert list(result.path.parent.iterdir()) == [result.path]


@pytest.mark.parametrize(
    "uri", ["gone.png", "../notes.png", "alias.png", "file:wood.png", "{}/wood.png"]
)
def test_a_link_that_is_not_read_stays_a_link(tmp_path, uri):
    uri = uri.format((tmp_path / "in").as_posix())
    source = linked(tmp_path / "in", image=uri)
    (tmp_path / "notes.png").write_text("These are no pixels")
    (tmp_path / "in/alias.png").symlink_to(tmp_path / "notes.png")
    result = bake(source, tmp_path / "out.glb")
    assert image_bytes(result) == uri
    assert uri in result.warnings and b"no pixels" not in result.path.read_bytes()


def test_a_file_that_an_extension_links_is_named(tmp_path):
    model = porch()
    model.tree["extensions"] = {"EXT_lights_ies": {"lights": [{"uri": "lamp.ies"}]}}
    assert "lamp.ies" in bake(model.save(tmp_path / "a.gltf"), tmp_path / "b.glb").warnings


def test_a_buffer_outside_the_folder_must_be_the_one_described(tmp_path):
    source = linked(tmp_path / "in", buffer="../a.bin")
    (tmp_path / "in/a.bin").rename(outside := tmp_path / "a.bin")
    assert bake(source, tmp_path / "out.glb").ao() == near(UNDER_ROOF)
    outside.write_bytes(outside.read_bytes() * 2)
    assert "outside the model's folder" in run(source, tmp_path / "out.glb").error


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark(tmp_path, encoding):
    path = porch().save(tmp_path / "a.gltf")
    path.write_text(path.read_text(), encoding=encoding)
    assert bake(path).ao() == near(UNDER_ROOF)


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        (("asset", "version"), "1.0", "only version 2"),
        (("accessors", 0, "count"), 2 * 10**9, "claims 2,000,000,000 items"),
        (("accessors", 0), {"count": 2 * 10**9, "type": "VEC3", "componentType": 5126}, "no data"),
        (("accessors", 0, "count"), -4, '"count" must be a whole number'),
        (("accessors", 0, "count"), 3, "uses vertex 3, of 3"),
        (("accessors", 0, "type"), "VEC2", "POSITION is no VEC3"),
        (("bufferViews", 0, "byteLength"), 10**12, "cut off"),
        (("meshes", 0, "primitives", 0, "indices"), -1, 'entry -1 of "accessors"'),
        (("meshes", 0, "primitives", 0), {}, "mesh 0 lacks 'attributes'"),
        (("meshes", 0, "primitives", 0, "attributes", "TANGENT"), 4, 'entry 4 of "accessors"'),
        (("nodes", 0, "children"), [0], "their own ancestors"),
        (("nodes", 0, "translation"), [1, 2], "a node holds a wrong value"),
        (("scenes", 0, "nodes"), [7], 'entry 7 of "nodes"'),
    ],
)
def test_damage_is_named(tmp_path, place, value, cause):
    path = changed(porch(), place, value).save(tmp_path / "a.gltf")
    before = path.read_bytes()
    assert cause in run(path).error
    assert path.read_bytes() == before


def changed(model, place, value):
    model = copy.deepcopy(model)
    holder = model.tree
    for key in place[:-1]:
        holder = holder[key]
    holder[place[-1]] = value
    return model


def places(value, above=()):
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, inner in items:
        yield (*above, key)
        if isinstance(inner, dict | list) and key not in ("min", "max"):
            yield from places(inner, (*above, key))


@pytest.mark.parametrize("wrong", [None, "text", -1, 1e300, [], {}, [{}]], ids=repr)
def test_no_wrong_value_anywhere_ends_in_a_traceback(tmp_path, capsys, wrong):
    model = porch(COLOR_0=np.ones((4, 4), np.float32), material=0)
    model.textured({"uri": "wood.png"}, alphaMode="MASK")
    for place in places(model.tree):
        source = changed(model, place, wrong).save(tmp_path / "a.gltf")
        run(source, tmp_path / "a.glb", method="VERTEX", rays=1)
        assert "Traceback" not in capsys.readouterr().err, place


@pytest.mark.parametrize("length", [6, 16, 100, -8])
def test_a_glb_that_is_cut_off(tmp_path, length):
    path = bake(porch().save(tmp_path / "in.gltf"), tmp_path / "a.glb").path
    path.write_bytes(path.read_bytes()[:length])
    assert "cut off" in run(path).error


def test_a_missing_buffer_is_named(tmp_path):
    assert run(linked(tmp_path, buffer="gone.bin")).error == "The linked file gone.bin is missing"
