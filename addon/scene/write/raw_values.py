"""The raw values of one mesh, and how they become that mesh's colours."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field

import bpy
import numpy as np

from ...arrays.geometry import Floats
from ...arrays.settings import Settings
from ...arrays.tone import toned
from ..read import meshes
from ..read.fingerprint import checksum
from ..read.meshes import Flags
from . import attributes, authorship, paint
from .hidden import HiddenFields


@dataclass(eq=False)
class RawValues:
    """Arrays have one entry for each element of the attribute: a corner, or a vertex."""

    attribute: str
    domain: str
    values: Floats  # a column for each channel of the measure
    mask: Floats | None
    selected: Flags | None
    # Of every state that `store` has left. An undone slider step brings back an earlier one.
    _checksums: set[int] = field(default_factory=set)

    @classmethod
    def on(
        cls,
        mesh: bpy.types.Mesh,
        settings: Settings,
        values: Floats,
        selected: Flags | None,
        weights: Floats | None,
    ) -> RawValues:
        """From values and selection for each corner, and mask weights for each vertex."""
        domain = attributes.target_domain(mesh, settings)
        if domain == "POINT":
            vertices, count = meshes.corner_vertices(mesh), len(mesh.vertices)
            values = np.stack([meshes.vertex_means(each, vertices, count) for each in values.T], 1)
            if selected is not None:
                selected = np.bincount(vertices[selected], minlength=count) > 0
        elif weights is not None:
            weights = weights[meshes.corner_vertices(mesh)]
        return cls(attributes.target_name(mesh, settings), domain, values, weights, selected)

    def current(self, mesh: bpy.types.Mesh, settings: Settings) -> Floats:
        """The colours to write over: the attribute's own, or the fill for a new one."""
        if self.attribute in mesh.color_attributes:
            return attributes.read(mesh, self.attribute)
        return np.array([settings.fill], np.float32).repeat(len(self.values), axis=0)

    def apply(
        self, colors: Floats, mesh: bpy.types.Mesh, settings: Settings
    ) -> tuple[float, float]:
        """Put the toned values into `colors`, and return their range."""
        where = slice(None) if self.selected is None else self.selected
        values = toned(self.values, settings, None if self.mask is None else self.mask[:, None])[
            where
        ]
        source = attributes.read(mesh, settings.multiply_by) if settings.multiply_by else None
        channels = range(4)[attributes.CHANNELS[settings.channel]]
        for channel, column in zip(channels, itertools.cycle(values.T)):  # one column makes gray
            if source is None:
                colors[where, channel] = column
            else:
                domain = mesh.color_attributes[settings.multiply_by].domain
                factors = meshes.in_domain(source[:, channel], mesh, domain, self.domain)
                colors[where, channel] = column * factors[where]
        return float(values.min()), float(values.max())

    def store(self, colors: Floats, mesh: bpy.types.Mesh, settings: Settings) -> bool:
        """Returns whether the colours replaced paint, which the mesh then keeps."""
        kept = False
        if self.attribute in mesh.color_attributes:
            kept = paint.overwrite(mesh, self.attribute, settings.channel, colors, self.selected)
        else:
            attributes.create(mesh, self.attribute, settings.data_type, settings.domain)
            attributes.write(mesh, self.attribute, colors)
            authorship.mark(HiddenFields(mesh, self.attribute), settings.channel)
        if mesh.color_attributes[self.attribute].data_type == "BYTE_COLOR":
            colors = attributes.read(mesh, self.attribute)  # as Blender rounded them
        self._checksums.add(_checksum(colors, settings))
        return kept

    def wrote(self, colors: Floats, settings: Settings) -> bool:
        """Whether these colours are what `store` wrote, with nothing painted over it."""
        return _checksum(colors, settings) in self._checksums


def _checksum(colors: Floats, settings: Settings) -> int:
    # Painting the colours leaves AO in one other channel free to change.
    channel = attributes.CHANNELS[settings.channel].start
    return checksum(colors if settings.channel == "RGB" else colors[:, channel])
