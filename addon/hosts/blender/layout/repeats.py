"""Which collections an instancer, a particle system or a node tree repeats."""

from __future__ import annotations

from collections.abc import Container

import bpy

from . import copies


def repeated_collections() -> set[bpy.types.Collection]:
    """The collections that something instances, and their children. No copy may be put in one."""
    users = bpy.data.user_map(subset=bpy.data.collections) if bpy.data.collections else {}
    found = {
        each for each, its_users in users.items() if any(_repeats(user, each) for user in its_users)
    }
    return found.union(*(each.children_recursive for each in found))


def still_repeated(concealed: Container[bpy.types.Object]) -> set[bpy.types.Object]:
    """The members of the collections that are repeated by an object which is not `concealed`."""
    repeated = repeated_collections()
    if not any(obj in concealed for each in repeated for obj in each.objects):
        return set()
    shown = {obj for scene in bpy.data.scenes for obj in scene.objects if obj not in concealed}
    used: dict[bpy.types.ID, list[bpy.types.ID]] = {}
    for block, users in bpy.data.user_map().items():
        for user in users:
            if _repeats(user, block) or _holds(user, block):
                used.setdefault(user, []).append(block)
    found, pending = set(shown), list(shown)
    for user in pending:
        fresh = [block for block in used.get(user, ()) if block not in found]
        found.update(fresh)
        pending += fresh
    return {obj for each in repeated & found for obj in each.objects}


def _repeats(user: bpy.types.ID, block: bpy.types.ID) -> bool:
    if isinstance(user, bpy.types.Object):
        by_modifier = any(each.type in {"NODES", "PARTICLE_SYSTEM"} for each in user.modifiers)
        return by_modifier or user.instance_collection == block
    return isinstance(user, bpy.types.NodeTree | bpy.types.ParticleSettings)


def _holds(user: bpy.types.ID, block: bpy.types.ID) -> bool:
    is_member = isinstance(block, bpy.types.Object | bpy.types.Collection)
    return is_member and isinstance(user, bpy.types.Collection) and copies.COLLECTION not in user
