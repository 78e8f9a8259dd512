"""Each test starts from an empty file, with the export operator registered."""

import contextlib

import bpy
import pytest

import vertex_ao
from vertex_ao.ui.operators.export import EXPORT_SCENE_OT_vertex_ao


@pytest.fixture
def whole_addon():
    """Registers all of the add-on. Closing it leaves the export operator alone again."""
    with contextlib.ExitStack() as stack:
        bpy.utils.unregister_class(EXPORT_SCENE_OT_vertex_ao)
        stack.callback(bpy.utils.register_class, EXPORT_SCENE_OT_vertex_ao)
        vertex_ao.register()
        stack.callback(vertex_ao.unregister)
        yield stack


@pytest.fixture(autouse=True)
def empty_file_with_export():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.utils.register_class(EXPORT_SCENE_OT_vertex_ao)
    yield
    bpy.utils.unregister_class(EXPORT_SCENE_OT_vertex_ao)
