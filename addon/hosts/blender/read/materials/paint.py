"""A colour over a surface, in the one form that the core can look up, and its arithmetic."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .signals import Number, Picture, Textured, Unreadable, combined


@dataclass(frozen=True, eq=False)
class Paint:
    """The product of its fields. A result that has no such form is UNKNOWN."""

    weight: Number = 1.0
    tint: tuple[float, ...] = (1.0, 1.0, 1.0)
    picture: Picture | None = None
    attribute: str | None = None  # of colours; empty for the one that renders

    @property
    def is_black(self) -> bool:
        return self.weight == 0 or not any(self.tint)

    @property
    def is_plain(self) -> bool:
        is_even = isinstance(self.weight, float) and self is not UNKNOWN
        return is_even and self.picture is None and self.attribute is None

    def __mul__(self, factor: Paint | float) -> Paint:
        other = _as_paint(factor)
        if self.is_black or other.is_black:
            return BLACK
        twice = (self.picture and other.picture) or None not in (self.attribute, other.attribute)
        if twice or UNKNOWN in (self, other):
            return UNKNOWN
        product = Paint(
            tint=tuple(np.multiply(self.tint, other.tint).tolist()),
            picture=self.picture or other.picture,
            attribute=other.attribute if self.attribute is None else self.attribute,
        )
        return product._weighted(np.multiply, self, other)

    def __add__(self, term: Paint | float) -> Paint:
        other = _as_paint(term)
        if self.is_black or other.is_black:
            return other if self.is_black else self
        alike = (self.picture, self.attribute) == (other.picture, other.attribute)
        if not alike or UNKNOWN in (self, other):
            return UNKNOWN
        if self.tint == other.tint:
            return self._weighted(np.add, self, other)
        first, second = self.over(1.0), other.over(1.0)
        if UNKNOWN in (first, second):
            return UNKNOWN
        return replace(first, tint=tuple(np.add(first.tint, second.tint).tolist()))

    def __sub__(self, term: Paint | float) -> Paint:
        return self + _as_paint(term) * -1.0

    def __rsub__(self, term: float) -> Paint:
        return _as_paint(term) - self

    def __pow__(self, power: float) -> Paint:
        if not self.is_plain:
            return UNKNOWN
        return Paint(tint=tuple((np.maximum(self.over(1.0).tint, 0) ** power).tolist()))

    __rmul__, __radd__ = __mul__, __add__

    def over(self, divisor: Number | None) -> Paint:
        """The quotient with a weight of 1, where the divisor is not 0. None is an unknown one."""
        if self.is_black or divisor == 0:
            return BLACK
        textures = {each.texture for each in (self.weight, divisor) if isinstance(each, Textured)}
        if self is UNKNOWN or divisor is None or len(textures) > 1:
            return UNKNOWN
        above, below = np.broadcast_arrays(*map(_levels, (self.weight, divisor)))
        ratios = above[below > 0] / below[below > 0]
        if not len(ratios) or not np.allclose(ratios, ratios[-1]):
            return UNKNOWN
        return replace(self, weight=1.0, tint=tuple((ratios[-1] * np.array(self.tint)).tolist()))

    def _weighted(self, function: Any, first: Paint, second: Paint) -> Paint:
        try:
            return replace(self, weight=combined(function, first.weight, second.weight))
        except Unreadable:
            return UNKNOWN


BLACK, UNKNOWN = Paint(tint=(0.0, 0.0, 0.0)), Paint()


def _as_paint(value: Paint | float) -> Paint:
    return value if isinstance(value, Paint) else Paint(float(value))


def _levels(number: Number) -> Any:
    return number.table if isinstance(number, Textured) else np.array([number])
