"""The bake as COLOR_0, which is the one set that engines show. Paint moves to a further set."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence

import numpy as np

from ...baking import paint
from ...baking.brightness import fitted
from ...model.geometry import Floats
from ...model.maps import is_light, letters_of
from ...model.remarks import Remark
from ...model.settings import Settings
from .. import FormatError, encoding
from . import attributes, marks, unlit
from .attributes import Attribute
from .container import Json
from .document import Document
from .marks import FIRST
from .targets import BakedPrimitive, materials_of, names_of

_IMPORTED_NAME = re.compile(r"Color(?:\.(\d{3}))?")  # what Blender's importer calls the sets


def check(settings: Settings) -> None:
    if re.fullmatch(r"COLOR_[1-9]\d*", name := _set_name(settings.attribute)):
        raise FormatError(
            f"A glTF takes the bake in {FIRST}, not {name}. "
            f"Leave --attribute out, or use --multiply-by {name} to show that set"
        )


def material_warnings(materials: Sequence[Json], settings: Settings) -> Iterator[Remark]:
    clear = [each for each in materials if each.get("alphaMode", "OPAQUE") != "OPAQUE"]
    if clear and "A" in letters_of(settings):
        text = (
            f"Material {names_of(clear)} is not opaque, so stock shaders take the bake for opacity"
        )
        yield Remark("not_opaque", text)


def missing_factors(
    document: Document, targets: Sequence[BakedPrimitive], settings: Settings
) -> Iterator[Remark]:
    if settings.multiply_by:
        lacking = [t for t in targets if not t.primitive.has(factor_set(document, t, settings))]
        if len(lacking) == len(targets):
            raise FormatError(
                f'It has no color set "{settings.multiply_by}" to multiply by. '
                "A glTF's sets are called COLOR_0, COLOR_1 and so on"
            )
        text = f'no color set "{settings.multiply_by}" to multiply by, so it has plain AO'
        yield from (Remark("no_factor", text).about(*each.objects) for each in lacking)


def write(
    document: Document,
    targets: Sequence[BakedPrimitive],
    settings: Settings,
    tint: bool,
    materials: unlit.Materials,
    look: unlit.Look,
) -> Iterator[Remark]:
    """Yields warnings. With `tint`, the paint is multiplied by the bake."""
    yield from missing_factors(document, targets, settings)
    # Everything is read before anything is renamed, since split meshes are read from one entry.
    meshes = (list(group) for _, group in itertools.groupby(targets, lambda each: each.objects))
    colors = [each for mesh in meshes for each in _colors(document, mesh, settings, tint)]
    pairs = zip(targets, colors, strict=True)
    yield from materials.add_glow(
        [unlit.LitPrimitive(each.primitive, look, own.colors, each.objects) for each, own in pairs]
    )
    new = []
    for target, (values, hides_paint) in zip(targets, colors, strict=True):
        if (painted := marks.paint_set(document, target.entry)) == FIRST:
            painted = f"COLOR_{attributes.free_set(target.entry, 'COLOR')}"
            attributes.rename(target.entry, FIRST, painted)
        values = encoding.into_file(values, [settings])
        if settings.data_type == "BYTE_COLOR":
            values = (values * 255).round().astype(np.uint8)
        mark = {"paint": painted} if painted else {}
        new.append(Attribute(target.primitive, target.entry, FIRST, values, mark))
        warnings = [paint.hidden(painted)] if hides_paint and painted else []
        warnings += material_warnings(materials_of(document, target.entry), settings)
        warnings += [unlit.COLORED_TWICE] if look.has_base_color and not look.is_unlit else []
        yield from (each.about(*target.objects) for each in warnings)
    attributes.store(document, new)
    # A bake into fewer channels leaves earlier light in the others, and so leaves its materials.
    replaces = set("RGB") <= set(letters_of(settings))
    for target in targets if replaces else ():
        unlit.record_scale(target.mesh, settings.exposure if is_light(settings) else None)
    materials.apply({id(each.entry): look for each in targets if replaces or look.is_unlit})


def _set_name(name: str) -> str:
    match = _IMPORTED_NAME.fullmatch(name)
    return f"COLOR_{int(match[1] or 0)}" if match else name


def factor_set(document: Document, target: BakedPrimitive, settings: Settings) -> str:
    name = _set_name(settings.multiply_by)
    return marks.paint_set(document, target.entry) if name == FIRST else name


def _colors(
    document: Document, mesh: Sequence[BakedPrimitive], settings: Settings, tint: bool
) -> list[paint.Composition]:
    """The primitives of a mesh are judged together, since one of them may be painted black."""

    def joined(names: Sequence[str], missing: Sequence[float] = (1, 1, 1, 1)) -> Floats | None:
        pairs = [(each.primitive, name) for each, name in zip(mesh, names, strict=True)]
        if not any(primitive.has(name) for primitive, name in pairs):
            return None
        return np.concatenate([primitive.colors(name, missing) for primitive, name in pairs])

    colors, hides_paint = paint.first_colors(
        np.concatenate([each.values for each in mesh]),
        settings,
        tint=tint,
        current=joined([FIRST] * len(mesh), settings.fill),
        paint=joined([marks.paint_set(document, each.entry) for each in mesh]),
        named=joined([factor_set(document, each, settings) for each in mesh]),
    )
    # Only light is above 1 by right. Such paint is a fault of the file, which glTF forbids.
    colors = fitted(colors) if is_light(settings) else colors.clip(0, 1)
    starts = np.cumsum([len(each.values) for each in mesh[:-1]], dtype=int)
    return [paint.Composition(each, hides_paint) for each in np.split(colors, starts)]
