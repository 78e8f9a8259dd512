"""MSFT_lod, and the GLB files that are called .vrm."""

import pytest
from gltf_files import UNDER_ROOF, Model, bake, json_of, near, porch, run, square


def levels_under_a_roof(own_transform):
    """Two levels, far from the origin. The lower one is a little higher, and is found first."""
    model, place = Model(), {"translation": [0, 0, 50]}
    part = model.node("Part", scene=None, mesh=model.mesh(square(0.1, 0.01)))
    lower = model.node("Far", scene=None, children=[part], **place if own_transform else {})
    lod = {"MSFT_lod": {"ids": [lower]}}
    highest = model.node("Floor", None, mesh=model.mesh(square(0.1, 0)), extensions=lod, **place)
    model.node("House", children=[highest], translation=[30, 0, 0])
    model.node("Roof", mesh=model.mesh(square(5, 0.5)), translation=[30, 0, 50])
    return model


@pytest.mark.parametrize("own_transform", [False, True])
@pytest.mark.parametrize("objects", [None, ["Floor"]])
def test_a_lower_level_stands_in_for_the_highest(tmp_path, own_transform, objects):
    model = levels_under_a_roof(own_transform)
    result = bake(model.save(tmp_path / "a.gltf"), objects=objects)
    assert result.ao("Floor") == near(UNDER_ROOF) and result.ao("Part") == near(UNDER_ROOF)
    assert result.tree["nodes"] == model.tree["nodes"]


@pytest.mark.parametrize(("lower", "cause"), [(9, "entry 9"), (3, "their own ancestors")])
def test_a_level_that_cannot_be_placed_is_named(tmp_path, lower, cause):
    model = levels_under_a_roof(own_transform=False)
    model.tree["nodes"][2]["extensions"]["MSFT_lod"]["ids"] = [lower]
    assert cause in run(model.save(tmp_path / "a.gltf")).error


def test_a_vrm_is_patched_as_a_glb(tmp_path):
    model = porch()
    model.tree["extensions"] = {"VRM": {"meta": {"author": "Zoë"}}}
    binary = bake(model.save(tmp_path / "a.gltf"), tmp_path / "a.glb", objects=["Roof"]).path
    avatar = binary.rename(tmp_path / "a.VRM")
    assert run(avatar).status == "baked" and avatar.read_bytes().startswith(b"glTF")
    assert json_of(avatar)["extensions"] == model.tree["extensions"]
    assert "COLOR_0" in json_of(avatar)["meshes"][0]["primitives"][0]["attributes"]
    assert (
        "cannot write"
        in run(tmp_path / "a.gltf", tmp_path / "b.vrm", join=True, detail="AUTO").error
    )
