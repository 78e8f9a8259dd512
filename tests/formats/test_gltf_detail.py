"""Triangles that are added to a glTF. Every attribute is a known function of the position."""

import shutil
import subprocess

import numpy as np
import pytest
from gltf_files import COMPONENTS, QUAD, WIDTHS, Model, Result, bake, near, run, square

DRACO = "KHR_draco_mesh_compression"
FLOOR = square(2, 0)
UP = np.tile(np.float32([0, 1, 0]), (4, 1))
DETAIL = {"detail": "BUDGET", "detail_triangles": 150, "quality": "DRAFT"}


def table(model=None, **floor):
    """A floor of two triangles, with a small roof close above its middle."""
    model = model or Model()
    model.node("Floor", mesh=model.mesh(floor.pop("positions", FLOOR), **floor))
    model.node("Roof", mesh=model.mesh(square(0.5, 0.1)))
    return model


def refine(model, tmp_path, **settings):
    how = DETAIL | {"objects": ["Floor*"]} | settings
    result = bake(model.save(tmp_path / "a.gltf"), tmp_path / "b.glb", **how)
    assert_valid(result)
    return result


def rows(result, index):
    accessor = result.tree["accessors"][index]
    kind, width = np.dtype(COMPONENTS[accessor["componentType"]]), WIDTHS[accessor["type"]]
    view = result.tree["bufferViews"][accessor["bufferView"]]
    strides = view.get("byteStride", width * kind.itemsize), kind.itemsize
    data, start = result.view(accessor["bufferView"]), accessor.get("byteOffset", 0)
    assert (view.get("byteOffset", 0) + start) % kind.itemsize == 0
    assert view.get("target") != 34962 or strides[0] % 4 == 0
    values = np.ndarray((accessor["count"], width), kind, data, start, strides)
    return values / np.iinfo(kind).max if accessor.get("normalized") else values


def triangles(result, name="Floor", place=0):
    indices = rows(result, result.primitive(name, place)["indices"]).reshape(-1, 3)
    return result.values("POSITION", name, place)[indices]


def area(corners):
    """Positive for triangles that face up."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 1] / 2


def assert_valid(result):
    """The rules of the specification for the primitives that were rewritten."""
    tree = result.tree
    for view in tree["bufferViews"]:
        end = view.get("byteOffset", 0) + view["byteLength"]
        assert view["byteLength"] and end <= tree["buffers"][view["buffer"]]["byteLength"]
    for primitive in (each for mesh in tree["meshes"] for each in mesh["primitives"]):
        if "extras" not in tree["accessors"][primitive["attributes"]["POSITION"]]:
            continue
        found = {name: rows(result, index) for name, index in primitive["attributes"].items()}
        count, indices = len(found["POSITION"]), rows(result, primitive["indices"])
        assert "mode" not in primitive and np.array_equal(np.unique(indices), range(count))
        for names in (primitive["attributes"], *primitive.get("targets", ())):
            assert {len(rows(result, index)) for index in names.values()} == {count}
            if "POSITION" in names:
                points, accessor = (
                    rows(result, names["POSITION"]),
                    tree["accessors"][names["POSITION"]],
                )
                assert [accessor["min"], accessor["max"]] == [[*points.min(0)], [*points.max(0)]]
        for name in found.keys() & {"NORMAL", "TANGENT"}:
            assert np.linalg.norm(found[name][:, :3], axis=1) == near(1, 5e-4)
        if weights := [each for name, each in found.items() if name.startswith("WEIGHTS")]:
            assert np.hstack(weights).sum(axis=1) == near(1, 1e-5)


def test_the_shadow_appears_and_the_rest_of_the_file_stays(tmp_path):
    result = refine(table(NORMAL=UP), tmp_path)
    points, before = result.values("POSITION"), Result(tmp_path / "a.gltf")
    assert area(triangles(result)).min() > 0 and area(triangles(result)).sum() == near(16, 1e-4)
    assert result.outcome.report.triangles == (2, len(triangles(result)))
    assert 20 < len(triangles(result)) <= 152
    reach = np.abs(points).max(axis=1)
    # At 0.2 inside the roof's edge, 5% of the sky shows past that edge.
    assert result.ao()[reach < 0.3].max() < 0.15 and result.ao()[reach > 1.5].min() > 0.95
    assert result.tree["nodes"] == before.tree["nodes"]
    assert result.primitive("Roof") == before.primitive("Roof")
    assert (triangles(result, "Roof") == triangles(before, "Roof")).all()
    # The old geometry is gone, and only the colours are new.
    assert len(result.tree["accessors"]) == len(before.tree["accessors"]) + 1
    used = sum(view["byteLength"] for view in result.tree["bufferViews"])
    assert result.tree["buffers"][0]["byteLength"] - used < 8


def test_every_attribute_reaches_the_new_vertices(tmp_path):
    model, flat = Model(), FLOOR[:, ::2] / 4 + 0.5
    leaning = UP + FLOOR / 4
    lift = model.add("accessors", count=4, type="VEC3", componentType=5126)
    model.tree["accessors"][lift]["sparse"] = {
        "count": 2,
        "indices": {"bufferView": model.view(bytes([1, 2])), "componentType": 5121},
        "values": {"bufferView": model.view(UP[:2].tobytes())},
    }
    table(
        model,
        positions=model.accessor(np.int16(FLOOR)),
        NORMAL=leaning / np.linalg.norm(leaning, axis=1, keepdims=True),
        TANGENT=model.accessor(np.tile(np.int8([90, 0, 90, -127]), (4, 1)), normalized=True),
        TEXCOORD_0=model.accessor(np.uint16(flat * 65535), normalized=True),
        COLOR_0=model.accessor(np.uint8(flat[:, [0, 1, 1]] * 255), normalized=True),
        _HEAT=FLOOR[:, 0].copy(),
        _ID=np.uint16([7, 7, 9, 9]),
        targets=[{"POSITION": lift}],
    )
    result = refine(model, tmp_path)
    found = {name: rows(result, i) for name, i in result.primitive()["attributes"].items()}
    points = found["POSITION"]
    flat, leaning = points[:, ::2] / 4 + 0.5, UP[0] + points / 4
    assert len(points) > 20 and area(triangles(result)).sum() == near(16, 1e-4)
    assert found["NORMAL"] == near(leaning / np.linalg.norm(leaning, axis=1, keepdims=True), 1e-4)
    assert found["TANGENT"][:, 3] == near(-1, 0)
    assert found["TEXCOORD_0"] == near(flat, 1e-4)
    assert found["COLOR_1"] == near(flat[:, [0, 1, 1]], 0.003)
    assert found["_HEAT"] == near(points[:, :1], 1e-5) and {*found["_ID"].flat} == {7, 9}
    assert rows(result, result.primitive()["targets"][0]["POSITION"])[:, 1] == near(
        flat[:, 0], 1e-4
    )


@pytest.mark.parametrize("pose", ["AUTO", "ANIMATED"])
def test_joints_are_merged_by_their_number_and_not_by_their_place(tmp_path, pose):
    joints = np.uint8([(0, 1, 0, 0), (1, 2, 0, 0), (3, 2, 1, 0), (0, 3, 1, 4)])
    weights = np.float32([(0.5, 0.5, 0, 0), (0.7, 0.3, 0, 0), (0.2, 0.3, 0.5, 0), (0.25,) * 4])
    model = table(JOINTS_0=joints, WEIGHTS_0=weights)
    bones = [model.node(f"Bone {number}") for number in range(5)]
    model.tree["nodes"][0]["skin"] = model.add("skins", joints=bones)
    sampler = {
        "input": model.accessor(np.float32([0, 1])),
        "output": model.accessor(np.float32([(0, 0, 0), (0, -0.05, 0)])),
    }
    channel = {"sampler": 0, "target": {"node": bones[1], "path": "translation"}}
    model.add("animations", samplers=[sampler], channels=[channel])
    result = refine(model, tmp_path, pose=pose)

    def by_joint(joints, weights):
        return ((joints[..., None] == range(5)) * weights[..., None]).sum(axis=1)

    x, _, z = result.values("POSITION").T / 4 + 0.5
    y = 1 - z
    blends = np.stack([1 - np.maximum(x, y), (x - y).clip(0), np.minimum(x, y), (y - x).clip(0)], 1)
    expected = blends @ by_joint(joints, weights)
    expected[range(len(x)), expected.argmin(axis=1)] = 0  # a set has room for four
    found = by_joint(result.values("JOINTS_0"), result.values("WEIGHTS_0"))
    assert len(x) > 20 and found == near(expected / expected.sum(axis=1, keepdims=True), 1e-4)
    assert result.ao().min() < 0.3


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_strips_and_fans_become_triangles(tmp_path, mode, order):
    result = refine(table(positions=FLOOR[order], indices=None, mode=mode), tmp_path)
    areas = area(triangles(result))
    assert len(areas) > 20 and areas.min() > 0 and areas.sum() == near(16, 1e-4)


def test_primitives_keep_their_faces_materials_and_variants_and_meet_without_cracks(tmp_path):
    model = table()
    halves = model.tree["meshes"][0]["primitives"]
    halves[:] = [model.primitive(0, QUAD[3 * i :][:3], material=i) for i in range(2)]
    halves[0]["extensions"] = {
        "KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}
    }
    halves.append(model.primitive(0, np.uint16([0, 2]), mode=1))
    model.tree["materials"] = [{"name": "Oak"}, {"name": "Ash"}]
    result = refine(model, tmp_path)
    borders = []
    for place, half in enumerate(halves[:2]):
        assert result.primitive(place=place)["material"] == place
        assert result.primitive(place=place).get("extensions") == half.get("extensions")
        assert area(triangles(result, place=place)).sum() == near(8, 1e-4)
        points = result.values("POSITION", place=place)
        borders.append({*map(tuple, points[np.abs(points[:, 0] + points[:, 2]) < 1e-5])})
    assert borders[0] == borders[1] and len(borders[0]) > 2
    assert result.primitive(place=2) == halves[2]
    assert (result.values("POSITION", place=2) == FLOOR).all()


def test_each_baked_user_of_a_mesh_gets_its_triangles(tmp_path):
    model = table()
    model.node("Floor in the open", mesh=0, translation=[20, 0, 0])
    model.node("Other", mesh=0, translation=[40, 0, 0])
    result = refine(model, tmp_path)
    assert len(triangles(result)) > 20 and len(triangles(result, "Floor in the open")) == 2
    assert result.ao("Floor in the open") == near(1)
    assert result.primitive("Other") == model.tree["meshes"][0]["primitives"][0]


def test_a_node_can_opt_out_of_detail(tmp_path):
    model = table()
    model.tree["nodes"][0]["extras"] = {"vertex_ao_no_detail": True}
    result = refine(model, tmp_path)
    assert len(triangles(result)) == 2 and result.ao().min() < 0.99


@pytest.mark.parametrize("output", ["b.glb", "b.gltf", None])
@pytest.mark.parametrize(
    "settings",
    [{}, {"mode": "OCCLUSION_MAP"}, {"tile": (True, True, False)}, {"method": "VERTEX"}],
)
def test_later_runs_change_no_byte(tmp_path, output, settings):
    model = table(COLOR_0=FLOOR / 8 + 0.5)
    model.node("Twin", mesh=0, translation=[0, 3, 0])
    (tmp_path / "a.bin").write_bytes(model.data)
    source = model.save(tmp_path / "a.gltf", link="a.bin")
    first = bake(source, output and tmp_path / output, **DETAIL | settings)
    assert_valid(first)
    once = first.path.read_bytes()
    assert len(triangles(first)) > 10 and (tmp_path / "a.bin").read_bytes() == model.data
    for _ in range(2):
        again = bake(first.path, **DETAIL | settings)
        assert again.path.read_bytes() == once and again.warnings == first.warnings


def test_trying_other_settings_adds_no_triangles(tmp_path):
    first = refine(table(), tmp_path)
    count = len(triangles(first))
    again = bake(first.path, **DETAIL, objects=["Floor*"], seed=3, falloff=1)
    assert len(triangles(again)) == count


def test_another_map_adds_its_triangles_once_and_keeps_the_first_bake(tmp_path):
    first = refine(table(), tmp_path)
    sky = DETAIL | {"map": "SKY", "channel": "A", "objects": ["Floor*"]}
    second = bake(first.path, **sky)
    assert_valid(second)
    assert len(triangles(second)) > len(triangles(first))
    assert second.ao()[: len(first.ao())] == near(first.ao(), 0)
    assert len(second.tree["bufferViews"]) == len(first.tree["bufferViews"])
    size = second.path.stat().st_size
    bake(first.path, **DETAIL, objects=["Floor*"])
    assert bake(first.path, **sky).path.stat().st_size == size


def test_a_draco_primitive_is_written_decoded(tmp_path):
    draco, model = pytest.importorskip("DracoPy"), table()
    data = draco.encode(FLOOR, QUAD.reshape(2, 3), tex_coord=np.float64(FLOOR[:, ::2]))
    ids = {each["data"].shape[1]: each["unique_id"] for each in draco.decode(data).attributes}
    packed = {
        "bufferView": model.view(data),
        "attributes": {"POSITION": ids[3], "TEXCOORD_0": ids[2]},
    }
    attributes = {
        name: model.add("accessors", count=4, type=kind, componentType=5126)
        for name, kind in (("POSITION", "VEC3"), ("TEXCOORD_0", "VEC2"))
    }
    model.tree["meshes"][0]["primitives"] = [
        {"attributes": attributes, "extensions": {DRACO: packed}}
    ]
    model.tree["extensionsUsed"] = [DRACO]
    model.tree["extensionsRequired"] = [DRACO]
    result = refine(model, tmp_path)
    assert len(triangles(result)) > 20 and DRACO not in str(result.tree)
    assert result.values("TEXCOORD_0") == near(result.values("POSITION")[:, ::2], 0.01)


@pytest.mark.parametrize("cause", ["GPU instances", "CESIUM_primitive_outline"])
def test_what_cannot_take_detail_is_baked_as_it_is(tmp_path, cause):
    model = table(**{} if "GPU" in cause else {"extensions": {cause: {}}})
    if "GPU" in cause:
        places = {"TRANSLATION": model.accessor(np.float32([(0, 0, 0), (9, 0, 0)]))}
        model.tree["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": places}}
    result = refine(model, tmp_path)
    assert len(result.ao()) == 4 and cause in result.warnings


def test_a_damaged_attribute_fails_the_file(tmp_path):
    source = table(TANGENT=np.ones((2, 4), np.float32)).save(tmp_path / "a.gltf")
    before = source.read_bytes()
    assert "TANGENT has 2 items" in run(source, **DETAIL).error and source.read_bytes() == before


@pytest.mark.parametrize("packing", [None, "-noq", "-cc"])
def test_other_programs_read_a_refined_character(tmp_path, shared_folder, packing):
    if not shutil.which("gltfpack"):
        pytest.skip("needs the gltfpack program")
    source, output = shared_folder / "assets/rigged_knight.glb", tmp_path / "b.glb"
    if packing:
        words = ["gltfpack", "-i", source, "-o", source := tmp_path / "a.glb", packing]
        subprocess.run(words, check=True)
    result = bake(source, output, **DETAIL, distance=0)
    before, after = result.outcome.report.triangles
    assert before < after
    if packing == "-cc":  # gltfpack reads no compressed file
        assert bake(output).outcome.report.triangles[0] == after
        return
    assert_valid(result)
    words = ["gltfpack", "-v", "-i", output, "-o", tmp_path / "c.glb"]
    assert f"({after} triangles" in subprocess.check_output(words, text=True)
