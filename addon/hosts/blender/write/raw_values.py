"""The raw values of one mesh, and how they become that mesh's colours."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import bpy
import numpy as np

from ....baking.brightness import fitted
from ....baking.paint import composed
from ....baking.tone import smoothed, toned, unlit
from ....model.geometry import Floats, Mesh
from ....model.maps import CHANNELS, is_color, letters_of
from ....model.settings import Settings
from ... import encoding
from ..data import attributes, authorship, destinations, meshes, paint, records, working_space
from ..data.destinations import Destination
from ..data.file_vertices import file_vertices
from ..data.meshes import Flags


@dataclass(eq=False)
class RawValues:
    """Arrays have one entry for each element of the attribute: a corner, or a vertex."""

    attribute: str
    domain: str
    values: Floats  # a column for each channel of the measure
    mask: Floats | None
    selected: Flags | None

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
        destination = destinations.target(mesh, settings)
        domain = destination.domain
        if domain == "POINT":
            values = meshes.in_domain(values, mesh, "CORNER", domain)
            if selected is not None:
                vertices = meshes.corner_vertices(mesh)[selected]
                selected = np.bincount(vertices, minlength=len(mesh.vertices)) > 0
        mask = None if weights is None else meshes.in_domain(weights, mesh, "POINT", domain)
        return cls(destination.name, domain, values, mask, selected)

    @classmethod
    def stored(
        cls, mesh: bpy.types.Mesh, settings: Settings, weights: Floats | None
    ) -> RawValues | None:
        """The raw values that the mesh keeps of a bake with these settings."""
        fields = authorship.fields_of(mesh, settings.attribute)
        values = records.raw_values(fields, settings)
        if values is None:
            return None
        domain = destinations.target(mesh, settings).domain
        mask = None if weights is None else meshes.in_domain(weights, mesh, "POINT", domain)
        present = ~np.isnan(values[:, 0])
        return cls(settings.attribute, domain, values, mask, None if present.all() else present)

    def keep_to_stored(self, mesh: bpy.types.Mesh, settings: Settings) -> None:
        """Write the elements that the last bake wrote, whatever is selected now."""
        if self._in(mesh, settings).exists and (old := self.stored(mesh, settings, None)):
            self.selected = old.selected

    def spare_paint(self, mesh: bpy.types.Mesh, settings: Settings) -> None:
        if self._in(mesh, settings).exists:
            fields = authorship.fields_of(mesh, self.attribute)
            if (painted := authorship.is_painted(fields, letters_of(settings))).any():
                self.selected = ~painted if self.selected is None else self.selected & ~painted

    def current(self, mesh: bpy.types.Mesh, settings: Settings) -> Floats:
        """The colours to write over: the attribute's, or the fill for a new one."""
        if (destination := self._in(mesh, settings)).exists:
            return destination.read()
        return np.array([settings.starting_color], np.float32).repeat(len(self.values), axis=0)

    def apply(
        self, colors: Floats, mesh: bpy.types.Mesh, settings: Settings, colored: Mesh | None
    ) -> tuple[float, float]:
        """Put the toned values into `colors`, and return their range.

        `colored` is the mesh with its colours, if the settings multiply by those.
        """
        where = slice(None) if self.selected is None else self.selected
        mask = None if self.mask is None else self.mask[:, None]
        values = toned(self._smoothed(mesh, settings), settings, mask)
        if colored:
            values = unlit(values, colored, settings, self._from_corners(mesh, colored))
        destination = self._in(mesh, settings)
        in_bytes = destination.holds_bytes
        if in_bytes and is_color(settings):
            values = working_space.to_rec709(values)
        name = settings.multiply_by
        factors = self._factors(mesh, name) if name else None
        new = composed(values, settings, colors, factors)[where]
        new = fitted(new) if in_bytes else new
        if in_bytes and settings.encoding == "BYTES":  # Blender's own rounding can be a step off
            columns = CHANNELS[letters_of(settings)]
            new[:, columns] = np.rint(new[:, columns] * 255) / 255
        colors[where] = destination.rounded(encoding.into_blender(new, [settings]))
        values = values[where]
        return (float(values.min()), float(values.max())) if len(values) else (1.0, 1.0)

    def store(self, colors: Floats, mesh: bpy.types.Mesh, settings: Settings) -> bool:
        """Returns whether the colours replaced paint, which the mesh then keeps."""
        if (destination := self._in(mesh, settings)).exists:
            return paint.overwrite(destination, letters_of(settings), colors, self.selected)
        authorship.create(destination, colors, letters_of(settings))
        return False

    def _in(self, mesh: bpy.types.Mesh, settings: Settings) -> Destination:
        return destinations.of(mesh, self.attribute, settings)

    def _factors(self, mesh: bpy.types.Mesh, name: str) -> Floats:
        colors = attributes.read(mesh, name, self.domain)
        return encoding.out_of_blender(colors, records.bakes_in(mesh, name))

    def _from_corners(self, mesh: bpy.types.Mesh, colored: Mesh) -> Callable[[Floats], Floats]:
        """Corners that a file can hold as one vertex get one colour, so that they stay one."""
        if self.domain == "POINT":
            return lambda colors: meshes.in_domain(colors, mesh, "CORNER", "POINT")
        colorings = filter(None, (colored.base_color, colored.emission))
        shared = file_vertices(mesh, [each.tints for each in colorings if each.tints is not None])
        count = int(shared.max(initial=0)) + 1
        return lambda colors: meshes.vertex_means(colors, shared, count)[shared]

    def _smoothed(self, mesh: bpy.types.Mesh, settings: Settings) -> Floats:
        if not settings.smoothing:
            return self.values
        corners = meshes.in_domain(self.values, mesh, self.domain, "CORNER")
        blurred = smoothed(corners, meshes.read(mesh, with_normals=False), settings)
        return meshes.in_domain(blurred, mesh, "CORNER", self.domain)
