"""The interface's handlers and timers while an Alembic export runs on a thread of its own."""

import subprocess

import bpy
import pytest

# Without a window the job is never closed, so it gets a process of its own.
SCRIPT = """
import os, sys, threading, bpy, vertex_ao
from vertex_ao.ui.deferred import Deferred

vertex_ao.register()
bpy.context.object.keyframe_insert("location", frame=1)
bpy.context.view_layer.update()
computed = []
deferred = Deferred(lambda objects, settings: computed.append(objects))
deferred._window = bpy.context.window_manager.windows[0].as_pointer()
Deferred._changed_at = 0
assert deferred._refresh() is None and len(computed) == 1

held, never = threading.Event(), threading.Event()
def hold(scene, depsgraph):
    if scene.frame_current == 3 and depsgraph.mode == "VIEWPORT":
        held.set()
        never.wait()
bpy.app.handlers.frame_change_post.append(hold)
bpy.ops.wm.alembic_export(
    filepath=sys.argv[1], start=1, end=5, evaluation_mode="VIEWPORT", as_background_job=True
)
assert held.wait(100)
print("handler kept out:", deferred._fresh)
Deferred._changed_at = 0
print("timer waits:", deferred._refresh() is not None and len(computed) == 1, flush=True)
os._exit(0)
"""


@pytest.mark.skipif(not bpy.app.build_options.alembic, reason="this Blender has no Alembic")
def test_an_alembic_export_has_the_scene_to_itself(wheel_python, tmp_path):
    command = [wheel_python, "-c", SCRIPT, tmp_path / "cube.abc"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert "handler kept out: True\ntimer waits: True" in result.stdout, result.stderr
