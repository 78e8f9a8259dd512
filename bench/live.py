"""Live: how soon the shade follows one prop that moves in a level."""

import statistics
import time

import bpy

import vertex_ao
from vertex_ao.hosts.blender.live import Live
from vertex_ao.hosts.blender.stored.inventory import Cache

from . import SHARED, bakers, markdown, scenes
from .markdown import table

OBJECTS, TRIANGLES, MOVES = 1_000, 1_000_000, 5
_DUNGEON = SHARED / "levels" / "dungeon.blend"

METHOD = f"""\
Generated levels of {OBJECTS:,} objects and {TRIANGLES:,} triangles, half of them in the floor, at
distance 1. Live is on, and one rock moves. Each time is from the move until the colours are
written, as the median of {MOVES} moves. The final one includes the rough one, and leaves out the
quarter of a second that Live waits for the artist to stop."""


def _one_pass(live: Live, *, still: bool) -> None:
    live.step(still=still)
    while live.running:
        time.sleep(0.001)
        live.step(still=still)


def _row(name: str, *, tiled: bool) -> list[str]:
    objects = scenes.level(OBJECTS, TRIANGLES, tiled)
    whole = vertex_ao.bake(objects, distance=1).seconds
    cache = Cache()
    live = Live(cache)
    _one_pass(live, still=True)
    rough, final = [], []
    for prop in objects[110 : 110 + 37 * MOVES : 37]:
        prop.location.x += 0.4
        bpy.context.view_layer.update()
        started = time.perf_counter()
        cache.forget(prop.session_uid)
        live.scene_changed()
        _one_pass(live, still=False)
        rough.append(time.perf_counter() - started)
        _one_pass(live, still=True)
        final.append(time.perf_counter() - started)
        live.step(still=True)  # finds that all is up to date
    if vertex_ao.stale():
        raise SystemError("Live left objects out of date")
    medians = (statistics.median(rough), statistics.median(final))
    return [name, f"{whole:.1f}", *(f"{each:.2f} s, {each / whole:.1%}" for each in medians)]


def _lit_row() -> list[str]:
    """One lamp moves over the copies of a level that has light and detail."""
    bpy.ops.wm.open_mainfile(filepath=str(_DUNGEON))
    solid = [obj for obj in bpy.context.visible_objects if obj.type not in {"LIGHT", "CAMERA"}]
    whole = vertex_ao.bake_to_copy(solid, map="LIGHT", detail="AUTO").seconds
    live, rough = Live(Cache()), []
    while live.step(still=True):
        time.sleep(0.01)
    for lamp in [obj for obj in bpy.context.visible_objects if obj.type == "LIGHT"][:MOVES]:
        lamp.location.x += 0.4
        started = time.perf_counter()
        live.scene_changed()
        _one_pass(live, still=False)
        rough.append(time.perf_counter() - started)
    first = statistics.median(rough)
    return ["A lamp in the dungeon", f"{whole:.1f}", f"{first:.2f} s, {first / whole:.1%}", ""]


def measure() -> str:
    bakers.start()
    rows = [_row("Tiles", tiled=True), _row("One mesh", tiled=False)]
    rows += [_lit_row()] if _DUNGEON.exists() else []
    heading = ["Floor", "Full bake, s", "First shade", "Final shade"]
    return markdown.section("Live", METHOD, table(heading, rows))
