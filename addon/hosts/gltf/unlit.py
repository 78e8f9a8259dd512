"""Unlit materials, for primitives whose first colours hold all of their light, and white
ones for those whose first colours are their base colour.

Each keeps the material that it replaces in its extras, where a later bake finds its colours.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...baking.brightness import SCALE, light_scale
from ...model.geometry import Floats
from ...model.glass import glass_opacity
from ...model.maps import holds_all_light, is_base_color
from ...model.remarks import Remark
from ...model.settings import Settings
from . import png, textures
from .attributes import all_primitives
from .container import Json
from .document import Document, extension
from .material_uses import reassign
from .primitives import Primitive
from .unlit_colors import WHITE, Glow, channels, glow_of, mean_base_color, with_alpha

UNLIT = "KHR_materials_unlit"
TRANSMISSION = "KHR_materials_transmission"
REPLACED = "vertex_ao_replaced"  # a key in an unlit material's extras
IMAGE_NAME = "vertex_ao_unlit"
COLORED_TWICE = Remark(
    "colored_twice",
    "Times Base Color has put the base color into the bake, and its lit materials apply it again",
    "Write unlit materials, or bake without Times Base Color",
)
_DIM_GLOW = Remark(
    "dim_glow",
    "its glow is finer than its faces, so an unlit material shows less than half of it",
    "Give the glowing parts faces of their own",
)
_PANE = 0.1, 0.8  # the least and the most opacity of glass, so that it shows and is seen through
_FULL_LIGHT = np.ones(3, np.float32)
_PLAIN = {
    "name": "Vertex AO",
    "pbrMetallicRoughness": {"baseColorFactor": [0.8, 0.8, 0.8, 1], "metallicFactor": 0},
}


class Look(NamedTuple):
    """How a primitive's material must show its first colours."""

    is_unlit: bool
    has_base_color: bool = False  # the colours hold the base colour and the glow already
    exposure: float = 0
    is_white: bool = False  # the colours are the base colour, so the material's own must go

    @property
    def changes_material(self) -> bool:
        return self.is_unlit or self.is_white


class LitPrimitive(NamedTuple):
    primitive: Primitive
    look: Look
    colors: Floats  # RGBA for each used vertex
    objects: tuple[str, ...]


def look_of(settings: Settings, choice: str) -> Look:
    """`choice` is AUTO, ON or OFF."""
    is_unlit = choice == "ON" or (choice == "AUTO" and holds_all_light(settings))
    return Look(is_unlit, settings.times_base_color, settings.exposure, is_base_color(settings))


def pane_opacity(tint: float) -> float:
    """An unlit material has no transmission, so glass covers as much as its tint absorbs."""
    return float(np.clip(1 - tint, *_PANE))


def record_scale(mesh: Json, exposure: float | None) -> None:
    """Say in a mesh's extras what gives its light back. None is for a mesh that holds no light."""
    if not isinstance(extras := mesh.get("extras", {}), dict):
        return
    if exposure is not None:
        mesh["extras"] = extras | {SCALE: light_scale(exposure)}
    elif extras.pop(SCALE, None) and not extras:
        del mesh["extras"]


def texture_references(value: Any) -> Iterator[Json]:
    """Those of a material and of its extensions."""
    for key, each in value.items() if isinstance(value, dict) else ():
        if key.endswith("Texture") and isinstance(each, dict) and "index" in each:
            yield each
        elif key != "extras":
            yield from texture_references(each)


class Materials:
    """A document's materials. Those that an earlier bake replaced are back until `apply`."""

    def __init__(self, document: Document, *, double_sided: bool = False) -> None:
        """`double_sided` is for the material of a primitive that has none."""
        self._document = document
        self._plain = _PLAIN | ({"doubleSided": True} if double_sided else {})
        self._glows: dict[tuple[int | None, Look], Glow] = {}
        self._earlier: dict[int | None, Json] = {}
        for index, entry in enumerate(document.tree.get("materials", ())):
            extras = entry.get("extras")
            kept = extras.get(REPLACED) if isinstance(extras, dict) else None
            # Another program may have renumbered the textures, and would not have looked here.
            if kept and kept == self._kept(kept["material"]):
                self._earlier[index], document.tree["materials"][index] = entry, kept["material"]

    def glows(self, index: int | None, look: Look) -> bool:
        """Whether the material's glow must go into the colours of its primitives."""
        return look.is_unlit and not look.has_base_color and any(glow_of(self._entry(index)))

    def add_glow(self, primitives: Sequence[LitPrimitive]) -> list[Remark]:
        """Change the `colors` of those that glow. Call it once, before `apply`."""
        groups: dict[tuple[int | None, Look], list[LitPrimitive]] = {}
        for each in primitives:
            if self.glows(index := each.primitive.entry.get("material"), each.look):
                groups.setdefault((index, each.look), []).append(each)
        warnings = []
        for (index, look), group in groups.items():
            brightest = np.max([each.colors[:, :3].max(axis=0, initial=0) for each in group], 0)
            glow = self._glow(index, look, brightest)
            for primitive, _, colors, objects in group:
                colors[:, :3], kept = glow.vertex_colors(primitive, colors[:, :3])
                warnings += [_DIM_GLOW.about(*objects)] if kept < 0.5 else []
        return warnings

    def apply(self, looks: Mapping[int, Look]) -> None:
        """`looks` are by the `id` of a primitive. Any other stays as the file had it."""
        if not self._earlier and not any(each.changes_material for each in looks.values()):
            return
        uses = []
        for primitive in all_primitives(self._document):
            look = looks.get(id(primitive))
            is_kept = look and not look.changes_material
            is_plain = is_kept and primitive.get("material") not in self._earlier
            uses.append((primitive, None if is_plain else look))
        reassign(self._document, uses, self._changed)
        tree = self._document.tree
        is_used = any(UNLIT in each.get("extensions", ()) for each in tree["materials"])
        if is_used and UNLIT not in tree.setdefault("extensionsUsed", []):
            tree["extensionsUsed"].append(UNLIT)

    def _entry(self, index: int | None) -> Json:
        return self._plain if index is None else self._document.entry("materials", index)

    def _shown(self, index: int | None, look: Look) -> Json:
        """The material with no base colour but its alpha, if the look asks for that."""
        if not look.is_white:
            return self._entry(index)
        entry = copy.deepcopy(self._entry(index))
        color, reference = self._base_color(entry, None, look._replace(has_base_color=True))
        textures.set_base_color(entry, [*color, textures.base_color_of(entry)[0][3]], reference)
        return entry

    def _kept(self, material: Json) -> Json:
        present = dict(enumerate(self._document.tree.get("textures", ())))
        used = [present.get(each["index"]) for each in texture_references(material)]
        return {"material": material, "textures": used}

    def _glow(self, index: int | None, look: Look, brightest: Floats = _FULL_LIGHT) -> Glow:
        if (index, look) not in self._glows:
            entry = self._shown(index, look)
            self._glows[index, look] = Glow(self._document, entry, look.exposure, brightest)
        return self._glows[index, look]

    def _changed(self, index: int | None, look: Look | None) -> Json:
        entry = self._entry(index)
        if look is None or not look.changes_material:
            return entry if look else self._earlier.get(index, entry)
        extras = entry["extras"] if isinstance(entry.get("extras"), dict) else {}
        shown, marks = self._shown(index, look), {"extras": extras | {REPLACED: self._kept(entry)}}
        if not look.is_unlit:
            return shown | marks
        same = ("name", "doubleSided", "alphaMode", "alphaCutoff")
        made = {key: entry[key] for key in same if key in entry}
        glow = self._glow(index, look) if self.glows(index, look) else None
        color, reference = self._base_color(shown, glow, look)
        is_opaque = entry.get("alphaMode", "OPAQUE") == "OPAQUE"
        alpha = textures.base_color_of(entry)[0][3]
        metal = entry.get("pbrMetallicRoughness", {}).get("metallicFactor", 1)
        if glass := extension(entry, TRANSMISSION).get("transmissionFactor"):
            pane = pane_opacity(mean_base_color(self._document, entry))
            alpha = float(glass_opacity(1 if is_opaque else alpha, glass * (1 - pane), metal))
            made["alphaMode"] = "BLEND"
            made.pop("alphaCutoff", None)
        # A reader that does not know the extension falls back on a matte surface.
        surface = {"baseColorFactor": [*color, alpha], "metallicFactor": 0, "roughnessFactor": 1}
        made["pbrMetallicRoughness"] = surface | (
            {"baseColorTexture": reference} if reference else {}
        )
        return made | {"extensions": {UNLIT: {}}} | marks

    def _base_color(
        self, entry: Json, glow: Glow | None, look: Look
    ) -> tuple[list[float], Json | None]:
        factors, reference = textures.base_color_of(entry)
        if not look.has_base_color and (glow is None or glow.is_base):
            return factors[:3], reference
        is_opaque = entry.get("alphaMode", "OPAQUE") == "OPAQUE"
        alpha = None if is_opaque else channels(self._document, reference, "A")
        if alpha is None and reference and not is_opaque and not glow:
            return [1, 1, 1], reference  # it cannot be decoded, so the bake took it for white
        color = glow.shown.factor.tolist() if glow else [1, 1, 1]
        levels = glow.shown.levels if glow else WHITE
        if alpha is not None and reference and (alpha < 255).any():
            return color, self._like(reference, with_alpha(levels, alpha))
        if glow and glow.shown.reference:
            return color, self._like(glow.shown.reference, levels)
        return color, None

    def _like(self, reference: Json, pixels: NDArray[np.uint8]) -> Json:
        """A reference to these pixels, which lie and wrap as the given texture does."""
        file, data = self._document, png.encoded(pixels)
        images = enumerate(file.tree.get("images", ()))
        found = (
            i for i, each in images if each.get("name") == IMAGE_NAME and file.image(i) == data
        )
        if (source := next(found, None)) is None:
            image = {"name": IMAGE_NAME, "mimeType": "image/png", "bufferView": file.add_view(data)}
            source = file.add("images", image)
        model, known = file.entry("textures", reference["index"]), file.tree["textures"]
        texture = {"source": source} | ({"sampler": model["sampler"]} if "sampler" in model else {})
        index = known.index(texture) if texture in known else file.add("textures", texture)
        return reference | {"index": index}
