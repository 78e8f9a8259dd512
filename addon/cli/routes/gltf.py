"""glTF to glTF: the file itself is read, and gains the bake and nothing else."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence

from ...baking.files import bake_scenes
from ...hosts.blender.decoders import BlenderDecoders
from ...hosts.files import deliver
from ...hosts.gltf import colors, occlusion_map
from ...hosts.gltf.decoders import Decoders
from ...hosts.gltf.document import Document, reading
from ...hosts.gltf.meshes import Meshes
from ...hosts.gltf.scenes import Scenes
from ...hosts.gltf.targets import Target, targets_of
from ...hosts.gltf.transforms import Z_UP
from ...model.maps import kind_of, label_of, turned_normals
from ...model.remarks import Remark, Remarks
from ..tasks import ending
from ..work import Work


def bake_file(work: Work) -> None:
    task, settings, mapped = work.task, work.settings, work.mode == "OCCLUSION_MAP"
    colors.check(settings)
    with work.stage("read"):
        decoders = BlenderDecoders() if "bpy" in sys.modules else Decoders()
        binary = ending(task.output) == ".glb"
        document = Document(task.input, decoders, binary=binary, keep_links=task.in_place)
        meshes = Meshes(document, settings.transparency)
        scenes = Scenes(document, meshes, settings)
    with work.stage("bake"):
        name = settings.attribute or label_of(settings)
        baked, report = bake_scenes(scenes.scenes, settings, work.objects or (), name, work.wait)
    work.record(report)
    if kind_of(settings) == "BENT_NORMAL":
        baked = [each._replace(values=turned_normals(each.values, Z_UP.T)) for each in baked]
    with work.stage("write"):
        warnings = Remarks()
        with reading("a mesh or its material"):
            targets = [*targets_of(document, meshes, scenes, baked, settings.shared == "SPLIT")]
            for remark, target in _write(document, targets, work, mapped):
                warnings.add(remark, *target.objects)
        deliver(task.output, document.to_bytes())
    warnings.extend(document.warnings)
    work.warn(*warnings.frozen())


def _write(
    document: Document, targets: Sequence[Target], work: Work, mapped: bool
) -> Iterator[tuple[Remark, Target]]:
    other = colors if mapped else occlusion_map
    for target in targets:
        if other.holds_bake(document, target):
            text = "it keeps an earlier bake in the other --mode, so it may be darkened twice"
            yield Remark("other_mode", text), target
    if mapped:
        yield from occlusion_map.write(document, targets)
    else:
        yield from colors.write(document, targets, work.settings, work.tints_paint)
