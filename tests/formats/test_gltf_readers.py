"""Patched files as other programs read them, and compressed files that other programs wrote."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from gltf_files import (
    QUAD,
    UNDER_ROOF,
    Model,
    Result,
    assert_only_colors_added,
    bake,
    command,
    inline,
    json_of,
    near,
    png,
    porch,
    run,
    square,
)

from vertex_ao.hosts.blender import decoders as blender_decoders
from vertex_ao.hosts.gltf.decoders import Decoders

PAINT = np.tile(np.float32([0.8, 0.4, 0.2, 1]), (4, 1))
SHADED = PAINT[0] * (UNDER_ROOF, UNDER_ROOF, UNDER_ROOF, 1)
DRACO = "KHR_draco_mesh_compression"


def tool(name, *arguments):
    if not shutil.which(name):
        pytest.skip(f"needs {name}")
    subprocess.run([name, *arguments], check=True, capture_output=True)


def imported(path):
    bpy = pytest.importorskip("bpy")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.import_scene.gltf(filepath=str(path))
    return bpy.data.objects


def colors_in_blender(obj, number=0):
    return np.array([each.color for each in obj.data.color_attributes[number].data])


@pytest.fixture(params=["glb", "gltf"])
def patched(tmp_path, request):
    source = porch(COLOR_0=PAINT).save(tmp_path / "in.gltf")
    return bake(source, tmp_path / f"out.{request.param}").path


def test_blender_finds_the_bake_and_then_the_paint(patched):
    floor = imported(patched)["Floor"]
    assert colors_in_blender(floor, 0) - SHADED == near(0)
    assert colors_in_blender(floor, 1) - PAINT[0] == near(0)


def test_assimp_finds_the_bake(patched, tmp_path):
    tool("assimp", "export", patched, tmp_path / "again.glb", "-fglb2")
    assert colors_in_blender(imported(tmp_path / "again.glb")["Floor"]) - SHADED == near(0)


def test_gltfpack_finds_the_bake(patched, tmp_path):
    tool("gltfpack", "-i", patched, "-o", tmp_path / "again.glb", "-noq", "-kn")
    [floor] = imported(tmp_path / "again.glb")["Floor"].children
    assert colors_in_blender(floor) - SHADED == near(0)


@pytest.mark.parametrize("flag", ["-kn", "-c", "-cc", "-cf"])
@pytest.mark.parametrize("ending", ["glb", "gltf"])
def test_quantised_and_meshopt_files_stay_so(tmp_path, flag, ending):
    pytest.importorskip("meshopt")
    source = porch(COLOR_0=PAINT, NORMAL=np.tile(np.float32([0, 1, 0]), (4, 1)))
    packed = tmp_path / f"packed.{ending}"
    tool("gltfpack", "-i", source.save(tmp_path / "in.gltf"), "-o", packed, "-kn", flag)
    result = bake(packed, tmp_path / "out" / packed.name)
    assert_only_colors_added(packed, result.path)
    [node] = next(each for each in result.file.nodes if each.name == "Floor").children
    [floor] = result.file.meshes[result.file.nodes[node].mesh].primitives
    assert result.accessor(floor.attributes.COLOR_0) - SHADED == near(0)


def test_damaged_meshopt_data_is_named(tmp_path):
    pytest.importorskip("meshopt")
    tool("gltfpack", "-i", porch().save(tmp_path / "in.gltf"), "-o", tmp_path / "a.gltf", "-c")
    (tmp_path / "a.bin").write_bytes(bytes((tmp_path / "a.bin").stat().st_size))
    assert "meshopt data is damaged" in run(tmp_path / "a.gltf").error


def draco_porch(damaged=False):
    """One painted mesh, whose vertices the codec puts in an order of its own."""
    draco = pytest.importorskip("DracoPy")
    points = np.concatenate([square(5, 0.5), square(0.1, 0)])
    faces = np.concatenate([QUAD, QUAD + 4]).reshape(-1, 3)
    data = draco.encode(points, faces, colors=np.tile(np.uint8([204, 102, 51, 255]), (8, 1)))
    decoded = draco.decode(data)
    ids = {each["attribute_type"]: each["unique_id"] for each in decoded.attributes}
    model = Model()
    packed = {
        "bufferView": model.view(data[:20] if damaged else data),
        "attributes": {"POSITION": ids[0], "COLOR_0": ids[2]},
    }
    primitive = {
        "attributes": {
            "POSITION": model.add("accessors", count=8, type="VEC3", componentType=5126),
            "COLOR_0": model.add(
                "accessors", count=8, type="VEC4", componentType=5121, normalized=True
            ),
        },
        "indices": model.add("accessors", count=12, type="SCALAR", componentType=5123),
        "extensions": {DRACO: packed},
    }
    model.node("Floor", mesh=model.add("meshes", primitives=[primitive]))
    return model, decoded.points, ids


def test_a_draco_primitive_is_written_decoded_with_its_paint(tmp_path):
    model, points, _ = draco_porch()
    model.tree["extensionsUsed"], model.tree["extensionsRequired"] = [DRACO], [DRACO]
    result = bake(model.save(tmp_path / "in.gltf"), tmp_path / "out.glb")
    assert DRACO not in str(result.tree)
    assert (result.values("POSITION") == points).all()
    assert result.primitive()["attributes"]["POSITION"] == 0
    assert result.values() == near(np.where(points[:, 1:2] < 0.2, SHADED, PAINT[0]))
    assert result.values("COLOR_1") - PAINT[0] == near(0, 1e-6)
    size = result.tree["buffers"][0]["byteLength"]
    assert f"from {len(model.data):,} to {size:,} bytes" in result.warnings
    assert len(imported(result.path)["Floor"].data.polygons) == 4
    once = result.path.read_bytes()
    assert "Draco" not in bake(result.path).warnings and result.path.read_bytes() == once


def test_a_bake_beside_a_draco_stream_is_baked_again_from_the_paint_inside(tmp_path):
    """Release 0.2.0 wrote its files so."""
    model, points, _ = draco_porch()
    (primitive,) = model.tree["meshes"][0]["primitives"]
    for names in (primitive["attributes"], primitive["extensions"][DRACO]["attributes"]):
        names["COLOR_1"] = names.pop("COLOR_0")
    mark = {"vertex_ao": {"paint": "COLOR_1"}}
    primitive["attributes"]["COLOR_0"] = model.accessor(np.zeros((8, 4), "f4"), extras=mark)
    result = bake(model.save(tmp_path / "in.gltf"))
    assert DRACO not in str(result.tree)
    assert result.values()[:, :3] == near(np.where(points[:, 1:2] < 0.2, SHADED, PAINT[0])[:, :3])


@pytest.mark.parametrize("mode", ["COLOR", "OCCLUSION_MAP"])
def test_decoded_geometry_stays_shared_and_an_unbaked_mesh_stays_draco(tmp_path, mode):
    model, points, _ = draco_porch()
    for name in ("Floor Twin", "Other"):
        copy = json.loads(json.dumps(model.tree["meshes"][0]))
        model.node(name, mesh=model.add("meshes", **copy), translation=[20 * len(name), 0, 0])
    model.node("Floor User", mesh=0, translation=[-20, 0, 0])
    source = model.save(tmp_path / "in.gltf")
    result = bake(source, tmp_path / "out.glb", objects=["Floor*"], shared="SPLIT", mode=mode)
    baked = [result.primitive(name) for name in ("Floor", "Floor Twin", "Floor User")]
    assert len({(each["attributes"]["POSITION"], each["indices"]) for each in baked}) == 1
    assert DRACO not in str(baked) and (result.values("POSITION") == points).all()
    assert result.primitive("Other") == model.tree["meshes"][2]["primitives"][0]
    assert result.view(0) == Result(source).view(0)
    assert result.tree["accessors"][:3] == model.tree["accessors"]


def test_a_conversion_names_the_library_that_blender_lacks(tmp_path):
    pytest.importorskip("bpy")
    if blender_decoders.BlenderDecoders().draco_library:
        pytest.skip("this Blender has a Draco library")
    model = draco_porch()[0]
    model.tree["extensionsUsed"] = [DRACO]
    outcome = run(model.save(tmp_path / "a.gltf"), tmp_path / "a.fbx")
    assert "this build of Blender has no Draco library" in outcome.error


def test_blenders_draco_library_agrees_with_the_python_package():
    pytest.importorskip("bpy")
    library = blender_decoders.BlenderDecoders().draco_library
    if library is None:
        pytest.skip("this Blender has no Draco library, which the bpy 4.5 wheel has")
    model, _, ids = draco_porch()
    data = model.data[: model.tree["bufferViews"][0]["byteLength"]]
    wanted = dict(zip((ids[0], ids[2]), model.tree["accessors"], strict=False))
    ours, theirs = (
        Decoders().draco(data, wanted),
        blender_decoders.decode_draco(library, data, wanted),
    )
    assert (ours.indices == theirs.indices).all()
    assert all((ours.attributes[key] == theirs.attributes[key]).all() for key in wanted)


def test_damaged_draco_data_is_named(tmp_path):
    path = draco_porch(damaged=True)[0].save(tmp_path / "a.gltf")
    assert "Draco data is damaged" in run(path).error


@pytest.mark.parametrize(
    "name", ["rigged_knight", "vehicle_muscle_car", "foliage_tree", "vcol_camera"]
)
def test_real_models_get_what_a_bake_in_blender_gives(shared_folder, tmp_path, name):
    from vertex_ao import bake as bake_in_blender

    source = shared_folder / "assets" / f"{name}.glb"
    same = {"shared": "SPLIT"}
    result = bake(source, tmp_path / source.name, distance=0, channel="RGB", **same)
    objects = [obj for obj in imported(result.path) if obj.name in result.outcome.report.baked]
    bake_in_blender(objects, attribute="Again", domain="POINT", **same)
    errors, areas = [], []
    for obj in objects:
        vertices = [loop.vertex_index for loop in obj.data.loops]
        patch, again = colors_in_blender(obj)[:, 0], colors_in_blender(obj, "Again")[vertices, 0]
        at_corners = obj.data.color_attributes[0].domain == "CORNER"
        errors += list(np.abs((patch if at_corners else patch[vertices]) - again))
        # By area, since Blender drops the normals of faces that have none, and nobody sees those.
        areas += [face.area for face in obj.data.polygons for _ in face.vertices]
    assert np.average(errors, weights=areas) < 0.015


def test_the_command_imports_no_bpy_for_a_gltf(tmp_path, monkeypatch):
    (tmp_path / "bpy.py").write_text("raise SystemExit('bpy was imported')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    subprocess.run(command(porch().save(tmp_path / "a.gltf"), "--in-place"), check=True)
    assert "COLOR_0" in json_of(tmp_path / "a.gltf")["meshes"][0]["primitives"][0]["attributes"]


def test_a_real_blender_needs_no_python_package(installed_blender, tmp_path):
    model = Model()
    model.floor()
    model.roof(material=model.textured({"uri": inline(png([[102]]))}, alphaMode="BLEND"))
    source = model.save(tmp_path / "in.gltf")
    installed_blender.run("--command", "vertex_ao", source, "--in-place", "--distance", 1)
    assert Result(source).ao() == near(1 - 0.4 * (1 - UNDER_ROOF))
