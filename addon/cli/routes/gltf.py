"""glTF to glTF: the file itself is read, and gains the bake and its triangles."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Iterator, Sequence

from ...baking.files import bake_scenes, find_detail
from ...baking.objects import FileObject
from ...hosts.blender.decoders import BlenderDecoders
from ...hosts.files import deliver
from ...hosts.gltf import colors, detail, draco, marks, occlusion_map, own_sets, unlit
from ...hosts.gltf.decoders import Decoders
from ...hosts.gltf.document import Document, reading
from ...hosts.gltf.scenes import Scenes
from ...hosts.gltf.targets import BakedPrimitive, targets_of
from ...hosts.gltf.transforms import Z_UP
from ...hosts.request import UNLIT_NEEDS_COLORS, ExportError
from ...model.geometry import DetailLimits
from ...model.maps import is_direction, label_of, turned_normals
from ...model.remarks import Remark, Remarks
from ..tasks import ending
from ..work import Work


def bake_file(work: Work) -> None:
    task, settings = work.task, work.settings
    colors.check(settings)
    with work.stage("read"):
        decoders = BlenderDecoders() if "bpy" in sys.modules else Decoders()
        binary = ending(task.output) != ".gltf"
        document = Document(task.input, decoders, binary=binary, keep_links=task.in_place)
        with reading("a material"):
            materials = unlit.Materials(document)
        scenes = Scenes(document, settings)
        with reading("a mesh or a buffer"):
            packed, size = draco.primitive_count(document), document.buffer_bytes
    with work.stage("bake"):
        added = _add_detail(scenes, work) if settings.adds_detail else None
        if added is not None:
            scenes = Scenes(document, settings)
        name = settings.attribute or label_of(settings)
        baked, report = bake_scenes(scenes.scenes, settings, work.objects or (), name, work.wait)
    objects = [obj for mesh in baked for obj in mesh.users]
    triangles = sum(obj.face_count for obj in objects)
    work.record(dataclasses.replace(report, triangles=(triangles - (added or 0), triangles)))
    warnings = Remarks()
    for obj in objects if settings.adds_detail else ():
        if reason := detail.why_unrefinable(scenes, obj):
            warnings.add(reason, obj.name)
    if is_direction(settings):
        baked = [each._replace(values=turned_normals(each.values, Z_UP.T)) for each in baked]
    with work.stage("write"):
        with reading("a mesh or its material"):
            targets = [*targets_of(scenes, baked, settings.shared == "SPLIT")]
            warnings.extend(_write(document, targets, materials, work))
            if draco.primitive_count(document) < packed:
                warnings.add(draco.growth(size, document.buffer_bytes))
        deliver(task.output, document.to_bytes())
    warnings.extend(document.warnings)
    work.warn(*warnings.frozen())


def _add_detail(scenes: Scenes, work: Work) -> int | None:
    """The number of triangles that were added, or None if the document is unchanged."""
    patterns = work.objects or ()
    checksum = detail.call_checksum(work.settings, patterns)

    def limits(obj: FileObject) -> DetailLimits | None:
        with reading(f"the mesh of {obj.name}"):
            return detail.limits_of(scenes, obj)

    with reading("a mesh"):
        if detail.was_refined(scenes.document, checksum):
            return None
    if not (details := find_detail(scenes.scenes, work.settings, patterns, limits, work.wait)):
        return None
    with reading("a mesh"):
        detail.apply(scenes, details, checksum)
    return sum(each.added for each in details.values())


def _write(
    document: Document, targets: Sequence[BakedPrimitive], materials: unlit.Materials, work: Work
) -> Iterator[Remark]:
    if work.has_own_set:
        if work.unlit == "ON":
            raise ExportError(UNLIT_NEEDS_COLORS)
        materials.apply({})
        yield from own_sets.write(document, targets, work.settings)
        return
    mapped = work.mode == "OCCLUSION_MAP"
    holds_other = marks.holds_bake if mapped else occlusion_map.holds_bake
    text = "it keeps an earlier bake in the other --mode, so it may be darkened twice"
    for target in targets:
        if holds_other(document, target.entry):
            yield Remark("other_mode", text).about(*target.objects)
    if mapped:
        materials.apply({})
        yield from occlusion_map.write(document, targets)
    else:
        look = unlit.look_of(work.settings, work.unlit)
        yield from colors.write(document, targets, work.settings, work.tints_paint, materials, look)
