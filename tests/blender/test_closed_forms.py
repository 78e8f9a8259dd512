"""Known values, through real objects: transforms, domains, seams and awkward meshes."""

import bmesh
import bpy
import numpy as np
import pytest
import scenes
from checks import near
from mathutils import Matrix
from scenes import UNDER_CEILING, ao

from vertex_ao import bake
from vertex_ao.hosts.blender.read.gather import survey_distances
from vertex_ao.model.settings import Settings

both_methods = pytest.mark.parametrize("method", ["SURFACE", "VERTEX"])
both_domains = pytest.mark.parametrize("domain", ["CORNER", "POINT"])


@both_methods
@both_domains
def test_floor_under_a_ceiling(method, domain):
    floor, _ = scenes.floor_and_ceiling()
    bake([floor], distance=1, method=method, domain=domain)
    assert ao(floor) == near(UNDER_CEILING)


def test_classic_grid_reads_exactly_a_half():
    floor = scenes.plane()
    scenes.ceiling(height=0.2)
    bake([floor], method="VERTEX", pattern="GRID", distance=0.3)
    assert (ao(floor) == 0.5).all()


@both_methods
@both_domains
@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1), (-1, -1, -1), (5, 0.2, -1)])
@pytest.mark.parametrize("shape", [scenes.cube, scenes.ball])
def test_convex_shapes_are_open_under_any_scale(shape, scale, domain, method):
    obj = shape()
    obj.scale, obj.rotation_euler = scale, (0.3, 0.5, 0.7)
    report = bake([obj], distance=20, method=method, domain=domain)
    assert ao(obj) == near(1)
    assert not report.notes


@both_methods
def test_a_closed_box_is_dark_inside(method):
    box = scenes.cube(flip=True)
    bake([box], distance=4, method=method, sides="FRONT")
    assert ao(box) == near(0)


def _lumpy_scene():
    root = scenes.link("Root")
    parts = scenes.monkey(location=(0, 0, 0.8)), scenes.plane(size=4, cuts=8)
    for part in parts:
        part.parent = root
    return root, parts


@pytest.mark.parametrize(
    "matrix",
    [
        Matrix.Translation((10_000, -10_000, 10_000)),
        Matrix.Scale(0.0025, 4),
        Matrix.Scale(2500, 4),
    ],
    ids=["10 km away", "1 cm", "10 km"],
)
def test_values_do_not_depend_on_place_or_scale(matrix):
    root, parts = _lumpy_scene()
    bake([root])
    expected = np.concatenate([ao(part) for part in parts])
    root.matrix_world = matrix
    bake([root])
    moved = np.concatenate([ao(part) for part in parts])
    assert expected.std() > 0.1
    assert np.sqrt(np.mean((moved - expected) ** 2)) < 0.02


@both_methods
@pytest.mark.parametrize("scale", [(-1, 1, 1), (1, 1, -1), (-1, -1, -1)])
def test_a_mirrored_floor_faces_the_way_that_blender_draws_it(scale, method):
    floor = scenes.plane(flip=scale[2] < 0)
    floor.scale = scale
    scenes.ceiling()
    bake([floor], distance=1, method=method)
    assert ao(floor) == near(UNDER_CEILING)


@both_domains
def test_no_seam_between_objects(domain):
    left = scenes.plane("Left", cuts=4, location=(-1, 0, 0))
    right = scenes.plane("Right", cuts=4, location=(1, 0, 0))
    right.rotation_euler.z = np.pi / 2
    scenes.ball(radius=0.5, location=(0.3, 0.1, 0.6))
    bake([left, right], distance=2, domain=domain)
    edges = []
    for obj in (left, right):
        points, values = scenes.corner_positions(obj), ao(obj)
        if domain == "POINT":
            values = values[[loop.vertex_index for loop in obj.data.loops]]
        on_seam = np.abs(points[:, 0]) < 1e-4
        edges.append(values[on_seam][np.argsort(points[on_seam, 1])])
    assert edges[0].min() < 0.7
    assert edges[0] == near(edges[1], 1e-6)


def test_custom_normals_aim_the_rays():
    floor = scenes.plane()
    scenes.ceiling(height=0.5, size=200)
    floor.data.shade_smooth()
    floor.data.normals_split_custom_set_from_vertices([(np.sin(1.2), 0, np.cos(1.2))] * 4)
    # The ceiling is 0.5 above, and 1.38 along that normal.
    bake([floor], method="VERTEX", spread=0.05, falloff=1, distance=2)
    assert ao(floor) == near(0.5 / np.cos(1.2) / 2, 0.03)


def test_non_uniform_scale_turns_the_normals():
    slope = scenes.from_faces("Slope", [(0, 0, 0), (1, 0, 1), (1, 1, 1), (0, 1, 0)], [range(4)])
    slope.scale = (1, 1, 0.001)
    scenes.ceiling()
    bake([slope], distance=1, method="VERTEX")
    assert ao(slope) == near(UNDER_CEILING)


@both_methods
@both_domains
def test_messy_mesh(method, domain):
    ring = [(np.cos(turn), np.sin(turn), 0) for turn in np.arange(7) / 7 * 2 * np.pi]
    extra = [(2, 0, 0), (3, 0, 0), (4, 0, 0), (5, 5, 0), (6, 6, 0), (7, 7, 0)]
    faces = [range(7), range(13, 20), (7, 8, 9)]  # an n-gon, its duplicate, and one with no area
    floor = scenes.from_faces("Floor", ring + extra + ring, faces, edges=[(10, 11)])
    scenes.ceiling()
    bake([floor], distance=1, method=method, domain=domain)
    values = ao(floor)
    ngons = values[:14] if domain == "CORNER" else values[np.r_[0:7, 13:20]]
    assert ngons == near(UNDER_CEILING)
    assert ((values >= 0) & (values <= 1)).all()
    if domain == "POINT":
        assert (values[10:13] == 1).all()


@both_methods
def test_a_card_doubled_back_to_back(method):
    card = scenes.join(scenes.plane("Front"), scenes.plane("Back", flip=True))
    scenes.ceiling()
    bake([card], distance=1, method=method)
    assert ao(card) == near([UNDER_CEILING] * 4 + [1] * 4)


def test_the_shape_key_and_frame_that_are_shown_are_baked():
    floor = scenes.plane()
    scenes.ceiling(height=0.9)
    floor.shape_key_add()
    raised = floor.shape_key_add()
    for point in raised.data:
        point.co.z = 0.4
    for frame, value in ((1, 0), (10, 1)):
        raised.value = value
        raised.keyframe_insert("value", frame=frame)
    for frame, expected in ((1, 0.81), (10, UNDER_CEILING)):
        bpy.context.scene.frame_set(frame)
        bake([floor], distance=1)
        assert ao(floor) == near(expected)


def test_automatic_distance_is_a_tenth_of_the_faces_diagonal():
    cubes = scenes.cube("A", location=(-2, 0, 0)), scenes.cube("B", location=(2, 0, 1))
    scenes.ceiling(height=3, size=500)
    draft = bmesh.new()
    draft.from_mesh(cubes[0].data)
    draft.verts.new((1000, 0, 0))
    draft.to_mesh(cubes[0].data)
    assert survey_distances(cubes, Settings()).distances()[1] == pytest.approx(0.7)  # 6 by 2 by 3
    assert bake(cubes).distance == pytest.approx(0.7)


def test_ground_lies_under_the_lowest_baked_point():
    roof = scenes.plane("Roof", flip=True, location=(0, 0, 7.5))
    peg = scenes.cube("Peg", size=0.2, location=(9, 0, 7.1))
    bake([roof, peg], distance=1, ground=True)
    assert ao(roof) == near(UNDER_CEILING)
