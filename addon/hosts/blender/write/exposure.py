"""Measures the light of stored bakes, and gives a whole level one exposure."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

import bpy
import numpy as np

from ....baking.brightness import LitSurface, fitting_exposure, lit_surface
from ....baking.tone import unlit
from ....model.errors import BakeError
from ....model.maps import is_light
from ....model.settings import Settings
from ..data import destinations, meshes, records
from ..data.modes import object_mode
from ..data.records import Record
from ..layout.pairing import Layout
from ..read.materials.colorings import colored_meshes
from .raw_values import RawValues
from .retone import Retoned, set_tone


def stored_light(
    objects: Iterable[bpy.types.Object], settings: Settings
) -> dict[bpy.types.Object, Record]:
    """The record of each object that has a bake of light where `settings` would write."""
    return {
        obj: record
        for obj in objects
        if obj.type == "MESH"
        for record in records.records_of(obj.data)
        if is_light(record.settings)
        and record.attribute == destinations.target(obj.data, settings).name
    }


def lit_surfaces(baked: Mapping[bpy.types.Object, Record]) -> list[LitSurface]:
    """They come from the raw values, since a byte attribute does not say how bright it was."""
    colored = colored_meshes({obj: record.settings for obj, record in baked.items()}, {})
    surfaces = []
    for obj, record in baked.items():
        settings = replace(record.settings, attribute=record.attribute)
        if raw := RawValues.stored(obj.data, settings, None):
            light = meshes.in_domain(raw.values, obj.data, raw.domain, "CORNER")
            if obj in colored:
                light = unlit(light, colored[obj], replace(settings, exposure=0))
            mesh, matrix = meshes.read(obj.data, with_normals=False), np.array(obj.matrix_world)
            surfaces.append(lit_surface(obj.name, light, mesh, matrix, settings.exposure))
    return surfaces


def fit_exposure(settings: Settings) -> tuple[float, Retoned]:
    """Give all of the scene's light in that attribute the exposure that fits it. Raises BakeError.

    A dim level is left as dim as it is, since that is how a stock material should show it.
    """
    baked, aside = stored_light(bpy.context.scene.objects, settings), Layout().set_aside()
    with object_mode(baked):
        surfaces = lit_surfaces({obj: each for obj, each in baked.items() if obj not in aside})
    if (exposure := fitting_exposure(surfaces)) is None:
        raise BakeError("There is no baked light to fit. Bake the Light map first")
    exposure = min(exposure, max(0, *(each.exposure for each in surfaces)))
    return exposure, set_tone(baked, {"exposure": exposure})
