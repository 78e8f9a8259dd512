"""A failure at any step of an operation leaves the file as it was."""

import contextlib
import inspect
import sys
import traceback
from pathlib import Path

import bpy
import pytest
import scenes
import workshop
from workshop import DISTANCE

import vertex_ao
from vertex_ao.hosts.blender.bake import Bake, Recipient
from vertex_ao.hosts.blender.copies import removal, switch
from vertex_ao.hosts.blender.update import start_update
from vertex_ao.model.settings import Settings

pytestmark = [
    pytest.mark.usefixtures("registered"),
    pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning"),
]
WRITERS = {"batch", "portion_bake", "states", "attributes", "authorship", "hidden", "paint"}
objects = lambda *names: [bpy.data.objects[name] for name in names]  # noqa: E731


class InjectedError(Exception):
    pass


def _plain(value):
    if isinstance(value, bpy.types.ID):
        return value.session_uid
    if hasattr(value, "items"):
        return {name: _plain(each) for name, each in value.items()} or None
    if hasattr(value, "__len__") and not isinstance(value, str | bytes):
        return [_plain(each) for each in value]
    return value


def _stored(block):
    system = block.bl_system_properties_get() if bpy.app.version >= (5, 0) else None
    return {n: plain for n, v in (*block.items(), *(system or {}).items()) if (plain := _plain(v))}


def _mesh(mesh):
    values = {
        each.name: [_plain(getattr(item, "color", None) or item.value) for item in each.data]
        for each in mesh.attributes
        if "COLOR" in each.data_type or "vertex_ao" in each.name
    }
    colors = mesh.color_attributes
    return values, colors.keys(), colors.default_color_name, colors.active_color_name, mesh.users


def _object(obj):
    names = "data", "parent", "location", "rotation_euler", "scale", "matrix_parent_inverse"
    names += "hide_viewport", "hide_render", "visible_shadow", "parent_type"
    names += "show_only_shape_key", "active_shape_key_index"
    action = obj.animation_data and obj.animation_data.action
    stacks = obj.constraints.keys(), obj.modifiers.keys(), _plain(action)
    return [_plain(getattr(obj, name)) for name in names], stacks, obj.select_get(), obj.hide_get()


def _collection(collection):
    members = sorted(collection.objects.keys()), collection.children.keys()
    return members, collection.hide_viewport, collection.hide_render


def everything():
    """Read with none of the add-on's own code."""
    data = bpy.data
    kinds = (data.objects, _object), (data.meshes, _mesh), (data.collections, _collection)
    found = {
        (block.name, block.session_uid): (read(block), _stored(block))
        for blocks, read in kinds
        for block in blocks
    }
    return found | {each.name: _collection(each.collection) for each in data.scenes}


def _is_step(frame):
    """A call from code that writes, unless it is the journal's bookkeeping or a clean-up."""
    callee, caller = (Path(each.f_code.co_filename) for each in (frame, frame.f_back))
    writes = caller.parent.name in {"write", "copies"} or caller.stem in WRITERS
    if not writes or "vertex_ao" not in callee.parts or callee.stem == "journal":
        return False
    outer = {each.f_code.co_name for each, _ in traceback.walk_stack(frame)}
    return outer.isdisjoint({"__exit__", "_scene_changed"})


@contextlib.contextmanager
def failing(passed):
    """Raise at the first step that is not in `passed`, and add it to them."""

    def watch(frame, _event, _value):
        if frame.f_code.co_flags & inspect.CO_GENERATOR:
            if frame in started:
                return  # it may be closing, and Python ignores an error then
            started.add(frame)
        step = frame.f_code, frame.f_back.f_code, frame.f_back.f_lineno
        if step not in passed and step not in others:
            (passed if _is_step(frame) else others).add(step)
            if step in passed:
                raise InjectedError

    others, started = set(), set()
    sys.settrace(watch)
    try:
        yield
    finally:
        sys.settrace(None)


def first_bake():
    scenes.paint(objects("Shelf")[0], "AO")
    return lambda: (
        Bake(
            workshop.shown(), Settings(quality="DRAFT", distance=DISTANCE), Recipient.COPIES
        ).finish
    )


def bake_in_place():
    shelf, floor = objects("Shelf", "Floor")
    scenes.paint(shelf, "AO")
    vertex_ao.bake([floor], distance=2)
    floor.modifiers.new("Cut", "BOOLEAN").object = scenes.cube("Cutter", 0.3, location=(6, 0, 0))
    meshes = [obj for obj in workshop.shown() if obj.data and obj.name != "Cutter"]
    return lambda: Bake(meshes, Settings(quality="DRAFT", distance=DISTANCE, shared="SPLIT")).finish


def update():
    crate, twin, shelf = objects("Crate", "Twin", "Shelf")
    shelf.constraints.new("LIMIT_LOCATION")
    workshop.SOURCE_EDITS["shape key"](shelf)
    vertex_ao.bake(objects("Floor", "Shelf"), quality="DRAFT", distance=DISTANCE, attribute="Under")
    vertex_ao.bake_to_copy(workshop.shown(), quality="DRAFT", distance=DISTANCE, channel="R")
    vertex_ao.bake_to_copy(
        workshop.shown(),
        quality="DRAFT",
        distance=DISTANCE,
        channel="G",
        detail="BUDGET",
        detail_triangles=20,
    )
    objects("Tile_AO")[0]["note"] = 1
    crate.location.x, shelf.location.x, shelf["weight"], shelf.parent = 2, 6, 3, crate
    shelf.constraints.new("LIMIT_SCALE")
    shelf.keyframe_insert("color")
    shelf.vertex_ao_role = "BAKE_AND_CAST"
    scenes.link("Added", crate.data, (4, 0, 0.6), bpy.data.collections["Props"])
    bpy.data.objects.remove(twin)
    objects("Lid")[0].name = "Cover"
    scenes.select(*workshop.shown())
    return lambda: start_update().finish


def join():
    vertex_ao.bake_to_copy(workshop.shown(), distance=DISTANCE)
    settings = Settings(quality="DRAFT", distance=DISTANCE, join=True, channel="A")
    return lambda: Bake(workshop.shown(), settings, Recipient.COPIES).finish


def toggle():
    vertex_ao.bake_to_copy(workshop.shown(), distance=DISTANCE)
    return lambda: switch.toggle


def remove():
    vertex_ao.bake_to_copy(workshop.shown(), distance=DISTANCE)
    objects("Board_AO")[0]["note"] = 1
    return lambda: removal.remove_copies


@pytest.mark.parametrize("prepare", [first_bake, bake_in_place, update, join, toggle, remove])
@pytest.mark.slow
def test_a_failure_at_any_step_changes_nothing(prepare):
    workshop.build(sorted_into_collections=True)
    start = prepare()
    bpy.context.view_layer.update()
    before, passed = everything(), set()
    while True:
        finish = start()
        try:
            with failing(passed):
                finish()
        except InjectedError:
            after = everything()
            changed = [key for key in before | after if before.get(key) != after.get(key)]
            assert not changed, (after.get(changed[0]), before.get(changed[0]))
        else:
            break
    assert len(passed) >= 20
    assert everything() != before
    assert vertex_ao.stale() == []
