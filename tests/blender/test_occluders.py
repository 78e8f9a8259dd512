"""What shades a floor: it reads 0.25 under a ceiling that casts, and 1 under one that does not."""

import bpy
import pytest
import scenes
from checks import named, near
from scenes import UNDER_CEILING, ao

from vertex_ao import BakeError, bake
from vertex_ao.hosts.blender.data.view_layer import layer_objects
from vertex_ao.hosts.blender.layout.pairing import Layout
from vertex_ao.hosts.blender.read.gather import gather, gather_as_shown
from vertex_ao.hosts.blender.select.choice import choose
from vertex_ao.hosts.blender.select.plan import Recipient
from vertex_ao.model.settings import Settings

SHADED, OPEN = near(UNDER_CEILING), near(1)


def floor_reads(*also, **settings):
    floor = bpy.data.objects.get("Floor") or scenes.plane("Floor")
    bake([floor, *also], distance=1, **settings)
    return ao(floor)


def _layer(collection):
    return bpy.context.view_layer.layer_collection.children[collection.name]


HIDING = {
    "eye": lambda obj, _: obj.hide_set(True),
    "viewport": lambda obj, _: setattr(obj, "hide_viewport", True),
    "render": lambda obj, _: setattr(obj, "hide_render", True),
    "wire": lambda obj, _: setattr(obj, "display_type", "WIRE"),
    "bounds": lambda obj, _: setattr(obj, "display_type", "BOUNDS"),
    "collection eye": lambda _, home: setattr(_layer(home), "hide_viewport", True),
    "collection viewport": lambda _, home: setattr(home, "hide_viewport", True),
    "collection render": lambda _, home: setattr(home, "hide_render", True),
    "excluded": lambda _, home: setattr(_layer(home), "exclude", True),
}


def _hidden_ceiling(how, kind="mesh"):
    """A ceiling that is in reach only once its modifier has run."""
    home = scenes.collection("Home")
    if kind == "curve":
        obj = _curve_ceiling(collection=home)
    else:
        obj = scenes.ceiling(height=5.5, collection=home)
        lowered = obj.modifiers.new("Lower", "DISPLACE")
        lowered.direction, lowered.mid_level, lowered.strength = "Z", 0, -5
    bpy.context.view_layer.update()
    HIDING[how](obj, home)
    return obj


def _curve_ceiling(**where):
    curve = bpy.data.curves.new("Curve", "CURVE")
    curve.dimensions, curve.fill_mode = "2D", "BOTH"
    outline = curve.splines.new("POLY")
    outline.points.add(3)
    outline.points.foreach_set("co", [9, 9, 0, 1, -9, 9, 0, 1, -9, -9, 0, 1, 9, -9, 0, 1])
    outline.use_cyclic_u = True
    return scenes.link("Curve", curve, (0, 0, 0.5), **where)


@pytest.mark.parametrize("kind", ["mesh", "curve"])
@pytest.mark.parametrize("how", HIDING)
def test_hidden_objects_cast_only_from_a_named_collection(how, kind):
    obj = _hidden_ceiling(how, kind)
    assert floor_reads() == OPEN
    before = (obj.hide_viewport, obj.hide_get(), obj.visible_get(), obj.users_collection)
    assert floor_reads(occluders="COLLECTION", occluder_collection="Home") == SHADED
    assert (obj.hide_viewport, obj.hide_get(), obj.visible_get(), obj.users_collection) == before
    assert bpy.data.collections.keys() == ["Home"]


def test_a_collection_stands_in_for_the_baked_object():
    stand_in = scenes.collection("High", linked=False)
    scenes.ceiling(height=0.8, collection=stand_in)
    low = scenes.join(scenes.plane("Low"), scenes.ceiling())
    bake([low], distance=1, occluders="COLLECTION", occluder_collection="High")
    assert ao(low)[:4] == near(0.64)


@pytest.mark.parametrize("name", ["", "Missing"])
def test_an_unknown_collection_is_refused(name):
    with pytest.raises(BakeError, match=r"(?i)no collection"):
        floor_reads(occluders="COLLECTION", occluder_collection=name)


def test_selected_and_self():
    ceiling, curve = scenes.ceiling(), _curve_ceiling()
    assert floor_reads(occluders="SELECTED") == OPEN
    assert floor_reads(ceiling, occluders="SELECTED") == SHADED
    assert floor_reads(curve, occluders="SELECTED") == SHADED
    assert floor_reads(ceiling, occluders="SELF") == OPEN
    both = scenes.join(bpy.data.objects["Floor"], ceiling)
    assert floor_reads(occluders="SELF")[:4] == SHADED
    assert len(ao(both)) == 8


def test_an_object_that_casts_no_shadows():
    scenes.ceiling().visible_shadow = False
    assert floor_reads() == OPEN


def test_a_baked_object_that_does_not_render_shades_only_itself():
    shelter = scenes.join(scenes.plane("Shelter", location=(3, 0, 0)), scenes.ceiling())
    shelter.hide_render = True
    assert floor_reads(shelter) == OPEN
    assert ao(shelter)[:4] == SHADED


def test_a_hidden_object_that_a_script_names_is_baked_as_if_shown():
    obj = _hidden_ceiling("viewport")
    scenes.plane(size=50)
    bake([obj], distance=1)
    assert ao(obj) == SHADED
    assert obj.hide_viewport


def test_text_casts():
    text = bpy.data.curves.new("Text", "FONT")
    text.body, text.size, text.align_x, text.align_y = "I", 200, "CENTER", "CENTER"
    obj = scenes.link("Text", text, (0, 0, 0.5))
    bpy.context.view_layer.update()
    corners = [vertex.co for vertex in obj.to_mesh().vertices]
    obj.location.x = -sum(corner.x for corner in corners) / len(corners)
    assert floor_reads() == SHADED


def test_fog_casts_nothing():
    fog = scenes.cube(size=20, location=(0, 0, 10.5))
    tree = scenes.material(fog).node_tree
    assert floor_reads() == SHADED
    output = tree.get_output_node("ALL")
    tree.links.remove(output.inputs["Surface"].links[0])
    tree.links.new(tree.nodes.new("ShaderNodeVolumeScatter").outputs[0], output.inputs["Volume"])
    scenes.link("Volume", bpy.data.volumes.new("Volume"))
    assert floor_reads() == OPEN


def _collection_instance(*names):
    kit = scenes.collection("Kit", linked=False)
    parts = [scenes.ceiling(name, height=-4, collection=kit) for name in names]
    instancer = scenes.link("Instancer", location=(0, 0, 4.5))
    instancer.instance_type, instancer.instance_collection = "COLLECTION", kit
    return instancer, parts


def test_collection_instances_follow_both_the_instancer_and_the_source():
    instancer, (part,) = _collection_instance("Part")
    assert floor_reads() == SHADED
    for obj in (instancer, part):
        obj.hide_render = True
        assert floor_reads() == OPEN
        obj.hide_render = False
    part.name = "UCX_Part"
    assert floor_reads() == OPEN


def test_a_chosen_collection_instance_is_named_unless_its_source_is_baked():
    instancer, parts = _collection_instance("Part")
    floor = scenes.plane("Floor")
    assert named(bake([floor, instancer]).skipped, "collection instance") == {"Instancer"}
    assert not named(bake([floor, instancer, *parts]).skipped, "collection instance")


def test_what_has_just_left_the_view_layer_is_not_listed():
    floor, gone, deleted = (scenes.plane(name) for name in ("Floor", "Gone", "Deleted"))
    bpy.context.view_layer.update()
    gone.users_collection[0].objects.unlink(gone)
    bpy.data.objects.remove(deleted)
    assert layer_objects() == [floor]


def test_an_instanced_collection_that_is_disabled_for_render_casts_nothing():
    instancer, (part,) = _collection_instance("Part")
    outer = scenes.collection("Outer", linked=False)
    outer.children.link(instancer.instance_collection)
    instancer.instance_collection = outer
    for collection in (outer, *outer.children):
        assert floor_reads() == SHADED
        collection.hide_render = True
        assert floor_reads() == OPEN
        collection.hide_render = False
    outer.children[0].hide_render = True
    outer.objects.link(part)
    assert floor_reads() == SHADED


@pytest.mark.parametrize(
    ("name", "value"), [("hide_render", True), ("visible_shadow", False), ("name", "UCX_Inner")]
)
def test_an_instancer_inside_an_instance_follows_the_rules(name, value):
    instancer, _ = _collection_instance("Part")
    outer = scenes.collection("Outer", linked=False)
    inner = scenes.link("Inner", collection=outer)
    inner.instance_type, inner.instance_collection = "COLLECTION", instancer.instance_collection
    instancer.instance_collection = outer
    assert floor_reads() == SHADED
    setattr(inner, name, value)
    assert floor_reads() == OPEN


def test_only_the_most_detailed_instanced_level_casts():
    _, (detailed, _coarse) = _collection_instance("Rock_LOD0", "Rock_LOD1")
    detailed.location.z += 0.3
    assert floor_reads() == near(0.64)


def _scatter(source, count=1):
    """Geometry Nodes that put instances of `source` in a row, at height 0.5."""
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    kinds = "MeshLine", "ObjectInfo", "InstanceOnPoints"
    line, info, placer = (tree.nodes.new(f"GeometryNode{kind}") for kind in kinds)
    line.inputs["Count"].default_value = count
    line.inputs["Offset"].default_value = (30, 0, 0)
    info.inputs["Object"].default_value = source
    tree.links.new(line.outputs[0], placer.inputs["Points"])
    tree.links.new(info.outputs["Geometry"], placer.inputs["Instance"])
    tree.links.new(placer.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    scatter = scenes.link("Scatter", bpy.data.meshes.new("Empty"), (0, 0, 0.5))
    scatter.modifiers.new("Scatter", "NODES").node_group = tree
    return scatter


def test_geometry_nodes_instances_cast_and_share_one_mesh():
    source = scenes.ceiling(height=50)
    source.hide_render = True
    _scatter(source, count=100)
    assert floor_reads() == SHADED
    bpy.context.view_layer.update()
    settings = Settings(distance=1e30)
    choice = choose(Layout(), [bpy.data.objects["Floor"]], settings, Recipient.IN_PLACE)
    placements = gather(choice, settings).placements
    assert len(placements) == 101
    assert len({id(placement.mesh) for placement in placements}) == 2


def test_a_scatter_inside_an_instanced_collection_casts():
    source = scenes.ceiling(height=50)
    source.hide_render = True
    scatter, kit = _scatter(source), scenes.collection("Kit", linked=False)
    bpy.context.scene.collection.objects.unlink(scatter)
    kit.objects.link(scatter)
    instancer = scenes.link("Instancer")
    instancer.instance_type, instancer.instance_collection = "COLLECTION", kit
    assert floor_reads() == SHADED


def test_particles_cast_and_a_hidden_emitter_does_not():
    emitter = scenes.plane("Emitter", size=0.001, location=(0, 0, 0.5))
    hair = emitter.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings
    hair.count, hair.frame_start, hair.frame_end, hair.physics_type = 1, 0, 0, "NO"
    hair.render_type, hair.particle_size = "OBJECT", 1
    hair.use_rotations, hair.rotation_mode = True, "GLOB_X"
    hair.instance_object = scenes.ceiling(height=50)
    hair.use_rotation_instance = True
    assert floor_reads() == SHADED
    hair.instance_object = scenes.cube(size=0.001, location=(0, 0, 50))
    emitter.scale = (20_000, 20_000, 1)
    assert floor_reads() == SHADED
    emitter.show_instancer_for_render = False
    assert floor_reads() == OPEN


@pytest.mark.parametrize("instanced", [False, True])
def test_an_occluder_in_edit_mode_casts_as_edited(instanced):
    ceiling = scenes.ceiling(height=0.9)
    if instanced:
        ceiling.location.z = 50
        _scatter(ceiling).location.z = 0.9
    scenes.plane("Floor")
    scenes.select(ceiling)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.transform.translate(value=(0, 0, -0.4))
    assert floor_reads() == SHADED
    assert ceiling.mode == "EDIT"


def test_occluders_out_of_reach_are_not_read():
    floor, _ = scenes.floor_and_ceiling()
    assert len(gather_as_shown([floor], Settings(distance=0.4)).placements) == 1
    assert len(gather_as_shown([floor], Settings(distance=0.4, offset=0.2)).placements) == 2
    assert len(gather_as_shown([floor], Settings(distance=0.4, method="VIEWPOINT")).placements) == 2


@pytest.mark.parametrize(
    ("role", "is_baked", "casts"),
    [
        ("AUTO", True, True),
        ("BAKE_AND_CAST", True, True),
        ("CAST_ONLY", False, True),
        ("BAKE_ONLY", True, False),
        ("IGNORE", False, False),
    ],
)
def test_roles(role, is_baked, casts):
    floor, ceiling = scenes.floor_and_ceiling()
    scenes.set_role(ceiling, role)
    report = bake([floor, ceiling], distance=1)
    assert ao(floor) == (SHADED if casts else OPEN)
    assert ("AO" in ceiling.data.attributes) == is_baked
    assert named(report.skipped, "role") == (set() if is_baked else {"Ceiling"})


@pytest.mark.parametrize("how", [how for how in HIDING if how != "excluded"])
def test_a_casting_role_overrides_visibility_name_and_selection(how):
    obj = _hidden_ceiling(how)
    obj.name, obj.visible_shadow = "UCX_Ceiling", False
    scenes.set_role(obj, "CAST_ONLY")
    assert floor_reads() == SHADED
    assert floor_reads(occluders="SELECTED") == SHADED
    assert floor_reads(occluders="SELF") == OPEN


def test_the_registered_role_is_the_stored_one(registered):
    scenes.ceiling().vertex_ao_role = "IGNORE"
    assert floor_reads() == OPEN


def test_transparency_can_be_turned_off():
    glass = scenes.material(scenes.ceiling())
    glass.node_tree.nodes["Principled BSDF"].inputs["Alpha"].default_value = 0.4
    assert floor_reads() == near(1 - 0.4 * (1 - UNDER_CEILING))
    assert floor_reads(transparency=False) == SHADED


def test_objects_that_share_a_mesh_keep_their_own_materials():
    solid = scenes.ceiling(height=0.8)
    glass = scenes.material(solid).copy()
    glass.node_tree.nodes["Principled BSDF"].inputs["Alpha"].default_value = 0
    slot = scenes.link("Clear", solid.data, (0, 0, 0.5)).material_slots[0]
    slot.link, slot.material = "OBJECT", glass
    assert floor_reads() == near(0.64)
