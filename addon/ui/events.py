"""Keeps the interface in step with edits, undo and other files."""

from __future__ import annotations

import threading

import bpy
from bpy.app.handlers import persistent

from . import changes, live, renames, sides
from .deferred import Deferred
from .overlays import preview
from .properties import turn_toggles_off
from .session import session


@persistent
def _scene_changed(_scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph | None) -> None:
    # A render or an export evaluates a graph of its own, and calls this from its own thread.
    on_main_thread = threading.get_ident() == threading.main_thread().ident
    if on_main_thread and depsgraph and depsgraph.mode == "VIEWPORT":
        preview.cache.note_changes(depsgraph)
        if not changes.are_ours():
            renames.follow()
            changes.note(depsgraph)
            sides.after_edit(depsgraph)
            Deferred.scene_changed()
            live.scene_changed()


@persistent
def _before_undo(*_arguments: object) -> None:
    session.cancel()
    session.untoned = ()
    preview.cache.clear()
    changes.cache.clear()
    Deferred.scene_changed()


@persistent
def _after_undo(*_arguments: object) -> None:
    sides.forget()
    live.after_undo()


@persistent
def _after_load(*_arguments: object) -> None:
    sides.after_load()
    renames.after_load()


@persistent
def _before_save(*_arguments: object) -> None:
    renames.follow()


@persistent
def forget_file(*_arguments: object) -> None:
    session.clear()
    turn_toggles_off()
    changes.cache.clear()
    Deferred.forget_all()


_HANDLERS = {
    "depsgraph_update_post": _scene_changed,
    "frame_change_post": _scene_changed,
    "undo_pre": _before_undo,
    "redo_pre": _before_undo,
    "undo_post": _after_undo,
    "redo_post": _after_undo,
    "save_pre": _before_save,
    "load_pre": forget_file,
    "load_post": _after_load,
}


def register() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)


def unregister() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
    forget_file()
