"""Every scene, view layer and file shows the layout or its copies, never none and never both."""

import bpy
import levels
import pytest
import scenes
from checks import near
from levels import shown_shade
from scenes import UNDER_CEILING, ao

import vertex_ao

pytestmark = pytest.mark.usefixtures("registered")
ops = bpy.ops.object
toggle = ops.toggle_vertex_ao_copies
LAYOUT, COPIES = ["Floor", "Roof"], ["Floor_AO", "Roof_AO"]


def room(collection=None):
    return scenes.plane("Floor", cuts=2, collection=collection), scenes.ceiling(
        "Roof", collection=collection
    )


def shown(layer=None):
    layer = layer or bpy.context.view_layer
    layer.update()
    return sorted(obj.name for obj in layer.objects if obj.visible_get(view_layer=layer))


def rendered():
    def below(layer):
        own = () if layer.exclude else layer.collection.objects
        found = {obj.name for obj in own if not obj.hide_render}.union(*map(below, layer.children))
        return set() if layer.collection.hide_render else found

    bpy.context.view_layer.update()
    return sorted(below(bpy.context.view_layer.layer_collection))


def named(name):
    return bpy.data.objects[name]


def update():
    ops.rebake_vertex_ao()
    assert vertex_ao.stale() == []


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))


def load_into_a_new_file(path, *, link, **names):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(path), link=link) as (_, wanted):
        for kind, own in names.items():
            setattr(wanted, kind, list(own))
    for obj in wanted.objects:
        bpy.context.scene.collection.objects.link(obj)
    for collection in wanted.collections:
        bpy.context.scene.collection.children.link(collection)


def test_scenes_and_layers_that_are_made_after_the_bake():
    vertex_ao.bake_to_copy(room(collection := scenes.collection("Set")), distance=1)
    (other := bpy.data.scenes.new("Shot")).collection.children.link(collection)
    with_set, without = (bpy.context.scene.view_layers.new(name) for name in ("A", "B"))
    without.layer_collection.children["Set"].exclude = True
    for expected in (COPIES, LAYOUT, COPIES):
        assert [shown(each) for each in (other.view_layers[0], with_set, without)] == [
            expected,
            expected,
            [],
        ]
        toggle()
    assert sorted(collection.objects.keys()) == LAYOUT


def test_a_second_scene_updates_the_same_copies():
    vertex_ao.bake_to_copy(room(collection := scenes.collection("Set")), distance=1)
    (other := bpy.data.scenes.new("Shot")).collection.children.link(collection)
    with bpy.context.temp_override(scene=other, view_layer=other.view_layers[0]):
        toggle()
        named("Roof").location.z = 0.7
        assert sorted(vertex_ao.bake_to_copy(map(named, LAYOUT), distance=1).copies) == COPIES
    assert (shown(), ao(named("Floor_AO")), vertex_ao.stale()) == (COPIES, near(0.49), [])


@pytest.mark.parametrize("link", [False, True])
def test_a_file_that_takes_the_collection_gets_the_side_that_shows(tmp_path, link):
    vertex_ao.bake_to_copy(room(scenes.collection("Set")), distance=1)
    load_into_a_new_file(tmp_path / "a.blend", link=link, collections=["Set"])
    assert shown() == rendered() == COPIES
    floor = scenes.plane("Mine", location=(5, 0, 0))
    vertex_ao.bake([floor], distance=1)
    assert ao(floor) == near(UNDER_CEILING)
    assert toggle.poll() != link


@pytest.mark.parametrize("link", [False, True])
def test_a_source_that_is_taken_alone_is_an_ordinary_object(tmp_path, link):
    vertex_ao.bake_to_copy(room(), distance=1)
    load_into_a_new_file(tmp_path / "a.blend", link=link, objects=["Roof"])
    reopen(tmp_path / "b.blend")
    assert shown() == rendered() == ["Roof"]
    vertex_ao.bake([floor := scenes.plane("Mine")], distance=1)
    assert ao(floor) == near(UNDER_CEILING)


def test_a_copy_that_is_appended_alone_stays(tmp_path):
    vertex_ao.bake_to_copy(room(), distance=1)
    load_into_a_new_file(tmp_path / "a.blend", link=False, objects=["Floor_AO"])
    update()
    assert (shown(), ao(named("Floor_AO"))) == (["Floor_AO"], near(1))


@pytest.mark.parametrize("how", ["collection", "part of a collection", "objects", "override"])
def test_a_linked_layout_after_reopening(tmp_path, how):
    room(collection := scenes.collection("Set"))
    if others := ["Lamp"] * (how == "part of a collection"):
        scenes.link("Lamp", bpy.data.lights.new("Lamp", "POINT"), collection=collection)
    taken = {"objects": LAYOUT} if how == "objects" else {"collections": ["Set"]}
    load_into_a_new_file(tmp_path / "a.blend", link=True, **taken)
    if how == "override":
        scene, linked = bpy.context.scene, bpy.data.collections["Set"]
        linked.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
        if linked in scene.collection.children[:]:
            scene.collection.children.unlink(linked)
    vertex_ao.bake_to_copy(list(bpy.context.scene.objects), distance=1)
    for expected in (COPIES, LAYOUT, COPIES):
        reopen(tmp_path / "b.blend")
        assert shown() == rendered() == sorted(expected + others)
        assert vertex_ao.stale() == []
        toggle()
    toggle()
    ops.rebake_vertex_ao(only_stale=False)
    assert ao(named("Floor_AO")) == near(UNDER_CEILING)
    ops.remove_vertex_ao_copies()
    assert shown() == rendered() == sorted(LAYOUT + others)


def test_a_kit_that_is_scattered_gets_no_new_members():
    kit = levels.kit()
    bpy.context.scene.collection.children.link(kit)
    holder = levels.instance(kit, (40, 0, 0))
    vertex_ao.bake_to_copy([*kit.objects, holder], distance=1)
    assert (kit.objects.keys(), vertex_ao.stale()) == (["Tile"], [])
    scenes.ceiling().location.x = 40
    update()
    assert shown_shade() == {0: [near(1)], 40: [near(UNDER_CEILING)]}


@pytest.mark.parametrize("join", [False, True])
@pytest.mark.parametrize("how", ["eye", "viewport", "excluded", "role", "deleted", "emptied"])
def test_a_source_that_goes_takes_its_copy_and_its_shadow(how, join):
    floor = scenes.plane("Floor", cuts=2)
    roof = scenes.ceiling("Roof", collection=scenes.collection("Top"))
    vertex_ao.bake_to_copy([floor, roof], distance=1, join=join)
    toggle()
    layer = bpy.context.view_layer.layer_collection.children["Top"]
    switches = {
        "eye": roof.hide_set,
        "viewport": lambda gone: setattr(roof, "hide_viewport", gone),
        "excluded": lambda gone: setattr(layer, "exclude", gone),
        "role": lambda gone: setattr(roof, "vertex_ao_role", "IGNORE" if gone else "AUTO"),
        "deleted": lambda _: bpy.data.objects.remove(roof),
        "emptied": lambda _: roof.data.clear_geometry(),
    }
    switches[how](True)
    toggle()
    update()
    baked = [obj for obj in map(named, shown()) if "AO" in obj.data.color_attributes]
    assert [ao(obj) for obj in baked] == [near([1] * 16)]
    if how not in {"deleted", "emptied"}:
        toggle()
        switches[how](False)
        toggle()
        update()
        assert shown() == (["Joined_AO"] if join else COPIES)
        assert ao(named(shown()[0])).min() == near(UNDER_CEILING)


def test_joined_copies_go_on_casting_and_their_sources_stay_hidden():
    floor, roof = room()
    other = scenes.cube("Other", location=(0, 30, 0))
    vertex_ao.bake_to_copy([floor, roof, other], distance=1)
    scenes.join(named("Other_AO"), named("Roof_AO"))
    toggle(), toggle()
    ops.rebake_vertex_ao(only_stale=False)
    assert (shown(), ao(named("Floor_AO"))) == (["Floor_AO", "Other_AO"], near(UNDER_CEILING))
    ops.remove_vertex_ao_copies()
    assert shown() == ["Floor", "Other", "Roof"]


def test_a_deleted_copy_casts_nothing_until_its_source_is_baked_again():
    floor, roof = room()
    vertex_ao.bake_to_copy([floor, roof], distance=1)
    bpy.data.objects.remove(named("Roof_AO"))
    update()
    assert (shown(), ao(named("Floor_AO"))) == (["Floor_AO"], near(1))
    vertex_ao.bake_to_copy([roof], distance=1)
    update()
    assert (shown(), ao(named("Floor_AO"))) == (COPIES, near(UNDER_CEILING))


def test_the_layout_comes_back_when_all_copies_are_deleted():
    vertex_ao.bake_to_copy(room(), distance=1)
    scenes.select(*map(named, COPIES))
    ops.delete()
    assert shown() == rendered() == LAYOUT


def test_the_copies_stay_copies_when_only_their_collection_is_deleted():
    vertex_ao.bake_to_copy(room(scenes.collection("Set")), distance=1)
    bpy.data.collections.remove(bpy.data.collections["Baked Copies"])
    for expected in (COPIES, LAYOUT, COPIES):
        assert shown() == rendered() == expected
        toggle()
    ops.remove_vertex_ao_copies()
    assert sorted(bpy.data.objects.keys()) == shown() == LAYOUT


def test_a_source_that_is_unhidden_by_hand_stays_so_until_the_switch():
    floor, roof = room()
    vertex_ao.bake_to_copy([floor, roof], distance=1)
    roof.hide_viewport, roof.location.z = False, 0.7
    update()
    assert (shown(), ao(named("Floor_AO"))) == (["Floor_AO", "Roof", "Roof_AO"], near(0.49))
    toggle()
    assert shown() == rendered() == LAYOUT


def test_a_copy_stays_in_the_collections_that_the_artist_gives_it():
    floor, roof = room(scenes.collection("Set"))
    vertex_ao.bake_to_copy([floor, roof], distance=1)
    (export := scenes.collection("Export")).objects.link(named("Floor_AO"))
    toggle()
    assert shown() == rendered() == LAYOUT
    roof.location.z = 0.7
    update()
    toggle()
    assert (shown(), rendered(), export.objects.keys()) == (COPIES, COPIES, ["Floor_AO"])
    assert ao(named("Floor_AO")) == near(0.49)


def test_a_copy_is_hidden_by_hand_in_one_layer_while_the_switch_hides_it_in_another():
    floor, roof = room(scenes.collection("Set"))
    (layer := bpy.context.scene.view_layers.new("Open")).update()
    roof.hide_set(True, view_layer=layer)
    vertex_ao.bake_to_copy([floor, roof], distance=1)
    assert (shown(), shown(layer)) == (COPIES, ["Floor_AO"])
    named("Roof_AO").hide_set(True)
    assert vertex_ao.stale() == ["Floor_AO"]


@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicate_of_a_source_gets_a_copy_with_all_its_bakes(linked):
    scenes.ceiling()
    tile = scenes.plane("Tile", cuts=2)
    vertex_ao.bake_to_copy([tile], distance=1, detail="AUTO")
    vertex_ao.bake([named("Tile_AO")], distance=2, attribute="Far")
    toggle()
    scenes.select(tile)
    ops.duplicate(linked=linked)
    twin = bpy.context.object
    twin.location.x = 40
    assert vertex_ao.stale() == ["Tile.001"]
    update()
    assert (twin.select_get(), twin.data.color_attributes.keys()) == (True, [])
    toggle()
    assert shown_shade() == {0: [near(UNDER_CEILING)], 40: [near(1)]}
    assert ao(named("Tile_AO.001"), "Far") == near(1)


def test_the_lamp_of_an_instance_lights_the_bake_from_either_side():
    kit = levels.kit()
    lamp = scenes.link("Lamp", bpy.data.lights.new("Lamp", "POINT"), (0, 0, 1), kit)
    vertex_ao.bake_to_copy([levels.instance(kit)], map="LIGHT")
    before = ao(named("Tile_AO"), "Light")
    assert (before.min() > 0, vertex_ao.stale()) == (True, [])
    lamp.data.energy *= 2
    update()
    assert ao(named("Tile_AO"), "Light") == pytest.approx(2 * before, rel=0.02)


@pytest.mark.parametrize("build", [room, levels.instanced])
def test_exporting_the_layout_points_to_its_copies(build, tmp_path):
    build()
    ops.select_all(action="SELECT")
    ops.add_vertex_ao_detail()
    toggle()
    ops.select_all(action="SELECT")
    with pytest.raises(RuntimeError, match="Click Showing Layout"):
        bpy.ops.export_scene.vertex_ao(filepath=str(tmp_path / "level.glb"))
