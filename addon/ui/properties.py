"""The add-on's properties. Those of scenes and objects are saved; the toggles never are."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
)

from ..hosts.blender.data import records
from ..hosts.blender.data.destinations import target
from ..hosts.blender.layout import copies
from ..hosts.blender.layout.copies import is_copy
from ..hosts.blender.layout.pairing import Layout
from ..hosts.blender.select import plan
from ..hosts.blender.stored.names import KINDS
from ..model import roles
from ..model.settings import DECLARATIONS, TONE
from . import live, renames, tone
from .declared import as_property, enum_items
from .deferred import Deferred
from .overlays import preview, rays, reach
from .session import session
from .windows import chosen_objects, redraw


def _changed(_group: Any, _context: bpy.types.Context) -> None:
    """Blender redraws after a click, but not after a script or a preset has set a property."""
    Deferred.scene_changed()
    redraw("UI", "WINDOW")


def _names_in(
    names: Callable[[bpy.types.Object, Any], Iterable[str]],
) -> Callable[[Any, bpy.types.Context, str], list[str]]:
    def search(panel: Any, context: bpy.types.Context, _text: str) -> list[str]:
        meshes = (obj for obj in plan.chosen(chosen_objects(context), panel) if obj.type == "MESH")
        return sorted({name for obj in meshes for name in names(obj, panel)})

    return search


def _calling(
    handler: Callable[[str, Any, bpy.types.Context], None], name: str
) -> Callable[[Any, bpy.types.Context], None]:
    """Blender does not tell an update function which property has changed."""

    def update(panel: Any, context: bpy.types.Context) -> None:
        handler(name, panel, context)
        _changed(panel, context)

    return update


def _drop_loaded_attribute(_name: str, panel: Any, _context: bpy.types.Context) -> None:
    """A name that came with a stored bake goes with its map, or the next bake would replace it."""
    if not session.loading_settings and panel.attribute == session.loaded_attribute:
        panel.attribute = session.loaded_attribute = ""


_STORED: dict[str, Any] = {"options": set(), "update": _changed}  # and not animated

# What the panel adds to a setting's declaration.
_EXTRAS: dict[str, dict[str, Any]] = {
    "attribute": {"search": _names_in(lambda obj, panel: target(obj.data, panel).siblings())},
    "multiply_by": {"search": _names_in(lambda obj, _panel: obj.data.color_attributes.keys())},
    "mask": {"search": _names_in(lambda obj, _panel: obj.vertex_groups.keys())},
    **{name: {"update": _calling(_drop_loaded_attribute, name)} for name in ("map", "pack")},
    **{name: {"update": _calling(tone.follow, name)} for name in TONE},
    **{name: {"update": _calling(renames.bind, name)} for name in KINDS},
}


class VertexAOSettings(bpy.types.PropertyGroup):
    __annotations__ = {
        name: as_property(declaration, **_STORED | _EXTRAS.get(name, {}))
        for name, declaration in DECLARATIONS.items()
    }


def _color(name: str, description: str, default: tuple[float, float, float]) -> Any:
    return FloatVectorProperty(
        name=name,
        description=description,
        default=default,
        min=0,
        max=1,
        subtype="COLOR_GAMMA",
        **_STORED,
    )


def _length(name: str, description: str) -> Any:
    return FloatProperty(name=name, description=description, min=0, subtype="DISTANCE", **_STORED)


class VertexAODisplay(bpy.types.PropertyGroup):
    __annotations__ = {
        "look": EnumProperty(
            name="Look",
            description="How the preview shows the bake",
            items=enum_items(preview.LOOKS),
            **_STORED,
        ),
        "packed_channel": EnumProperty(
            name="Channel",
            description="Which channel of a pack the preview shows",
            items=enum_items(preview.PACKED_CHANNELS),
            **_STORED,
        ),
        "vertices": IntProperty(
            name="Vertices",
            description="The most vertices to draw rays from, spread evenly over the objects, "
            "or over the selected vertices in Edit Mode",
            default=12,
            min=1,
            max=256,
            **_STORED,
        ),
        "hit_color": _color("Hits", "Color of the rays that hit something", (1, 0.1, 0.1)),
        "miss_color": _color("Misses", "Color of the rays that hit nothing", (0.1, 0.35, 1)),
        "normal_color": _color("Normals", "Color of the normals", (1, 0.9, 0)),
        "miss_length": _length("Miss Length", "Length of the rays that miss. 0: the distance"),
        "normal_length": _length("Normal Length", "Length of the normals. 0: from the distance"),
    }


def _toggle(name: str, description: str, show: Callable[[bool], None], identifier: str) -> Any:
    return BoolProperty(
        name=name,
        description=description,
        options=set(),
        update=lambda toggles, _context: show(getattr(toggles, identifier)),
    )


class VertexAOToggles(bpy.types.PropertyGroup):
    __annotations__ = {
        "preview": _toggle(
            "Preview",
            "Show the bake in the viewport, without changing any material",
            preview.show,
            "preview",
        ),
        "live": _toggle(
            "Live",
            "Keep the stored bakes up to date while you move, add, delete and edit objects",
            live.turn,
            "live",
        ),
        "whole_report": BoolProperty(
            name="Whole Report", description="Show all of the report", options=set()
        ),
        "rays": _toggle(
            "Show Rays",
            "Draw the rays of a few vertices, or the viewpoints, as a bake would use them",
            rays.show,
            "rays",
        ),
        "reach": _toggle(
            "Show Distance",
            "Draw a sphere round the 3D cursor: what lies inside it can shade that spot",
            reach.show,
            "reach",
        ),
    }


def turn_toggles_off() -> None:
    for name in VertexAOToggles.__annotations__:
        setattr(bpy.context.window_manager.vertex_ao, name, False)


# Blender's FBX exporter and its Custom Properties panel pass over names that are registered. With a
# getter, the property stores nothing of its own.
_RECORDS = (
    (bpy.types.Mesh, records.PROPERTY),
    (bpy.types.Object, records.PROPERTY),
    (bpy.types.Object, copies.COPY),
    (bpy.types.Object, copies.HIDDEN),
)


def _pass_no_detail_to_sources(obj: bpy.types.Object, _context: bpy.types.Context) -> None:
    """After Add Detail the artist sees the copies, while the bake reads their sources."""
    for source in Layout().sources_of.get(obj, ()) if is_copy(obj) else ():
        if source.is_editable:
            source.vertex_ao_no_detail = obj.vertex_ao_no_detail


def register() -> None:
    bpy.types.Scene.vertex_ao = PointerProperty(type=VertexAOSettings, name="Vertex AO")
    bpy.types.Scene.vertex_ao_display = PointerProperty(type=VertexAODisplay)
    bpy.types.WindowManager.vertex_ao = PointerProperty(type=VertexAOToggles)
    bpy.types.Object.vertex_ao_role = EnumProperty(
        name="Role",
        description="Whether this object is baked, and whether it shades others",
        items=enum_items(roles.ROLES),
        options=set(),
    )
    bpy.types.Object.vertex_ao_no_detail = BoolProperty(
        name="No Detail",
        description="Add Detail bakes this object without adding triangles to it",
        options=set(),
        update=_pass_no_detail_to_sources,
    )
    for owner, name in _RECORDS:
        setattr(owner, name, BoolProperty(get=lambda _: False, options={"HIDDEN"}))


def unregister() -> None:
    for owner, name in _RECORDS:
        delattr(owner, name)
    del bpy.types.Object.vertex_ao_no_detail
    del bpy.types.Object.vertex_ao_role
    del bpy.types.WindowManager.vertex_ao
    del bpy.types.Scene.vertex_ao_display
    del bpy.types.Scene.vertex_ao
