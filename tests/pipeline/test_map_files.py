"""Masks, bent normals and light through the export and the command line."""

import bpy
import numpy as np
import pytest
from models import load, run_here, save
from painted import export
from readers import Gltf

import vertex_ao

TURN = (0.5, 1, 2)


def ball():
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=4)
    bpy.ops.object.shade_smooth()
    bpy.context.object.name = "Ball"
    return bpy.context.object


def imported(path):
    """The first colours at each corner, with the corners' normals in the mesh's space."""
    load(path)
    [mesh] = (obj.data for obj in bpy.context.scene.objects if obj.type == "MESH")
    data = mesh.color_attributes[0]
    places = (loop.index if data.domain == "CORNER" else loop.vertex_index for loop in mesh.loops)
    colors = np.array([data.data[place].color for place in places])
    return colors, np.array([mesh.vertices[loop.vertex_index].normal for loop in mesh.loops])


@pytest.mark.parametrize("way", ["export", "skinned export", "patch"])
def test_bent_normals_are_in_the_axes_of_a_gltf(tmp_path, way):
    obj, path = ball(), tmp_path / "ball.glb"
    obj.rotation_euler = TURN
    if way == "skinned export":
        bpy.ops.object.armature_add(rotation=(1, 0, 0))
        obj.select_set(True)
        bpy.ops.object.parent_set(type="ARMATURE_AUTO")
    if way == "patch":
        assert run_here(save(path), "--map", "BENT_NORMAL", "--in-place") == 0
    else:
        vertex_ao.bake([obj], map="BENT_NORMAL")
        export(path, obj, map="BENT_NORMAL")
    file = Gltf(path)
    given = file.tree.meshes[0].primitives[0].attributes
    expected = 0.5 + 0.5 * file.values(given.NORMAL)
    assert file.values(given.COLOR_0)[:, :3] == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(
    ("given", "made"), [("blend", "fbx"), ("fbx", "fbx"), ("blend", "ply"), ("ply", "ply")]
)
def test_bent_normals_match_the_normals_of_other_formats(tmp_path, given, made):
    ball().rotation_euler = TURN
    source, output = save(tmp_path / f"in.{given}"), tmp_path / f"out.{made}"
    assert run_here(source, "--map", "BENT_NORMAL", "-o", output) == 0
    colors, normals = imported(output)
    assert colors[:, :3] == pytest.approx(0.5 + 0.5 * normals, abs=0.05)


@pytest.mark.parametrize(
    ("given", "made"), [("glb", "glb"), ("fbx", "fbx"), ("ply", "ply"), ("blend", "glb")]
)
def test_the_packed_preset_fills_four_channels(tmp_path, given, made):
    ball()
    source, output = save(tmp_path / f"in.{given}"), tmp_path / f"out.{made}"
    words = ["--preset", "Packed Masks", "--pack-distance", 0, 0.5, 4, 0, "--pack-invert", "R"]
    assert run_here(source, *words, "-o", output) == 0
    colors, _ = imported(output)
    assert colors.mean(axis=0) == pytest.approx([0, 0.75, 1 / 3, 0.5], abs=0.02)


def test_light_for_a_gltf_comes_from_its_own_lamps(tmp_path):
    bpy.ops.mesh.primitive_plane_add()
    bpy.ops.object.light_add(type="SUN")
    bpy.context.object.data.energy = np.pi / 2
    source, output = tmp_path / "in.glb", tmp_path / "out.glb"
    bpy.ops.export_scene.gltf(filepath=str(source), export_lights=True)
    assert run_here(source, "--map", "LIGHT", "-o", output) == 0
    assert Gltf(output).primitives("Plane")[0].colors[0][:, :3] == pytest.approx(0.5, abs=0.06)
