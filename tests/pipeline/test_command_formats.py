"""What the command line reads and writes, and what survives the trip."""

import bpy
import numpy as np
import pytest
from models import REACH, assert_baked, entries, floor_colors, load, roofed_floor, run_here, save
from painted import cube, material, rig, texture
from readers import Gltf

from vertex_ao.hosts.gltf.ramp import occlusion_at


@pytest.mark.parametrize("ending", ["blend", "glb", "gltf", "fbx", "obj", "ply"])
@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_each_format_comes_back_baked(tmp_path, ending, case):
    roofed_floor()
    source = save(tmp_path / "mes modèles" / f"Été 1.5.{case(ending)}")
    before = source.read_bytes()
    assert run_here(source, "--output", tmp_path / "cuit à point", *REACH) == 0
    (output,) = (tmp_path / "cuit à point").iterdir()
    assert output.name == f"Été 1.5.{'glb' if ending == 'obj' else ending}"
    assert_baked(output)
    assert source.read_bytes() == before


@pytest.mark.parametrize("ending", ["blend", "GLB", "gltf", "fbx", "ply"])
def test_conversion_by_flag_or_by_name(tmp_path, ending):
    roofed_floor()
    source = save(tmp_path / "porch.obj")
    assert run_here(source, "-o", tmp_path / "out", "--format", ending, *REACH) == 0
    assert_baked(tmp_path / "out" / f"porch.{ending.lower()}")
    assert run_here(source, "-o", tmp_path / f"named.{ending}", "--channel", "a", *REACH) == 0
    assert_baked(tmp_path / f"named.{ending}", column=3)


def test_occlusion_map(tmp_path):
    roofed_floor()
    output = tmp_path / "out.glb"
    assert run_here(save(tmp_path / "a.fbx"), "-o", output, "--mode", "occlusion-map", *REACH) == 0
    (primitive,) = Gltf(output).primitives("Porch")
    u = primitive.uvs[primitive.material.occlusionTexture.texCoord]
    np.testing.assert_allclose(occlusion_at(u)[primitive.positions[:, 2] < 0.01], 0.25, atol=0.03)


@pytest.mark.parametrize("source", ["glb", "fbx", "blend"])
@pytest.mark.parametrize("output", ["glb", "fbx"])
def test_materials_rigs_animations_and_names_survive(tmp_path, source, output):
    obj = cube("Héros", channel=None)
    image = texture(material(obj, "Armure"))
    image.pixels = [1, 0, 0, 1] * 16
    image.filepath_raw = str(tmp_path / "bricks.png")
    image.save()
    rig(obj)
    assert run_here(save(tmp_path / f"in.{source}"), "-o", tmp_path / "to" / f"out.{output}") == 0
    (tmp_path / "bricks.png").unlink()

    load(tmp_path / "to" / f"out.{output}")
    assert sorted(bpy.context.scene.objects.keys()) == ["Héros", "Rig"]
    obj, armature = bpy.data.objects["Héros"], bpy.data.objects["Rig"]
    assert (obj.data.name, obj.active_material.name) == ("Héros Mesh", "Armure")
    assert obj.modifiers[0].object == armature
    assert armature.data.bones.keys() == obj.vertex_groups.keys() == ["Bone"]
    assert any("Swing" in name for name in bpy.data.actions.keys())  # noqa: SIM118
    (image,) = bpy.data.images
    assert image.pixels[:4] == (1, 0, 0, 1)


@pytest.mark.parametrize("rate", [24, 30, 31, 60])
def test_gltf_clips_keep_their_frame_rate(tmp_path, rate):
    bone = rig(cube(channel=None)).pose.bones[0]
    bone.keyframe_insert("rotation_quaternion", frame=63)  # 2.1 s falls short in single precision
    bpy.context.scene.render.fps = rate
    source, output = save(tmp_path / "in.glb"), tmp_path / "out.glb"
    assert run_here(source, "-o", output) == 0

    def swing(file):
        (clip,) = file.tree.animations
        (turn,) = (each for each in clip.channels if each.target.path == "rotation")
        keys = clip.samplers[turn.sampler]
        return np.hstack([file.values(keys.input), file.values(keys.output)])

    np.testing.assert_allclose(swing(Gltf(output)), swing(Gltf(source)), atol=1e-5)


@pytest.mark.parametrize(("start", "end"), [("fbx", "ply"), ("ply", "fbx")])
def test_painted_numbers_are_kept_beside_alpha(tmp_path, start, end):
    attribute = roofed_floor().data.color_attributes.new("Col", "FLOAT_COLOR", "POINT")
    attribute.data.foreach_set("color", [0.2, 0.4, 0.6, 1] * 8)
    attribute.id_data.color_attributes.active_color = attribute
    source, output = save(tmp_path / f"in.{start}"), tmp_path / f"out.{end}"
    assert run_here(source, "-o", output, "--channel", "A", *REACH) == 0
    assert_baked(output, column=3)
    painted, found = (floor_colors(each, "SRGB")[:, :3] for each in (source, output))
    np.testing.assert_allclose(found, painted, atol=1e-6)


def test_ply_refuses_what_it_cannot_hold(tmp_path, capfd):
    cube()
    assert (
        run_here(save(tmp_path / "corners.blend"), "-o", tmp_path / "a.ply", "--channel", "A") == 1
    )
    assert "one color a vertex" in capfd.readouterr().err
    cube("Other")
    assert run_here(save(tmp_path / "two.blend"), "-o", tmp_path / "a.ply") == 1
    assert "holds one mesh" in capfd.readouterr().err
    assert not (tmp_path / "a.ply").exists()


def test_a_blend_runs_no_script_even_where_that_is_allowed(tmp_path, monkeypatch):
    marker = tmp_path / "ran"
    payload = f"__import__('pathlib').Path({str(marker)!r}).touch()"
    roofed_floor().driver_add("location", 0).driver.expression = f"{payload} or 0"[:255]
    text = bpy.data.texts.new("start.py")
    text.write(payload)
    text.use_module = True
    source = save(tmp_path / "in.blend")
    monkeypatch.setattr(bpy.context.preferences.filepaths, "use_scripts_auto_execute", True)
    bpy.ops.wm.open_mainfile(filepath=str(source), use_scripts=True)
    marker.unlink()  # so the scripts do work
    assert run_here(source, "-o", tmp_path / "out.blend") == 0
    assert not marker.exists()


def test_a_blend_keeps_its_textures_in_another_folder(tmp_path):
    image = texture(material(roofed_floor()))
    image.filepath_raw = str(tmp_path / "bricks.png")
    image.save()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"))
    image.filepath = "//bricks.png"
    bpy.ops.wm.save_mainfile()
    assert run_here(tmp_path / "in.blend", "-o", tmp_path / "deep" / "er") == 0
    load(tmp_path / "deep" / "er" / "in.blend")
    assert bpy.data.images["Bricks"].filepath == "//../../bricks.png"


def test_hidden_objects_of_a_blend_are_baked_only_by_name(tmp_path):
    roofed_floor()
    cube("Cutter", channel=None).hide_set(True)
    cube("UCX_Porch", channel=None).hide_viewport = True
    source, output, report = save(tmp_path / "in.blend"), tmp_path / "a.glb", tmp_path / "r.json"
    assert run_here(source, "-o", output, "--report", report, *REACH) == 0
    (entry,) = entries(report)
    assert [each["name"] for each in entry["objects"]] == ["Porch"]
    assert ["Cutter"] in [each["objects"] for each in entry["warnings"]]
    assert Gltf(output).names == {"Porch", "UCX_Porch"}

    assert run_here(source, "-o", output, "--objects", "Cut*") == 0
    colors = {name: Gltf(output).primitives(name)[0].colors for name in ("Cutter", "Porch")}
    assert (len(colors["Cutter"]), len(colors["Porch"])) == (1, 0)


def test_missing_side_files_are_warnings(tmp_path, capfd):
    image = texture(material(roofed_floor()))
    image.filepath_raw = str(tmp_path / "bricks.png")
    image.save()
    source = save(tmp_path / "in.obj")
    for name in ("bricks.png", "draft.mtl"):
        (tmp_path / name).unlink()
        capfd.readouterr()
        assert run_here(source, "-o", tmp_path / "out") == 0
        assert name in capfd.readouterr().err


def test_objects_that_move_together_share_one_fbx_take(tmp_path):
    for name, axis in (("Tram", 0), ("Lift", 2)):
        obj = cube(name, channel=None)
        for frame, obj.location[axis] in ((0, 0), (12, 3)):
            obj.keyframe_insert("location", frame=frame)
    source = save(tmp_path / "in.glb", export_animation_mode="ACTIVE_ACTIONS")
    assert run_here(source, "-o", tmp_path / "out.fbx") == 0
    load(tmp_path / "out.fbx")
    assert len(bpy.data.actions) <= 2
    bpy.context.scene.frame_set(100)
    places = [bpy.data.objects[name].matrix_world.translation for name in ("Tram", "Lift")]
    np.testing.assert_allclose(places, [(3, 0, 0), (0, 0, 3)], atol=1e-4)


def test_a_base_color_under_painted_colors_survives(tmp_path):
    obj = cube(channel=None, painted=True)
    material(obj, reads="Paint")
    file = Gltf(save(tmp_path / "in.glb"))
    file.tree.materials[0].pbrMetallicRoughness.baseColorFactor = [0.25, 0.5, 0.75, 1]
    file.tree.save_binary(str(tmp_path / "in.glb"))
    assert run_here(tmp_path / "in.glb", "-o", tmp_path / "out.glb", "--channel", "A") == 0
    (primitive,) = Gltf(tmp_path / "out.glb").primitives("Cube")
    assert primitive.material.pbrMetallicRoughness.baseColorFactor == [0.25, 0.5, 0.75, 1]
