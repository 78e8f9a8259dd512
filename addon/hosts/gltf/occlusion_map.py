"""The bake as one more UV set, which points into the occlusion ramp."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...model.remarks import Remark
from .. import FormatError
from . import attributes, ramp
from .attributes import Attribute
from .container import Json
from .document import Document
from .targets import Target, materials_of


def holds_bake(document: Document, target: Target) -> bool:
    return _ramp_reference(document, target.entry) is not None


def write(document: Document, targets: Sequence[Target]) -> Iterator[tuple[Remark, Target]]:
    """Yields warnings."""
    new, lacking = [], {}
    for target in targets:
        materials = materials_of(document, target.entry)
        for material in materials:
            if "occlusionTexture" in material and not _is_ramp(document, material):
                raise FormatError(
                    "The ramp would replace the occlusion texture of material "
                    f"{material.get('name', 'with no name')}. Bake with --mode COLOR"
                )
        earlier = _ramp_reference(document, target.entry)
        uv_set = (
            earlier.get("texCoord", 0) if earlier else attributes.free_set(target.entry, "TEXCOORD")
        )
        # A ramp of another release may differ, and is then replaced.
        if not earlier or document.image(_image_index(document, earlier)) != ramp.png():
            lacking[id(target.entry)] = uv_set
        uvs = ramp.uvs_of(target.values[:, 0])
        new.append(Attribute(target.primitive, target.entry, f"TEXCOORD_{uv_set}", uvs, {}))
        if any("KHR_materials_unlit" in each.get("extensions", ()) for each in materials):
            yield Remark("unlit", "its material is unlit, so it ignores the occlusion map"), target
        if uv_set > 1:
            text = "the occlusion map is the third UV set or later, and some engines read only two"
            yield Remark("late_uv_set", text), target
    attributes.store(document, new)
    if lacking:
        uses = [(each, lacking.get(id(each))) for each in attributes.all_primitives(document)]
        ramp.attach(document, uses, {"name": "Vertex AO"})


def _ramp_reference(document: Document, primitive: Json) -> Json | None:
    if "material" not in primitive:
        return None
    material = document.entry("materials", primitive["material"])
    return material["occlusionTexture"] if _is_ramp(document, material) else None


def _is_ramp(document: Document, material: Json) -> bool:
    reference = material.get("occlusionTexture")
    if not reference or "source" not in document.entry("textures", reference["index"]):
        return False
    return (
        document.entry("images", _image_index(document, reference)).get("name") == ramp.IMAGE_NAME
    )


def _image_index(document: Document, reference: Json) -> int:
    return int(document.entry("textures", reference["index"])["source"])
