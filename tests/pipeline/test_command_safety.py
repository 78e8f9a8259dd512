"""What must not cost a user a file or a batch: full disks, crashes and closed pipes."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import bpy
import pytest
from models import ENVIRONMENT, REACH, assert_baked, entries, roofed_floor, run, save

from vertex_ao.cli.tasks import Task
from vertex_ao.cli.work import Work
from vertex_ao.cli.worker import Worker
from vertex_ao.hosts import files

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits, modes or signals")


def command(python, *words, **how):
    words = [python, "-B", "-m", "vertex_ao", *map(str, words)]
    how = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **how}
    return subprocess.run(words, env=ENVIRONMENT, text=True, timeout=200, **how)


def limited(kind, size):
    import resource

    return lambda: resource.setrlimit(getattr(resource, kind), (size, size))


@posix_only
@pytest.mark.parametrize(
    ("name", "options", "output"),
    [
        ("a.blend", {"compress": True}, "a.blend"),
        ("a.blend", {"compress": False}, "a.blend"),
        ("a.glb", {}, "a.glb"),
        ("a.fbx", {}, "a.fbx"),
        ("a.ply", {}, "a.ply"),
        ("a.obj", {}, "old.ply"),
        ("a.obj", {}, "old.glb"),
    ],
)
def test_a_full_disk_is_named_and_leaves_the_old_file(
    tmp_path, wheel_python, name, options, output
):
    bpy.ops.mesh.primitive_monkey_add()
    source, output = save(tmp_path / name, **options), tmp_path / output
    if output != source:
        output.write_text("an earlier result")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    full = limited("RLIMIT_FSIZE", source.stat().st_size // 8)
    result = command(wheel_python, source, "-o", output, "--in-place", preexec_fn=full)
    assert result.returncode == 1
    assert os.strerror(errno.EFBIG) in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_file_that_reads_back_otherwise_is_not_delivered(tmp_path, monkeypatch):
    path = tmp_path / "a.glb"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", lambda descriptor: os.ftruncate(descriptor, 2))
    with pytest.raises(OSError, match="does not read back"):
        files.deliver(path, b"new and longer")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


@posix_only
def test_in_place_keeps_permissions_and_links(tmp_path):
    roofed_floor()
    modes = {"blend": 0o600, "glb": 0o664, "fbx": 0o755, "ply": 0o640}
    for ending, mode in modes.items():
        save(tmp_path / "real" / f"a.{ending}").chmod(mode)
        (tmp_path / f"link.{ending}").symlink_to(f"real/a.{ending}")
    assert run(tmp_path, "--in-place", *REACH) == 0
    for ending, mode in modes.items():
        assert (tmp_path / f"link.{ending}").is_symlink()
        assert (tmp_path / "real" / f"a.{ending}").stat().st_mode & 0o777 == mode
        assert_baked(tmp_path / "real" / f"a.{ending}")
    assert len(list((tmp_path / "real").iterdir())) == len(modes)


@posix_only
def test_a_worker_that_aborts_fails_one_file(tmp_path):
    roofed_floor()
    work = Work(Task(save(tmp_path / "a.obj"), tmp_path / "a.glb"), {"distance": 1})
    worker = Worker()
    try:
        outcome = worker.bake(work, lambda _stage: worker._process.send_signal(signal.SIGKILL))
        assert (outcome.status, work.task.output.exists()) == ("failed", False)
        assert signal.strsignal(signal.SIGKILL) in outcome.error
        assert worker.bake(work, lambda _stage: None).status == "baked"
    finally:
        worker.close()
    assert_baked(work.task.output)


@posix_only
def test_a_closed_pipe_does_not_end_the_batch(tmp_path, wheel_python):
    roofed_floor()
    sources = [save(tmp_path / f"{name}.obj") for name in "ab"]
    reader, writer = os.pipe()
    os.close(reader)
    words = (*sources, "-o", tmp_path / "out", "--verbose", "--report", tmp_path / "r.json")
    result = command(wheel_python, *words, stdout=writer, stderr=writer)
    os.close(writer)
    assert result.returncode == 0
    assert [each["status"] for each in entries(tmp_path / "r.json")] == ["baked"] * 2


def test_wildcards_need_no_shell(tmp_path, capfd):
    roofed_floor()
    folder = tmp_path / "kit [v2]"
    for name in ("wall 1.obj", "wall 2.ply", "door.ply"):
        save(folder / name)
    (folder / "wall notes.txt").touch()
    assert run(folder / "wall*", "-o", tmp_path / "out") == 0
    assert sorted(os.listdir(tmp_path / "out")) == ["wall 1.glb", "wall 2.ply"]  # noqa: PTH208
    assert run(folder / "roof?.ply", "-o", tmp_path / "out") == 1
    assert "no such file" in capfd.readouterr().err


@pytest.mark.usefixtures("wheel_python")
def test_the_command_and_its_presets_import_no_blender(tmp_path):
    presets = tmp_path / "scripts" / "presets" / "vertex_ao"
    presets.mkdir(parents=True)
    (presets / "Mine_plus_More.py").write_text("settings.floor = 0.25")
    code = """
import sys
from vertex_ao.cli import routes, worker_loop
from vertex_ao.model.presets import read_preset
assert read_preset("mine+more") == {"floor": 0.25} and read_preset("Foliage")
assert "bpy" not in sys.modules
"""
    environment = ENVIRONMENT | {"BLENDER_USER_RESOURCES": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)


@pytest.mark.parametrize(
    ("name", "stem"),
    [
        ("AUX", "AUX_"),
        ("nul.001", "nul_.001"),
        ("Com1 .x", "Com1_ .x"),
        ("Auxiliary", "Auxiliary"),
        ("../a:b?", "__a_b_"),
    ],
)
def test_names_of_objects_become_names_that_windows_takes(name, stem):
    assert files.safe_stem(name) == stem


def test_long_names_are_cut_and_stay_apart(tmp_path):
    stems = {files.safe_stem("壁" * 84 + ending, "kit") for ending in "ab"}
    assert len(stems) == 2
    for stem in stems:
        assert stem.startswith("kit_壁壁") and len(stem.encode()) <= 120
        Path(tmp_path, f"{stem}.glb").touch()
