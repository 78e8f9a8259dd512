"""The colour sets that a mesh takes into a file, in the order that the file gets them."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from ...arrays.geometry import Floats, Indices
from ...scene.read.meshes import column
from ...scene.write.attributes import CHANNELS
from ..request import ExportError

TOLERANCE = 1 / 255


@dataclasses.dataclass(frozen=True, eq=False)
class Layer:
    """A copy of one colour attribute."""

    name: str
    domain: str
    data_type: str
    colors: Floats  # (elements, 4), linear

    def at_corners(self, corner_vertices: Indices) -> Floats:
        return self.colors[corner_vertices] if self.domain == "POINT" else self.colors

    def is_white(self, columns: slice = slice(None)) -> bool:
        return bool(np.all(np.abs(self.colors[:, columns] - 1) < TOLERANCE / 2))


def read_layers(mesh: Any, baked_name: str | None) -> list[Layer]:
    """Every colour attribute: the baked one, then the render one, then the others."""
    render_name = mesh.color_attributes.default_color_name
    layers = [
        Layer(each.name, each.domain, each.data_type, column(each.data, "color", np.float32, 4))
        for each in mesh.color_attributes
    ]
    return sorted(layers, key=lambda layer: (layer.name != baked_name, layer.name != render_name))


def replace_layers(mesh: Any, layers: list[Layer]) -> None:
    """Make these the mesh's only colour attributes, in this order."""
    attributes = mesh.color_attributes
    for name in attributes.keys():  # noqa: SIM118 (iterating gives attributes, which go stale)
        attributes.remove(attributes[name])
    for layer in layers:
        attribute = attributes.new(layer.name, layer.data_type, layer.domain)
        attribute.data.foreach_set("color", layer.colors.ravel())
    if layers:
        attributes.default_color_name = attributes.active_color_name = layers[0].name


def take_occlusion(layers: list[Layer], channel: str) -> tuple[Layer, list[Layer]]:
    """Part the AO, as a grey layer, from the painted colours, so that it darkens only once."""
    baked, *painted = layers
    values = baked.colors[:, CHANNELS[channel]]
    if np.ptp(values, axis=1).max() > TOLERANCE:
        raise ExportError(
            f'"{baked.name}" holds colors, and an occlusion map holds only gray. '
            "Choose the channel that was baked, or bake without Multiply By"
        )
    occlusion = dataclasses.replace(baked, colors=np.repeat(values[:, :1], 4, axis=1))
    rest = dataclasses.replace(baked, colors=baked.colors.copy())
    rest.colors[:, CHANNELS[channel]] = 1
    return occlusion, painted if rest.is_white() else [rest, *painted]
