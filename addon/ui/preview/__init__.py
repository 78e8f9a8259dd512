"""Shows the baked channel by drawing each mesh once more, just in front of itself."""

from __future__ import annotations

import bpy
import gpu

from ..windows import Overlay
from .cache import SurfaceCache
from .surfaces import LOOKS, Style

__all__ = ["LOOKS", "cache", "show"]

cache = SurfaceCache()


def _draw(context: bpy.types.Context) -> None:
    space, view = context.space_data, context.region_data
    shading = space.shading
    if shading.type == "WIREFRAME" or (shading.type == "SOLID" and shading.show_xray):
        return  # the artist wants to see through
    panel = context.scene.vertex_ao
    style = Style(panel.attribute, panel.channel, context.scene.vertex_ao_display.look)
    shown = cache.shown(context.evaluated_depsgraph_get(), style)
    if space.local_view or space.use_local_collections or not space.show_object_viewport_mesh:
        objects = context.view_layer.objects
        visible = {obj.session_uid for obj in objects if obj.visible_get(viewport=space)}
        shown = [each for each in shown if each.owner in visible]

    gpu.state.depth_test_set("LESS_EQUAL")
    gpu.state.depth_mask_set(True)
    for surface, matrix, _owner in shown:
        surface.draw(view.window_matrix, view.view_matrix @ matrix, shading)
    gpu.state.face_culling_set("NONE")
    gpu.state.depth_mask_set(False)
    gpu.state.depth_test_set("NONE")


_overlay = Overlay(_draw)


def show(shown: bool) -> None:
    cache.clear()
    _overlay.show(shown)
