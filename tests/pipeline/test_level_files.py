"""Levels through the export and the command line."""

import bpy
import numpy as np
import pytest
from models import REACH, UNDER_ROOF, load, run_here, save
from painted import cube, export, shade
from readers import Gltf, assert_close

import vertex_ao
from vertex_ao.hosts.blender.copies import switch

OWN_SHADE = [pytest.approx(UNDER_ROOF, abs=0.03), pytest.approx(1, abs=0.01)]


def level(instanced):
    """A tile under a roof and one in the open."""
    scene, kit = bpy.context.scene.collection, bpy.data.collections.new("Kit")
    bpy.ops.mesh.primitive_plane_add()
    tile = bpy.context.object
    scene.objects.unlink(tile)
    kit.objects.link(tile)
    for x, z, scale in ((0, 0, 1), (40, 0, 1), (0, 0.5, -8)):
        obj = bpy.data.objects.new("Roof" if z else "Tile", None if instanced else tile.data)
        obj.location, obj.scale = (x, 0, z), (abs(scale), scale, np.sign(scale))
        if instanced:
            obj.instance_type, obj.instance_collection = "COLLECTION", kit
        scene.objects.link(obj)
    return list(scene.objects)


def floor_shade(path):
    """The mean of the first colours of each face at the height 0, from west to east."""
    load(path)
    found = []
    for obj in (o for o in bpy.context.scene.objects if o.type == "MESH" and o.visible_get()):
        mesh, colors = obj.data, obj.data.color_attributes[0]
        for corner in mesh.loops:
            x, _, z = obj.matrix_world @ mesh.vertices[corner.vertex_index].co
            index = corner.index if colors.domain == "CORNER" else corner.vertex_index
            found += [(round(x / 40), colors.data[index].color[0])] * (z < 0.1)
    return [np.mean([value for at, value in found if at == spot]) for spot in (0, 1)]


@pytest.mark.parametrize("ending", ["glb", "fbx"])
@pytest.mark.parametrize("instanced", [False, True])
def test_only_the_copies_are_exported(tmp_path, instanced, ending):
    vertex_ao.bake_to_copy(level(instanced), distance=1)
    shown = [obj for obj in bpy.context.scene.objects if obj.visible_get()]
    assert floor_shade(export(tmp_path / f"a.{ending}", *shown)) == OWN_SHADE
    assert sum(obj.type == "MESH" for obj in bpy.context.scene.objects) == 3
    assert not [key for obj in bpy.data.objects for key in obj.keys() if "vertex_ao" in key]  # noqa: SIM118


@pytest.mark.parametrize(
    ("source", "output", "instanced", "flags"),
    [
        ("blend", "glb", True, []),
        ("blend", "blend", True, ["--copies"]),
        ("blend", "fbx", False, ["--copies"]),
        ("glb", "glb", False, ["--copies"]),
        ("fbx", "fbx", False, ["--copies"]),
        ("glb", "glb", False, ["--copies", "--join"]),
    ],
)
def test_the_command_gives_each_copy_its_shadows(tmp_path, source, output, instanced, flags):
    level(instanced)
    path, baked = save(tmp_path / f"a.{source}"), tmp_path / f"b.{output}"
    assert run_here(path, "-o", baked, *REACH, *flags) == 0
    assert floor_shade(baked) == OWN_SHADE
    meshes = [obj for obj in bpy.context.scene.objects if obj.type == "MESH" and obj.visible_get()]
    assert len(meshes) == (1 if "--join" in flags else 3)


def test_a_second_run_updates_the_copies_in_a_blend(tmp_path):
    level(instanced=True)
    path, names = save(tmp_path / "a.blend"), []
    for _ in range(2):
        assert run_here(path, "--in-place", "--copies", *REACH) == 0
        assert floor_shade(path) == OWN_SHADE
        names.append(bpy.data.objects.keys())
    assert names[0] == names[1]


def test_the_command_names_its_flag(tmp_path, capfd):
    level(instanced=True)
    assert run_here(save(tmp_path / "a.blend"), "--in-place") == 1
    assert "Use --copies" in "".join(capfd.readouterr())
    source = save(tmp_path / "a.fbx")
    before = source.read_bytes()
    assert run_here(source, "--in-place", "--copies") == 1
    assert source.read_bytes() == before


def test_the_command_tiles(tmp_path):
    bpy.ops.mesh.primitive_plane_add(size=8)
    words = save(tmp_path / "a.glb"), "--in-place", *REACH, "--tile-size", 0, 0, 0.5, "--tile"
    assert run_here(*words, "w") == 2
    assert run_here(*words, "z") == 0
    assert Gltf(words[0]).primitives("Plane")[0].colors[0][:, 0].max() < 0.5


@pytest.mark.parametrize("ending", ["glb", "fbx"])
def test_each_object_can_stand_at_the_origin_of_its_file(tmp_path, ending):
    table, cup, spoon = cube("Table"), cube("Cup"), cube("Spoon")
    cup.parent, spoon.parent = table, cup
    table.location, table.rotation_euler.z, table.scale = (5, 6, 7), np.pi / 2, (2, 2, 2)
    cup.location, spoon.location = (1, 0, 1), (1, 0, 0)
    cup.keyframe_insert("location")
    export(tmp_path / f"kit.{ending}", table, cup, per_object=True, at_origin=True)
    bpy.context.view_layer.update()
    assert cup.matrix_world.translation[:] == pytest.approx((5, 8, 9))
    load(next(tmp_path.glob("*Cup*")))
    places = {obj.name: obj.matrix_world.translation[:] for obj in bpy.data.objects}
    assert places["Cup"] == pytest.approx((0, 0, 0), abs=1e-4)
    assert places["Spoon"] == pytest.approx((0, 2, 0), abs=1e-4)


def test_byte_colors_make_a_smaller_file_with_the_same_values(tmp_path):
    obj = cube()
    floats = Gltf(export(tmp_path / "a.glb", obj))
    small = Gltf(export(tmp_path / "b.glb", obj, byte_colors=True))
    (primitive,) = small.primitives("Cube")
    assert_close(primitive.colors[0][:, 0], shade(primitive.positions, primitive.normals))
    assert len(floats.data) - len(small.data) == 24 * 4 * 3


def test_faces_that_nodes_added_after_the_bake_stop_the_export(tmp_path):
    obj, tree = cube(), bpy.data.node_groups.new("Join", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    join = tree.nodes.new("GeometryNodeJoinGeometry")
    for kind in ("NodeGroupInput", "GeometryNodeMeshUVSphere"):
        tree.links.new(tree.nodes.new(kind).outputs[0], join.inputs[0])
    tree.links.new(join.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    obj.modifiers.new("Join", "NODES").node_group = tree
    with pytest.raises(RuntimeError, match="would show black"):
        export(tmp_path / "a.glb", obj)


def test_update_exports_the_copies_of_a_file_that_shows_its_layout(tmp_path):
    vertex_ao.bake_to_copy(level(instanced=False), distance=1)
    switch.toggle()
    bpy.data.objects["Roof"].location.x = 40
    assert run_here(save(tmp_path / "level.blend"), "--update", "-o", tmp_path / "a.glb") == 0
    assert floor_shade(tmp_path / "a.glb") == OWN_SHADE[::-1]


@pytest.mark.parametrize("ending", ["blend", "glb"])
@pytest.mark.parametrize("instanced", [False, True])
def test_update_repeats_what_a_blend_file_has_stored(tmp_path, instanced, ending):
    objects = level(instanced)
    vertex_ao.bake_to_copy(objects, distance=1)
    bpy.data.objects["Roof"].location.x = 40
    source, output = save(tmp_path / "level.blend"), tmp_path / f"updated.{ending}"
    assert run_here(source, "--update", "-o", output) == 0
    assert floor_shade(output) == OWN_SHADE[::-1]


def test_update_refuses_what_has_no_stored_bake_and_new_settings(tmp_path, capfd):
    level(instanced=False)
    source, model = save(tmp_path / "level.blend"), save(tmp_path / "level.glb")
    for words, status, reason in (
        ([source], 1, "no stored bake"),
        ([model], 2, "needs a .blend"),
        ([source, "--distance", "2"], 2, "settings that each bake has stored"),
    ):
        assert run_here(*words, "--update", "--in-place") == status
        assert reason in "".join(capfd.readouterr())
