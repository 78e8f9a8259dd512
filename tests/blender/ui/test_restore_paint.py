"""A bake keeps the paint that it replaces, and Restore Paint brings it back."""

import bpy
import numpy as np
import pytest
import scenes
from checks import named
from numpy.testing import assert_allclose, assert_array_equal
from scenes import colors, paint

import vertex_ao

restore = bpy.ops.object.restore_vertex_ao_paint
KINDS = [(d, t) for d in ("CORNER", "POINT") for t in ("FLOAT_COLOR", "BYTE_COLOR")]


@pytest.fixture
def head(registered):
    head = scenes.monkey()
    scenes.select(head)
    return head


def keeps_paint(obj, **settings):
    report = vertex_ao.bake([obj], quality="DRAFT", **settings)
    return named(report.notes, "Restore Paint") == {obj.name}


def put(obj, values, name="AO"):
    obj.data.color_attributes[name].data.foreach_set("color", values.ravel())


def edit(*steps):
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    for step in steps:
        step()
    bpy.ops.object.mode_set(mode="OBJECT")


@pytest.mark.parametrize("channel", ["RGB", "G", "A"])
@pytest.mark.parametrize(("domain", "data_type"), KINDS)
def test_paint_comes_back_exactly_after_reopening(head, tmp_path, domain, data_type, channel):
    before = paint(head, "AO", domain=domain, data_type=data_type)
    names = set(head.data.attributes.keys())
    assert keeps_paint(head, attribute="AO", channel=channel)
    assert not keeps_paint(head, attribute="AO", channel=channel, distance=1)
    assert head.data.color_attributes.keys() == ["AO"]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    restore()
    assert_array_equal(colors(bpy.context.object), before)
    assert set(bpy.context.object.data.attributes.keys()) == names
    assert keeps_paint(bpy.context.object, attribute="AO", channel=channel)


@pytest.mark.parametrize("data_type", ["FLOAT_COLOR", "BYTE_COLOR"])
@pytest.mark.parametrize("fill", [None, (0.2, 0.3, 0.4, 1)])
def test_a_fill_and_a_bake_are_not_paint(head, fill, data_type):
    if fill:
        paint(head, "AO", fill, data_type=data_type)
    assert not keeps_paint(head, data_type=data_type)
    bpy.ops.object.bake_vertex_ao(channel="R", distance=1)
    bpy.context.scene.vertex_ao.channel = "R"
    bpy.context.scene.vertex_ao.strength = 0.5
    edit(bpy.ops.mesh.subdivide, bpy.ops.mesh.primitive_cube_add)
    assert not keeps_paint(head)
    with pytest.raises(RuntimeError, match="No paint to restore"):
        restore()


@pytest.mark.parametrize("domain", ["CORNER", "POINT"])
def test_kept_paint_follows_edits_of_the_mesh(head, domain):
    paint(head, "AO", domain=domain), paint(head, "Twin", domain=domain)
    assert keeps_paint(head)
    edit(bpy.ops.mesh.subdivide, bpy.ops.mesh.flip_normals, bpy.ops.mesh.quads_convert_to_tris)
    assert not keeps_paint(head)
    restore()
    assert_allclose(colors(head), colors(head, "Twin"), atol=1e-5)


def test_joined_faces_that_had_no_paint_keep_their_bake(head):
    before, other = paint(head, "AO"), scenes.monkey("Other", location=(5, 0, 0))
    vertex_ao.bake([head, other])
    expected = np.concatenate([before, colors(other)])
    scenes.join(head, other)
    restore()
    assert_array_equal(colors(head), expected)


def test_strokes_over_a_bake_come_back_before_the_first_paint(head):
    first = paint(head, "AO")
    assert keeps_paint(head)
    touched = colors(head)
    touched[:40] = (1, 0, 0.5, 1)
    touched[:, 3] = first[:, 3]
    put(head, touched)
    assert keeps_paint(head)
    restore()
    assert_array_equal(colors(head), touched)
    restore()
    assert_array_equal(colors(head), first)


def test_faces_that_are_baked_in_turns(head):
    before = paint(head, "AO")
    for half in (0, 1):
        head.data.polygons.foreach_set("select", np.arange(500) % 2 == half)
        assert keeps_paint(head, only_selected=True)
    restore()
    assert_array_equal(colors(head), before)


def test_a_renamed_attribute_and_a_reset_one(head):
    before = paint(head, "AO")
    bpy.ops.object.reset_vertex_ao()
    assert not keeps_paint(head)
    head.data.color_attributes["AO"].name = "é" * 31
    restore()
    assert_array_equal(colors(head, "é" * 31), before)


@pytest.mark.parametrize("mode", ["EDIT", "VERTEX_PAINT", "SCULPT"])
def test_from_other_modes(head, mode):
    before = paint(head, "AO")
    bpy.ops.object.mode_set(mode=mode)
    bpy.ops.object.bake_vertex_ao()
    restore()
    assert head.mode == mode
    bpy.ops.object.mode_set(mode="OBJECT")
    assert_array_equal(colors(head), before)


def test_a_bake_of_the_first_release_has_no_mark_and_so_is_kept_once(registered, shared_folder):
    bpy.ops.wm.open_mainfile(filepath=str(shared_folder / "released/0.1.0.blend"))
    head = bpy.data.objects["Head"]
    before = colors(head, "Shade")
    assert keeps_paint(head, attribute="Shade", channel="G")
    assert not keeps_paint(head, attribute="Shade", channel="G")
    scenes.select(head)
    restore()
    assert_array_equal(colors(head, "Shade"), before)


EXPORTS = {
    "ours.gltf": ("export_scene", "vertex_ao", {}),
    "ours.fbx": ("export_scene", "vertex_ao", {}),
    "a.glb": ("export_scene", "gltf", {"export_attributes": True, "export_extras": True}),
    "a.fbx": ("export_scene", "fbx", {"use_custom_props": True}),
    "a.ply": ("wm", "ply_export", {}),
    "a.usda": ("wm", "usd_export", {}),
    "a.abc": ("wm", "alembic_export", {"vcolors": True, "end": 1}),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_no_exporter_writes_what_is_kept(head, tmp_path, name):
    group, operator, options = EXPORTS[name]
    if operator not in dir(getattr(bpy.ops, group)):
        pytest.skip("this Blender was built without that exporter")
    paint(head, "AO", domain="POINT")
    assert keeps_paint(head)
    getattr(getattr(bpy.ops, group), operator)(filepath=str(tmp_path / name), **options)
    assert b"vertex_ao" not in (tmp_path / name).read_bytes().lower()
