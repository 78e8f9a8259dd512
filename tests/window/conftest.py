"""One real window for each Blender, with the extension installed from its zip."""

import shutil

import pytest
from real_window import open_window

SIZE = (720, 600)  # small, since Mesa draws it in software


@pytest.fixture(scope="session")
def new_window(installed_blender, tmp_path_factory):
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    command, environment = installed_blender.command, installed_blender.environment
    return lambda size=SIZE: open_window(command, environment, tmp_path_factory.mktemp("ui"), size)


@pytest.fixture(scope="session")
def shared_window(new_window):
    with new_window() as window:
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
