"""One displayed mesh as GPU buffers, with a part for each material."""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy
import gpu
import numpy as np
from mathutils import Matrix

from ...arrays.declaration import Choice
from ...arrays.geometry import Floats, Mesh
from ...scene import attributes, meshes
from ...scene.shapes import shown_mesh
from .base_color import BaseColor, base_color
from .shaders import shader

LOOKS = (
    Choice("AO", 0, "AO", "The baked channel alone, in gray"),
    Choice("UNLIT", 1, "Unlit", "Base color times AO, without any light"),
    Choice("LIT", 2, "Lit", "The AO darkens the ambient light and not the direct light"),
)


class Style(NamedTuple):
    attribute: str
    channel: str
    look: str


class _Part(NamedTuple):
    batch: gpu.types.GPUBatch
    texture: gpu.types.GPUTexture | None
    image_share: float  # 0 where the texture only cuts holes
    cut_out: bool
    one_sided: bool


class Surface(NamedTuple):
    parts: list[_Part]
    lit: bool

    def draw(self, projection: Matrix, model_view: Matrix, shading: Any) -> None:
        """Leave out the back faces and holes that Blender's own drawing leaves out."""
        solid = shading.type == "SOLID"
        shows_holes = not solid or shading.color_type == "TEXTURE"
        mirrored = model_view.is_negative
        for part in self.parts:
            program = shader(lit=self.lit, textured=part.texture is not None)
            program.bind()
            program.uniform_float("model_view_projection", projection @ model_view)
            if self.lit:
                normals = model_view.to_3x3().inverted_safe().transposed()
                program.uniform_float("normal_matrix", normals * (-1 if mirrored else 1))
            if part.texture is not None:
                program.uniform_sampler("image", part.texture)
                program.uniform_float("image_share", part.image_share)
                program.uniform_float("cutoff", 0.5 * (part.cut_out and shows_holes))
            culled = shading.show_backface_culling if solid else part.one_sided
            gpu.state.face_culling_set(("FRONT" if mirrored else "BACK") if culled else "NONE")
            part.batch.draw(program)


def build_surface(obj: bpy.types.Object, style: Style) -> Surface | None:
    """The buffers of an evaluated object. None if it has nothing baked to show."""
    with shown_mesh(obj) as mesh:
        return _build(obj, mesh, style)


def _build(obj: bpy.types.Object, mesh: bpy.types.Mesh, style: Style) -> Surface | None:
    target = attributes.target_name(mesh, style)  # type: ignore[arg-type]
    if target not in mesh.color_attributes or not mesh.polygons:
        return None
    lit, colored = style.look == "LIT", style.look != "AO"
    geometry = meshes.read(mesh, with_normals=lit)
    corners = len(geometry.corner_vertices)
    base, uvs = np.ones((corners, 3), np.float32), np.zeros((corners, 2), np.float32)

    materials = [slot.material for slot in obj.material_slots] or [None]
    slots = meshes.triangle_slots(mesh).clip(0, len(materials) - 1)
    slots[_hidden_triangles(obj, mesh)] = len(materials)
    pieces = []
    for slot in np.flatnonzero(np.bincount(slots)[: len(materials)]):
        triangles, color = geometry.triangles[slots == slot], base_color(materials[slot])
        used = slice(None) if len(triangles) == len(slots) else triangles.ravel()
        if colored:
            base[used] = color.tint
            paint = _paint_name(mesh, color)
            # The material may already multiply by the very channels that were baked.
            if paint in mesh.color_attributes and (paint != target or style.channel == "A"):
                base[used] *= _corner_colors(mesh, geometry, paint)[used, :3]
        if color.image and (colored or color.cut_out):
            uvs[used] = color.image_coordinates(mesh)[used]
        else:
            color = color._replace(image=None)
        pieces.append((triangles, color, materials[slot]))

    baked = _corner_colors(mesh, geometry, target)[:, attributes.CHANNELS[style.channel]]
    columns = {"position": geometry.positions[geometry.corner_vertices], "shaded": base * baked}
    if geometry.normals is not None:
        columns |= {"base": base, "normal": geometry.normals}
    if any(color.image for _, color, _ in pieces):
        columns["uv"] = uvs
    vertices = _vertex_buffer(columns)
    parts = [
        _Part(
            gpu.types.GPUBatch(
                type="TRIS", buf=vertices, elem=gpu.types.GPUIndexBuf(type="TRIS", seq=triangles)
            ),
            gpu.texture.from_image(color.image) if color.image else None,
            image_share=float(colored and color.image_is_color),
            cut_out=color.cut_out,
            one_sided=bool(material and material.use_backface_culling),
        )
        for triangles, color, material in pieces
    ]
    return Surface(parts, lit)


def _paint_name(mesh: bpy.types.Mesh, color: BaseColor) -> str:
    return "" if color.paint is None else color.paint or mesh.color_attributes.default_color_name


def _corner_colors(mesh: bpy.types.Mesh, geometry: Mesh, name: str) -> Floats:
    colors = attributes.read(mesh, name)
    on_vertices = mesh.color_attributes[name].domain == "POINT"
    return colors[geometry.corner_vertices] if on_vertices else colors


def _hidden_triangles(obj: bpy.types.Object, mesh: bpy.types.Mesh) -> meshes.Flags | list[int]:
    hidden = mesh.attributes.get(".hide_poly")
    if hidden is None or obj.original.mode == "OBJECT":
        return []
    faces = meshes.column(mesh.loop_triangle_polygons, "value", np.int32)
    return meshes.column(hidden.data, "value", np.bool_)[faces]


def _vertex_buffer(columns: dict[str, Floats]) -> gpu.types.GPUVertBuf:
    layout = gpu.types.GPUVertFormat()
    for name, column in columns.items():
        layout.attr_add(id=name, comp_type="F32", len=column.shape[1], fetch_mode="FLOAT")
    buffer = gpu.types.GPUVertBuf(layout, len(columns["position"]))
    for name, column in columns.items():
        buffer.attr_fill(name, column)
    return buffer
