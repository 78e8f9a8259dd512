"""Runs inside Blender, and executes what real_window.py sends, one piece a turn of the loop."""

import ast
import importlib
import sys
import traceback
from multiprocessing.connection import Connection
from types import SimpleNamespace

import bmesh
import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler

PACKAGE = "bl_ext.user_default.vertex_ao"
C = bpy.context
pointer = [0, 0]
drawn = []
events_go_to = [0]  # which window


def module(name):
    return importlib.import_module(f"{PACKAGE}.{name}")


def session():
    return module("ui.session").session


def window():
    return C.window_manager.windows[0]


def area():
    """The viewport, or the file browser while that has taken its place."""
    return max(window().screen.areas, key=lambda area: (area.type == "VIEW_3D", area.height))


def space():
    return area().spaces.active


def region(kind):
    return next(region for region in area().regions if region.type == kind)


def box(kind):
    return region(kind).x, region(kind).y, region(kind).width, region(kind).height


def middle(kind):
    left, bottom, width, height = box(kind)
    return left + width // 2, bottom + height // 2


def on_screen(position):
    x, y = location_3d_to_region_2d(region("WINDOW"), space().region_3d, position)
    return region("WINDOW").x + int(x), region("WINDOW").y + int(y)


def send(kind, value, *position, **options):
    pointer[:] = position or pointer
    receiver = C.window_manager.windows[events_go_to[0]]
    receiver.event_simulate(kind, value, x=pointer[0], y=pointer[1], **options)


def hovered():
    """The identifier of the operator or the property under the pointer."""
    with C.temp_override(region=region("UI")):
        if bpy.ops.ui.copy_python_command_button.poll():
            bpy.ops.ui.copy_python_command_button()
            return C.window_manager.clipboard.removeprefix("bpy.ops.").partition("(")[0]
        return C.property and C.property[1].rpartition(".")[2]


def draw_marker(panel, _context):
    panel.layout.operator("wm.splash")


class NotingLayout:
    """Passes all on to a real layout, and notes each item. `UILayout.introspect` crashes 5.2."""

    def __init__(self, layout):
        vars(self)["_layout"] = layout

    def __setattr__(self, name, value):
        setattr(self._layout, name, value)

    def __getattr__(self, kind):
        def call(*arguments, **options):
            made = getattr(self._layout, kind)(*arguments, **options)
            if isinstance(made, bpy.types.UILayout):
                return NotingLayout(made)
            setting, text = "", made.bl_rna.name if kind == "operator" else ""
            if kind.startswith("prop"):
                field = arguments[0].bl_rna.properties[setting := arguments[1]]
                text = (field.enum_items[arguments[2]] if kind == "prop_enum" else field).name
            drawn.append((setting, options.get("text", text)))
            return made

        return call if callable(getattr(self._layout, kind)) else getattr(self._layout, kind)


def note_next_drawing(name):
    panel = getattr(bpy.types, f"VERTEX_AO_PT_{name}")
    draw = panel.draw

    def noting(self, context):
        panel.draw = draw
        draw(SimpleNamespace(layout=NotingLayout(self.layout)), context)

    drawn.clear()
    panel.draw = noting
    area().tag_redraw()


def wait_for_vulkan():
    """Reading a texture back waits for all earlier work. False on another back end."""
    if gpu.platform.backend_type_get() != "VULKAN":
        return False
    texture = gpu.types.GPUTexture((1, 1))
    texture.clear(format="FLOAT", value=(0, 0, 0, 0))
    texture.read()
    return True


def later(operator, **properties):
    """For an operator that frees the window which the calling code runs in."""
    bpy.app.timers.register(lambda: operator(**properties) and None)


def show_tab():
    """True once the tab is in front. Blender lists the tabs when it first draws the sidebar."""
    try:
        region("UI").active_panel_category = "Vertex AO"
    except (AttributeError, TypeError):
        return False
    region("UI").tag_redraw()
    return True


def look_at(target, distance, tilt=0.0, turn=0.0):
    view = space().region_3d
    view.view_location, view.view_distance = target, distance
    view.view_rotation = Euler((tilt, 0, turn)).to_quaternion()


def add_grid(name, size, cuts, height=0.0):
    mesh, draft = bpy.data.meshes.new(name), bmesh.new()
    draft.loops.layers.uv.new("UVMap")
    bmesh.ops.create_grid(draft, x_segments=cuts, y_segments=cuts, size=size / 2, calc_uvs=True)
    draft.to_mesh(mesh)
    obj = bpy.data.objects.new(name, mesh)
    obj.location.z = height
    C.scene.collection.objects.link(obj)
    return obj


def clear_scene():
    if C.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    data = bpy.data
    data.batch_remove(
        [*data.objects, *data.meshes, *data.materials, *data.images, *data.collections]
    )
    module("ui.events").forget_file()
    for group in (C.scene.vertex_ao, C.scene.vertex_ao_display):
        for name in type(group).__annotations__:
            group.property_unset(name)


def floor_under_ceiling():
    """The floor reads 0.25. The view is from above it and below the ceiling, looking down."""
    clear_scene()
    floor = add_grid("Floor", 2, 4)
    add_grid("Ceiling", 200, 1, height=10)
    floor.select_set(True)
    C.view_layer.objects.active = floor
    C.scene.vertex_ao.distance = 20
    look_at((0.8, 0, 0), 6)
    space().shading.type = "SOLID"
    space().show_region_ui = space().overlay.show_overlays = True
    bpy.ops.ed.undo_push(message="Scene")


def make_slow():
    """Settings under which the floor takes minutes."""
    floor = bpy.data.objects["Floor"]
    floor.modifiers.new("Dense", "SUBSURF").levels = 5
    panel = C.scene.vertex_ao
    panel.method, panel.rays, panel.threads = "VERTEX", 65536, 1
    bpy.ops.ed.undo_push(message="Slow")


def add_material(color, obj="Floor"):
    material = bpy.data.materials.new("Material")
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = color
    bpy.data.objects[obj].active_material = material
    return material.name


def add_texture(material, color, side=2):
    tree = bpy.data.materials[material].node_tree
    node = tree.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.new("Image", side, side)
    node.image.pixels.foreach_set(np.tile(np.float32(color), side * side))
    tree.links.new(node.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    tree.links.new(node.outputs["Alpha"], tree.nodes["Principled BSDF"].inputs["Alpha"])


def add_sky_and_veil():
    """A Sky Texture, over a ceiling with a procedural alpha. Only Cycles can evaluate either."""
    world = C.scene.world = bpy.data.worlds.new("World")
    if bpy.app.version < (5, 0):
        world.use_nodes = True
    veil = bpy.data.materials[add_material((0, 0, 0, 1), "Ceiling")]
    for block, kind, shader, socket in (
        (world, "ShaderNodeTexSky", "Background", "Color"),
        (veil, "ShaderNodeTexNoise", "Principled BSDF", "Alpha"),
    ):
        tree = block.node_tree
        tree.links.new(tree.nodes.new(kind).outputs[0], tree.nodes[shader].inputs[socket])
    C.scene.vertex_ao.map = "LIGHT"
    bpy.ops.ed.undo_push(message="Sky")


def paint(color, name="AO", obj="Floor"):
    colors = bpy.data.objects[obj].data.color_attributes
    data = (colors.get(name) or colors.new(name, "FLOAT_COLOR", "CORNER")).data
    data.foreach_set("color", np.tile(np.float32(color), len(data)))
    colors.active_color_name = colors.default_color_name = name
    bpy.data.objects[obj].data.update()
    bpy.ops.ed.undo_push(message="Paint")


def mean_color(name="AO", obj="Floor"):
    """None if there is no such attribute."""
    obj = bpy.data.objects[obj]
    if obj.mode == "EDIT":
        draft = bmesh.from_edit_mesh(obj.data).copy()
    else:
        draft = bmesh.new()
        draft.from_mesh(obj.data)
    layer = draft.loops.layers.float_color.get(name)
    if layer is None:
        return None
    return np.mean([loop[layer] for face in draft.faces for loop in face.loops], axis=0).tolist()


def _execute(code):
    *statements, last = ast.parse(code).body
    if not isinstance(last, ast.Expr):
        statements, last = [*statements, last], ast.parse("None").body[0]
    exec(compile(ast.Module(statements, []), "<test>", "exec"), globals())
    return eval(compile(ast.Expression(last.value), "<test>", "eval"), globals())


def _serve():
    if _connection.poll():
        code = _connection.recv()
        try:
            with C.temp_override(window=window(), area=area(), region=region("WINDOW")):
                _connection.send((False, _execute(code)))
        except Exception:
            _connection.send((True, traceback.format_exc()))
    return 0.001


_connection = Connection(int(sys.argv[-1]))
C.preferences.view.show_splash = C.preferences.view.show_tooltips = False
C.preferences.view.use_save_prompt = C.preferences.use_preferences_save = False
C.preferences.view.smooth_view = 0
C.preferences.system.viewport_aa = "OFF"
C.preferences.system.use_overlay_smooth_wire = False
bpy.app.timers.register(_serve, persistent=True)
