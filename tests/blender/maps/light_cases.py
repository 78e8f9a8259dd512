"""Ways to shade a scene. Each lights a floor that is 2 across and lies at the origin."""

import math
import tempfile
from pathlib import Path

import bpy
import levels
import numpy as np
import pytest
import scenes
from lit_scenes import lamp
from shaders import Nodes, Shader, image

CASES = {}
RED, BLUE, DARK = (1, 0.1, 0.1, 1), (0.1, 0.2, 1, 1), (0.1, 0.1, 0.1, 1)
UP = (math.pi, 0, 0)
IES = """IESNA:LM-63-2002
TILT=NONE
1 -1 1 5 3 1 2 0 0 0
1 1 100
0 20 45 70 90
0 90 180
90 60 10 5 0
90 40 30 5 0
90 90 90 40 0
"""


def case(build):
    CASES[build.__name__.replace("_", " ")] = build
    return build


def panel(size=2, at=(0, 0, 1.5), cuts=1):
    return Shader(scenes.plane("Panel", size, cuts, flip=True, location=at))


def the_panel():
    return bpy.data.objects["Panel"]


def show(nodes, kind, *inputs, **properties):
    nodes.feed(nodes.surface, nodes.node(kind, *inputs, **properties))


def glow(nodes, color, strength=5):
    show(nodes, "Emission", color, strength)


def sky(color=None, strength=1):
    bpy.context.scene.world = bpy.data.worlds.new("World")
    nodes = Nodes(bpy.context.scene.world)
    show(nodes, "Background", color(nodes) if callable(color) else color, strength)
    return nodes


def bulb(at=(0, 0, 2), energy=100, kind="POINT", **values):
    return lamp(kind, at, energy=energy, **values)


def uplight():
    return lamp("AREA", (0, 0, 1), UP, energy=100)


def picture(nodes, colors, kind="TexImage", vector=None, **options):
    made = image(np.ones(np.shape(colors)[:2]), colors, **options)
    return nodes.node(kind, vector, image=made)


def mark(side, size, value=1.0):
    colors = np.zeros((side, side, 3), np.float32)
    colors[side // 5 : side // 5 + size, side // 5 : side // 5 + size] = value
    return colors


def ramp(nodes, vector, axis=0):
    """Red on one side of 0 and blue on the other."""
    along = nodes.node("SeparateXYZ", vector).outputs[axis]
    return nodes.node("MixRGB", nodes.node("Math", along, 0, operation="GREATER_THAN"), RED, BLUE)


def by_ray(nodes, ray, otherwise, then):
    show(nodes, "MixShader", nodes.node("LightPath").outputs[ray], otherwise, then)


# Worlds


@case
def sky_texture():
    sky(lambda s: s.node("TexSky", sun_elevation=0.6, sun_rotation=1), 0.1)
    panel(1, (0.8, 0.5, 0.6))


@case
def sky_texture_with_a_tiny_sun():
    sky(lambda s: s.node("TexSky", sun_elevation=1.3, sun_size=0.002), 0.02)


@case
def turned_environment_with_a_sun_of_one_texel():
    def color(s):
        colors = np.full((512, 1024, 3), 0.05, np.float32)
        colors[400, 300] = 100_000
        turn = s.node("Mapping", s.node("TexCoord"), None, (0.5, 0.3, 2))
        return picture(s, colors, "TexEnvironment", turn, float_buffer=True)

    sky(color)
    bpy.context.scene.world.cycles.sampling_method = "MANUAL"
    bpy.context.scene.world.cycles.sample_map_resolution = 2048


@case
def gradient_world():
    sky(lambda s: ramp(s, s.node("TexCoord"))), panel(1, (0, 0, 0.4))


@case
def world_with_a_backdrop_for_the_camera():
    s = sky()
    by_ray(s, "Is Camera Ray", s.node("Background", RED), s.node("Background", BLUE))


@case
def world_hidden_from_diffuse_rays():
    sky(RED), bulb()
    bpy.context.scene.world.cycles_visibility.diffuse = False


@case
def world_override():
    sky(RED)
    bpy.context.view_layer.world_override = bpy.context.scene.world
    sky(BLUE)


# Lamps


@case
def blackbody_sun():
    s = Nodes(lamp("SUN", energy=2).data)
    glow(s, s.node("Blackbody", 3000), 1)


@case
def ies_lamp():
    s = Nodes(lamp("POINT", (0, 0, 1), (0.2, 0, 0.5), energy=10).data)
    text = bpy.data.texts.new("Profile")
    text.write(IES)
    glow(s, RED, s.node("TexIES", ies=text))


@case
def spot_with_a_gobo():
    s = Nodes(lamp("SPOT", (0, 0, 2), (0, 0, 1), energy=300, spot_size=1.2).data)
    glow(s, ramp(s, s.node("TexCoord").outputs["Normal"]), 1)


@case
def textured_area_lamp():
    s = Nodes(bulb(kind="AREA", energy=50, size=0.3).data)
    glow(
        s, picture(s, [[RED[:3], BLUE[:3]]], vector=s.node("NewGeometry").outputs["Parametric"]), 1
    )


def falloff(output, smooth):
    s = Nodes(bulb((0.5, 0, 2.5), energy=20).data)
    glow(s, None, s.node("LightFalloff", 2, smooth).outputs[output])


CASES["smooth falloff"] = lambda: falloff("Quadratic", 3) or bulb(energy=10)
CASES["linear falloff"] = lambda: falloff("Linear", 0)
CASES["constant falloff"] = lambda: falloff("Constant", 1)


def link(emitter, kind, obj, state):
    collection = scenes.collection("Linked", linked=False)
    collection.objects.link(obj)
    collection.collection_objects[0].light_linking.link_state = state
    setattr(emitter.light_linking, kind, collection)


@case
def lamps_linked_to_receivers():
    floor, other = bpy.data.objects["Floor"], scenes.cube(location=(9, 0, 0))
    link(bulb(color=(1, 0, 0)), "receiver_collection", floor, "EXCLUDE")
    link(bulb(color=(0, 1, 0)), "receiver_collection", other, "INCLUDE")
    link(bulb(color=(0, 0, 1)), "receiver_collection", floor, "INCLUDE")


@case
def lamp_that_a_blocker_is_unlinked_from():
    panel(), link(bulb(), "blocker_collection", the_panel(), "EXCLUDE")


@case
def emitter_linked_to_another_receiver():
    glow(panel(), RED), bulb((0, 0, 1), 10)
    link(the_panel(), "receiver_collection", bpy.data.objects["Floor"], "EXCLUDE")


# Emission


@case
def mask_on_emission_strength():
    s = panel()
    s.feed(s.principled.inputs["Emission Color"], (20, 20, 20, 1))
    s.feed(s.principled.inputs["Emission Strength"], picture(s, mark(64, 16)))


@case
def small_mark_in_a_large_map_of_emission():
    s = panel(0.25, (0.5, 0.5, 0.7))
    glow(s, picture(s, mark(2048, 3)), 40)
    for each in the_panel().data.uv_layers[0].uv:  # an island of an atlas
        each.vector = [(2048 // 5 + 3 * uv) / 2048 for uv in each.vector]
    s.tree.nodes["Image Texture"].interpolation = "Closest"


@case
def udim_tiles():
    s, folder = panel(at=(0, 0, 0.7)), Path(tempfile.mkdtemp(dir=bpy.app.tempdir))
    for number, color in (1001, RED), (1002, BLUE):
        image(np.ones((8, 8)), color[:3]).save(filepath=str(folder / f"tile.{number}.png"))
    tiled = bpy.data.images.load(str(folder / "tile.1001.png"))
    tiled.source, tiled.filepath = "TILED", str(folder / "tile.<UDIM>.png")
    if len(tiled.tiles) == 1:
        tiled.tiles.new(1002)
    glow(s, s.node("TexImage", image=tiled), 2)
    for each in the_panel().data.uv_layers[0].uv:
        each.vector.x *= 2


@case
def box_projection_on_a_turned_mesh_without_uvs():
    crate = scenes.cube(size=1, location=(0, 0, 1.1))
    crate.rotation_euler = (1.2, 0.3, 0.4)
    crate.data.uv_layers.remove(crate.data.uv_layers[0])
    s = Shader(crate)
    node = picture(s, [[RED[:3], BLUE[:3]]], vector=s.node("TexCoord").outputs["Generated"])
    node.projection, node.interpolation = "BOX", "Closest"
    glow(s, node)


@case
def object_coordinates_on_a_mirrored_monkey():
    monkey = scenes.monkey(location=(0, 0, 0.9))
    monkey.scale, s = (-0.7, 0.7, 0.5), Shader(monkey)
    glow(s, ramp(s, s.node("TexCoord").outputs["Object"]), 2)


@case
def coordinates_of_another_object():
    s, empty = panel(at=(0, 0, 0.7)), scenes.link("Empty", location=(0.5, 0, 0))
    glow(s, ramp(s, s.node("TexCoord", object=empty).outputs["Object"]), 2)


def linked_panels():
    s = panel(0.8, (-0.6, 0, 0.6))
    return s, scenes.link("Twin", the_panel().data, (0.6, 0, 0.6))


@case
def world_position_on_linked_duplicates():
    s, _ = linked_panels()
    glow(s, ramp(s, s.node("NewGeometry").outputs["Position"]))


@case
def object_info_on_linked_duplicates():
    s, twin = linked_panels()
    the_panel().color, twin.color, info = RED, BLUE, s.node("ObjectInfo")
    glow(s, info.outputs["Color"], s.node("Math", info.outputs["Random"], 8, operation="MULTIPLY"))


@case
def custom_property_on_instances():
    s, kit = panel(0.8, (0, 0, 0.6)), scenes.collection("Kit", linked=False)
    the_panel()["tint"] = BLUE
    glow(s, s.node("Attribute", attribute_type="OBJECT", attribute_name="tint"))
    kit.objects.link(the_panel())
    levels.instance(kit).location.x = 1


@case
def procedural_emission_beside_a_plain_slot():
    plain = panel(at=(0, 0, 0.7), cuts=2)
    glow(plain, RED, 1)
    s = Shader(the_panel())
    glow(s, s.node("TexVoronoi").outputs["Color"])
    the_panel().data.polygons[2].material_index = 1


@case
def painted_mask_on_emission():
    s = panel(at=(0, 0, 0.7), cuts=3)
    scenes.paint(the_panel(), "Mask", domain="POINT")
    glow(s, s.node("Gamma", s.node("VertexColor", layer_name="Mask"), 3))


@case
def emitter_hidden_from_the_camera():
    s = panel()
    by_ray(s, "Is Camera Ray", s.node("Emission", None, 5), s.node("BsdfTransparent"))


@case
def emitter_for_the_camera_alone():
    s, _ = panel(), bulb()
    by_ray(s, "Is Camera Ray", s.node("BsdfTransparent"), s.node("Emission", RED, 5))


@case
def glow_added_to_a_clear_surface():
    s, _ = panel(), bulb()
    show(s, "AddShader", s.node("BsdfTransparent"), s.node("Emission", BLUE, 2))


@case
def emitter_hidden_from_diffuse_rays():
    glow(panel(1), RED), sky((0, 1, 0, 1)), bulb((0, 0, 1), 10)
    the_panel().visible_diffuse = False


@case
def image_in_a_wide_colour_space():
    s = panel()
    node = picture(s, [[(0.5, 0.3, 0.2)]])
    node.image.colorspace_settings.name = "Rec.2020"
    glow(s, node, 10)


@case
def image_whose_alpha_is_not_used():
    s = panel()
    glow(s, s.node("TexImage", image=image([[0.5]], (0.9, 0.6, 0.3))))


@case
def float_image_whose_alpha_is_used():
    s = panel()
    node = s.cut_out([[1]], image=image([[0.5]], (0.4, 0.2, 0.1), float_buffer=True))
    node.image.alpha_mode = "PREMUL"  # as that of a loaded OpenEXR file is
    s.feed(s.principled.inputs["Emission Color"], node)
    s.feed(s.principled.inputs["Emission Strength"], 5)


@case
def images_and_bytes_in_acescg():
    if bpy.app.version < (5, 0):
        pytest.skip("the working space is new in Blender 5")
    bpy.ops.wm.set_working_color_space(working_space="ACEScg")
    sources = [
        lambda s: picture(s, [[(1, 0, 0)]]),
        lambda s: picture(s, [[(0, 1, 0)]], float_buffer=True),
        lambda s: s.node("Gamma", picture(s, [[(0, 0, 1)]]), 1.1),
        lambda s: s.node("VertexColor"),
    ]
    for number, source in enumerate(sources):
        obj = scenes.plane(
            size=1.5, location=(number % 2 * 1.5 - 0.75, number // 2 * 1.5 - 0.75, 0.5)
        )
        scenes.paint(obj, "Paint", (0.6, 0.3, 0.1, 1), data_type="BYTE_COLOR")
        s = Shader(obj)
        glow(s, source(s), 2)


# Light that bounces or passes


@case
def bounce_off_a_dark_procedural_colour():
    s, _ = panel(), uplight()
    checker = s.node("TexChecker", None, (0.3, 0.1, 0, 1), (0, 0.02, 0, 1))
    s.feed(s.principled.inputs["Base Color"], checker)


@case
def bounce_that_the_camera_sees_in_another_colour():
    s, _ = panel(), uplight()
    by_ray(s, "Is Camera Ray", s.node("BsdfDiffuse", RED), s.node("BsdfDiffuse", BLUE))


@case
def bounce_off_a_mesh_that_casts_no_shadow():
    panel(), uplight(), bulb()
    the_panel().visible_shadow = False


@case
def bounce_off_a_material_that_casts_no_shadow():
    s, _ = panel(), (uplight(), bulb())
    by_ray(s, "Is Shadow Ray", s.node("BsdfDiffuse", RED), s.node("BsdfTransparent"))


@case
def mesh_hidden_from_diffuse_rays():
    panel(1), uplight(), bulb((1, 0, 3))
    the_panel().visible_diffuse = False


@case
def material_override():
    s, _ = panel(), uplight()
    glow(s, BLUE)
    clay = Shader(scenes.cube(location=(9, 0, 0)))
    show(clay, "BsdfDiffuse", RED)
    bpy.context.view_layer.material_override = clay.material


@case
def procedural_holes():
    s, _ = panel(6), lamp("SUN", energy=3, angle=0.5)
    s.feed(s.alpha, s.node("TexChecker", None, None, None, 2).outputs[1])


@case
def translucent_shade():
    s, _ = panel(), bulb()
    show(s, "MixShader", 0.6, s.node("BsdfDiffuse"), s.node("BsdfTranslucent", RED))


@case
def red_pane():
    show(panel(), "BsdfTransparent", RED), bulb()


@case
def stained_pane():
    s, _ = panel(6), lamp("SUN", energy=3, angle=0.5)
    show(s, "BsdfTransparent", ramp(s, s.node("TexCoord").outputs["Object"]))


def pane():
    """It has two faces, and lies so low that all the light of the sky comes through it."""
    obj = scenes.cube("Pane", location=(0, 0, 0.1))
    obj.scale = (5, 5, 0.01)
    sky((1, 1, 1, 1))
    show(Nodes(bpy.data.objects["Floor"].active_material), "BsdfDiffuse", DARK)
    bpy.context.scene.cycles.blur_glossy = 0  # which would make the glass rough, and darker
    return Shader(obj)


@case
def glass_shader():
    show(pane(), "BsdfGlass", (1, 0.8, 0.5, 1), 0)


@case
def principled_glass():
    s = pane()
    for name, value in (
        ("Base Color", (1, 0.6, 0.3, 1)),
        ("Transmission Weight", 1),
        ("Roughness", 0),
    ):
        s.feed(s.principled.inputs[name], value)
