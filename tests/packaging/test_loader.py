"""Each way in which the native module can fail to load, in a Python process of its own."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tools import VERSION
from vertex_ao.core import loader

pytestmark = pytest.mark.usefixtures("wheel_python")
# Asks for a library that no machine has, since this one cannot be made to lose its Embree.
WITHOUT_EMBREE = "loader._EMBREE_NAME = loader._EMBREE_IN_WHEEL = 'libembree-absent'"


@pytest.fixture
def package(extension_zip, tmp_path):
    with zipfile.ZipFile(extension_zip) as archive:
        archive.extractall(tmp_path / "vertex_ao")
    return tmp_path / "vertex_ao"


def last_line(package, *lines):
    code = "\n".join(["from vertex_ao.core import loader", *lines])
    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    return output.splitlines()[-1]


def problem(package, *before):
    return last_line(package, *before, "print(loader.problem())")


def test_a_sound_copy_has_no_problem(package):
    assert problem(package) == "None"


@pytest.mark.parametrize("other_module", ["_core.abi3.so", "_core.pyd"])
def test_a_copy_for_another_platform_names_the_right_one(package, other_module):
    (package / "core" / Path(loader.core().__file__).name).unlink()
    (package / "core" / other_module).write_bytes(b"another system's machine code")
    assert problem(package).endswith(f"platform, so install the one for {loader.this_platform()}.")


def test_a_module_of_another_version_asks_for_a_restart(package):
    manifest = package / "blender_manifest.toml"
    manifest.write_text(manifest.read_text().replace(f'"{VERSION}"', '"99.0.0"'))
    assert problem(package) == "Restart Python to finish updating Vertex AO."


def test_python_without_embree_is_told_what_to_install(package):
    assert "install the bpy package or your system's Embree 4" in problem(package, WITHOUT_EMBREE)


def test_blender_without_embree_still_registers(package):
    register = "import bpy, vertex_ao; vertex_ao.register()"
    assert problem(package, WITHOUT_EMBREE, register).startswith("This Blender was built without")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("order", ["import bpy; loader.core()", "loader.core(); import bpy"])
def test_the_wheel_and_the_module_share_the_wheels_embree(package, order):
    report = "print(*{line[line.index('/'):].strip() for line in maps if 'libembree' in line})"
    loaded = last_line(package, order, "maps = open('/proc/self/maps')", report)
    assert loaded.count("libembree") == 1
    assert loaded.endswith("bpy/lib/libembree4.so.4")
