"""Unlit materials in a glTF that Blender has exported, and their check."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import bpy
import numpy as np

from ....model.geometry import Floats
from ....model.maps import is_color
from ....model.remarks import Remark
from ... import encoding
from ...gltf import accessors, pruning, textures, unlit
from ...gltf.container import Json
from ...gltf.document import Document
from ...gltf.marks import FIRST
from ...gltf.primitives import Primitive
from ...gltf.unlit_colors import channels, glow_of
from ...request import ExportError, Request
from ..decoders import BlenderDecoders
from ..read.materials.graph import tree_of
from ..read.materials.layers import named_layers
from . import shaders, verify
from .export_meshes import ExportMesh


def write_checked(path: Path, copies: Sequence[ExportMesh], request: Request) -> Iterator[Remark]:
    """Rewrite a file whose colours have passed their check, and read it back once more."""
    looks = {copy: _look(copy, request) for copy in copies}
    for copy, look in looks.items():
        if look.has_base_color and not look.is_unlit:
            yield unlit.COLORED_TWICE.about(*(each.name for each in copy.objects))
    if not any(each.changes_material for each in looks.values()):
        return
    file = Document(path, BlenderDecoders(), binary=path.suffix == ".glb", keep_links=False)
    meshes = [each for each in verify.mesh_indices(file, copies) if looks[each[0]].changes_material]
    wanted, warnings = _make_unlit(file, meshes, looks, request)
    yield from warnings
    path.write_bytes(file.to_bytes())
    file = Document(path, BlenderDecoders(), binary=True, keep_links=True)
    passed = set()
    for copy, index in meshes:
        for primitive, colors in zip(
            file.tree["meshes"][index]["primitives"], wanted[index], strict=True
        ):
            if (material := primitive.get("material")) not in passed:
                if fault := _fault(file, material, looks[copy]):
                    raise ExportError(f'In the file, a material of "{copy.name}" {fault}')
                passed.add(material)
            found = accessors.read_floats(file, primitive["attributes"][FIRST])
            verify.compare(f'the light of "{copy.name}"', found, colors)


def _look(copy: ExportMesh, request: Request) -> unlit.Look:
    stored = copy.color_sets[0].bakes if copy.color_sets else ()
    color = next(filter(is_color, stored), None)
    if request.mode != "COLOR" or not (copy.shows_bake or color):
        return unlit.Look(is_unlit=False)
    return unlit.look_of(color or request.settings, request.unlit)


def _make_unlit(
    file: Document,
    meshes: Sequence[tuple[ExportMesh, int]],
    looks: Mapping[ExportMesh, unlit.Look],
    request: Request,
) -> tuple[dict[int, list[Floats]], list[Remark]]:
    """Returns the first colours that each primitive must have, by its mesh, and warnings."""
    users: dict[int, list[ExportMesh]] = {}
    for copy, index in meshes:
        for primitive in file.tree["meshes"][index]["primitives"]:
            if "material" in primitive and looks[copy].is_unlit:
                _tell_glow_from_color(file.entry("materials", primitive["material"]), copy)
                users.setdefault(primitive["material"], []).append(copy)
    warnings = list(shaders.complete(file, list(_written(file, users, looks))))
    materials = unlit.Materials(file, double_sided=True)
    wanted: dict[int, list[Floats]] = {}
    by_primitive, glowing = {}, []
    for copy, index in meshes:
        names = tuple(each.name for each in copy.objects)
        for place, entry in enumerate(file.tree["meshes"][index]["primitives"]):
            look = by_primitive[id(entry)] = looks[copy]
            colors = accessors.read_floats(file, entry["attributes"][FIRST])
            wanted.setdefault(index, []).append(colors)
            if materials.glows(entry.get("material"), look):  # the exporter uses every vertex
                colors[:] = encoding.out_of_file(colors, bakes := copy.color_sets[0].bakes)
                lit = unlit.LitPrimitive(Primitive(file, entry, place), look, colors, names)
                glowing.append((lit, bakes))
    warnings += materials.add_glow([each for each, _ in glowing])
    for each, bakes in glowing:
        each.colors[:] = encoding.into_file(each.colors, bakes)
        _replace_colors(file, each.primitive.entry, each.colors)
    materials.apply(by_primitive)
    if not request.keeps_lit_materials:
        for material in file.tree["materials"]:
            if material.get("extras", {}).pop(unlit.REPLACED, None) and not material["extras"]:
                del material["extras"]
        pruning.drop_unused_textures(file)
    return wanted, warnings


def _written(
    file: Document, users: Mapping[int, list[ExportMesh]], looks: Mapping[ExportMesh, unlit.Look]
) -> Iterator[shaders.Written]:
    """A material that shows the bake is left as it is, since its nodes would apply that twice."""
    for index, copies in users.items():
        entry = file.entry("materials", index)
        material = copies[0].mesh.materials.get(entry.get("name", ""))
        if material and not any(_shows_bake(material, each) for each in copies):
            needs_colors = not all(looks[each].has_base_color for each in copies)
            yield shaders.Written(entry, material, copies, needs_colors)


def _shows_bake(material: bpy.types.Material | None, copy: ExportMesh) -> bool:
    tree = tree_of(material) if material else None
    names = {name for name, _ in named_layers(tree)} if tree else set()
    return copy.color_sets[0].name in {name or copy.render_colors for name in names}


def _tell_glow_from_color(entry: Json, copy: ExportMesh) -> None:
    """Blender's unlit materials glow, unless they show the bake. The exporter writes both alike."""
    shows_bake = _shows_bake(bpy.data.materials.get(entry.get("name", "")), copy)
    factors, reference = textures.base_color_of(entry)
    surface = entry.setdefault("pbrMetallicRoughness", {})
    if shows_bake and any(glow := glow_of(entry)) and not any(factors[:3]):
        surface["baseColorFactor"] = [*(each / max(1, *glow) for each in glow), factors[3]]
        if "emissiveTexture" in entry:
            surface["baseColorTexture"] = entry.pop("emissiveTexture")
        del entry["emissiveFactor"]
    elif copy.light and not shows_bake and unlit.UNLIT in entry.get("extensions", ()):
        del entry["extensions"][unlit.UNLIT]
        surface["baseColorFactor"], entry["emissiveFactor"] = [0, 0, 0, factors[3]], factors[:3]
        entry.update({"emissiveTexture": reference} if reference else {})


def _replace_colors(file: Document, primitive: Json, colors: Floats) -> None:
    """In a new view, since the exporter lets primitives with equal colours share one."""
    old = file.entry("accessors", primitive["attributes"][FIRST])
    stored = np.rint(colors * 255).astype(np.uint8) if old.get("normalized") else colors
    _, layout, data = accessors.encoded(stored)
    file.entry("bufferViews", view := file.add_view(data)).update(layout)
    primitive["attributes"][FIRST] = file.add("accessors", old | {"bufferView": view})


def _fault(file: Document, index: int | None, look: unlit.Look) -> str | None:
    material = {} if index is None else file.entry("materials", index)
    if look.is_unlit and any(
        unlit.UNLIT not in each
        for each in (material.get("extensions", ()), file.tree.get("extensionsUsed", ()))
    ):
        return "is not unlit"
    if look.is_unlit and any(glow_of(material)):
        return "has a glow that an unlit material does not show"
    factors, reference = textures.base_color_of(material)
    if look.has_base_color or (look.is_white and not look.is_unlit):
        levels = channels(file, reference, "RGB")
        if factors[:3] != [1, 1, 1] or (levels is not None and (levels < 255).any()):
            return "applies the base color a second time"
    return None
