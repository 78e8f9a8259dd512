"""Each test starts from an empty file, with the export operator registered."""

import bpy
import pytest

from vertex_ao import pipeline


@pytest.fixture(autouse=True)
def empty_file_with_export():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    pipeline.register()
    yield
    pipeline.unregister()
