"""Arguments, exit statuses, the report, and the guards round users' files."""

import dataclasses
import json
import subprocess
from pathlib import Path

import bpy
import pytest
from models import ENVIRONMENT, REACH, assert_baked, entries, roofed_floor, run, run_here, save

from vertex_ao.cli import arguments
from vertex_ao.core import loader
from vertex_ao.model.settings import DECLARATIONS, Settings


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, with a.glb, a.obj and b.glb."""
    monkeypatch.chdir(tmp_path)
    roofed_floor()
    for name in ("a.glb", "a.obj", "b.glb"):
        save(tmp_path / name)
    return tmp_path


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_wrong_calls_change_nothing(folder, capfd):
    (folder / "link.glb").symlink_to("a.glb")
    (folder / "empty").mkdir()
    before = contents(folder)
    for call, message in {
        "": "INPUT",
        "a.glb": "give --output",
        "empty -o out": "no model file",
        "a.glb -o out --distance -1": "distance must be from 0",
        "a.glb -o out --distance 0,5": "invalid float",
        "a.glb -o out --channel X": "invalid choice",
        "a.glb -o out --dist 1": "unrecognized",
        "a.glb -o out --preset Nope": "Prop",
        "a.glb -o out --report b.glb": ".json",
        "a.glb -o out.obj": "cannot hold the bake",
        "a.glb -o out --format obj": "cannot hold the bake",
        "a.glb -o out.stl": "cannot hold the bake",
        "a.glb -o out.usd": "must end in",
        "a.glb -o out.fbx --format glb": "contradicts",
        "a.glb -o out.fbx --mode OCCLUSION_MAP": "cannot hold an occlusion map",
        "a.glb b.glb -o out.glb": "need a folder",
        "a.glb a.obj -o out": "would both become",
        "a.glb -o a.glb": "--in-place",
        "a.glb -o .": "--in-place",
        "a.glb -o link.glb": "--in-place",
        "a.obj --in-place": "needs --output",
        "a.glb --in-place --skip-existing": "would skip every file",
    }.items():
        assert run(*call.split()) == 2, call
        assert message in capfd.readouterr().err, call
    assert contents(folder) == before


def test_in_place(folder):
    before = contents(folder)
    assert run("a.glb", "./a.glb", "--in-place", *REACH) == 0
    assert {path.name for path, data in contents(folder).items() if data != before[path]} == {
        "a.glb"
    }
    assert_baked(folder / "a.glb")


def test_every_setting_is_a_flag():
    words, wanted = ["a.glb"], {}
    for name, declaration in DECLARATIONS.items():
        flag, default = name.replace("_", "-"), declaration.default
        if isinstance(default, bool):
            wanted[name] = not default
            words.append(f"--no-{flag}" if default else f"--{flag}")
        elif name == "tile":
            wanted[name] = (True, False, True)
            words += ["--tile", "xz"]
        elif name == "pack_invert":
            wanted[name] = (False, True, False, True)
            words += ["--pack-invert", "ga"]
        elif isinstance(default, tuple):
            wanted[name] = [0.1, 0.2, 0.3, 0.4][: len(default)]
            words += [f"--{flag}", *map(str, wanted[name])]
        else:
            if isinstance(default, str):
                wanted[name] = declaration.choices[-1].name if declaration.choices else f"{name} 1"
            else:
                wanted[name] = min(declaration.maximum, 300)
            words += [f"--{flag}", str(wanted[name])]
    parser = arguments.make_parser("vertex_ao")
    given = vars(parser.parse_args(words))  # together they suit no map
    assert {name: given[name] for name in DECLARATIONS} == wanted
    assert "--cube-side" in parser.format_help()


def test_flags_override_the_preset_and_the_report_says_so(folder):
    preset = ("--preset", "classic_hemisphere")
    assert run("a.glb", "-o", "out", *preset, "--distance", "inf", "--report", "new/r.json") == 0
    assert "Infinity" not in Path("new/r.json").read_text()
    (entry,) = entries(Path("new/r.json"))
    settings = Settings(method="VERTEX", pattern="GRID", offset=0.001, channel="A", distance=1e30)
    assert entry["settings"] == json.loads(json.dumps(dataclasses.asdict(settings)))
    assert (entry["status"], entry["distance"]) == ("baked", 1e30)
    assert entry["output"] == str(folder / "out" / "a.glb")
    assert list(entry["seconds"]) == ["read", "bake", "write"]


def test_the_report_gives_the_automatic_distance_and_the_range(folder):
    assert run("a.glb", "-o", "out", "--report", "r.json") == 0
    (entry,) = entries(Path("r.json"))
    assert entry["distance"] == pytest.approx((8**2 + 8**2 + 0.5**2) ** 0.5 / 10)
    (porch,) = entry["objects"]
    assert (porch["name"], porch["attribute"]) == ("Porch", "AO")
    assert porch["min"] == pytest.approx((0.5 / entry["distance"]) ** 2, abs=0.03)
    assert porch["max"] > 0.7


def test_broken_files_fail_alone(folder, wheel_python):
    broken = []
    for ending in ("blend", "glb", "gltf", "fbx", "ply", "obj"):
        whole = save(folder / f"whole.{ending}").read_bytes()
        variants = {"empty": b"", "text": b"version https://git-lfs.github.com/spec/v1\n"}
        if ending != "obj":  # of which any first part is a valid file
            variants["cut"] = whole[: len(whole) * 9 // 10]
        else:  # which Blender reads, wrongly
            variants["comma"] = whole.replace(b".", b",")
            variants["index"] = whole + b"f 1 2 99\n"
        for name, data in variants.items():
            broken.append(folder / f"{name}_{ending}.{ending}")
            broken[-1].write_bytes(data)
    bpy.data.objects.remove(bpy.data.objects["Porch"])
    broken += [save(folder / "no_mesh.glb"), folder / "absent.glb", folder / "draft.mtl"]

    words = [*broken, "b.glb", "-o", "out", "--report", "r.json", *REACH]
    result = subprocess.run(
        [wheel_python, "-m", "vertex_ao", *words], env=ENVIRONMENT, capture_output=True, text=True
    )
    assert (result.returncode, len(result.stdout.splitlines())) == (1, 2)
    errors = result.stderr
    *failures, warning = errors.splitlines()
    assert [line.partition(": failed: ")[0] for line in failures] == [*map(str, broken)]
    assert warning.startswith("b.glb: warning: Porch: the faces are too large")
    assert [each["status"] for each in entries(Path("r.json"))] == ["failed"] * len(broken) + [
        "baked"
    ]
    assert [path.name for path in Path("out").iterdir()] == ["b.glb"]
    assert_baked(folder / "out" / "b.glb")


def test_a_pattern_that_matches_nothing_fails_the_file(folder, capfd):
    assert run("a.glb", "-o", "out", "--objects", "porch") == 1
    assert "No object's name matches porch" in capfd.readouterr().err


def test_skip_existing_resumes_a_folder(folder):
    Path("a.obj").unlink()
    Path("out").mkdir()
    Path("out/a.glb").write_text("done earlier")
    assert run(".", "-o", "out", "--skip-existing", "--report", "r.json", *REACH) == 0
    assert [each["status"] for each in entries(Path("r.json"))] == ["skipped", "baked"]
    assert Path("out/a.glb").read_text() == "done earlier"
    assert_baked(folder / "out" / "b.glb")


@pytest.mark.parametrize(
    "inputs", ["in", "in/**/*.glb", "in/top.glb in/x/a.glb in/y/z/a.glb", "in/x in/y in/top.glb"]
)
def test_a_tree_of_folders_is_mirrored(folder, inputs):
    models = {"top.glb", "x/a.glb", "y/z/a.glb"}
    for name in (*models, ".trash/a.glb", "out/old.glb"):
        (path := folder / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(Path("a.glb").read_bytes())
    assert run_here(*inputs.split(), "-o", "in/out", *REACH) == 0
    written = {each.relative_to("in/out").as_posix() for each in Path("in/out").rglob("*.glb")}
    assert written == models | {"old.glb"}
    assert_baked(folder / "in/out/y/z/a.glb")


def test_inputs_from_unrelated_folders_go_side_by_side(folder, shared_folder):
    other = shared_folder.resolve() / "files" / "kit_wall.glb"
    if other.parts[1] == folder.parts[1]:
        pytest.skip("the two folders are in one tree")
    assert run_here("a.glb", other, "-o", "out", "--quality", "DRAFT") == 0
    assert {each.name for each in Path("out").iterdir()} == {"a.glb", "kit_wall.glb"}


def test_in_place_enters_no_subfolder(folder):
    Path("a.obj").unlink()
    Path("backup").mkdir()
    before = Path("b.glb").rename("backup/b.glb").read_bytes()
    assert run_here(".", "--in-place", *REACH) == 0
    assert Path("backup/b.glb").read_bytes() == before
    assert_baked(folder / "a.glb")


def test_the_version_is_that_of_the_core(capfd):
    assert run("--version") == 0
    assert capfd.readouterr().out == f"Vertex AO {loader.core().VERSION}\n"
