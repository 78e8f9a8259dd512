"""Add Detail builds copies that carry all of the mesh's data."""

import bpy
import levels
import numpy as np
import pytest
import scenes
from checks import named

import vertex_ao
from vertex_ao.ui.session import session

pytestmark = pytest.mark.usefixtures("registered")


@pytest.fixture
def floor():
    """Three by three faces, with a ball over one corner."""
    scenes.ball(radius=0.4, location=(-3, -3, 0.45))
    return scenes.plane("Floor", 12, cuts=3)


def with_detail(*objects, **settings):
    report = vertex_ao.bake_to_copy(objects, distance=1, **{"detail": "AUTO"} | settings)
    return bpy.data.objects[report.baked[0]], report


def test_the_report_offers_the_button_and_counts_the_triangles(floor):
    scenes.select(floor)
    bpy.ops.object.bake_vertex_ao(distance=1)
    assert named(session.report.notes, "too large") == {"Floor"}
    bpy.context.scene.vertex_ao.detail, bpy.context.scene.vertex_ao.detail_triangles = "BUDGET", 100
    bpy.ops.object.apply_vertex_ao_fix(line=1)
    assert not session.report.notes
    bpy.ops.object.add_vertex_ao_detail(distance=1, detail_triangles=50)
    (copy,) = bpy.context.selected_objects
    assert session.report.triangles == (18, len(copy.data.loop_triangles))
    assert f"18 to {len(copy.data.loop_triangles)} triangles" in session.report.lines()[0]
    assert 60 < len(copy.data.loop_triangles) <= 68
    assert len(floor.data.polygons) == 9


def test_a_fine_mesh_gets_no_such_advice():
    scenes.ball(radius=0.4, location=(0, 0, 0.45))
    assert not vertex_ao.bake([scenes.plane(size=4, cuts=24)], distance=1).notes


@pytest.mark.parametrize("instanced", [False, True])
def test_an_object_can_opt_out_and_an_update_follows(floor, instanced):
    other = scenes.plane("Other", 4, location=(20, 0, 0))
    scenes.ball(radius=0.4, location=(20, 0, 0.45))
    if instanced:
        kit = scenes.collection("Kit", linked=False)
        kit.objects.link(floor)
        bpy.context.scene.collection.objects.unlink(floor)
    report = with_detail(levels.instance(kit) if instanced else floor, other)[1]

    def gains():
        copies = (bpy.data.objects[name].data for name in report.baked)
        return [len(mesh.polygons) > 9 for mesh in copies]

    assert gains() == [True, True]
    for opted_out in (True, False):
        ticked = floor if instanced else bpy.data.objects[report.baked[0]]
        ticked.vertex_ao_no_detail = opted_out
        assert vertex_ao.stale()
        bpy.ops.object.rebake_vertex_ao()
        assert gains() == [not opted_out, True]
        assert not vertex_ao.stale()


def test_detail_is_never_added_in_place(floor):
    scenes.select(floor)
    with pytest.raises(ValueError, match="bake_to_copy"):
        vertex_ao.bake([floor], detail="AUTO")
    with pytest.raises(RuntimeError, match="Bake to Copy"):
        bpy.ops.object.bake_vertex_ao(detail="AUTO")
    with pytest.raises(ValueError, match="SURFACE or VERTEX"):
        with_detail(floor, method="VIEWPOINT")


@pytest.mark.parametrize("weighted", [False, True])
def test_all_data_reaches_the_new_vertices(floor, weighted):
    mesh = floor.data
    for vertex in mesh.vertices:
        if weighted:
            group = floor.vertex_groups.get("West") or floor.vertex_groups.new(name="West")
            group.add([vertex.index], 0.5 - vertex.co.x / 12, "REPLACE")
    paint = mesh.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    paint.data.foreach_set(
        "color", [c for v in mesh.vertices for c in (0.5 + v.co.y / 12, 0, 1, 1)]
    )
    second = mesh.uv_layers.new(name="Second")
    second.active_render = True
    for corner in mesh.loops:  # an island for each face
        second.uv[corner.index].vector.x += corner.index // 4
    scenes.material(floor, "A"), scenes.material(floor, "B")
    mesh.polygons[0].material_index = 1
    mesh.attributes.new("Room", "INT", "FACE").data.foreach_set("value", range(9))
    mesh.shade_smooth()
    for edge in mesh.edges:
        edge.use_seam = edge.use_edge_sharp = all(
            abs(mesh.vertices[i].co.x + 2) < 1e-4 for i in edge.vertices
        )
    tilts = [v.co.x / 100 for v in mesh.vertices]  # Blender 4.2 takes only unit normals
    mesh.normals_split_custom_set_from_vertices([(x, 0, (1 - x * x) ** 0.5) for x in tilts])
    copy, _ = with_detail(floor)

    new = copy.data
    assert not new.validate()
    assert len(new.polygons) > 40
    assert sum(len(face.vertices) == 4 for face in new.polygons) >= 3
    assert (new.uv_layers["Second"].active_render, new.color_attributes.default_color_name) == (
        True,
        mesh.color_attributes.default_color_name,
    )
    for face in new.polygons:
        source = min(mesh.polygons, key=lambda old: np.abs(old.center - face.center).max())
        assert new.attributes["Room"].data[face.index].value == source.index
        assert face.material_index == source.material_index
        for corner in face.loop_indices:
            vertex = new.vertices[new.loops[corner].vertex_index]
            x, y, _ = vertex.co
            uv = (0.5 + x / 12 + source.index, 0.5 + y / 12)
            assert new.uv_layers["Second"].uv[corner].vector[:] == pytest.approx(uv, abs=1e-4)
            assert new.color_attributes["Paint"].data[vertex.index].color[0] == pytest.approx(
                uv[1], abs=1e-4
            )
            assert new.corner_normals[corner].vector.x == pytest.approx(x / 100, abs=2e-3)
            if weighted:
                assert copy.vertex_groups["West"].weight(vertex.index) == pytest.approx(
                    0.5 - x / 12, abs=1e-4
                )
    for edge in new.edges:
        on_the_seam = all(abs(new.vertices[i].co.x + 2) < 1e-4 for i in edge.vertices)
        assert edge.use_seam == on_the_seam
        assert edge.use_edge_sharp or not on_the_seam


def test_smooth_shading_looks_as_it_did():
    ball = scenes.ball("Coarse", subdivisions=1)
    scenes.ball(radius=0.3, location=(0, 0, 1.3))
    copy, report = with_detail(ball)
    assert report.triangles[1] > 30
    normals = np.array([corner.vector for corner in copy.data.corner_normals])
    places = scenes.corner_positions(copy)
    assert normals == pytest.approx(
        places / np.linalg.norm(places, axis=1, keepdims=True), abs=5e-3
    )


def test_only_selected_faces_ask_for_detail(floor):
    for face in floor.data.polygons:
        face.select = face.center.x > 1
    assert with_detail(floor, only_selected=True)[1].triangles == (18, 18)


@pytest.mark.parametrize(
    "settings", [{"join": True}, {"domain": "POINT"}, {"data_type": "BYTE_COLOR"}]
)
def test_with_other_settings(floor, settings):
    twin = scenes.link("Twin", floor.data, (30, 0, 0))
    copy, report = with_detail(floor, twin, **settings)
    assert scenes.ao(copy).min() < 0.4
    assert (
        sum(len(bpy.data.objects[name].data.loop_triangles) for name in report.baked)
        == report.triangles[1]
    )
    assert not with_detail(copy, **settings)[1].notes
