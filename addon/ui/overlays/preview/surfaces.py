"""Turns a displayed mesh into GPU buffers, with a part for each material."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import bpy
import gpu
import numpy as np

from ....baking.brightness import fitted
from ....core.job import inward_materials
from ....hosts import encoding
from ....hosts.blender.captures.uploads import vertex_buffer
from ....hosts.blender.data import attribute_arrays, attributes, destinations, meshes
from ....hosts.blender.data.meshes import ADDED_EDGES
from ....hosts.blender.layout.copies import bakes_shown
from ....hosts.blender.read.materials.surfaces import GRAY
from ....hosts.blender.read.shapes import shown_mesh
from ....model.declaration import EnumItem
from ....model.geometry import Floats, Indices, Material, Materials, Mesh
from ....model.maps import CHANNELS, holds_base_color, is_color, is_light
from ....model.settings import Settings
from ...session import session
from .base_color import BaseColor, base_color
from .drawing import Drawable, SlotBatch, batch

LOOKS = (
    EnumItem("AO", 0, "Bake", "The bake alone"),
    EnumItem("UNLIT", 1, "Unlit", "Base color times the bake, without any other light"),
    EnumItem("LIT", 2, "Lit", "The bake darkens the ambient light and not the direct light"),
    EnumItem("COARSE", 3, "Coarse", "Red where the last bake found the faces too large for it"),
    EnumItem("EDGES", 4, "Added", "The edges that Add Detail has added, in orange"),
)
PACKED_CHANNELS = (
    EnumItem("RGB", 0, "RGB", "Red, green and blue together"),
    EnumItem("R", 1, "R", "Red alone, in gray"),
    EnumItem("G", 2, "G", "Green alone, in gray"),
    EnumItem("B", 3, "B", "Blue alone, in gray"),
    EnumItem("A", 4, "A", "Alpha alone, in gray"),
)
_RED, _ORANGE = np.array([(1, 0.02, 0.02), (1, 0.25, 0)], np.float32)
_LINE_LIFT = 0.002
_ERROR_RANGE = 0.015, 0.05  # from the first tint to full red


class Style(NamedTuple):
    """What the preview shows. The channels of a pack are shown one or three at a time."""

    settings: Settings  # which say where the bake is
    channel: str
    look: str


class _MaterialFaces(NamedTuple):
    triangles: Indices
    color: BaseColor
    one_sided: bool
    shell: bool


def baked_surface(obj: bpy.types.Object, style: Style) -> Drawable | None:
    """The buffers of an evaluated object. None if it has nothing baked to show."""
    with _current_mesh(obj) as mesh:
        destination = destinations.target(mesh, style.settings, obj.vertex_groups.keys())
        if not destination.exists or not mesh.polygons:
            return None
        target = destination.name
        # To cover a mesh in Edit Mode would hide its edges and its selection.
        kind = "DARKEN" if obj.original.mode == "EDIT" else "LIT" if style.look == "LIT" else "FLAT"
        bakes = bakes_shown(obj.original, target)
        color_bake = next(filter(is_color, bakes), None) if style.channel == "RGB" else None
        light = color_bake if color_bake and is_light(color_bake) else None
        blended = kind != "DARKEN" and style.look in {"UNLIT", "LIT"}
        colored = blended and not (color_bake and holds_base_color(color_bake))
        geometry = meshes.read(mesh, with_normals=kind == "LIT")
        groups = []
        for group in _faces_by_material(obj, mesh, geometry, holds_light=bool(light)):
            # A material that shows the bake does not glow with it.
            shows_bake = group.color.only_glows and _paint_name(mesh, group.color) == target
            glows = colored and bool(light) and not shows_bake
            color = _as_drawn(group.color, colored=colored, blended=blended, glows=glows)
            groups.append(group._replace(color=color))
        stored = destination.read("CORNER")
        baked = encoding.out_of_blender(stored, bakes)[:, CHANNELS[style.channel]]
        baked = fitted(baked) if light else baked
        base = np.ones((len(baked), 3), np.float32)
        if colored:
            # The material may already multiply by the very channels that were baked.
            _fill_base(base, mesh, groups, "" if style.channel == "A" else target)
        columns = {"position": geometry.positions[geometry.corner_vertices], "shaded": base * baked}
        if light and any(any(group.color.glow) for group in groups):
            columns["glow"] = _take_glow(columns["shaded"], base, groups) * 2**light.exposure
        if style.look == "COARSE" and kind != "DARKEN":
            _tint_errors(columns["shaded"], obj, geometry)
        edges = _added_edges(mesh) if style.look == "EDGES" and kind != "DARKEN" else []
        if geometry.normals is not None:
            columns |= {"base": base, "normal": geometry.normals}
        if textured := [group for group in groups if group.color.image or group.color.glow_image]:
            uvs = columns["uv"] = np.zeros((len(baked), 2), np.float32)
            for triangles, color, *_ in textured:
                uvs[triangles] = color.image_coordinates(mesh)[triangles]
    vertices = vertex_buffer(columns)
    parts = [
        SlotBatch(
            batch(vertices, triangles),
            one_sided=one_sided,
            shell=shell,
            texture=gpu.texture.from_image(color.image) if color.image else None,
            image_weight=float(color.image_is_color),
            cut_out=color.cut_out,
            soft_edged=color.soft_edged,
            opacity=color.opacity,
            glows=any(color.glow),
            glow_texture=gpu.texture.from_image(color.glow_image) if color.glow_image else None,
            sampling=color.sampling,
        )
        for triangles, color, one_sided, shell in groups
    ]
    return Drawable(parts + edges, kind)


def depth_surface(obj: bpy.types.Object, _style: Style) -> Drawable | None:
    """The shape alone, for an object that has no bake, but hides others or has an outline."""
    with shown_mesh(obj) as mesh:
        geometry = meshes.read(mesh, with_normals=False)
    if not len(geometry.triangles):
        return None
    vertices = vertex_buffer({"position": geometry.positions, "shaded": geometry.positions})
    return Drawable(
        [SlotBatch(batch(vertices, geometry.corner_vertices[geometry.triangles]))], "FLAT"
    )


def _tint_errors(colors: Floats, obj: bpy.types.Object, geometry: Mesh) -> None:
    errors = session.errors.get(obj.original.session_uid)
    if errors is not None and len(errors) == len(geometry.triangles):
        tints = np.zeros((len(colors), 1), np.float32)
        np.maximum.at(
            tints[:, 0], geometry.triangles, np.interp(errors, _ERROR_RANGE, (0, 0.8))[:, None]
        )
        colors += tints * (_RED - colors)


def _added_edges(mesh: bpy.types.Mesh) -> list[SlotBatch]:
    marks = mesh.attributes.get(ADDED_EDGES)
    if marks is None or not (added := attribute_arrays.read(marks)).any():
        return []
    ends = meshes.positions(mesh)[meshes.edge_vertices(mesh)[added].ravel()]
    vertices = vertex_buffer({"position": ends, "shaded": np.tile(_ORANGE, (len(ends), 1))})
    return [SlotBatch(gpu.types.GPUBatch(type="LINES", buf=vertices), lift=_LINE_LIFT)]


def _current_mesh(obj: bpy.types.Object) -> AbstractContextManager[bpy.types.Mesh]:
    """With nothing to evaluate, Sculpt Mode draws the original and leaves its copy stale."""
    original = obj.original
    modified = any(modifier.show_viewport for modifier in original.modifiers)
    if original.mode == "SCULPT" and not modified and not original.data.shape_keys:
        return nullcontext(original.data)
    return shown_mesh(obj)


def _faces_by_material(
    obj: bpy.types.Object, mesh: bpy.types.Mesh, geometry: Mesh, *, holds_light: bool
) -> Iterator[_MaterialFaces]:
    materials = [slot.material for slot in obj.material_slots] or [None]
    slots = meshes.triangle_slots(mesh).clip(0, len(materials) - 1)
    culled = (Material(culled=bool(each and each.use_backface_culling)) for each in materials)
    slotted = Materials(tuple(culled), slots.astype(np.uint32))
    inward = inward_materials(dataclasses.replace(geometry, materials=slotted))
    slots[_hidden_triangles(obj, mesh)] = len(materials)
    for slot in np.flatnonzero(np.bincount(slots)[: len(materials)]):
        material, in_slot = materials[slot], slots == slot
        # An export gives light a gray material where there is none.
        color = BaseColor((GRAY,) * 3) if holds_light and not material else base_color(material)
        one_sided = bool(material and material.use_backface_culling)
        yield _MaterialFaces(
            geometry.triangles[in_slot],
            color,
            one_sided,
            shell=bool(inward[slot]),
        )


def _fill_base(
    base: Floats, mesh: bpy.types.Mesh, groups: list[_MaterialFaces], ignored: str
) -> None:
    for triangles, color, *_ in groups:
        corners = slice(None) if len(groups) == 1 else triangles.ravel()
        base[corners] = color.tint
        paint = _paint_name(mesh, color)
        if paint != ignored and paint in mesh.color_attributes:
            base[corners] *= attributes.read(mesh, paint, "CORNER")[corners, :3]


def _as_drawn(color: BaseColor, *, colored: bool, blended: bool, glows: bool) -> BaseColor:
    """Without what the look leaves out. Holes show in every look."""
    if not blended:
        color = color._replace(soft_edged=False, opacity=1)
    if not colored:
        color = color._replace(image=color.image if color.cut_out else None, image_is_color=False)
    if not glows:
        return color._replace(glow=(0, 0, 0), glow_image=None, only_glows=False)
    if color.only_glows:
        glow_image = color.image if color.image_is_color else None
        return color._replace(glow=color.tint, glow_image=glow_image)
    return color


def _take_glow(shaded: Floats, base: Floats, groups: list[_MaterialFaces]) -> Floats:
    """Each corner's glow. A surface that only glows is cleared in `shaded`."""
    glow = np.zeros_like(base)
    for triangles, color, *_ in groups:
        if color.only_glows:
            glow[triangles], shaded[triangles] = base[triangles], 0
        elif any(color.glow):
            glow[triangles] = color.glow
    return glow


def _paint_name(mesh: bpy.types.Mesh, color: BaseColor) -> str:
    return "" if color.paint is None else color.paint or mesh.color_attributes.default_color_name


def _hidden_triangles(obj: bpy.types.Object, mesh: bpy.types.Mesh) -> meshes.Flags | list[int]:
    hidden = mesh.attributes.get(".hide_poly")
    if hidden is None or obj.original.mode == "OBJECT":
        return []
    faces = meshes.column(mesh.loop_triangle_polygons, "value", np.int32)
    return meshes.column(hidden.data, "value", np.bool_)[faces]
