"""A file gets all of the user's data, in the range of its format, and nothing of ours."""

import bpy
import numpy as np
import pytest
from painted import cube, export, material, rig, texture
from readers import Gltf, assert_close

import vertex_ao

SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]


def from_faces(faces):
    mesh = bpy.data.meshes.new("Cloak")
    mesh.from_pydata(SQUARE, [], faces)
    colors = np.repeat(np.linspace(0, 1, len(mesh.loops), dtype=np.float32), 4)
    mesh.color_attributes.new("AO", "FLOAT_COLOR", "CORNER").data.foreach_set("color", colors)
    obj = bpy.data.objects.new("Cloak", mesh)
    bpy.context.collection.objects.link(obj)
    return obj


def fbx_arrays(path, *kinds):
    """The arrays of the first mesh that lie at this path of records."""
    from io_scene_fbx import parse_fbx

    found = [parse_fbx.parse(str(path))[0]]
    for kind in (b"Objects", b"Geometry", *kinds):
        found = [child for each in found for child in each.elems if child.id == kind]
    return [np.array(each.props[0]) for each in found]


def fbx_colors(path):
    colors, indices = (
        fbx_arrays(path, b"LayerElementColor", k) for k in (b"Colors", b"ColorIndex")
    )
    return [each.reshape(-1, 4)[index] for each, index in zip(colors, indices, strict=True)]


DOUBLED = {
    "reversed": [(0, 1, 2, 3), (3, 2, 1, 0)],
    "three times": [(0, 1, 2), (2, 1, 0), (0, 2, 3), (1, 2, 0)],
    "a vertex twice": [(0, 1, 2), (0, 2, 2, 3)],
}


@pytest.mark.parametrize("kind", DOUBLED)
def test_gltf_keeps_doubled_faces_with_their_skin_and_shapes(tmp_path, kind):
    obj = from_faces(DOUBLED[kind])
    obj.shape_key_add()
    for point in obj.shape_key_add().data:
        point.co.z = point.co.x + 1
    rig(obj)
    file = Gltf(export(tmp_path / "a.glb", obj))
    (primitive,) = file.primitives("Cloak")
    mesh, indices = obj.data, file.values(primitive.source.indices).ravel()
    found = np.c_[primitive.colors[0][:, 0], primitive.positions, primitive.normals][indices]
    colors = mesh.color_attributes["AO"].data
    expected = [
        (colors[i].color[0], *SQUARE[mesh.loops[i].vertex_index], *mesh.corner_normals[i].vector)
        for triangle in mesh.loop_triangles
        for i in triangle.loops
    ]
    assert_close(found[np.argsort(found[:, 0])], sorted(expected))
    (target,) = primitive.source.targets
    assert_close(file.values(target["POSITION"])[:, 1], primitive.positions[:, 0] + 1)
    assert len(file.tree.skins[0].joints) == 1  # a vertex with no weight would add a second


@pytest.mark.parametrize("kind", DOUBLED)
def test_fbx_keeps_doubled_faces_on_their_own_vertices(tmp_path, kind):
    (corners,) = fbx_arrays(
        export(tmp_path / "a.fbx", from_faces(DOUBLED[kind])), b"PolygonVertexIndex"
    )
    assert corners.tolist() == [i for face in DOUBLED[kind] for i in (*face[:-1], ~face[-1])]


@pytest.mark.parametrize(
    ("name", "mode"), [("a.glb", "COLOR"), ("a.glb", "OCCLUSION_MAP"), ("a.fbx", "COLOR")]
)
def test_values_that_bevel_extrapolates_are_clamped(tmp_path, name, mode):
    bpy.ops.mesh.primitive_monkey_add()
    head = bpy.context.object
    head.modifiers.new("Bevel", "BEVEL")
    vertex_ao.bake([head])
    shown = head.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.color_attributes["AO"]
    assert max(each.color[0] for each in shown.data) > 1.01
    path = export(tmp_path / name, head, mode=mode)
    if name == "a.fbx":
        values = fbx_colors(path)[0][:, :3]
    else:
        (primitive,) = Gltf(path).primitives("Suzanne")
        values = primitive.colors[0] if mode == "COLOR" else primitive.uvs[1]
    assert values.min() >= 0
    assert values.max() <= 1


def test_paint_is_clamped_where_it_is_the_first_gltf_set(tmp_path):
    obj = cube(channel="A", painted=True)
    obj.data.color_attributes["Paint"].data[0].color[0] = 5
    (primitive,) = Gltf(export(tmp_path / "a.glb", obj, channel="A")).primitives("Cube")
    assert primitive.colors[0].max() == 1


@pytest.mark.parametrize("data_type", ["FLOAT_COLOR", "BYTE_COLOR"])
def test_in_fbx_each_bake_is_linear_and_the_rest_is_as_blender_writes_it(tmp_path, data_type):
    obj = cube(painted=True, data_type=data_type)
    for channel in "GA":
        vertex_ao.bake([obj], attribute="Paint", channel=channel, ground=True, distance=3)
    ours = fbx_colors(export(tmp_path / "a.fbx", obj, attribute="Paint", channel="A"))
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "stock.fbx"))
    expected = fbx_colors(tmp_path / "stock.fbx")
    expected[0][:, 1] = [each.color[1] for each in obj.data.color_attributes["Paint"].data]
    np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-6 if "BYTE" in data_type else 1e-3)


@pytest.mark.parametrize("registered", [False, True])
@pytest.mark.parametrize("name", ["a.glb", "a.fbx"])
def test_the_users_properties_go_in_and_ours_stay_out(tmp_path, whole_addon, name, registered):
    obj, scene = cube(), bpy.context.scene
    texture(material(obj))
    obj.vertex_ao_role, scene.vertex_ao.distance = "BAKE_AND_CAST", 2
    scene.vertex_ao_display.look = "LIT"
    bpy.ops.object.use_vertex_ao_in_material()
    if not registered:
        whole_addon.close()
    obj["hit_points"], scene["level"], scene.name = 3, 7, "Dungeon"
    before = (sorted(obj.keys()), sorted(obj.data.keys()))
    written = export(tmp_path / name, obj).read_bytes()
    assert b"hit_points" in written
    assert b"vertex_ao" not in written
    assert (sorted(obj.keys()), sorted(obj.data.keys())) == before
    if name == "a.glb":
        (stored,) = Gltf(tmp_path / name).tree.scenes
        assert (stored.name, stored.extras) == ("Dungeon", {"level": 7})


@pytest.mark.parametrize("mode", ["COLOR", "OCCLUSION_MAP"])
def test_files_of_objects_that_share_a_parent_and_a_mesh(tmp_path, mode):
    root, shelf, one, other = (cube(name) for name in ("Root", "Shelf", "One", "Other"))
    root.location, shelf.location, one.location, other.location = np.diag([1, 2, 3, 0])[:, :3]
    shelf.parent, one.parent, other.parent, other.data = root, shelf, shelf, one.data
    one.matrix_parent_inverse.translation.x = 4
    export(f"{tmp_path}/", one, other, per_object=True, mode=mode)
    for name, place in (("One", [5, 3, -2]), ("Other", [1, 0, -2])):
        file = Gltf(tmp_path / f"{name}.glb")
        assert [(node.name, node.translation) for node in file.tree.nodes] == [(name, place)]
        assert len(file.primitives(name)[0].uvs) == 1 + (mode == "OCCLUSION_MAP")
    assert (one.parent, one.matrix_parent_inverse.translation.x) == (shelf, 4)
    assert len(bpy.data.objects) == 4


@pytest.mark.parametrize("skinned", [False, True])
def test_fbx_has_takes_only_where_something_moves(tmp_path, skinned):
    obj = cube()
    rig(obj if skinned else cube("Bystander"))
    assert (b"Swing" in export(tmp_path / "a.fbx", obj).read_bytes()) == skinned
