"""A damaged file bakes or gets a clear error, within a cap on memory and time.

For a longer run, set VERTEX_AO_FUZZ to a seed and a number of files, as in "7 2000".
"""

import importlib
import json
import os
import random
import re
import subprocess

import numpy as np
import pytest
from gltf_files import bake, command, png, run
from mutations import damaged, rich_gltf, rich_ply
from test_gltf_readers import draco_porch

from vertex_ao.hosts.fbx.records import FbxFile, FbxRecord

resource = pytest.importorskip("resource")
SEED, COUNT = map(int, os.environ.get("VERTEX_AO_FUZZ", "0 45").split())
FAST = ("--quality", "DRAFT", "--threads", "1", "--distance", "1")


def gltf_seeds(folder):
    source = rich_gltf(folder / "rich.gltf")
    patched = [bake(source, folder / name).path for name in ("baked.gltf", "baked.glb")]
    return [source, source, *patched, draco_porch()[0].save(folder / "draco.gltf")]


def ply_seeds(folder):
    for form in ("ascii", "binary_little_endian", "binary_big_endian"):
        (source := folder / f"{form}.ply").write_bytes(rich_ply(form))
        assert run(source, folder / f"baked_{form}.ply").status == "baked"
    return sorted(folder.glob("*.ply"))


def fbx_seeds(folder):
    bpy = pytest.importorskip("bpy")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.mesh.primitive_cube_add()
    colors = bpy.context.object.data.color_attributes.new("Col", "FLOAT_COLOR", "CORNER")
    colors.data.foreach_set("color", np.linspace(0, 1, 96))
    group = bpy.data.objects.new("Levels", None)
    bpy.context.collection.objects.link(group)
    group["fbx_type"], bpy.context.object.parent = "LodGroup", group
    (folder / "leaf.png").write_bytes(png([[0, 255]]))
    material = bpy.data.materials.new("Leaf")
    shader = importlib.import_module("bpy_extras.node_shader_utils").PrincipledBSDFWrapper
    image = bpy.data.images.load(str(folder / "leaf.png"))
    shader(material, is_readonly=False).base_color_texture.image = image
    bpy.context.object.data.materials.append(material)
    bpy.ops.export_scene.fbx(filepath=str(source := folder / "cube.fbx"), use_custom_props=True)
    assert run(source, folder / "baked.fbx").status == "baked"
    return [source, folder / "baked.fbx"]


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (6 * 10**9,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (60 + COUNT // 10,) * 2)


def batch(source, output, flags):
    """Each file's entry in the report, and the faults that no reader had foreseen."""
    report = output.with_suffix(".json")
    words = command(source, "-o", output, "--report", report, "--verbose", *FAST, *flags.split())
    process = subprocess.run(words, capture_output=True, text=True, preexec_fn=capped)
    assert process.returncode in (0, 1), process.stderr
    entries = json.loads(report.read_text())["files"]
    faults = re.findall(r"in attempt\n.*?: failed: [^\n]*", process.stderr, re.DOTALL)
    ended = (e for e in entries if re.search("process|enough memory", e["error"] or ""))
    return entries, faults + [f"{each['input']}: {each['error']}" for each in ended]


@pytest.mark.parametrize(
    ("seeds", "flags"),
    [
        (gltf_seeds, "--shared SPLIT"),
        (gltf_seeds, "--map LIGHT --pose ANIMATED"),
        (gltf_seeds, "--mode OCCLUSION_MAP --detail BUDGET --detail-triangles 40"),
        (ply_seeds, ""),
        (fbx_seeds, ""),
    ],
)
@pytest.mark.usefixtures("wheel_python")
def test_damaged_files_bake_or_are_refused(tmp_path, seeds, flags):
    sound, chance = seeds(tmp_path), random.Random(f"{SEED} {flags}")
    (tmp_path / "in").mkdir()
    for number in range(COUNT // 3 if seeds is fbx_seeds else COUNT):
        source = chance.choice(sound)
        data = damaged(source.read_bytes(), source.suffix, chance)
        (tmp_path / "in" / f"{number}{source.suffix}").write_bytes(data)
    entries, faults = batch(tmp_path / "in", tmp_path / "out", flags)
    assert not faults, "\n\n".join(faults)
    baked = {each["output"] for each in entries if each["status"] == "baked"}
    assert 0 < len(baked) < len(entries)
    assert set(map(str, (tmp_path / "out").iterdir())) == baked

    # What was written must be whole, and so must bake again.
    entries, faults = batch(tmp_path / "out", tmp_path / "again", flags)
    assert not faults + [each for each in entries if each["status"] != "baked"]


def test_a_ply_property_before_the_format_is_named(tmp_path):
    (path := tmp_path / "a.ply").write_bytes(rich_ply("ascii").replace(b"format", b"comment"))
    assert "names no format" in run(path).error


@pytest.mark.parametrize(("name", "value"), [(b"Layer", b"0"), (b"PolygonVertexIndex", b"0")])
def test_an_fbx_record_of_the_wrong_type_is_named(tmp_path, name, value):
    path = fbx_seeds(tmp_path)[0]
    file = FbxFile(path.read_bytes())
    (geometry,) = file.root.all(b"Objects")[0].all(b"Geometry")
    geometry.children.insert(0, FbxRecord.of(name, value))
    path.write_bytes(data := file.to_bytes())
    assert run(path).error == f'The FBX record "{name.decode()}" is damaged'
    assert path.read_bytes() == data


def test_the_indices_of_a_draco_primitive_must_name_an_accessor(tmp_path):
    model = draco_porch()[0]
    model.tree["meshes"][0]["primitives"][0]["indices"] = 0.5
    assert 'entry 0.5 of "accessors"' in run(model.save(tmp_path / "a.gltf")).error
