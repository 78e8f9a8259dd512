"""Reads each material and each image once in a bake."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from .....model.geometry import Alpha, Wrap
from .....model.remarks import Remark
from .attempts import texels_of
from .graph import tree_of
from .nodes import TreeReader
from .signals import Coordinates, Textured, Unreadable
from .texels import Texels


class MaterialAlpha(NamedTuple):
    alpha: Alpha
    at: Coordinates | None = None  # where the alpha's image is looked up
    remark: str = ""

    @property
    def opaque(self) -> bool:
        return self.alpha.image is None and self.alpha.factor == 1


OPAQUE = MaterialAlpha(Alpha())


class MaterialCache:
    """Holds Blender references: drop it when the scene has been gathered."""

    def __init__(self, transparency: bool = True) -> None:
        self._transparency = transparency
        self._readings: dict[Any, MaterialAlpha] = {None: OPAQUE}
        self._texels: dict[tuple[Any, ...], Texels] = {}
        self._opacities: dict[tuple[int, bytes], Texels] = {}

    def reading(self, material: Any) -> MaterialAlpha:
        if not self._transparency:
            return OPAQUE
        if material not in self._readings:
            try:
                self._readings[material] = self._read(material)
            except Unreadable as cause:
                remark = (
                    f'Material "{material.name}" counts as opaque: its alpha depends on {cause}'
                )
                self._readings[material] = OPAQUE._replace(remark=remark)
        return self._readings[material]

    def unreadable(self, materials: Iterable[Any]) -> list[Remark]:
        """A remark for each of these materials whose alpha could not be read in full."""
        remarks = dict.fromkeys(self.reading(material).remark for material in materials)
        return [Remark("alpha_unread", text) for text in remarks if text]

    def _read(self, material: Any) -> MaterialAlpha:
        if tree_of(material) is None:
            return OPAQUE
        reader = TreeReader()
        opacity = reader.opacity(material.node_tree)
        reading = (
            MaterialAlpha(Alpha(opacity)) if isinstance(opacity, float) else self._image(opacity)
        )
        if cause := reader.skipped_transmission:
            remark = f'Material "{material.name}" casts without its transmission, which depends on '
            return reading._replace(remark=remark + cause)
        if reader.skipped_vertex_alpha:
            remark = f'Material "{material.name}" casts as if its color attribute had no alpha'
            return reading._replace(remark=remark)
        return reading

    def _image(self, opacity: Textured) -> MaterialAlpha:
        image, channels, at, wraps = opacity.texture
        if (image, channels) not in self._texels:
            self._texels[image, channels] = texels_of(image, channels)
        texels = self._texels[image, channels]
        table = np.rint(opacity.table * 255).astype(np.uint8)
        key = id(texels), table.tobytes()
        if key not in self._opacities:
            self._opacities[key] = table[texels]
        opacities = self._opacities[key]
        if opacities.min() == 255 and Wrap.CLIP not in wraps:
            return OPAQUE  # importers wire up the alpha of images that have none
        return MaterialAlpha(Alpha(image=opacities, wrap=wraps), at)
