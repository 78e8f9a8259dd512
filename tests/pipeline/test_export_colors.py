"""The colours of an exported file, as another reader sees them."""

import bpy  # isort: skip (it puts bmesh on the path)
import bmesh
import numpy as np
import pytest
from models import load
from painted import cube, export, material, rig, shade, surface, texture, tint
from readers import Gltf, assert_close, assimp

import vertex_ao
from vertex_ao.hosts.blender.write import shader_nodes
from vertex_ao.model.settings import Settings

MATERIALS = {
    "none": [],
    "ignoring": [None],
    "reading": ["AO"],
    "several": [None, None, None],
    "mixed": [None, "Paint", "AO"],
}


def assert_shaded(primitives, columns=slice(0, 3)):
    assert primitives
    for each in primitives:
        assert_close(each.colors[0][:, columns], shade(each.positions, each.normals)[:, None])


def with_materials(obj, kind):
    for index, reads in enumerate(MATERIALS[kind]):
        material(obj, f"Material {index}", reads=reads)
    return obj


@pytest.mark.parametrize("painted", [False, True])
@pytest.mark.parametrize("materials", MATERIALS)
def test_ao_is_the_first_set_and_paint_follows(tmp_path, materials, painted):
    obj = with_materials(cube(painted=painted), materials)
    primitives = Gltf(export(tmp_path / "a.glb", obj)).primitives("Cube")
    assert len(primitives) == max(1, len(MATERIALS[materials]))
    assert_shaded(primitives)
    for each in primitives:
        assert len(each.colors) == 1 + painted
        if painted:
            assert_close(each.colors[1], tint(each.positions))


@pytest.mark.parametrize("materials", MATERIALS)
def test_alpha_survives_opaque_materials(tmp_path, materials):
    obj = with_materials(cube(channel="A", painted=True), materials)
    primitives = Gltf(export(tmp_path / "a.glb", obj, channel="A")).primitives("Cube")
    assert_shaded(primitives, slice(3, 4))
    for each in primitives:
        assert_close(each.colors[0][:, :3], tint(each.positions)[:, :3])
        assert each.material is None or each.material.alphaMode == "OPAQUE"


@pytest.mark.parametrize("name", ["a.gltf", "Été 1.GLB"])
def test_byte_colors_in_one_self_contained_file(tmp_path, name):
    obj = cube(channel="G", data_type="BYTE_COLOR")
    texture(material(obj))
    file = Gltf(export(tmp_path / name, obj, channel="G"))
    assert_shaded(file.primitives("Cube"), slice(1, 2))
    assert file.view(file.tree.images[0].bufferView).startswith(b"\x89PNG")
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_vertex_domain(tmp_path):
    obj = cube(channel=None)
    colors = tint(np.array([vertex.co for vertex in obj.data.vertices]))
    obj.data.color_attributes.new("Dirt", "FLOAT_COLOR", "POINT").data.foreach_set(
        "color", colors.ravel()
    )
    (primitive,) = Gltf(export(tmp_path / "a.glb", obj, attribute="Dirt")).primitives("Cube")
    assert_close(primitive.colors[0], tint(primitive.positions))


def test_attribute_and_channel_come_from_the_panel(tmp_path, whole_addon):
    bpy.context.scene.vertex_ao.channel = "A"
    obj = cube(channel="A", painted=True)
    assert_shaded(Gltf(export(tmp_path / "a.glb", obj)).primitives("Cube"), slice(3, 4))


@pytest.mark.parametrize("channel", ["RGB", "A"])
def test_fbx_has_the_ao_first_and_linear_and_paint_as_srgb(tmp_path, channel):
    obj = with_materials(cube(channel=channel, painted=True), "several")
    path = export(tmp_path / "a.fbx", obj, channel=channel)
    bpy.ops.import_scene.fbx(filepath=str(path), colors_type="LINEAR")
    mesh = bpy.context.selected_objects[0].data
    assert mesh.color_attributes.keys() == (["AO", "Paint"] if channel == "RGB" else ["Paint"])
    for attribute in mesh.color_attributes:
        found, baked = (
            np.array([each.color for each in source.color_attributes[attribute.name].data])
            for source in (mesh, obj.data)
        )
        if (attribute.name, channel) != ("AO", "RGB"):
            baked[:, :3] = [each.color_srgb[:3] for each in obj.data.color_attributes["Paint"].data]
        assert_close(found, baked)


def test_another_fbx_reader_agrees(tmp_path):
    (primitive,) = assimp(export(tmp_path / "a.fbx", cube(painted=True))).primitives("Cube")
    # An FBX file keeps Blender's axes in the mesh, and turns the object.
    positions, normals = (
        each[:, [0, 2, 1]] * (1, 1, -1) for each in (primitive.positions, primitive.normals)
    )
    assert_close(primitive.colors[0][:, :3], shade(positions, normals)[:, None])
    painted = tint(positions)
    painted[:, :3] = 1.055 * painted[:, :3] ** (1 / 2.4) - 0.055
    assert_close(primitive.colors[1], painted)


def test_modifiers_are_applied_under_the_skin(tmp_path):
    obj = cube()
    rig(obj)
    subdivision = obj.modifiers.new("Subdivision", "SUBSURF")
    subdivision.subdivision_type, subdivision.levels = "SIMPLE", 1
    file = Gltf(export(tmp_path / "a.glb", obj))
    (primitive,) = file.primitives("Cube")
    assert len(primitive.positions) == 6 * 9
    assert_shaded([primitive])  # which holds only in the rest pose
    assert primitive.source.attributes.JOINTS_0 is not None
    assert [each.name for each in file.tree.animations] == ["Swing"]


@pytest.mark.parametrize("modifier", [None, "ARRAY"])
@pytest.mark.parametrize("skinned", [False, True])
def test_shape_keys_and_their_animation_survive(tmp_path, modifier, skinned):
    obj = cube()
    obj.shape_key_add(name="Basis")
    key = obj.shape_key_add(name="Tall")
    for point in key.data:
        point.co.z *= 2
    for frame, key.value in ((5, 1), (1, 0.5)):
        key.keyframe_insert("value", frame=frame)
    if skinned:
        rig(obj)
    if modifier:
        obj.modifiers.new("Array", modifier)
    file = Gltf(export(tmp_path / "a.glb", obj))
    (primitive,) = file.primitives("Cube")
    assert len(primitive.positions) == (48 if modifier else 24)
    assert_close(np.abs(primitive.positions[:, 2]), 1)
    (target,) = primitive.source.targets
    assert_close(file.values(target["POSITION"])[:, 1], primitive.positions[:, 2])
    assert "weights" in {c.target.path for each in file.tree.animations for c in each.channels}

    bpy.ops.import_scene.fbx(filepath=str(export(tmp_path / "a.fbx", obj)))
    (imported,) = (each for each in bpy.context.selected_objects if each.type == "MESH")
    assert "Tall" in imported.data.shape_keys.key_blocks


@pytest.mark.parametrize("ending", ["glb", "fbx"])
def test_shared_meshes_and_collection_instances(tmp_path, ending):
    source = cube(painted=True)
    material(source)
    kit = bpy.data.collections.new("Kit")
    kit.objects.link(source)
    bpy.context.collection.objects.unlink(source)
    bpy.ops.object.collection_instance_add(collection="Kit")
    instancer, twin = bpy.context.object, bpy.data.objects.new("Twin", source.data)
    bpy.context.collection.objects.link(twin)
    twin.scale.x = -1
    path = export(tmp_path / f"a.{ending}", instancer, twin)
    if ending == "glb":
        file = Gltf(path)
        assert [mesh.name for mesh in file.tree.meshes] == ["Cube Mesh"]
        assert_shaded(file.primitives("Cube") + file.primitives("Twin"))
    else:
        bpy.ops.import_scene.fbx(filepath=str(path))
        meshes = [each.data for each in bpy.context.selected_objects if each.type == "MESH"]
        assert [mesh.color_attributes.keys() for mesh in meshes] == [["AO", "Paint"]] * 2


def test_linked_objects(tmp_path):
    bpy.data.libraries.write(str(tmp_path / "kit.blend"), {cube()})
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(tmp_path / "kit.blend"), link=True) as (_, wanted):
        wanted.objects = ["Cube"]
    (obj,) = wanted.objects
    bpy.context.collection.objects.link(obj)
    assert_shaded(Gltf(export(tmp_path / "a.glb", obj)).primitives("Cube"))
    assert obj.data.library


def test_udim_tiles_split_the_primitive(tmp_path):
    obj = cube()
    image = texture(material(obj), tiles=2)
    for number in (1001, 1002):
        bpy.data.images.new("Tile", 4, 4).save(filepath=str(tmp_path / f"tile.{number}.png"))
    image.filepath = str(tmp_path / "tile.<UDIM>.png")
    image.reload()
    for corner in obj.data.uv_layers[0].data[:8]:
        corner.uv.x += 1
    primitives = Gltf(export(tmp_path / "a.glb", obj)).primitives("Cube")
    assert len(primitives) == 2
    assert_shaded(primitives)


def test_one_file_for_each_object(tmp_path):
    chair, leg, table = cube("Chair"), cube("Leg"), cube("../Table: big")
    leg.parent = chair
    bpy.ops.object.light_add()
    export(f"{tmp_path}/", chair, table, bpy.context.object, per_object=True)
    export(tmp_path / "SM.glb", chair, leg, per_object=True)
    assert {path.name: Gltf(path).names for path in tmp_path.iterdir()} == {
        "Chair.glb": {"Chair", "Leg"},
        "__Table_ big.glb": {"../Table: big"},
        "SM_Chair.glb": {"Chair"},
        "SM_Leg.glb": {"Leg"},
    }
    assert_shaded(Gltf(tmp_path / "Chair.glb").primitives("Leg"))


def test_collision_hulls_and_text_need_no_bake(tmp_path):
    obj, hull = cube(), cube("UCX_Cube", channel=None)
    bpy.ops.object.text_add()
    bpy.context.object.data.name = obj.data.name
    bpy.context.object.modifiers.new("Solidify", "SOLIDIFY")
    file = Gltf(export(tmp_path / "a.glb", obj, hull, bpy.context.object))
    assert file.names == {"Cube", "UCX_Cube", "Text"}
    assert np.ptp(file.primitives("Text")[0].positions[:, 2]) == pytest.approx(0.01)


def test_warnings(tmp_path, capfd):
    glass = cube("Glass", channel="A")
    clear = material(glass, "Clear")
    surface(clear).inputs["Alpha"].default_value = 0.5
    export(tmp_path / "a.glb", glass, channel="A")
    assert 'Material "Clear" is not opaque' in capfd.readouterr().out
    export(tmp_path / "a.glb", glass)
    assert "Channel RGB is 1 everywhere" in capfd.readouterr().out
    export(tmp_path / "a.glb", cube(painted=True))
    assert "Cube: painted colors follow the bake" in capfd.readouterr().out
    export(tmp_path / "a.glb", cube("Plain"))
    assert "Warning:" not in capfd.readouterr().out


def test_another_bake_is_not_called_paint(tmp_path, capfd):
    obj = cube(channel="")
    for name in ("AO", "SKY"):
        vertex_ao.bake([obj], map=name, ground=True)
    export(tmp_path / "a.glb", obj)
    assert "Warning:" not in capfd.readouterr().out


def nodes_modifier(obj, kind):
    """Pass the mesh through one geometry node, and return the node."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    start, node, end = map(tree.nodes.new, ("NodeGroupInput", kind, "NodeGroupOutput"))
    tree.links.new(start.outputs[0], node.inputs[0])
    tree.links.new(node.outputs[0], end.inputs[0])
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    return node


def test_materials_from_nodes_and_from_the_object(tmp_path):
    by_nodes, by_object = cube("Nodes"), cube("Object")
    moss = bpy.data.materials.new("Moss")
    nodes_modifier(by_nodes, "GeometryNodeSetMaterial").inputs["Material"].default_value = moss
    material(by_object)
    by_object.material_slots[0].link = "OBJECT"
    by_object.material_slots[0].material = moss
    by_object.modifiers.new("Triangulate", "TRIANGULATE")
    by_object.data["surface"] = "wood"
    file = Gltf(export(tmp_path / "a.glb", by_nodes, by_object))
    primitives = file.primitives("Nodes") + file.primitives("Object")
    assert [each.material.name for each in primitives] == ["Moss", "Moss"]
    assert {"surface": "wood"} in [mesh.extras for mesh in file.tree.meshes]
    assert_shaded(primitives)


def test_scattered_instances_are_reported(tmp_path, capfd):
    by_nodes, pebble, field = cube("Nodes"), cube("Pebble", channel=None), cube("Field")
    nodes_modifier(by_nodes, "GeometryNodeGeometryToInstance")
    particles = field.modifiers.new("Scatter", "PARTICLE_SYSTEM").particle_system.settings
    particles.type, particles.count = "HAIR", 3
    particles.render_type, particles.instance_object = "OBJECT", pebble
    assert_shaded(Gltf(export(tmp_path / "a.glb", by_nodes, field)).primitives("Field"))
    assert "Nodes, Field: instances from Geometry Nodes or particles" in capfd.readouterr().out


@pytest.mark.parametrize("ending", ["glb", "fbx"])
def test_instances_on_faces(tmp_path, ending):
    pebble, field = cube("Pebble"), cube("Field")
    pebble.parent, field.instance_type = field, "FACES"
    load(export(tmp_path / f"a.{ending}", field))
    found = [
        (each.data.name, len(each.data.color_attributes), *np.rint(each.matrix_world.translation))
        for each in bpy.data.objects
        if each.type == "MESH"
    ]
    on_faces = [("Pebble Mesh", 1, *center) for center in (*np.eye(3), *-np.eye(3))]
    source = [("Pebble Mesh", 1, 0, 0, 0)] * (ending == "fbx")  # that exporter writes it too
    assert sorted(found) == sorted([("Field Mesh", 1, 0, 0, 0), *on_faces, *source])


def test_loose_geometry_and_a_stray_slot(tmp_path):
    obj = cube()
    bpy.ops.object.mode_set(mode="EDIT")
    geometry = bmesh.from_edit_mesh(obj.data)
    geometry.edges.new([geometry.verts.new((5, 0, height)) for height in (0, 1)])
    geometry.verts.new((7, 0, 0))
    bpy.ops.object.mode_set(mode="OBJECT")
    material(obj)
    obj.data.polygons[2].material_index = 7  # as deleting slots by script leaves it
    assert_shaded(Gltf(export(tmp_path / "a.glb", obj)).primitives("Cube"))
    load(export(tmp_path / "a.fbx", obj))
    assert bpy.data.meshes[0].color_attributes.keys() == ["AO"]


@pytest.mark.parametrize("textured", [False, True])
def test_use_in_material_keeps_the_base_color(tmp_path, textured):
    obj = cube()
    stone = material(obj)
    base = surface(stone).inputs["Base Color"]
    base.default_value = (0.1, 0.2, 0.3, 1)
    if textured:
        texture(stone)
    (before,) = Gltf(export(tmp_path / "before.glb", obj)).primitives("Cube")
    shader_nodes.add([obj], Settings())
    file = Gltf(export(tmp_path / "after.glb", obj))
    assert file.primitives("Cube")[0].material == before.material
    assert not file.tree.meshes[0].extras
    assert [link.from_node.type for link in base.links] == ["MIX"]
