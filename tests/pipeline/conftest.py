"""Each test starts from an empty file, with the add-on's operators registered."""

import bpy
import pytest

import vertex_ao


@pytest.fixture(autouse=True)
def empty_file_with_add_on():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    vertex_ao.register()
    yield
    vertex_ao.unregister()
