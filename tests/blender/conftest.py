"""Every test here runs in real Blender, from an empty file. `scenes.py` builds the scenes."""

import sys
from pathlib import Path

import bpy
import pytest

sys.path.insert(0, str(Path(__file__).parent))  # `import scenes` from any folder below


@pytest.fixture(autouse=True)
def empty_file():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


@pytest.fixture
def registered():
    """The add-on, with its operators and properties."""
    import addon_utils

    yield addon_utils.enable("vertex_ao", default_set=True, handle_error=_raise)
    addon_utils.disable("vertex_ao", default_set=True, handle_error=_raise)


def _raise(error):
    raise error
