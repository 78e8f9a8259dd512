"""Where the bake goes in a glTF, what becomes of paint, and what a second run does."""

import numpy as np
import pytest
from gltf_files import UNDER_ROOF, Model, bake, near, porch, run

from vertex_ao.hosts.gltf import ramp

PAINT, DIRT = np.float32([0.8, 0.4, 0.2, 0.6]), np.float32([0.1, 0.9, 0.5, 1])
AO = UNDER_ROOF


def rows(color):
    return np.tile(color, (4, 1))


@pytest.fixture
def painted(tmp_path):
    return porch(COLOR_0=rows(PAINT), COLOR_1=rows(DIRT)).save(tmp_path / "a.gltf")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, PAINT * (AO, AO, AO, 1)),
        ({"attribute": "Color"}, PAINT * (AO, AO, AO, 1)),
        ({"data_type": "BYTE_COLOR"}, PAINT * (AO, AO, AO, 1)),
        ({"channel": "RGB"}, (AO, AO, AO, 0.6)),
        ({"channel": "A"}, (0.8, 0.4, 0.2, AO)),
        ({"channel": "G"}, (0.8, AO, 0.2, 0.6)),
        ({"channel": "A", "multiply_by": "Color"}, PAINT * (1, 1, 1, AO)),
        ({"multiply_by": "COLOR_1"}, (*DIRT[:3] * AO, 0.6)),
        ({"multiply_by": "Color.001"}, (*DIRT[:3] * AO, 0.6)),
    ],
)
def test_paint_shows_and_stays_however_often_it_is_baked(painted, settings, expected):
    result, once = bake(painted, **settings), painted.read_bytes()
    assert result.values() == near(rows(expected))
    assert (result.values("COLOR_1") == DIRT).all() and (result.values("COLOR_2") == PAINT).all()
    bake(painted, **settings)
    assert painted.read_bytes() == once


@pytest.mark.parametrize(
    "stored", [np.uint8([204, 102, 51, 255]), np.uint16([52428, 26214, 13107, 65535]), PAINT[:3]]
)
def test_paint_of_every_type(tmp_path, stored):
    model = Model()
    model.floor(COLOR_0=model.accessor(rows(stored), normalized=stored.dtype.kind == "u"))
    assert bake(model.save(tmp_path / "a.gltf")).values() == near(rows([*PAINT[:3], 1]), 1e-6)


def test_a_new_bake_starts_from_the_paint_and_takes_no_more_room(painted):
    bake(painted)
    size = painted.stat().st_size
    assert bake(painted, occluders="SELF").values() == near(rows(PAINT), 1e-6)
    assert painted.stat().st_size == size


def test_channels_can_be_baked_one_by_one(tmp_path):
    path = porch().save(tmp_path / "a.gltf")
    bake(path, channel="R", fill=(0, 0, 0.3, 1))
    result = bake(path, channel="G", invert=True)
    assert result.values() == near(rows([AO, 1 - AO, 0.3, 1]))
    assert "COLOR_1" not in result.primitive()["attributes"]


def test_paint_out_of_range_is_clamped_where_gltf_requires_it(tmp_path):
    model = Model()
    model.floor(COLOR_0=rows(np.float32([7, -1, 0.5, 2])))
    assert bake(model.save(tmp_path / "a.gltf")).values() == near(rows([1, 0, 0.5, 1]), 1e-6)


@pytest.mark.parametrize("ending", [".gltf", ".glb"])
@pytest.mark.parametrize(
    "how", [{}, {"mode": "OCCLUSION_MAP"}, {"shared": "SPLIT"}, {"objects": ["Roof"]}], ids=str
)
def test_a_second_run_changes_no_byte(tmp_path, ending, how):
    model = porch(COLOR_0=rows(PAINT))
    model.node("Twin", mesh=0, translation=[20, 0, 0])
    first = bake(model.save(tmp_path / "in.gltf"), tmp_path / f"first{ending}", **how).path
    once = first.read_bytes()
    assert bake(first, tmp_path / f"second{ending}", **how).path.read_bytes() == once
    assert bake(first, **how).path.read_bytes() == once


def test_warnings_name_what_an_engine_will_not_show(painted, tmp_path):
    assert "Floor: the bake replaced paint" in bake(painted, channel="R").warnings
    assert "darkened twice" in bake(painted, mode="OCCLUSION_MAP").warnings
    model = Model()
    model.floor(material=model.add("materials", alphaMode="MASK"))
    assert "opacity" in bake(model.save(tmp_path / "b.gltf"), channel="A").warnings


def test_the_occlusion_map_adds_a_uv_set_and_leaves_the_paint(tmp_path):
    model = Model()
    wood = model.add("materials", name="Wood", doubleSided=True)
    model.floor(material=wood, COLOR_0=rows(PAINT), TEXCOORD_0=rows(np.float32([3, 4])))
    model.roof(material=wood)
    model.roof("UCX_Roof", material=wood)
    result = bake(model.save(tmp_path / "a.gltf"), mode="OCCLUSION_MAP")
    assert (result.values() == PAINT).all() and (result.values("TEXCOORD_0") == (3, 4)).all()
    for name, uv_set, expected in (("Floor", 1, AO), ("Roof", 0, 1)):
        material = result.file.materials[result.primitive(name)["material"]]
        assert material.doubleSided and material.occlusionTexture.texCoord == uv_set
        image = result.file.images[result.file.textures[material.occlusionTexture.index].source]
        assert result.view(image.bufferView) == ramp.png()
        assert ramp.occlusion_at(result.values(f"TEXCOORD_{uv_set}", name)) == near(expected)
    assert (
        result.tree["materials"][result.primitive("UCX_Roof")["material"]]
        == model.tree["materials"][0]
    )


def test_the_occlusion_map_replaces_no_texture(tmp_path):
    model = Model()
    model.floor(material=model.textured({"uri": "ao.png"}, occlusionTexture={"index": 0}))
    error = run(model.save(tmp_path / "a.gltf"), mode="OCCLUSION_MAP").error
    assert "material Leaf" in error and "--mode COLOR" in error
