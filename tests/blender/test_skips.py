"""What cannot be baked is named, with the reason, and nothing of it changes."""

import bpy
import numpy as np
import pytest
import scenes
from checks import named, near
from scenes import ao

from vertex_ao import BakeError, bake
from vertex_ao.hosts.blender.write.reset import reset
from vertex_ao.model.settings import Settings


def _linked(folder):
    source = scenes.cube("Odd")
    path = str(folder / "library.blend")
    bpy.data.libraries.write(path, {source})
    bpy.data.batch_remove([source.data, source])
    with bpy.data.libraries.load(path, link=True) as (_, loaded):
        loaded.meshes = ["Odd"]
    return scenes.link("Odd", loaded.meshes[0])


def _overridden(folder):
    obj = _linked(folder)
    obj.data = obj.data.override_create()
    return obj


def _sculpted(_folder):
    obj = scenes.cube("Odd")
    obj.data.uv_layers.remove(obj.data.uv_layers[0])
    scenes.select(obj)
    bpy.ops.object.mode_set(mode="SCULPT")
    bpy.ops.sculpt.dynamic_topology_toggle()
    return obj


def _screwed(_folder):
    obj = scenes.from_faces("Odd", [(1, 0, 0), (2, 0, 0)], [], [(0, 1)])
    obj.modifiers.new("Screw", "SCREW")
    scenes.select(obj)
    bpy.ops.object.mode_set(mode="EDIT")
    return obj


def _edited_elsewhere(_folder):
    obj, here = scenes.cube("Odd"), bpy.context.window.scene
    bpy.context.window.scene = bpy.data.scenes.new("Elsewhere")
    scenes.select(scenes.link("Twin", obj.data))
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.context.window.scene = here
    return obj


def _with(change):
    def make(_folder):
        obj = scenes.cube("Odd")
        change(obj)
        return obj

    return make


ODD = {
    "Make Local": _linked,
    "override": _overridden,
    "Dyntopo": _sculpted,
    "another scene": _edited_elsewhere,
    "no faces": lambda _: scenes.from_faces("Odd", [(0, 0, 0), (1, 0, 0)], [], [(0, 1)]),
    "has no faces": lambda _: scenes.from_faces("Odd", [], []),
    "no faces of its own": _screwed,
    "no faces to show": _with(lambda obj: obj.modifiers.new("Build", "BUILD")),
    "NaN": _with(lambda obj: obj.data.vertices.foreach_set("co", [np.nan] + [0.0] * 23)),
    "not a color": _with(lambda obj: obj.data.attributes.new("AO", "FLOAT", "POINT")),
    "vertex group": _with(lambda obj: obj.vertex_groups.new(name="AO")),
    "Convert it": lambda _: scenes.link("Odd", bpy.data.curves.new("Odd", "FONT")),
}


@pytest.mark.parametrize("reason", ODD)
def test_skipped_by_name_while_the_others_are_baked(reason, tmp_path):
    sound = scenes.cube("Sound", location=(9, 0, 0))
    odd = ODD[reason](tmp_path)
    mode = odd.mode
    with pytest.raises(BakeError, match=f"Odd: .*{reason}"):
        bake([odd])
    report = bake([odd, sound])
    assert report.baked == ("Sound",)
    assert named(report.skipped, reason) == {"Odd"}
    assert any(line.startswith("Skipped Odd: ") for line in report.lines())
    assert ao(sound) == near(1)
    assert not getattr(odd.data, "color_attributes", None)
    assert odd.mode == mode
    assert odd.use_dynamic_topology_sculpting == (reason == "Dyntopo")


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("chosen", [False, True])
def test_a_mesh_that_is_not_finite_does_not_occlude(bad, chosen):
    floor, ceiling = scenes.plane(), scenes.plane("Ceiling", 20, cuts=8, location=(0, 0, 0.5))
    points = np.array([vertex.co for vertex in ceiling.data.vertices], np.float32)
    points[0, 0] = bad
    ceiling.data.attributes["position"].data.foreach_set("vector", points.ravel())
    report = bake([floor, ceiling][: 1 + chosen], distance=1)
    assert ao(floor) == near(1)
    assert [remark.objects for remark in report.skipped + report.notes] == [("Ceiling",)]


def test_objects_scaled_to_nothing_do_no_harm():
    floor, ceiling = scenes.floor_and_ceiling()
    point, flat = scenes.cube("Point"), scenes.cube("Flat", size=20, location=(0, 0, 0.5))
    point.scale, flat.scale, ceiling.hide_render = (0, 0, 0), (1, 1, 0), True
    bake([floor, point, flat], distance=1)
    assert ao(floor) == near(scenes.UNDER_CEILING)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"attribute": "UVMap"}, "not a color attribute"),
        ({"attribute": "position"}, "not a color attribute"),
        ({"attribute": "material_index"}, "not a color attribute"),
        ({"attribute": ".hide_poly"}, "not a color attribute"),
        ({"attribute": "é" * 32}, "63 bytes"),
        ({"multiply_by": "Missing"}, 'no color attribute "Missing"'),
        ({"multiply_by": "Paint", "channel": "A"}, "cannot be both"),
        ({"only_selected": True}, "no face is selected"),
    ],
)
def test_refused_settings_change_nothing(settings, message):
    cube = scenes.cube()
    cube.data.polygons.foreach_set("select", [False] * 6)
    painted, names = scenes.paint(cube, "Paint"), cube.data.attributes.keys()
    with pytest.raises(BakeError, match=message):
        bake([cube], **settings)
    assert cube.data.attributes.keys() == names
    assert (scenes.colors(cube, "Paint") == painted).all()


def test_wrong_arguments_are_named():
    with pytest.raises(TypeError, match="'Cube'"):
        bake(["Cube"])
    with pytest.raises(TypeError, match="distanse"):
        bake([scenes.cube()], distanse=1)
    with pytest.raises(BakeError, match='no color attribute "AO"'):
        reset([scenes.cube()], Settings())


@pytest.mark.parametrize("method", ["SURFACE", "VERTEX"])
def test_turned_and_hidden_objects_are_reported(method):
    flipped = scenes.monkey("Flipped", location=(9, 0, 0))
    flipped.data.flip_normals()
    objects = (
        flipped,
        scenes.cube("Box", size=4),
        scenes.ball("Buried"),
        scenes.monkey(location=(0, 9, 0)),
    )
    report = bake(objects, method=method)
    assert named(report.notes, "turned") == ({"Flipped"} if method == "SURFACE" else set())
    assert named(report.notes, "hidden") == {"Buried"}


def test_a_kit_stacked_at_the_origin_is_offered_a_bake_of_each_alone():
    kit = [scenes.cube("Crate", size=1.8), scenes.ball("Barrel"), scenes.monkey("Statue")]
    [note] = [note for note in bake(kit).notes if "each alone" in note.text]
    assert [fix.properties for fix in note.fixes] == [{"occluders": "SELF"}]
    assert not named(bake(kit, occluders="SELF").notes, "each alone")
    for index, piece in enumerate(kit):
        piece.location.x = 1.7 * index
    assert not named(bake(kit).notes, "each alone")


def test_walls_that_run_into_one_another_are_not_taken_for_a_pile(shared_folder):
    bpy.ops.import_scene.gltf(filepath=str(shared_folder / "assets/blockout_room.glb"))
    assert "overlapped" not in [each.code for each in bake(bpy.context.selected_objects).notes]


def test_things_that_are_each_sunk_into_something_else_are_no_pile():
    pairs = [
        (scenes.cube(size=1.9, location=(x, 0, 0)), scenes.ball(location=(x, 0, 0.4)))
        for x in (0, 9)
    ]
    assert not named(bake([each for pair in pairs for each in pair]).notes, "each alone")


@pytest.mark.parametrize("occluders", ["SCENE", "SELF", "SELECTED"])
def test_a_furnished_room_is_not_turned_whatever_casts(occluders):
    room, _ = scenes.cube("Room", size=6, flip=True), scenes.ball()
    assert not bake([room], distance=20, occluders=occluders).notes
    assert scenes.ao(room).max() < 0.02
