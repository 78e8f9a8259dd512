"""Collision hulls, cages and levels of detail."""

import bpy
import pytest
import scenes
from checks import named, near
from scenes import UNDER_CEILING, ao

from vertex_ao import bake
from vertex_ao.baking.levels import lod_families
from vertex_ao.hosts.blender.layout.described import SceneObject


@pytest.mark.parametrize(
    "name",
    [
        "UCX_Roof",
        "ubx_Roof.001",
        "Usp_Roof_01",
        "UCP_Roof",
        "Roof-colonly",
        "Roof-ConvColOnly.012",
        "Roof_OuterCage",
        "Roof_innercage.001",
    ],
)
def test_collision_hulls_and_cages_are_neither_baked_nor_cast(name):
    floor, hull = scenes.plane(), scenes.ceiling(name)
    report = bake([floor, hull], distance=1)
    assert ao(floor) == near(1)
    assert named(report.skipped, "collision") == {name}
    assert not hull.data.color_attributes


@pytest.mark.parametrize(
    "name", ["Roof-col", "Roof_UCX_1", "UCXRoof", "Roof-colonly2", "Bird_Cage"]
)
def test_similar_names_are_ordinary_meshes(name):
    floor, roof = scenes.plane(), scenes.ceiling(name)
    assert bake([floor, roof], distance=1).baked == ("Plane", name)
    assert ao(floor) == near(UNDER_CEILING)


def _shelter(name, height):
    """A floor with a roof of its own."""
    return scenes.join(scenes.plane(name), scenes.ceiling(height=height))


@pytest.mark.parametrize("names", [("Hut_LOD0", "Hut_LOD1"), ("hut_lod2.001", "Hut_LOD10")])
def test_levels_ignore_each_other_and_only_the_first_shades_others(names):
    detailed, coarse = _shelter(names[0], 0.8), _shelter(names[1], 0.5)
    other = scenes.plane("Other", location=(4, 0, 0))
    report = bake([coarse, detailed, other], distance=1)
    assert ao(detailed)[:4] == near(0.64)
    assert ao(coarse)[:4] == near(UNDER_CEILING)
    assert ao(other) == near(0.64)
    assert named(report.notes, "levels of detail") == set(names)


def test_a_level_baked_alone_ignores_its_siblings_and_not_the_scene():
    _shelter("Hut_LOD0", 0.5)
    coarse = scenes.plane("Hut_LOD1")
    scenes.ceiling(height=0.8)
    bake([coarse], distance=1)
    assert ao(coarse) == near(0.64)


def test_the_most_detailed_visible_level_casts():
    floor = scenes.plane()
    scenes.ceiling("Roof_LOD0", 0.8).hide_viewport = True
    scenes.ceiling("Roof_LOD1", 0.5)
    scenes.ceiling("Roof_LOD2", 0.2)
    bake([floor], distance=1)
    assert ao(floor) == near(UNDER_CEILING)


def test_a_copy_of_a_model_shades_the_levels_of_the_first():
    floors = [scenes.plane(f"Slab_LOD{level}") for level in (0, 1)]
    scenes.ceiling("Slab_LOD0.001")
    scenes.ceiling("Slab_LOD1.001", height=0.4)
    bake(floors, distance=1)
    assert [*ao(floors[0]), *ao(floors[1])] == near([UNDER_CEILING] * 8)


def test_a_detailed_level_can_be_the_stand_in():
    scenes.ceiling("Hut_LOD0", collection=scenes.collection("High"))
    coarse = scenes.plane("Hut_LOD1")
    bake([coarse], distance=1, occluders="COLLECTION", occluder_collection="High")
    assert ao(coarse) == near(UNDER_CEILING)


@pytest.mark.parametrize(
    "families",
    [
        [{"A_LOD0": 0, "A_LOD1.001": 0}, {"A_LOD0.001": 9, "A_LOD1": 9}],
        [{"A_LOD0": 0, "A_LOD1": 20}, {"A_LOD0.001": 15, "A_LOD1.001": 35}],
        [{"A_LOD0": 0, "A_LOD1": 0}, {"A_LOD0.001": 0, "A_LOD1.001": 0}],
        [{"A_LOD0": 0, "A_LOD1": 0, "A_LOD2": 0}, {"A_LOD1.001": 9, "A_LOD2.004": 9}],
    ],
    ids=["endings crossed", "laid out in rows", "all in one place", "a copy without its first"],
)
def test_duplicated_models_pair_up(families):
    objects = [scenes.cube(name, location=(x, 0, 0)) for f in families for name, x in f.items()]
    bpy.context.view_layer.update()
    levels = map(SceneObject, reversed(objects))
    found = [[obj.name for (obj,) in family] for family in lod_families(levels)]
    assert sorted(found) == sorted(map(list, families))


def _level(name, height, group, cuts=1):
    """An Empty that holds a floor and its roof."""
    top = scenes.link(name)
    floor, roof = scenes.plane(cuts=cuts), scenes.ceiling(height=height)
    top.parent, floor.parent, roof.parent = group, top, top
    return floor


@pytest.mark.parametrize(
    ("group", "names"),
    [
        ("LOD_Group_1", ("LOD_0", "LOD_1")),
        ("lodGroup2", ("Near", "Far")),
        ("Marked", ("Near", "Far")),
        ("Marked", ("Hut", "Hut_LOD1")),
        ("Hut", ("LOD0.001", "LOD1")),
        ("Village", ("Hut_LOD0", "Hut_LOD1")),
    ],
)
def test_the_parts_of_a_level_in_a_group_shade_each_other_and_no_other_level(group, names):
    group = scenes.link(group)
    if group.name == "Marked":
        group["fbx_type"] = "LodGroup"
    coarse, detailed = _level(names[1], 0.5, group), _level(names[0], 0.8, group, cuts=2)
    other = scenes.plane("Other", location=(4, 0, 0))
    bake([coarse, detailed, other], distance=1)
    assert (ao(detailed), ao(coarse), ao(other)) == (near(0.64), near(UNDER_CEILING), near(0.64))
    bake([coarse], distance=1, occluders="SELF")
    assert ao(coarse) == near(1)


def test_the_children_of_an_ordinary_empty_are_no_levels():
    group = scenes.link("Hut")
    floor, _ = _level("Near", 0.8, group, cuts=2), _level("Far", 0.5, group)
    bake([floor], distance=1)
    assert ao(floor) == near(UNDER_CEILING)
