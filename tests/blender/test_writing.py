"""What a bake writes, and all that it leaves alone."""

import bpy
import numpy as np
import pytest
import scenes
from checks import named, near
from scenes import UNDER_CEILING, ao, colors

from vertex_ao import BakeError, bake
from vertex_ao.hosts.blender.write.reset import reset
from vertex_ao.model.settings import Settings

CHANNELS = {"RGB": [0, 1, 2], "R": [0], "G": [1], "B": [2], "A": [3]}
both_domains = pytest.mark.parametrize("domain", ["CORNER", "POINT"])


@pytest.fixture
def floor():
    return scenes.floor_and_ceiling()[0]


def _x_of_elements(obj, domain):
    if domain == "POINT":
        return np.array([vertex.co.x for vertex in obj.data.vertices])
    return scenes.corner_positions(obj)[:, 0]


@both_domains
@pytest.mark.parametrize("data_type", ["FLOAT_COLOR", "BYTE_COLOR"])
@pytest.mark.parametrize("channel", CHANNELS)
def test_only_the_channel_changes_and_reset_opens_it(floor, channel, data_type, domain):
    other = scenes.paint(floor, "Other")
    before = scenes.paint(floor, "Paint", domain=domain, data_type=data_type)
    written, kept = CHANNELS[channel], np.setdiff1d(range(4), CHANNELS[channel])
    bake([floor], distance=1, attribute="Paint", channel=channel)
    assert colors(floor, "Paint")[:, written] == near(UNDER_CEILING)
    assert reset([floor], Settings(attribute="Paint", channel=channel)) == ("Floor",)
    assert (colors(floor, "Paint")[:, written] == 1).all()
    assert (colors(floor, "Paint")[:, kept] == before[:, kept]).all()
    assert (colors(floor, "Other") == other).all()
    attribute = floor.data.color_attributes["Paint"]
    assert (attribute.domain, attribute.data_type) == (domain, data_type)


def test_a_new_attribute_starts_from_the_fill(floor):
    bake([floor], distance=1, channel="G", fill=(0.5, 0, 0.125, 0.75), domain="POINT")
    assert colors(floor) == near(np.tile((0.5, UNDER_CEILING, 0.125, 0.75), (9, 1)))
    assert floor.data.color_attributes.default_color_name == "AO"


def test_the_render_and_painting_attributes_stay(floor):
    scenes.paint(floor, "Render")
    scenes.paint(floor, "Painting")
    found = floor.data.color_attributes
    found.active_color_name = "Painting"
    bake([floor])
    assert (found.default_color_name, found.active_color_name) == ("Render", "Painting")


def test_alpha_goes_into_each_render_attribute(floor):
    bare = scenes.plane("Bare", location=(3, 0, 0))
    scenes.paint(floor, "Paint")
    report = bake([floor, bare], distance=1, channel="A")
    assert report.attributes == {"Floor": "Paint", "Bare": "AO"}
    assert colors(floor, "Paint")[:, 3] == near(UNDER_CEILING)


def test_the_result_is_what_blender_shows_and_saves(floor, tmp_path):
    scenes.paint(floor, "AO", 1)
    bpy.context.view_layer.update()
    bake([floor], distance=1)
    assert ao(floor.evaluated_get(bpy.context.evaluated_depsgraph_get())) == near(UNDER_CEILING)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "baked.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "baked.blend"))
    assert ao(bpy.data.objects["Floor"]) == near(UNDER_CEILING)


def test_tone_and_the_reported_range(floor):
    report = bake([floor], distance=1, strength=0.8, contrast=0.5, invert=True)
    assert ao(floor) == near(0.4)
    assert report.ranges == {"Floor": (ao(floor).min(), ao(floor).max())}


def test_visible_descendants_are_baked():
    root, lamp = scenes.link("Root"), scenes.link("Lamp", bpy.data.lights.new("Lamp", "SUN"))
    child, hidden, grandchild = (scenes.cube(name) for name in ("Child", "Hidden", "Grandchild"))
    child.parent, hidden.parent, grandchild.parent = root, root, hidden
    hidden.hide_viewport = True
    report = bake([root, lamp, child, child])
    assert sorted(report.baked) == ["Child", "Grandchild"]
    assert not report.skipped
    with pytest.raises(BakeError, match="Select a mesh"):
        bake([root], children=False)


@both_domains
def test_only_selected_faces(floor, domain):
    before = scenes.paint(floor, "AO", domain=domain)
    for face in floor.data.polygons:
        face.select = face.center.x > 0
    bake([floor], distance=1, only_selected=True)
    if domain == "POINT":
        chosen = _x_of_elements(floor, domain) >= 0
    else:
        chosen = np.repeat([face.select for face in floor.data.polygons], 4)
    assert ao(floor)[chosen] == near(UNDER_CEILING)
    assert (colors(floor)[~chosen] == before[~chosen]).all()


@both_domains
def test_a_mask_scales_the_strength(floor, domain):
    floor.vertex_groups.new(name="Other").add(range(9), 0.3, "REPLACE")
    group = floor.vertex_groups.new(name="Mask")
    for vertex in floor.data.vertices:
        if vertex.co.x > -0.5:
            group.add([vertex.index], (vertex.co.x + 1) / 2, "REPLACE")
    unmasked = scenes.cube(location=(9, 9, 9))
    blocks = len(bpy.data.user_map())
    report = bake([floor, unmasked], distance=1, mask="Mask", strength=0.8, domain=domain)
    weights = (_x_of_elements(floor, domain) + 1) / 2
    assert ao(floor) == near(1 - 0.8 * weights * (1 - UNDER_CEILING))
    assert named(report.skipped, '"Mask"') == {"Cube"}
    assert len(bpy.data.user_map()) == blocks


def test_each_of_many_meshes_gets_its_own_mask():
    scenes.ceiling(size=1000)
    weights = np.linspace(0, 1, 70)
    floors = [scenes.plane(cuts=1 + i % 3, location=(3 * i, 0, 0)) for i in range(len(weights))]
    for each, weight in zip(floors, weights, strict=True):
        each.vertex_groups.new(name="Mask").add(range(len(each.data.vertices)), weight, "REPLACE")
    bake(floors, distance=1, mask="Mask")
    assert [ao(each).mean() for each in floors] == near(1 - weights * (1 - UNDER_CEILING))


@both_domains
@pytest.mark.parametrize("source_domain", ["CORNER", "POINT"])
def test_multiply_by_never_compounds(floor, domain, source_domain):
    tint = np.array((0.8, 0.4, 0.2, 0.5))
    source = (_x_of_elements(floor, source_domain)[:, None] + 1) / 2 * tint
    painted = scenes.paint(floor, "Paint", source, source_domain)
    bake([floor], distance=1, multiply_by="Paint", domain=domain)
    once = colors(floor)
    expected = (_x_of_elements(floor, domain)[:, None] + 1) / 2 * tint * UNDER_CEILING
    assert once[:, :3] == near(expected[:, :3])
    assert (once[:, 3] == 1).all()
    bake([floor], distance=1, multiply_by="Paint", domain=domain)
    assert (colors(floor) == once).all()
    assert (colors(floor, "Paint") == painted).all()


@pytest.fixture
def sharers(floor):
    """A shaded user, an open one, and one that is not baked."""
    return floor, *(
        scenes.link(name, floor.data, (x, 0, 0)) for name, x in (("Open", 50), ("Idle", 90))
    )


@pytest.mark.parametrize("order", [1, -1])
def test_a_shared_mesh_gets_the_average_of_its_baked_users(sharers, order):
    report = bake(sharers[:2][::order], distance=1, shared="AVERAGE")
    assert ao(sharers[2]) == near((UNDER_CEILING + 1) / 2)
    assert named(report.notes, "average") == {"Floor", "Open"}
    assert named(report.notes, "changed too") == {"Idle"}


def test_split_gives_each_baked_user_its_own_mesh(sharers):
    shaded, in_the_open, idle = sharers
    for _ in range(2):
        bake([shaded, in_the_open], distance=1, shared="SPLIT")
        assert ao(shaded) == near(UNDER_CEILING)
        assert ao(in_the_open) == near(1)
        assert not idle.data.color_attributes
        assert len(bpy.data.meshes) == 4


def test_the_gltf_note_appears_exactly_where_the_stock_export_whitens(floor, tmp_path):
    scenes.paint(floor, "Paint", (0.2, 0.2, 0.2, 1))
    noted = named(bake([floor], distance=1).notes, "glTF")
    assert not bake([floor], distance=1).notes
    scenes.select(floor)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "stock.glb"), use_selection=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "stock.glb"))
    (imported,) = bpy.context.selected_objects
    sets = [ao(imported, name).mean() for name in imported.data.color_attributes.keys()]  # noqa: SIM118
    assert bool(noted) == (near(0.2, 0.01) not in sets)
