"""A room of kit pieces, built in one of three ways. It runs inside Blender."""

import math

import bpy

PIECES = {
    "tile": "assets/kit_floor_tile.glb",
    "wall": "files/kit_wall.glb",
    "door": "assets/kit_wall_doorway.glb",
    "barrel": "files/kit_barrel.glb",
}
QUARTER = math.pi / 2
# Each piece's places, as x, y and the turn.
PLACES = {
    "tile": [(x, y, 0) for x in (-4, 0, 4) for y in (-4, 0, 4)],
    "wall": [(x, 6, 0) for x in (-4, 0, 4)]
    + [(x, y, QUARTER) for x in (-6, 6) for y in (-4, 0, 4) if (x, y) != (-6, 0)],
    "door": [(-6, 0, QUARTER)],
    "barrel": [(-4.4, 4.4, 0), (4.3, 4.2, 1), (2.4, 4.5, 2), (0.5, -1, 3)],
}


def build_dungeon(folder, way):
    """`folder` holds the pieces' files under their names. All of the room is selected."""
    for name, places in PLACES.items():
        bpy.ops.import_scene.gltf(filepath=f"{folder}/{name}.glb")
        kit = bpy.data.collections.new(name)
        for obj in bpy.context.selected_objects:
            obj.users_collection[0].objects.unlink(obj)
            obj.rotation_mode = "XYZ"
            kit.objects.link(obj)
        {"linked": _link, "instanced": _instance, "scattered": _scatter}[way](kit, places)
    bpy.context.view_layer.update()
    bpy.ops.object.select_all(action="SELECT")
    bpy.context.view_layer.objects.active = bpy.context.selected_objects[0]


def _add(obj, x=0, y=0, turn=0):
    bpy.context.scene.collection.objects.link(obj)
    if not obj.parent:
        obj.location, obj.rotation_euler.z = (x, y, 0), turn
    return obj


def _link(kit, places):
    for place in places:
        made = {obj: _add(obj.copy(), *place) for obj in kit.objects}
        for obj in made.values():
            obj.parent = made.get(obj.parent)


def _instance(kit, places):
    for place in places:
        holder = _add(bpy.data.objects.new(kit.name, None), *place)
        holder.instance_type, holder.instance_collection = "COLLECTION", kit


def _scatter(kit, places):
    points = bpy.data.meshes.new(kit.name)
    points.from_pydata([(x, y, 0) for x, y, _ in places], [], [])
    turns = [angle for *_, turn in places for angle in (0, 0, turn)]
    points.attributes.new("turn", "FLOAT_VECTOR", "POINT").data.foreach_set("vector", turns)
    tree = bpy.data.node_groups.new(kit.name, "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "CollectionInfo", "InputNamedAttribute", "InstanceOnPoints"
    source, turn, spread = (tree.nodes.new(f"GeometryNode{kind}") for kind in kinds)
    source.inputs["Collection"].default_value = kit
    turn.data_type, turn.inputs["Name"].default_value = "FLOAT_VECTOR", "turn"
    tree.links.new(tree.nodes.new("NodeGroupInput").outputs[0], spread.inputs["Points"])
    tree.links.new(source.outputs[0], spread.inputs["Instance"])
    tree.links.new(turn.outputs["Attribute"], spread.inputs["Rotation"])
    tree.links.new(spread.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    _add(bpy.data.objects.new(kit.name, points)).modifiers.new("Scatter", "NODES").node_group = tree
