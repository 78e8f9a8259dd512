"""The rules for paint: the colours that a mesh has from its artist, and not from a bake.

Colours are arrays of (elements, 4). A bake's values have a row for each element, and either a
column for each baked channel or one column that serves them all.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..model.maps import CHANNELS, SHADES, holds_base_color, kind_of, letters_of
from ..model.remarks import Remark
from ..model.settings import Settings

Colors = NDArray[Any]


class Composition(NamedTuple):
    colors: Colors
    hides_paint: bool  # the paint would show without the bake, and does not show with it


def shows_through(settings: Settings, *, channel_given: bool) -> bool:
    """Whether a model file's paint is multiplied by the bake, so that both show."""
    # Times Base Color has multiplied by the paint already, since it is part of the base colour.
    decided = channel_given or settings.multiply_by or holds_base_color(settings)
    return kind_of(settings) in SHADES and not decided


def is_unused(colors: Colors) -> bool:
    """Some programs fill a mesh's unused colours with black, which would hide a bake."""
    return not colors[:, :3].any()


def must_be_kept(replaced: Colors) -> bool:
    """Whether a file keeps these values when a bake replaces them. White says nothing."""
    return bool((replaced != 1).any())


def hidden(kept_as: str) -> Remark:
    return Remark("paint_hidden", f"the bake replaced paint, which the file keeps as {kept_as}")


def composed(
    values: Colors, settings: Settings, current: Colors | None, factors: Colors | None = None
) -> Colors:
    """The values times `factors` in the baked channels, and `current` or the fill in the others."""
    fill = np.array([settings.fill], np.float32)
    colors = fill.repeat(len(values), axis=0) if current is None else current.copy()
    columns = CHANNELS[letters_of(settings)]
    colors[:, columns] = values if factors is None else values * factors[:, columns]
    return colors


def first_colors(
    values: Colors,
    settings: Settings,
    *,
    tint: bool,
    current: Colors | None,
    paint: Colors | None,
    named: Colors | None,
) -> Composition:
    """The first colours of one mesh in a model file, which are the only ones that engines show.

    `current` is what the bake is written over, and `named` is what `multiply_by` names. Each is
    None where the mesh lacks it. `tint` is the answer of `shows_through`.
    """
    current = paint if current is None else current
    if paint is None or is_unused(paint) or settings.multiply_by or holds_base_color(settings):
        return Composition(composed(values, settings, current, named), hides_paint=False)
    hides = not tint and must_be_kept(paint[:, CHANNELS[letters_of(settings)]])
    return Composition(composed(values, settings, current, paint if tint else None), hides)
