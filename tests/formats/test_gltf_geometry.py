"""Each way in which a glTF can say where its triangles are, against closed forms."""

import math

import numpy as np
import pytest
from gltf_files import QUAD, UNDER_ROOF, Model, assert_only_colors_added, bake, near, porch, square

UP = np.tile(np.float32([0, 1, 0]), (4, 1))
FLAT_ON_X = [math.sin(math.pi / 4), 0, 0, math.cos(math.pi / 4)]  # turns y into z


@pytest.fixture
def baked(tmp_path):
    def baked(model, **settings):
        source = model.save(tmp_path / "in.gltf")
        result = bake(source, tmp_path / "out.gltf", **settings)
        if settings.get("shared") != "SPLIT":
            assert_only_colors_added(source, result.path)
        return result

    return baked


def moved(x, y, z):
    """As glTF stores a matrix, column by column."""
    return np.float32([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1])


@pytest.mark.parametrize(
    "floor",
    [
        {},
        {"NORMAL": UP},
        {"NORMAL": UP * 0},
        {"NORMAL": UP * np.nan},
        {"indices": np.uint8([0, 1, 3, 2]), "mode": 5},
        {"indices": np.uint32([0, 1, 2, 3]), "mode": 6},
        {"indices": None, "mode": 6},
    ],
    ids=["flat", "normals", "zero normals", "NaN normals", "strip", "fan", "no indices"],
)
def test_a_floor_under_a_roof(baked, floor):
    assert baked(porch(**floor)).ao() == near(UNDER_ROOF)


def test_y_is_up_for_the_ground(baked):
    model = Model()
    model.floor()
    model.node("Underside", mesh=model.mesh(square(0.1, 0.5) + np.float32([5, 0, 0]), QUAD[::-1]))
    assert baked(model, ground=True).ao("Underside") == near(UNDER_ROOF)


def test_transforms_multiply_down_the_tree(baked):
    model = Model()
    model.floor()
    wall = model.mesh(square(5, 0)[:, [0, 2, 1]] + np.float32([0, 0, -1]))
    child = model.node("Roof", None, mesh=wall, rotation=FLAT_ON_X, scale=[1, 1, 0.5])
    inner = model.node("Inner", None, children=[child], matrix=moved(0, 0.5, 0).tolist())
    model.node("Outer", children=[inner], scale=[1, 0.25, 1], translation=[0, 0.25, 0])
    assert baked(model).ao() == near(UNDER_ROOF)


def test_a_mirrored_node_keeps_its_front(baked):
    model = porch()
    model.tree["nodes"][0]["scale"] = [-1, 1, 1]
    assert baked(model).ao() == near(UNDER_ROOF)


def test_a_node_that_is_scaled_to_nothing_does_no_harm(baked):
    model = porch()
    model.node("Gone", mesh=model.mesh(square(1, 0.2)), scale=[0, 0, 0])
    assert baked(model).ao() == near(UNDER_ROOF)


def test_quantised_and_interleaved_positions(baked):
    model = Model()
    model.floor()
    rows = np.int16([(*corner, 7) for corner in square(32767, -16384)])
    positions = model.accessor(rows, normalized=True)
    model.tree["accessors"][positions]["type"] = "VEC3"
    model.tree["bufferViews"][-1]["byteStride"] = 8
    model.node("Roof", mesh=model.mesh(positions), scale=[5, 1, 5], translation=[0, 1, 0])
    assert baked(model).ao() == near(UNDER_ROOF)


@pytest.mark.parametrize("stored", [True, False])
def test_sparse_positions(baked, stored):
    model = Model()
    model.floor()
    sparse = {
        "count": 4,
        "indices": {"bufferView": model.view(bytes(range(4))), "componentType": 5121},
        "values": {"bufferView": model.view(square(5, 0.5).tobytes())},
    }
    positions = model.accessor(square(5, 9), sparse=sparse)
    if not stored:
        del model.tree["accessors"][positions]["bufferView"]
    model.node("Roof", mesh=model.mesh(positions))
    assert baked(model).ao() == near(UNDER_ROOF)


@pytest.mark.parametrize(("of_node", "height"), [({}, 0.5), ({"weights": [0.25]}, 0.75)])
def test_default_morph_weights(baked, of_node, height):
    model = Model()
    model.floor()
    roof = model.roof(height=1, targets=[{"POSITION": model.accessor(-UP)}])
    model.tree["meshes"][1]["weights"] = [0.5]
    model.tree["nodes"][roof] |= of_node
    assert baked(model).ao() == near(height**2)


def skinned_roof(height):
    """Bound with its tip 1 above its root, and saved with the tip far from there."""
    model = Model()
    model.floor()
    tip = model.node("Tip", None, translation=[0, 50, 0])
    root = model.node("Root", children=[tip], translation=[0, -1, 0])
    inverse = model.accessor(np.array([moved(0, -3, 0), moved(0, -2, 0)]))
    skin = model.add("skins", joints=[tip, root], inverseBindMatrices=inverse)
    joints, weights = np.zeros((4, 4), np.uint8), np.tile(np.float32([1, 0, 0, 0]), (4, 1))
    roof = model.roof(height=height + 3, JOINTS_0=joints, WEIGHTS_0=weights)
    model.tree["nodes"][roof] |= {"skin": skin, "translation": [0, 99, 0]}
    return model, tip


def test_a_skin_is_in_its_bind_pose_where_its_root_stands(baked):
    assert baked(skinned_roof(0.5)[0], pose="REST").ao() == near(UNDER_ROOF)


def test_what_hangs_from_a_joint_follows_it_to_the_bind_pose(baked):
    model, tip = skinned_roof(9)
    model.tree["nodes"][tip]["children"] = [
        model.node("Hat", None, mesh=model.mesh(square(5, 0.5)))
    ]
    assert baked(model, pose="REST").ao() == near(UNDER_ROOF)


def instanced(model, node, **attributes):
    stored = {name: model.accessor(np.float32(rows)) for name, rows in attributes.items()}
    model.tree["nodes"][node]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": stored}}


def test_gpu_instances_cast_and_the_node_itself_does_not(baked):
    model = Model()
    model.floor()
    roof = model.roof(height=0.25)
    instanced(model, roof, TRANSLATION=[(0, 9, 0), (0, 0, 0)], SCALE=[(1, 1, 1), (1, 2, 1)])
    assert baked(model).ao() == near(UNDER_ROOF)


@pytest.mark.parametrize("count", [2, 2000])
def test_gpu_instances_share_one_result(baked, count):
    model = porch()
    places = [(i % 30 / 10, 9 * (i >= count // 2), i // 30 % 34 / 10) for i in range(count)]
    instanced(model, 0, TRANSLATION=places, SCALE=[(0.2, 1, 0.2)] * count)
    assert baked(model, quality="DRAFT", shared="AVERAGE").ao() == near((UNDER_ROOF + 1) / 2)
    assert baked(model, quality="DRAFT").ao() == near(1)


def test_each_scene_is_baked_apart(baked):
    model = porch()
    model.node("Alone", model.add("scenes", nodes=[]), mesh=model.mesh(square(0.1, 0)))
    result = baked(model)
    assert (result.ao(), result.ao("Alone")) == (near(UNDER_ROOF), near(1))


def test_what_no_scene_shows_is_baked_alone(baked):
    model = porch()
    model.node("Spare", None, mesh=model.mesh(square(5, 0.1)))
    model.node("Spare floor", None, mesh=0, translation=[0, 9, 0])
    unused = model.mesh(square(5, 0.2))
    result = baked(model)
    assert (result.ao(), result.ao("Spare")) == (near(UNDER_ROOF), near(1))
    assert "COLOR_0" in result.tree["meshes"][unused]["primitives"][0]["attributes"]


def test_a_file_with_no_scene_is_one_scene(baked):
    model = porch()
    del model.tree["scene"], model.tree["scenes"]
    assert baked(model).ao() == near(UNDER_ROOF)


def test_points_and_lines_are_left_alone_and_cast_nothing(baked):
    model = Model()
    model.floor()
    model.tree["meshes"][0]["primitives"][:0] = [
        model.primitive(square(5, 0.5), mode=mode) for mode in range(4)
    ]
    result = baked(model)
    assert result.ao(place=4) == near(1)
    assert result.tree["meshes"][0]["primitives"][:4] == model.tree["meshes"][0]["primitives"][:4]


def test_primitives_that_use_parts_of_one_run_of_vertices_share_one_accessor(baked):
    model = Model()
    positions = model.accessor(np.concatenate([square(0.1, 0), square(5, 0.5), square(1e6, 0)]))
    model.node("Floor", mesh=model.mesh(positions))
    model.node("Roof", mesh=model.mesh(positions, QUAD + 4))
    result = baked(model)
    assert result.ao() == near([UNDER_ROOF] * 4 + [1] * 8)
    assert len(result.tree["accessors"]) == len(model.tree["accessors"]) + 1
    assert baked(model, distance=0).outcome.report.distance == near(1.415, 0.01)


def test_meshes_that_share_vertices_keep_their_own_shade(baked):
    model = porch()
    model.node("Outside", mesh=model.mesh(0), translation=[20, 0, 0])
    result = baked(model)
    assert (result.ao(), result.ao("Outside")) == (near(UNDER_ROOF), near(1))


def test_nodes_that_share_a_mesh(baked):
    model = porch()
    model.node("Outside", mesh=0, translation=[20, 0, 0])
    assert baked(model, shared="AVERAGE").ao() == near((UNDER_ROOF + 1) / 2)
    result = baked(model, shared="SPLIT")
    assert (result.ao(), result.ao("Outside")) == (near(UNDER_ROOF), near(1))
    result = baked(model, shared="SPLIT", objects=["Floor"])
    assert result.ao() == near(UNDER_ROOF)
    assert "COLOR_0" not in result.primitive("Outside")["attributes"]


def test_a_mesh_that_is_not_finite_is_skipped(baked):
    model = porch()
    model.node("Lost", mesh=model.mesh(square(1, 0.2)), translation=[1e999, 0, 0])
    result = baked(model)
    assert result.ao() == near(UNDER_ROOF)
    assert "Lost: not baked: NaN or infinite" in result.warnings
