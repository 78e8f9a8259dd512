"""Fixtures for tests that need more than the bpy wheel: shared models, or real Blender.

VERTEX_AO_BLENDERS   commands that start Blender, separated as in PATH
VERTEX_AO_ZIP        the extension to install in them; by default the working tree is packed
"""

import atexit
import dataclasses
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tools import ROOT, blender, extension
from vertex_ao.core import loader

BLENDERS = [line for line in os.environ.get("VERTEX_AO_BLENDERS", "").split(os.pathsep) if line]


def pytest_sessionfinish(exitstatus):
    """The 4.2 wheel crashes after Python has shut down, even with no add-on of ours loaded."""
    bpy = sys.modules.get("bpy")
    if bpy and bpy.app.version < (4, 3) and not bpy.app.binary_path:
        atexit.register(os._exit, exitstatus)
        atexit.register(sys.stdout.flush)


@dataclasses.dataclass(frozen=True)
class Blender:
    """A Blender application with a profile of its own."""

    command: list[str]
    profile: Path
    package = "bl_ext.user_default.vertex_ao"

    @property
    def environment(self):
        return blender.environment() | {"BLENDER_USER_RESOURCES": str(self.profile)}

    def run(self, *arguments, check=True, timeout=300, **options):
        """Run Blender to its end. With `check`, a failure fails the test and shows the output."""
        result = subprocess.run(
            [*self.command, *map(str, arguments)],
            **{"env": self.environment, **options},
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    def run_script(self, script, *arguments, **options):
        """Run a Python file in background mode, with `arguments` after the `--`."""
        start = ("--background", "--python-exit-code", "1", "--python", script)
        return self.run(*start, "--", *arguments, **options)

    def install(self, archive):
        return self.run("-c", "extension", "install-file", "-r", "user_default", "-e", archive)


@pytest.fixture(scope="session")
def shared_folder():
    folder = ROOT.parent / "shared"
    if not (folder / "assets").is_dir():
        pytest.skip("needs the models in ../shared")
    return folder.resolve()


@pytest.fixture(scope="session")
def wheel_python():
    """A Python that can import bpy. The one inside a Blender application cannot."""
    if pytest.importorskip("bpy").app.binary_path:
        pytest.skip("needs the bpy wheel, and these tests run inside a Blender application")
    return sys.executable


@pytest.fixture(
    scope="session", params=BLENDERS or [None], ids=lambda line: Path(line or "none").name
)
def blender_application(request):
    """The command of each real Blender in turn, as a list of words."""
    if request.param is None:
        pytest.skip("needs a Blender application: set BLENDER for make, or VERTEX_AO_BLENDERS")
    return blender.command(request.param)


@pytest.fixture(scope="session")
def extension_zip(tmp_path_factory):
    """The extension, in the temporary folder, where a sandboxed Blender sees it too."""
    folder = tmp_path_factory.mktemp("extension")
    if given := os.environ.get("VERTEX_AO_ZIP"):
        copy = folder / Path(given).name
        copy.write_bytes(Path(given).read_bytes())
        return copy
    platform = loader.this_platform().replace("-", "_")
    return extension.pack(Path(loader.core().__file__), platform, folder)


@pytest.fixture
def clean_blender(blender_application, tmp_path):
    """A real Blender with an empty profile, for one test to change as it likes."""
    profile = tmp_path / "profile"
    profile.mkdir()
    return Blender(blender_application, profile)


@pytest.fixture(scope="session")
def installed_blender(blender_application, extension_zip, tmp_path_factory):
    """A real Blender with the extension installed and enabled. Tests share its profile."""
    application = Blender(blender_application, tmp_path_factory.mktemp("profile"))
    application.install(extension_zip)
    return application
