"""The bake as one more UV set, which points into the occlusion ramp."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...model.remarks import Remark
from .. import FormatError
from . import attributes, ramp, textures
from .attributes import Attribute
from .container import Json
from .document import Document
from .targets import BakedPrimitive, materials_of, names_of

_LATE = Remark(
    "late_uv_set", "the occlusion map is the third UV set or later, and some engines read only two"
)


def holds_bake(document: Document, primitive: Json) -> bool:
    return _ramp_reference(document, primitive) is not None


def material_warnings(materials: Sequence[Json], uv_set: int) -> Iterator[Remark]:
    if unlit := [each for each in materials if "KHR_materials_unlit" in each.get("extensions", ())]:
        text = f"Material {names_of(unlit)} is unlit, so it ignores the occlusion map"
        yield Remark("unlit", text)
    if uv_set > 1:
        yield _LATE


def write(document: Document, targets: Sequence[BakedPrimitive]) -> Iterator[Remark]:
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
        if not earlier or not ramp.is_current(document, earlier):
            lacking[id(target.entry)] = uv_set
        uvs = ramp.uvs_of(target.values[:, 0])
        new.append(Attribute(target.primitive, target.entry, f"TEXCOORD_{uv_set}", uvs, {}))
        yield from (each.about(*target.objects) for each in material_warnings(materials, uv_set))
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
    index = textures.image_of(document, reference)
    return index is not None and document.entry("images", index).get("name") == ramp.IMAGE_NAME
