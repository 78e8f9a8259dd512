"""Use in Material: which materials and meshes are wired, and unwired again."""

from __future__ import annotations

from collections.abc import Iterable

import bpy

from ....baking.brightness import light_scale
from ....model.errors import BakeError
from ....model.maps import holds_all_light, holds_base_color, joins_paint, letters_of
from ....model.remarks import Remark, Remarks
from ....model.settings import Settings
from ..data import attributes, destinations, shader_group, wiring
from ..data.destinations import Destination
from ..data.shader_group import MESH_MARK, UNLIT, Source
from ..layout.copies import bakes_shown, is_linked
from ..read.materials.graph import tree_of


def add(objects: Iterable[bpy.types.Object], settings: Settings) -> tuple[int, tuple[Remark, ...]]:
    """Return how many materials apply the bake, and what was skipped. Adding twice adds once."""
    skipped = Remarks()
    read_by: dict[bpy.types.Material, tuple[Source, Settings]] = {}
    plain, letters = None, letters_of(settings)
    channel = letters if letters == "RGB" else letters[0]
    for obj in objects:
        if obj.type != "MESH":
            continue
        mesh, target = obj.data, destinations.target(obj.data, settings)
        if reason := _why_unreadable(target) or attributes.why_read_only(mesh):
            skipped.add(reason, obj.name)
            continue
        if not _materials([obj]):
            plain = obj.active_material = plain or _plain_material()
        stored = bakes_shown(obj, target.name)
        baked = next((each for each in stored if set(letters) <= set(letters_of(each))), settings)
        encoding = baked.encoding if target.kind == "COLOR" else "LINEAR"
        source = Source("" if joins_paint(settings) else target.name, target.kind, encoding)
        for material in _materials([obj]):
            if cause := _why_unusable(material):
                skipped.add(
                    Remark("material_unfit", f'material "{material.name}" {cause}'), obj.name
                )
            else:
                read_by[material] = source, baked
                mesh[MESH_MARK] = 1.0
                obj.update_tag()
    if not read_by:
        raise BakeError("No material was changed", *skipped.frozen() or ["Select a mesh object"])
    for material, (source, baked) in read_by.items():
        if channel == "RGB" and holds_all_light(baked):
            group, scale = shader_group.group_for(source, UNLIT), light_scale(baked.exposure)
            wiring.wire_unlit(material.node_tree, group, scale, baked.times_base_color)
        elif channel == "RGB" and holds_base_color(baked):
            wiring.wire_base_color(material.node_tree, shader_group.group_for(source, "RGB"))
        else:
            group = shader_group.group_for(source, channel)
            wiring.wire(material.node_tree, group, channel)
    shader_group.drop_unused()
    return len(read_by), skipped.frozen()


def remove(objects: Iterable[bpy.types.Object]) -> int:
    """Restore the links of these objects' materials. Return how many were wired."""
    materials = [each for each in _materials(objects) if _is_wired(each) and not is_linked(each)]
    for material in materials:
        wiring.unwire(material.node_tree)
    still_used = {material for material in bpy.data.materials if _is_wired(material)}
    needed = {obj.data for obj in bpy.data.objects if not still_used.isdisjoint(_materials([obj]))}
    for mesh in bpy.data.meshes:
        if MESH_MARK in mesh and mesh not in needed and not is_linked(mesh):
            del mesh[MESH_MARK]
    shader_group.drop_unused()
    return len(materials)


def _materials(objects: Iterable[bpy.types.Object]) -> list[bpy.types.Material]:
    used = (slot.material for obj in objects for slot in obj.material_slots if slot.material)
    return list(dict.fromkeys(used))


def _plain_material() -> bpy.types.Material:
    material = bpy.data.materials.new(shader_group.NAME)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    return material


def _is_wired(material: bpy.types.Material) -> bool:
    return bool(wiring.our_nodes(material.node_tree))


def _why_unreadable(target: Destination) -> Remark | None:
    if target.kind == "WEIGHTS":
        text = "a shader cannot read a vertex group"
        return Remark("weights_in_shader", text, "Bake to the destination Float")
    if not target.exists:
        return Remark("no_attribute", f'no {target.noun} "{target.name}"', "Bake first")
    return None


def _why_unusable(material: bpy.types.Material) -> str | None:
    if is_linked(material):
        return "is linked from another file. Use Make Local"
    if not tree_of(material):
        return "does not use nodes"
    if not wiring.color_inputs(material.node_tree):
        return "has no shader with a color input"
    return None
