"""Whole bakes of meshes with modifiers, shape keys and poses."""

import bmesh
import bpy
import numpy as np
import pytest
import scenes
from checks import named
from mathutils import Matrix, Vector
from stacks import (
    evaluated,
    largest_jump,
    modified,
    shown_ao,
    shown_positions,
    surface_difference,
    with_nodes,
)

import vertex_ao

METHODS = ["SURFACE", "VERTEX", "VIEWPOINT"]


def without_faces(obj, unwanted):
    draft = bmesh.new()
    draft.from_mesh(obj.data)
    bmesh.ops.delete(draft, geom=list(filter(unwanted, draft.faces)), context="FACES")
    draft.to_mesh(obj.data)


@pytest.mark.parametrize("domain", ["CORNER", "POINT"])
@pytest.mark.parametrize("method", METHODS)
def test_a_solidified_ball_is_open(method, domain):
    ball = modified(scenes.ball(), "SOLIDIFY", thickness=0.1)
    report = vertex_ao.bake([ball], method=method, domain=domain, distance=10, resolution=256)
    assert scenes.ao(ball).min() >= 0.98
    assert named(report.notes, "copies") == {"Ball"}


@pytest.mark.parametrize(
    "then", [("SUBSURF", {}), ("DECIMATE", {"ratio": 0.3}), ("REMESH", {"voxel_size": 0.05})]
)
def test_a_solidified_ball_stays_open_under_more_modifiers(then):
    ball = modified(modified(scenes.ball(), "SOLIDIFY", thickness=0.2), then[0], **then[1])
    vertex_ao.bake([ball], distance=10, quality="DRAFT")
    assert scenes.ao(ball).min() >= 0.98


@pytest.mark.parametrize(
    "then", [("WELD", {"merge_threshold": 0.015}), ("DECIMATE", {"ratio": 0.2}), ("MIRROR", {})]
)
def test_a_pinhole_does_not_unseal_a_copy(then):
    ball = scenes.ball(subdivisions=4)
    ball.data.transform(Matrix.Translation((2, 0, 0)))
    without_faces(ball, lambda face: face.index == 0)
    thickness = 0.08 if then[0] == "DECIMATE" else 0.01  # or its walls would cross
    modified(modified(ball, "SOLIDIFY", thickness=thickness), then[0], **then[1])
    vertex_ao.bake([ball], distance=1.5, quality="DRAFT")
    assert np.percentile(scenes.ao(ball), 5) >= 0.98


def test_the_lining_of_a_shirt_does_not_darken_it():
    scenes.ball("Body", subdivisions=4)
    shirt = scenes.ball("Shirt", radius=1.03, subdivisions=4)
    without_faces(shirt, lambda face: abs(face.normal.z) > 0.7)
    vertex_ao.bake([modified(shirt, "SOLIDIFY", thickness=0.01)], distance=0.5)
    assert np.median(scenes.ao(shirt)) >= 0.98


def test_what_lies_inside_does_not_unseal_a_copy():
    head = modified(scenes.ball("Head"), "SOLIDIFY", thickness=0.05)
    scenes.ball("Teeth", radius=0.6)
    vertex_ao.bake([head], distance=10)
    assert scenes.ao(head).min() >= 0.98


def test_a_crevice_in_a_solidified_mesh_stays_dark():
    plain, thick = (scenes.ball(name, subdivisions=4) for name in ("Plain", "Thick"))
    for vertex in (*plain.data.vertices, *thick.data.vertices):
        if vertex.co.z > 0.98:
            vertex.co.z -= 1.5
    modified(thick, "SOLIDIFY", thickness=0.02)
    vertex_ao.bake([plain, thick], distance=10, occluders="SELF")
    well = np.linalg.norm(scenes.corner_positions(thick) - (0, 0, -0.5), axis=1) < 0.3
    assert scenes.ao(thick)[well].max() < 0.1
    assert scenes.ao(thick) == pytest.approx(scenes.ao(plain), abs=0.08)


def test_both_sides_of_an_open_sheet_count():
    sheet = modified(scenes.plane(cuts=2), "SOLIDIFY", use_rim=False)
    scenes.ceiling()
    vertex_ao.bake([sheet], distance=1)
    assert scenes.ao(sheet) == pytest.approx((scenes.UNDER_CEILING + 1) / 2, abs=0.02)


@pytest.mark.parametrize("method", ["SURFACE", "VERTEX"])
@pytest.mark.parametrize("kind", ["MIRROR", "ARRAY"])
def test_copies_share_their_mean(kind, method):
    tile = scenes.plane()
    for vertex in tile.data.vertices:
        vertex.co.x += 20
    modified(tile, kind, **({"relative_offset_displace": (-20, 0, 0)} if kind == "ARRAY" else {}))
    scenes.ceiling().location.x = 20
    report = vertex_ao.bake([tile], distance=1, method=method)
    assert scenes.ao(tile) == pytest.approx((scenes.UNDER_CEILING + 1) / 2, abs=0.02)
    assert named(report.notes, "copies") == {"Plane"}


@pytest.mark.parametrize("merge", [False, True])
def test_the_faces_where_blocks_touch_do_not_darken_the_ends(merge):
    wall = modified(scenes.cube(), "ARRAY", count=5, use_merge_vertices=merge)
    vertex_ao.bake([wall])
    assert scenes.ao(wall).min() >= 0.98


@pytest.mark.parametrize("domain", ["CORNER", "POINT"])
@pytest.mark.parametrize("modified_tiles", [1, 2])
def test_tiles_that_are_baked_together_have_no_seam(modified_tiles, domain):
    tiles = [scenes.plane(cuts=4, location=(x, 0, 0)) for x in (-1, 1)]
    tiles[1].rotation_euler.z = np.pi / 2
    for tile in tiles[:modified_tiles]:
        modified(tile, "SUBSURF", levels=2, subdivision_type="SIMPLE")
    scenes.ball(radius=0.4, location=(0.3, 0.1, 0.45))
    vertex_ao.bake(tiles, distance=2, domain=domain)
    positions = np.vstack([shown_positions(tile) for tile in tiles])
    values = np.concatenate([shown_ao(tile) for tile in tiles])
    assert values[np.abs(positions[:, 0]) < 1e-4].min() < 0.7
    assert largest_jump(positions, values) < 1e-5


def test_the_report_tells_where_modifiers_drop_the_colors():
    remeshed = modified(scenes.cube("Remeshed"), "REMESH", voxel_size=0.3)
    decimated = modified(scenes.ball(location=(5, 0, 0)), "DECIMATE", ratio=0.5)
    report = vertex_ao.bake([remeshed, decimated], quality="DRAFT")
    assert "AO" not in evaluated(remeshed).data.attributes
    assert named(report.notes, "drop color attributes") == {"Remeshed"}


def test_the_unmodified_mesh_casts_no_shadow():
    ball = modified(scenes.cube(), "SUBSURF", levels=3)
    report = vertex_ao.bake([ball], distance=10)
    assert scenes.ao(ball).min() >= 0.99
    assert not named(report.notes, "copies")


def lifted_by_a_shape_key(floor):
    floor.shape_key_add()
    key = floor.shape_key_add()
    for point in key.data:
        point.co.z += 0.5
    key.value = 1


def lifted_by_a_pose(floor):
    rig = scenes.link("Rig", bpy.data.armatures.new("Rig"))
    scenes.select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("Bone").tail = (0, 1, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    bone = rig.pose.bones["Bone"]
    for frame, height in ((1, 0), (10, 0.5)):
        bone.location.z = height
        bone.keyframe_insert("location", frame=frame)
    floor.vertex_groups.new(name="Bone").add(range(len(floor.data.vertices)), 1, "REPLACE")
    modified(floor, "ARMATURE", object=rig)
    bpy.context.scene.frame_set(10)


def lifted_by_nodes(floor):
    with_nodes(
        floor, lambda node, own: node("SetPosition", node("Triangulate", own), Offset=(0, 0, 0.5))
    )


@pytest.mark.parametrize("then", [None, "SUBSURF", "DECIMATE"])
@pytest.mark.parametrize("lift", [lifted_by_a_shape_key, lifted_by_a_pose, lifted_by_nodes])
def test_the_mesh_is_baked_where_it_is_shown(lift, then):
    floor = scenes.plane(cuts=4)
    scenes.ceiling(height=1)
    lift(floor)
    if then:
        modified(floor, then, **({"ratio": 0.3} if then == "DECIMATE" else {}))
    vertex_ao.bake([floor], distance=1, pose="CURRENT")
    assert scenes.ao(floor) == pytest.approx(scenes.UNDER_CEILING, abs=0.03)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("SUBSURF", {}),
        ("BEVEL", {"width": 0.02, "limit_method": "NONE"}),
        ("DECIMATE", {"ratio": 0.3}),
        ("WELD", {"merge_threshold": 0.12}),
    ],
)
def test_a_soft_shadow_shows_as_its_closed_form_once_the_stack_has_run(kind, settings):
    floor = modified(scenes.plane(size=6, cuts=32), kind, **settings)
    for vertex in floor.data.vertices:  # uneven, or Decimate and Weld would leave too little
        vertex.co += Vector(np.random.default_rng(vertex.index).random(3) * (0.1, 0.1, 0.002))
    scenes.ball(subdivisions=5, location=(0, 0, 1.5))
    vertex_ao.bake([floor], distance=100)
    distances = np.linalg.norm(shown_positions(floor) - (0, 0, 1.5), axis=1)
    assert surface_difference(floor, shown_ao(floor), 1 - 1.5 / distances**3) < 0.015
