"""Whatever shows faces gets a baked copy, which stands in for it."""

import bpy
import levels
import numpy as np
import pytest
import scenes
from checks import named, near
from levels import shown_shade
from scenes import UNDER_CEILING, ao

from vertex_ao import BakeError, bake, bake_to_copy
from vertex_ao.hosts.blender.bake import Bake, Recipient
from vertex_ao.hosts.blender.select import limits
from vertex_ao.model.settings import Settings

OWN_SHADE = {0: [near(UNDER_CEILING)], 40: [near(1)]}


def from_button(objects, **settings):
    return Bake(objects, Settings(distance=1, **settings), Recipient.AUTO).finish()


def objects_of(report):
    return [bpy.data.objects[name] for name in report.baked]


@pytest.mark.parametrize("join", [False, True])
@pytest.mark.parametrize("way", levels.WAYS)
def test_each_way_of_building_gets_its_own_shadows(way, join):
    scenes.ceiling()
    layout = way()
    report = bake_to_copy(layout, distance=1, join=join)
    assert shown_shade() == OWN_SHADE
    assert len(report.baked) == (1 if join else 2)
    assert not report.skipped
    assert all(obj.hide_render for obj in layout)


@pytest.mark.parametrize("way", levels.WAYS[1:])
def test_the_button_copies_what_cannot_hold_a_result_and_a_script_names_it(way):
    scenes.ceiling()
    layout, floor = way(), scenes.plane("Floor", location=(80, 0, 0))
    skipped = bake([*layout, floor], distance=1, children=False).skipped
    assert named(skipped, "Bake to Copy") == {obj.name for obj in layout}
    report = from_button([*layout, floor], children=False)
    assert shown_shade() == OWN_SHADE | {80: [near(1)]}
    assert named(report.notes, "baked copy") == {obj.name for obj in layout}
    assert "Floor" in report.baked


def test_instances_from_a_library(tmp_path):
    made = levels.kit()
    bpy.data.libraries.write(str(tmp_path / "kit.blend"), {made})
    bpy.data.batch_remove([made, *made.objects, *bpy.data.meshes])
    with bpy.data.libraries.load(str(tmp_path / "kit.blend"), link=True) as (_, loaded):
        loaded.collections = ["Kit"]
    scenes.ceiling()
    (kit,) = loaded.collections
    beside = scenes.link("Beside", kit.objects[0].data, (80, 0, 0))
    from_button([beside, *(levels.instance(kit, spot) for spot in levels.SPOTS)])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))
    assert shown_shade() == OWN_SHADE | {80: [near(1)]}


def test_text():
    text = scenes.link("Sign", bpy.data.curves.new("Sign", "FONT"))
    text.data.body = "AO"
    scenes.ceiling()
    (copy,) = objects_of(from_button([text]))
    assert (copy.name, ao(copy).mean()) == ("Sign_AO", near(UNDER_CEILING))


def joined_with_a_ball():
    block = scenes.cube(size=0.5)
    tree, start, end = levels.node_modifier(block)
    join = tree.nodes.new("GeometryNodeJoinGeometry")
    for socket in (start, tree.nodes.new("GeometryNodeMeshUVSphere").outputs[0]):
        tree.links.new(socket, join.inputs[0])
    tree.links.new(join.outputs[0], end)
    return block


def cut_by_a_remeshed_cutter():
    block, cutter = scenes.cube("Cube"), scenes.ball("Cutter", location=(1, 1, 1))
    cutter.modifiers.new("Remesh", "REMESH").mode = "SMOOTH"
    cutter.hide_render, cutter.display_type = True, "WIRE"
    block.modifiers.new("Cut", "BOOLEAN").object = cutter
    return block


@pytest.mark.parametrize("build", [joined_with_a_ball, cut_by_a_remeshed_cutter])
def test_faces_that_would_show_black_go_to_a_copy(build):
    if build is cut_by_a_remeshed_cutter and bpy.app.version < (5, 1):
        pytest.skip("this Blender makes such faces white")
    block = build()
    with pytest.raises(BakeError, match=r"Cube: .*black"):
        bake([block])
    assert not block.data.color_attributes
    (copy,) = objects_of(from_button([block], occluders="SELF"))
    assert np.quantile(ao(copy), 0.1) > 0.5


def test_linked_duplicates_stay_shared_and_the_report_offers_copies():
    scenes.ceiling()
    tiles = levels.linked()
    (note,) = from_button(tiles).notes
    assert (ao(tiles[0]), tiles[0].data) == (near(1), tiles[1].data)
    assert (note.objects, note.fixes[0].operator) == (
        ("Tile", "Tile.001"),
        "object.bake_vertex_ao_to_copy",
    )
    tiles[0].location.x = 30
    assert not from_button(tiles).notes


def test_names_hierarchy_materials_and_properties():
    kit = levels.kit()
    tile = kit.objects[0]
    stone, tile["surface"] = scenes.material(tile), "stone"
    hull = scenes.cube("UCX_Tile", collection=kit)
    lamp = scenes.link("Lamp", bpy.data.lights.new("Lamp", "POINT"), (0, 0, 1), kit)
    hull.parent = lamp.parent = tile
    holder = levels.instance(kit, (5, 0, 0))
    holder["door"], holder.rotation_euler.x, holder.scale = 7, 1, (1, 2, -1)
    report = bake_to_copy([holder], distance=1)
    found = {name: bpy.data.objects[name] for name in report.copies}
    assert {name: obj.parent and obj.parent.name for name, obj in found.items()} == {
        "Holder_AO": None,
        "Tile_AO": "Holder_AO",
        "UCX_Tile_AO": "Tile_AO",
        "Lamp_AO": "Tile_AO",
    }
    assert report.baked == ("Tile_AO",)
    assert (found["Holder_AO"]["door"], found["Tile_AO"]["surface"]) == (7, "stone")
    assert (found["Tile_AO"].active_material, found["Lamp_AO"].data) == (stone, lamp.data)
    assert ao(found["Tile_AO"]) == near(1)
    assert found["Lamp_AO"].matrix_world.translation[:] == near((5, np.sin(1), -np.cos(1)), 1e-5)
    assert found["Tile_AO"]["vertex_ao_copy"]["sources"][0] == holder


def test_a_collision_hull_follows_its_object():
    wall, hull = scenes.cube("Wall"), scenes.cube("UCX_Wall", size=2.2)
    hull.parent = wall
    report = bake_to_copy([wall], distance=1)
    assert bpy.data.objects["UCX_Wall_AO"].parent.name == "Wall_AO"
    assert (report.baked, hull.visible_get()) == (("Wall_AO",), False)
    assert ao(objects_of(report)[0]) == near(1)


@pytest.mark.parametrize("join", [False, True])
def test_levels_of_detail_in_an_instance_do_not_shade_each_other(join):
    kit = scenes.collection("Kit", linked=False)
    for level in range(2):
        scenes.ball(f"Rock_LOD{level}", 1 - level / 20, 3 - level, collection=kit)
    copies = objects_of(bake_to_copy([levels.instance(kit)], distance=1, join=join))
    assert [copy.name for copy in copies] == ["Rock_AO_LOD0", "Rock_AO_LOD1"]
    assert min(ao(copy).min() for copy in copies) > 0.98


def test_copies_whose_values_agree_share_a_mesh():
    scenes.ceiling()
    report = bake_to_copy(
        [levels.scatter(levels.kit().objects[0], [(x, 0, 0) for x in range(0, 200, 40)])],
        distance=1,
    )
    assert sorted(mesh.users for mesh in {obj.data for obj in objects_of(report)}) == [1, 4]


def test_a_scatter_shades_its_own_ground():
    ground = scenes.plane("Ground", 0.5)
    tree, start, end = levels.node_modifier(ground)
    source = tree.nodes.new("GeometryNodeObjectInfo")
    source.inputs["Object"].default_value = scenes.ceiling(collection=scenes.collection("K", False))
    source.inputs["As Instance"].default_value, source.transform_space = True, "RELATIVE"
    join = tree.nodes.new("GeometryNodeJoinGeometry")
    for socket in (start, source.outputs["Geometry"]):
        tree.links.new(socket, join.inputs[0])
    tree.links.new(join.outputs[0], end)
    assert from_button([ground]).baked == ("Ground_AO", "Ceiling_AO")
    assert ao(bpy.data.objects["Ground_AO"]) == near(UNDER_CEILING)


def test_too_many_instances_are_refused_with_the_way_out():
    spots = [(x, 0, 0) for x in range(limits.MOST_COPIES + 1)]
    grass = levels.scatter(levels.kit().objects[0], spots)
    with pytest.raises(BakeError, match=r"Scatter: 20,001 instances.*Join by Material"):
        bake_to_copy([grass], distance=1)
    report = from_button([grass, scenes.plane("Floor", location=(9, 0, -0.5))])
    assert (report.baked, named(report.skipped, "Cast Only")) == (("Floor",), {"Scatter"})
    assert ao(bpy.data.objects["Floor"]).max() < 0.5


def corner_table(objects):
    """Each corner's material, place, normal, UV and paint in the world, in one order."""
    rows = []
    for obj in objects:
        mesh, turn = obj.data, obj.matrix_world.to_3x3().inverted().transposed()
        paint = mesh.color_attributes.get("Paint")
        for face in mesh.polygons:
            for corner in face.loop_indices:
                vertex = mesh.loops[corner].vertex_index
                color = (
                    paint.data[vertex if paint.domain == "POINT" else corner].color
                    if paint
                    else (1,) * 4
                )
                rows.append([
                    len(mesh.materials[face.material_index].name),
                    *(obj.matrix_world @ mesh.vertices[vertex].co),
                    *(turn @ face.normal).normalized(),
                    *(turn @ mesh.corner_normals[corner].vector).normalized(),
                    *mesh.uv_layers[0].uv[corner].vector,
                    *color,
                ])  # fmt: skip
    table = np.array(rows)
    return table[np.lexsort((table[:, :7] + 0.01234).round(1).T)]


@pytest.mark.parametrize("custom_normals", [False, True])
def test_a_join_keeps_every_corner_as_it_was(custom_normals):
    block, rock = scenes.cube("Block"), scenes.ball("Rock", subdivisions=1, location=(0, 5, 0))
    wood, _ = scenes.material(block, "Wood"), scenes.material(block, "Stone")
    block.data.polygons[2].material_index = 1
    rock.data.materials.append(wood)
    rock.data.uv_layers[0].name = "Other name"
    scenes.paint(block, "Paint", domain="POINT")
    if custom_normals:
        rock.data.normals_split_custom_set(
            [np.add(c.vector, (0, 0, 0.3)) for c in rock.data.corner_normals]
        )
    mirrored = scenes.link("Mirrored", block.data, (5, 0, 0))
    mirrored.scale, mirrored.rotation_euler.z = (-1, 2, 1), 0.5
    bpy.context.view_layer.update()
    before = corner_table([block, rock, mirrored])
    copies = objects_of(bake_to_copy([block, rock, mirrored], distance=1, join=True))
    assert sorted(copy.name for copy in copies) == ["Stone_AO", "Wood_AO"]
    assert not any(copy.data.validate() for copy in copies)
    np.testing.assert_allclose(corner_table(copies), before, atol=2e-3)


def test_a_join_takes_the_mask_and_leaves_what_moves_apart():
    scenes.ceiling()
    still, moving = scenes.plane("Still"), scenes.plane("Moving", location=(3, 0, 0))
    for obj in (still, moving):
        obj.vertex_groups.new(name="Mask").add(range(4), 0.5, "REPLACE")
    moving.keyframe_insert("location")
    report = bake_to_copy([still, moving], distance=1, join=True, mask="Mask")
    assert sorted(report.baked) == ["Joined_AO", "Moving_AO"]
    assert [ao(obj).mean() for obj in objects_of(report)] == near([0.625] * 2)
