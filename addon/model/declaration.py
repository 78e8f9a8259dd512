"""How a setting is declared and checked."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Collection
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeVar

from .maps import kind_of

Value = TypeVar("Value")


class OutOfRange(ValueError):
    """A number lies outside its setting's limits."""


class EnumItem(NamedTuple):
    name: str
    number: int  # stored in .blend files, so it never changes
    label: str
    description: str
    maps: Collection[str] | None = None  # as in `Declaration`


@dataclasses.dataclass(frozen=True)
class Declaration:
    """All that the panel, the operator, the command line and the docs know of one setting."""

    default: Any
    section: str
    label: str
    description: str
    choices: tuple[EnumItem, ...] = ()
    minimum: float = 0
    maximum: float = math.inf
    zero_is_automatic: bool = False  # 0 is allowed too, below the minimum
    subtype: str = "NONE"  # Blender's name for the unit or widget
    maps: Collection[str] | None = None  # those that it suits, PACKED among them; None for all
    condition: Callable[[Any], bool] = lambda _settings: True

    def applies(self, settings: Any) -> bool:
        """Whether it has any effect beside the other settings. If not, the panel hides it."""
        return (self.maps is None or kind_of(settings) in self.maps) and self.condition(settings)

    def suits(self, value: Any, kind: str) -> bool:
        """Whether a map can be baked with this value. The default suits every map."""
        limits = [self.maps, *(choice.maps for choice in self.choices if choice.name == value)]
        plain = tuple(value) if isinstance(self.default, tuple) else value
        return plain == self.default or all(maps is None or kind in maps for maps in limits)

    def checked(self, name: str, value: Any) -> Any:
        """Return `value` in the setting's own type, or raise an error that names the setting."""
        if isinstance(self.default, tuple):
            parts = tuple(value) if hasattr(value, "__len__") else ()
            if len(parts) != len(self.default):
                kind = "booleans" if isinstance(self.default[0], bool) else "numbers"
                raise ValueError(f"{name} must be {len(self.default)} {kind}, not {value!r}")
            each = dataclasses.replace(self, default=self.default[0])
            return tuple(each.checked(name, part) for part in parts)
        if isinstance(self.default, bool):
            if value not in (True, False):
                raise TypeError(f"{name} must be True or False, not {value!r}")
            return bool(value)
        if isinstance(self.default, str):
            return self._text(name, value)
        return self._number(name, value, type(self.default))

    def _text(self, name: str, value: Any) -> str:
        if not isinstance(value, str):
            raise TypeError(f"{name} must be a string, not {value!r}")
        names = [choice.name for choice in self.choices]
        if names and value not in names:
            raise ValueError(f"{name} must be one of {', '.join(names)}, not {value!r}")
        return value

    def _number(self, name: str, value: Any, kind: type) -> Any:
        if not isinstance(value, Integral if kind is int else Real):
            wanted = "a whole number" if kind is int else "a number"
            raise TypeError(f"{name} must be {wanted}, not {value!r}")
        number = kind(value)
        if self.zero_is_automatic and number == 0:
            return number
        # Blender stores floats in single precision, which can land just outside a limit.
        clamped = min(max(number, self.minimum), self.maximum)
        if math.isnan(number) or not math.isclose(number, clamped, rel_tol=1e-7 * (kind is float)):
            span = f"{'0 or ' * self.zero_is_automatic}from {self.minimum} to {self.maximum}"
            raise OutOfRange(f"{name} must be {span}, not {value}")
        return kind(clamped)


def setting(default: Value, section: str, label: str, description: str, **more: Any) -> Value:
    """A dataclass field that carries its `Declaration`."""
    declaration = Declaration(default, section, label, description, **more)
    return dataclasses.field(default=default, metadata={"declaration": declaration})
