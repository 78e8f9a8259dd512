"""Shows the baked channel by drawing each mesh once more, just in front of itself."""

from __future__ import annotations

import functools
from typing import Any

import bpy

from ....hosts.blender.data.view_layer import layer_objects
from ....model.maps import is_color, letters_of, traits_of
from ....model.settings import Settings
from ...windows import Overlay
from .cache import SurfaceCache
from .drawing import draw
from .outlines import free_textures
from .surfaces import LOOKS, PACKED_CHANNELS, Style

__all__ = ["LOOKS", "PACKED_CHANNELS", "cache", "looks_for", "show"]

cache = SurfaceCache()


def looks_for(panel: Any) -> list[str]:
    """Data is not shown as a material's colour, and light is not lit again."""
    is_seen = any(each.is_shade or each.is_color for each in traits_of(panel))
    suits = {"UNLIT": is_seen, "LIT": is_seen and not is_color(panel)}
    return [look.name for look in LOOKS if suits.get(look.name, True)]


def _style(panel: Any, display: Any) -> Style:
    output = {name: getattr(panel, name) for name in ("destination", "attribute", "channel")}
    settings = _output(panel.pack, "AO" if panel.pack else panel.map, **output)
    letters = letters_of(settings)
    letters = "R" if letters == "RG" else letters  # U and V then hold the same grey
    look = display.look if display.look in looks_for(panel) else LOOKS[0].name
    return Style(settings, display.packed_channel if panel.pack else letters, look)


@functools.lru_cache(maxsize=16)
def _output(pack: bool, map_name: str, **stored: str) -> Settings:
    return Settings.from_stored({"pack": pack, "map": map_name, **stored})


def _draw(context: bpy.types.Context) -> None:
    space = context.space_data
    shading = space.shading
    if shading.type == "WIREFRAME" or (shading.type == "SOLID" and shading.show_xray):
        return  # the artist wants to see through
    style = _style(context.scene.vertex_ao, context.scene.vertex_ao_display)
    surfaces = cache.of_view_layer(context.evaluated_depsgraph_get(), style)
    baked, unbaked = surfaces.baked, surfaces.unbaked
    if space.local_view or space.use_local_collections or not space.show_object_viewport_mesh:
        visible = {obj.session_uid for obj in layer_objects() if obj.visible_get(viewport=space)}
        baked, unbaked = (
            [each for each in kind if each.owner in visible] for kind in (baked, unbaked)
        )
    draw(baked, unbaked, context.region_data, space)


_overlay = Overlay(_draw)


def show(shown: bool) -> None:
    cache.clear()
    free_textures()
    _overlay.show(shown)
