"""A small level, and what an artist can do to it with Blender's own tools.

Plates hover over a row of tiles, each at a height of its own, so that nothing intersects and every
misplaced shadow is large.
"""

import bpy
import levels
import scenes
from mathutils import Matrix

COPY = "vertex_ao_copy"
DISTANCE = 1
SLOTS = [0, 2, 4, 6, 12]  # along x. The last is beyond the tiles.
_LOWEST, _STEP = 0.2, 0.06


def height(level):
    return _LOWEST + _STEP * level


def plate(name, **where):
    obj = scenes.cube(name, 1, **where)
    obj.data.transform(Matrix.Diagonal((1.5, 1.5, 0.03, 1)))
    return obj


def build(sorted_into_collections):
    """Returns how many heights are taken."""
    scene = bpy.context.scene
    props = scenes.collection("Props") if sorted_into_collections else None
    tile = scenes.plane("Tile", cuts=3)
    scenes.link("Tile2", tile.data, (2, 0, 0))
    scenes.link("Tile3", tile.data, (4, 0, 0))
    scenes.plane("Floor", cuts=3, location=(6, 0, 0))
    crate = plate("Crate", location=(0, 0, height(0)), collection=props)
    scenes.material(crate, "Wood")
    scenes.link("Twin", crate.data, (6, 0, height(1)), props)
    plate("Shelf", location=(2, 0, height(2)))
    kit = scenes.collection("Kit", linked=False)
    kit.use_fake_user = True
    plate("Board", collection=kit)
    plate("Lid", location=(0, 0.3, 1.5), collection=kit)
    levels.instance(kit, (4, 0, height(3)), "Instance", collection=props)
    if props:
        scene.view_layers.new("Background").layer_collection.children["Props"].exclude = True
        bpy.data.scenes.new("Shot").collection.children.link(props)
    return 4


def copies():
    found = {obj for scene in bpy.data.scenes for obj in scene.objects if COPY in obj}
    return sorted(found, key=lambda obj: obj.name)


def sources_of(copy):
    return [each for each in copy[COPY]["sources"] if each]


def shown():
    bpy.context.view_layer.update()
    return sorted((o for o in bpy.context.scene.objects if o.visible_get()), key=lambda o: o.name)


def duplicate(obj, *, linked):
    scenes.select(obj)
    bpy.ops.object.duplicate(linked=linked)
    return bpy.context.view_layer.objects.active


def delete(obj):
    scenes.select(obj)
    bpy.ops.object.delete()


def _paint(obj, color):
    attribute = obj.data.color_attributes[0]
    attribute.data[0].color = color
    obj.data.update()


def _lift_a_vertex(obj):
    obj.data.vertices[0].co.z += 0.01
    for key in obj.data.shape_keys.key_blocks if obj.data.shape_keys else ():
        key.data[0].co.z += 0.01
    obj.data.update()


def _new_material(obj):
    obj.data.materials.clear()
    scenes.material(obj, "Stone")


def _move_a_uv(obj):
    obj.data.uv_layers[0].uv[0].vector.x += 1
    obj.data.update()


def _paint_another_layer(obj):
    if "Paint" not in obj.data.color_attributes:
        scenes.paint(obj, "Paint", 0.5)
    obj.data.color_attributes["Paint"].data[0].color[0] += 0.125
    obj.data.update()


def _add_a_shape_key(obj):
    for _ in range(2):
        obj.shape_key_add().value = 0


SOURCE_EDITS = {
    "shape key": _add_a_shape_key,
    "vertex": _lift_a_vertex,
    "material": _new_material,
    "uv": _move_a_uv,
    "paint": _paint_another_layer,
    "smooth": lambda obj: obj.data.shade_smooth(),
    "modifier": lambda obj: obj.modifiers.new("Triangles", "TRIANGULATE"),
    "property": lambda obj: obj.__setitem__("weight", obj.get("weight", 0) + 1),
    "shadow": lambda obj: setattr(obj, "visible_shadow", not obj.visible_shadow),
}

# Each edit of a copy, with a way to read what it leaves.
COPY_EDITS = {
    "weights": (
        lambda obj: obj.vertex_groups.new(name="Wind").add([0], 0.7, "REPLACE"),
        lambda obj: "Wind" in obj.vertex_groups and len(obj.data.vertices[0].groups) > 0,
    ),
    "uv name": (
        lambda obj: setattr(obj.data.uv_layers[0], "name", "Lightmap"),
        lambda obj: "Lightmap" in obj.data.uv_layers,
    ),
    "property": (lambda obj: obj.__setitem__("note", 1), lambda obj: "note" in obj),
    "mesh property": (lambda obj: obj.data.__setitem__("lod", 3), lambda obj: "lod" in obj.data),
    "pass index": (lambda obj: setattr(obj, "pass_index", 7), lambda obj: obj.pass_index == 7),
    "action": (lambda obj: obj.keyframe_insert("color"), lambda obj: bool(obj.animation_data)),
    "role": (
        lambda obj: setattr(obj, "vertex_ao_role", "BAKE_ONLY"),
        lambda obj: obj.vertex_ao_role == "BAKE_ONLY",
    ),
    "stroke": (lambda obj: _paint(obj, (0.5, 0.25, 0.125, 1)), lambda obj: _has_stroke(obj)),
}


def _has_stroke(obj):
    """It is still there, or Restore Paint would bring it back."""
    if not obj.data.color_attributes:
        return False
    kept = any("paint" in name or "stroke" in name for name in obj.data.attributes.keys())  # noqa: SIM118
    return kept or any(each.data[0].color[2] == 0.125 for each in obj.data.color_attributes)
