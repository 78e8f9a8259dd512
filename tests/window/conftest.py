"""One real window for each Blender and graphics back end, with the extension installed.

VERTEX_AO_GPU_BACKENDS   Blender's names for the back ends, separated as in PATH; by default opengl
"""

import os
import re
import shutil

import pytest
from real_window import open_window

SIZE = (720, 860)  # small, since Mesa draws it in software
BACKENDS = os.environ.get("VERTEX_AO_GPU_BACKENDS", "opengl").split(os.pathsep)


@pytest.fixture(scope="session", params=BACKENDS)
def gpu_backend(request, installed_blender):
    major = int(re.search(r"Blender (\d+)", installed_blender.run("--version").stdout)[1])
    if request.param == "vulkan" and major < 5:
        pytest.skip("the Vulkan tests need Blender 5.0 or later")
    return request.param


@pytest.fixture(scope="session")
def new_window(installed_blender, gpu_backend, tmp_path_factory):
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    command = [*installed_blender.command, "--gpu-backend", gpu_backend]
    environment = installed_blender.environment
    return lambda size=SIZE: open_window(command, environment, tmp_path_factory.mktemp("ui"), size)


@pytest.fixture(scope="module")
def shared_window(new_window, gpu_backend):
    """One for each file. On lavapipe Blender leaks memory mappings, and crashes at the limit."""
    with new_window() as window:
        # Blender falls back to OpenGL without a word.
        assert window("gpu.platform.backend_type_get()") == gpu_backend.upper()
        yield window


@pytest.fixture
def window(shared_window):
    """A selected floor that will read 0.25. Any traceback in Blender fails the test."""
    shared_window.skip_log()
    shared_window("floor_under_ceiling()")
    shared_window.settle()
    yield shared_window
    shared_window.settle()
    assert "Traceback" not in shared_window.log(), shared_window.log()
