"""Keeps the frames that cloth, soft bodies, particles, rigid bodies and Dynamic Paint have cached.

Blender takes any change to a mesh, even to its colours, as a reason to clear the caches of all that
depends on it. It spares only a baked cache, so each counts as baked while meshes are changed.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy

_PHYSICS = frozenset({"CLOTH", "SOFT_BODY", "COLLISION", "DYNAMIC_PAINT", "FLUID"})


def is_simulated(obj: bpy.types.Object) -> bool:
    """Whether it moves in a simulation or acts on one."""
    emits = any(each.settings.type == "EMITTER" for each in obj.particle_systems)
    return bool(emits or obj.rigid_body or any(each.type in _PHYSICS for each in obj.modifiers))


@contextmanager
def caches_kept() -> Iterator[None]:
    """For changes that no simulation can feel, or that are taken back before the block ends."""
    caches = list(_point_caches(bpy.context.scene))
    if not caches:
        yield
        return
    _evaluate()  # the user's own edits must still clear what they outdate
    with ExitStack() as stack:
        for cache in caches:
            if not cache.is_baked and _run(bpy.ops.ptcache.bake_from_cache, cache):
                stack.callback(_run, bpy.ops.ptcache.free_bake, cache)
            if cache.is_baked and not cache.is_outdated:
                stack.callback(_mark_current, cache)
        stack.callback(_evaluate)
        yield


def _point_caches(scene: bpy.types.Scene) -> Iterator[bpy.types.PointCache]:
    if scene.rigidbody_world:
        yield scene.rigidbody_world.point_cache
    for obj in bpy.data.objects:
        for modifier in obj.modifiers:
            if modifier.type in {"CLOTH", "SOFT_BODY"}:
                yield modifier.point_cache
            elif modifier.type == "PARTICLE_SYSTEM":
                yield modifier.particle_system.point_cache
            elif modifier.type == "DYNAMIC_PAINT" and modifier.canvas_settings:
                yield from (each.point_cache for each in modifier.canvas_settings.canvas_surfaces)


def _evaluate() -> None:
    """Each view layer that has been shown has a graph, which clears caches as it catches up."""
    for layer in bpy.context.scene.view_layers:
        if layer.depsgraph or layer == bpy.context.view_layer:
            layer.update()


def _mark_current(cache: bpy.types.PointCache) -> None:
    """On a baked cache, Calculate to Frame simulates nothing and takes the outdated flag away."""
    if cache.is_outdated:
        _run(bpy.ops.ptcache.bake, cache, bake=False)


def _run(operator: Any, cache: bpy.types.PointCache, **options: bool) -> bool:
    with bpy.context.temp_override(point_cache=cache):
        return bool(operator.poll() and operator(**options) == {"FINISHED"})  # not if it is linked
