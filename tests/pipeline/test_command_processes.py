"""The command line as real processes: both ways in, split, stopped, and on a terminal."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import bpy
import pytest
from models import ENVIRONMENT, REACH, assert_baked, entries, load, roofed_floor, run, save

from tools import ROOT
from tools.blender import run_inside
from vertex_ao.cli.tasks import Task
from vertex_ao.cli.work import Work
from vertex_ao.cli.worker import Worker


def examples(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.skipif(not shutil.which("parallel"), reason="needs GNU parallel")
def test_the_documented_split_equals_one_run(tmp_path, wheel_python):
    for ending in ("fbx", "glb", "obj"):
        bpy.ops.mesh.primitive_monkey_add(location=(len(bpy.data.objects), 0, 0))
        save(tmp_path / "props" / f"apes of {ending}.{ending}")
    (tmp_path / "props" / "draft.mtl").unlink()
    (line,) = (each for each in examples("batch.md", "sh") if each.startswith("parallel"))
    path = f"{Path(wheel_python).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(line, shell=True, check=True, cwd=tmp_path, env=ENVIRONMENT | {"PATH": path})
    assert run(tmp_path / "props", "-o", tmp_path / "whole") == 0

    def values(path):
        load(path)
        return {
            mesh.name: [corner.color[:] for corner in mesh.color_attributes[0].data]
            for mesh in bpy.data.meshes
        }

    assert len(list((tmp_path / "reports").iterdir())) == 3
    for split in (tmp_path / "baked").iterdir():
        assert values(split) == values(tmp_path / "whole" / split.name)
        assert min(min(colors) for colors in values(split).values())[0] < 0.5


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_progress_shows_and_a_stopped_run_leaves_no_part(tmp_path, wheel_python, name):
    bpy.ops.mesh.primitive_monkey_add()
    bpy.context.object.modifiers.new("Dense", "SUBSURF").levels = 3
    save(tmp_path / "slow.glb")
    screen, terminal = os.openpty()
    words = ["slow.glb", "-o", "out", "--rays", "65536", "--threads", "1", "--report", "r.json"]
    process = subprocess.Popen(
        [wheel_python, "-m", "vertex_ao", *words], stderr=terminal, cwd=tmp_path, env=ENVIRONMENT
    )
    os.close(terminal)
    try:
        seen = b""
        while not re.search(rb"\[1/1\] slow.glb: baking \d+%", seen):
            seen += os.read(screen, 1024)
        number = getattr(signal, name)
        process.send_signal(number)
        assert process.wait(60) == (-number if name == "SIGKILL" else 128 + number)
    finally:
        process.kill()
        os.close(screen)
    assert not (tmp_path / "out").exists()
    if name != "SIGKILL":
        assert entries(tmp_path / "r.json")[0]["status"] == "unfinished"


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
@pytest.mark.parametrize(
    ("name", "cause"), [("SIGABRT", "Blender's importer crashed"), ("SIGKILL", "memory runs out")]
)
@pytest.mark.usefixtures("wheel_python")
def test_a_crash_inside_an_importer_is_named(tmp_path, name, cause):
    (source := tmp_path / "a.obj").write_text("mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    os.mkfifo(tmp_path / "a.mtl")  # the importer waits for it

    def crash(stage):
        if stage == "importing":
            worker._process.send_signal(getattr(signal, name))

    with contextlib.closing(Worker()) as worker:
        assert cause in worker.bake(Work(Task(source, tmp_path / "a.glb"), {}), crash).error


def test_the_script_examples_in_the_bpy_package(tmp_path, wheel_python):
    script = "\n".join(examples("scripts.md", "python"))
    if bpy.app.version < (5, 0):  # these wheels crash or hang at exit, even with no add-on
        script += "\nimport os; os._exit(0)"
    subprocess.run([wheel_python, "-c", script], check=True, cwd=tmp_path, env=ENVIRONMENT)
    assert (tmp_path / "monkey.glb").exists()


def test_the_script_examples_in_blender(installed_blender, tmp_path):
    script = tmp_path / "bake.py"
    script.write_text("\n".join(examples("scripts.md", "python")), encoding="utf-8")
    installed_blender.run_script(script, cwd=tmp_path)
    assert (tmp_path / "monkey.glb").exists()


def test_blender_command(installed_blender, tmp_path):
    roofed_floor()
    endings = ("glb", "fbx", "ply")
    sources = [save(tmp_path / f"à {ending}.{ending}") for ending in endings]
    start, output = ("--command", "vertex_ao"), tmp_path / "out"
    result = installed_blender.run(
        *start, "absent.glb", *sources, "-o", output, *REACH, check=False
    )
    assert (result.returncode, result.stdout.splitlines()[-1]) == (1, "3 baked, 1 failed")
    for source in sources:
        assert_baked(output / source.name)

    blend = tmp_path / "a.blend"
    factory = ("--factory-startup", "--addons", installed_blender.package)
    installed_blender.run(*factory, *start, sources[0], "-o", blend, *REACH)
    installed_blender.run(
        *start, blend, "--in-place", "--preset", "Classic Hemisphere", "--pattern", "COSINE", *REACH
    )
    assert_baked(blend)
    assert_baked(blend, column=3)
    assert installed_blender.run(*start, blend, check=False).returncode == 2


@pytest.mark.usefixtures("wheel_python")  # or else this suite runs in Blender already
def test_the_export_and_format_tests_pass_in_blender(blender_application, tmp_path):
    """Each release's exporters have faults of their own."""
    here = Path(__file__).parent
    files = [*map(str, here.glob("test_export_*.py")), str(here / "test_command_formats.py")]
    options = ["-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 'inner'}"]
    run_inside(shlex.join(blender_application), "pytest", *options, *files)
