"""The pose in which a glTF is baked. Under a roof at height h, the floor reads h squared."""

import numpy as np
import pytest
from gltf_files import Model, bake, near, porch, run, square


@pytest.fixture
def baked(tmp_path):
    return lambda model, **settings: bake(model.save(tmp_path / "a.gltf"), **settings)


def skinned(lift, weight=1.0):
    """A roof that is bound at 0.5, and saved with its joint lifted."""
    model = Model()
    model.floor()
    tip = model.node("Tip", None, translation=[0, lift, 0])
    root = model.node("Root", children=[tip])
    joints = np.tile(np.uint8([1, 0, 0, 0]), (4, 1))
    weights = np.tile(np.float32([weight, 1 - weight, 0, 0]), (4, 1))
    roof = model.roof(JOINTS_0=joints, WEIGHTS_0=weights)
    model.tree["nodes"][roof]["skin"] = model.add("skins", joints=[root, tip])
    return model, tip


def animate(model, node, values, path="translation", interpolation="LINEAR"):
    count = len(values) // (3 if interpolation == "CUBICSPLINE" else 1)
    times, output = (model.accessor(np.float32(each)) for each in (range(count), values))
    model.add(
        "animations",
        samplers=[{"input": times, "output": output, "interpolation": interpolation}],
        channels=[{"sampler": 0, "target": {"node": node, "path": path}}],
    )


def lifts(*heights):
    return [(0, height, 0) for height in heights]


@pytest.mark.parametrize(
    ("pose", "still", "animated"),
    [("AUTO", 0.7, 0.5), ("CURRENT", 0.7, 0.7), ("REST", 0.5, 0.5), ("ANIMATED", 0.7, 0.9)],
)
def test_each_pose_of_a_skin(baked, pose, still, animated):
    model, tip = skinned(0.2)
    assert baked(model, pose=pose).ao() == near(still**2)
    animate(model, tip, lifts(-0.3, -0.2))
    animate(model, tip, lifts(*[0] * 70, 0.4, *[0] * 90))
    assert baked(model, pose=pose).ao() == near(animated**2)


def test_joints_share_a_vertex_by_their_weights(baked):
    assert baked(skinned(0.8, weight=0.25)[0]).ao() == near(0.7**2)


def test_normals_turn_with_their_joint(baked):
    """A floor that is stored on its side and stands upright only in its pose."""
    model = Model()
    tip = model.node("Tip", None, rotation=[-(0.5**0.5), 0, 0, 0.5**0.5])
    root = model.node("Root", children=[tip])
    rows = {"JOINTS_0": np.uint8([1, 0, 0, 0]), "WEIGHTS_0": np.float32([1, 0, 0, 0])}
    rows = {k: np.tile(v, (4, 1)) for k, v in (rows | {"NORMAL": np.float32([0, 0, 1])}).items()}
    upright = square(0.1, 0)[:, [0, 2, 1]] * np.float32([1, -1, 1])
    model.node(
        "Floor", mesh=model.mesh(upright, **rows), skin=model.add("skins", joints=[root, tip])
    )
    model.roof()
    assert baked(model, method="VERTEX").ao() == near(0.25)


@pytest.mark.parametrize(
    ("values", "how", "highest"),
    [
        (lifts(-0.2, 0.3, 0), {"interpolation": "STEP"}, 0.8),
        ([(1, 0.5, 1), (1, 1.2, 1)], {"path": "scale"}, 0.6),
        # Both keys are at 0, and the tangents make an arc whose top is a quarter of their slope.
        (lifts(0, 0, 1.2, -1.2, 0, 0), {"interpolation": "CUBICSPLINE"}, 0.8),
    ],
)
def test_a_node_that_moves_is_sampled_too(baked, values, how, highest):
    model = porch()
    animate(model, 1, values, **how)
    assert baked(model).ao() == near(0.25)
    assert baked(model, pose="ANIMATED").ao() == near(highest**2)


def test_morph_targets_are_sampled_too(baked):
    model = Model()
    model.floor()
    roof = model.roof(targets=[{"POSITION": model.accessor(np.float32(lifts(0.4) * 4))}])
    animate(model, roof, [0, 0.5], "weights")
    assert baked(model, pose="ANIMATED").ao() == near(0.7**2)


def test_a_damaged_animation_fails_only_the_bake_that_needs_it(tmp_path):
    model = porch()
    animate(model, 1, lifts(0, 1))
    model.tree["animations"][0]["channels"][0]["sampler"] = 7
    path = model.save(tmp_path / "a.gltf")
    assert "animation" in run(path, pose="ANIMATED").error
    assert run(path).status == "baked"
