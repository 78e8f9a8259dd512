"""An export leaves the scene alone, and never delivers a wrong file."""

import bpy
import numpy as np
import pytest
from painted import cube, export, material, rig, shade, texture
from readers import Gltf, assert_close

from vertex_ao.hosts.blender.export import color_sets, fbx, gltf


def snapshot():
    view_layer = bpy.context.view_layer
    kinds = ("objects", "meshes", "materials", "images", "collections", "shape_keys", "actions")
    kinds += ("scenes", "worlds", "linestyles", "node_groups")
    state = {
        kind: [(b.name, b.session_uid, b.users) for b in getattr(bpy.data, kind)] for kind in kinds
    }
    state["context"] = (
        bpy.context.mode,
        view_layer.objects.active,
        bpy.context.scene.frame_current,
    )
    for obj in bpy.data.objects:
        state[obj.name] = (
            (obj.data, obj.mode, obj.select_get(), obj.hide_get(), obj.hide_viewport),
            (obj.active_shape_key_index, obj.show_only_shape_key, obj.active_material_index),
            [(slot.link, slot.material) for slot in obj.material_slots],
            [(each.name, each.show_viewport, each.show_render) for each in obj.modifiers],
            [np.round(bone.matrix_basis, 5).tolist() for bone in obj.pose.bones]
            if obj.pose
            else [],
            np.round(obj.matrix_basis, 5).tolist(),
        )
    for mesh in bpy.data.meshes:
        colors = mesh.color_attributes
        state[mesh.name] = (
            (colors.active_color_name, colors.default_color_name, mesh.uv_layers.keys()),
            [(each.name, [tuple(corner.color) for corner in each.data]) for each in colors],
            [key.value for key in mesh.shape_keys.key_blocks] if mesh.shape_keys else [],
        )
    return state


@pytest.mark.parametrize("mode", ["OBJECT", "EDIT", "VERTEX_PAINT", "POSE"])
@pytest.mark.parametrize(
    ("name", "how"), [("a.glb", "COLOR"), ("a.glb", "OCCLUSION_MAP"), ("a.fbx", "COLOR")]
)
def test_the_scene_stays_as_it_was(tmp_path, mode, name, how):
    obj = cube(painted=True)
    texture(material(obj))
    material(obj, "Moss")
    obj.material_slots[1].link = "OBJECT"
    obj.material_slots[1].material = bpy.data.materials["Stone"]
    obj.shape_key_add()
    obj.shape_key_add().value = 0.25
    obj.modifiers.new("Array", "ARRAY")
    armature = rig(obj)
    armature.pose.bones[0].location.x = 2  # posed, and not keyed
    armature.hide_set(mode != "POSE")
    cube("Bystander").select_set(False)
    obj.select_set(True)
    bpy.context.view_layer.objects.active = armature if mode == "POSE" else obj
    bpy.ops.object.mode_set(mode=mode)
    before = snapshot()
    assert bpy.ops.export_scene.vertex_ao(filepath=str(tmp_path / name), mode=how) == {"FINISHED"}
    assert snapshot() == before


def test_edits_that_are_still_in_edit_mode_are_exported(tmp_path):
    cube()
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.subdivide()
    bpy.ops.export_scene.vertex_ao(filepath=str(tmp_path / "a"))
    (primitive,) = Gltf(tmp_path / "a.glb").primitives("Cube")
    assert len(primitive.positions) == 6 * 9
    assert_close(primitive.colors[0][:, 0], shade(primitive.positions, primitive.normals))


FAULTS = {
    "has turned white": np.ones_like,
    "is sRGB instead of linear": lambda colors: 1.055 * colors ** (1 / 2.4) - 0.055,
    "is off by up to 0.005": lambda colors: colors - np.float32(0.005),
    "is off by up to": lambda colors: np.roll(colors, 4, axis=0),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("spoiled", [0, 1])
@pytest.mark.parametrize(("name", "module"), [("a.glb", gltf), ("a.fbx", fbx)])
def test_a_wrong_file_is_caught_and_the_old_one_kept(
    tmp_path, monkeypatch, name, module, spoiled, fault
):
    def spoil(mesh, given):
        color_sets.replace_color_sets(mesh, given)
        colors = FAULTS[fault](given[spoiled].colors)
        mesh.color_attributes[given[spoiled].name].data.foreach_set("color", colors.ravel())

    monkeypatch.setattr(module, "replace_color_sets", spoil)
    obj = cube(painted=True)
    path = tmp_path / name
    path.write_text("last week's")
    before = snapshot()
    with pytest.raises(RuntimeError, match=f'"{("AO", "Paint")[spoiled]}" of "Cube" {fault}'):
        export(path, obj)
    assert snapshot() == before
    assert [each.read_text() for each in tmp_path.iterdir()] == ["last week's"]


@pytest.mark.parametrize(("name", "module"), [("a.glb", gltf), ("a.fbx", fbx)])
def test_a_lost_set_is_caught(tmp_path, monkeypatch, name, module):
    monkeypatch.setattr(
        module,
        "replace_color_sets",
        lambda mesh, given: color_sets.replace_color_sets(mesh, given[:1]),
    )
    with pytest.raises(RuntimeError, match="1 color sets instead of 2"):
        export(tmp_path / name, cube(painted=True))


def test_refusals_name_the_cause_and_write_nothing(tmp_path):
    baked, bare, emptied = cube(), cube("Bare", channel=None), cube("Emptied")
    tree = bpy.data.node_groups.new("Sphere", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    sphere, output = (tree.nodes.new(n) for n in ("GeometryNodeMeshIcoSphere", "NodeGroupOutput"))
    tree.links.new(sphere.outputs[0], output.inputs[0])
    emptied.modifiers.new("Nodes", "NODES").node_group = tree
    for message, name, objects, options in [
        ("Nothing to export", "a.glb", [], {}),
        ('no color attribute "AO" on "Bare"', "a.glb", [baked, bare], {}),
        ('modifiers of "Emptied" drop', "a.glb", [baked, emptied], {"per_object": True}),
        ("must end in .glb", "a.obj", [baked], {}),
        ("Give the file a name", "", [baked], {}),
        ("would share a file", "a.glb", [cube("a/b"), cube("A:b")], {"per_object": True}),
    ]:
        with pytest.raises(RuntimeError, match=message):
            export(tmp_path / name, *objects, **options)
    assert not list(tmp_path.iterdir())


def test_a_sculpt_keeps_its_levels(tmp_path):
    obj = cube()
    multires = obj.modifiers.new("Multires", "MULTIRES")
    for _ in range(3):
        bpy.ops.object.multires_subdivide(modifier="Multires")
    multires.levels = 1
    (primitive,) = Gltf(export(tmp_path / "a.glb", obj)).primitives("Cube")
    assert len(np.unique(primitive.positions, axis=0)) == 26
    levels = ("levels", "sculpt_levels", "render_levels", "total_levels")
    assert [getattr(multires, name) for name in levels] == [1, 3, 3, 3]
