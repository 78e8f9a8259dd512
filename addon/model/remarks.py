"""What a bake or an export has to say about some objects."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

# What a remark's advice calls each feature. The command line has flags in their place.
BUTTONS = {"copy": "Bake to Copy", "join": "Join by Material", "detail": "Add Detail"}


def listed(names: Sequence[str], most: int = 5) -> str:
    """Names for one line of text. A remark itself has them all."""
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest} more" if rest > 0 else "")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def quoted(names: Iterable[str], most: int = 5) -> str:
    return listed([f'"{name}"' for name in names], most)


@dataclass(frozen=True)
class Fix:
    """A button under a remark. It runs `operator` on the remark's objects.

    The operator gets those of the bake's settings that it takes, and then `properties`.
    """

    label: str
    operator: str  # such as "object.bake_vertex_ao"
    properties: Mapping[str, Any] = field(default_factory=dict)
    description: str = ""  # the tooltip, where the operator's own would mislead
    on_all: bool = False  # it runs on all that was baked, so that no seam opens between the two


TO_COPY = Fix(BUTTONS["copy"], "object.bake_vertex_ao_to_copy")


@dataclass(frozen=True)
class Remark:
    code: str  # its kind, for programs. It stays the same when the words change.
    fact: str
    advice: str = ""  # has the keys of BUTTONS as format fields, and so never the user's own text
    fixes: tuple[Fix, ...] = field(default=(), compare=False)
    objects: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return ". ".join(filter(None, (self.fact, self.advice.format_map(BUTTONS))))

    def about(self, *objects: str) -> Remark:
        return replace(self, objects=objects)

    def worded(self, features: Mapping[str, str]) -> Remark:
        """The remark with these names for the features, in place of those of BUTTONS."""
        return replace(self, advice=self.advice.format_map(features))

    def __str__(self) -> str:
        return f"{listed(self.objects)}: {self.text}" if self.objects else self.text


class Remarks:
    """Collects remarks, and makes one of those that say the same."""

    def __init__(self) -> None:
        self._names: dict[Remark, dict[str, None]] = {}

    def add(self, remark: Remark, *objects: str) -> None:
        self._names.setdefault(remark, {}).update(dict.fromkeys(objects))

    def extend(self, remarks: Iterable[Remark]) -> None:
        for remark in remarks:
            self.add(remark.about(), *remark.objects)

    def names(self, name: str) -> bool:
        return any(name in names for names in self._names.values())

    def frozen(self, without: Container[str] = ()) -> tuple[Remark, ...]:
        """A remark that names only objects of `without` is left out."""
        return tuple(
            remark.about(*left)
            for remark, names in self._names.items()
            if (left := [name for name in names if name not in without]) or not names
        )


# These are made by more than one host.
OUTLINE = Remark("outline", "a toon outline shell, which casts nothing")
NO_FACES = Remark("no_faces", "it has no faces to show")
NOT_FINITE = Remark(
    "not_finite", "NaN or infinite coordinates, so it casts nothing either", "Repair it"
)
ALL_CLEAR = Remark(
    "all_clear", "Every material is fully clear, so the model was baked as if opaque"
)
AVERAGED = Remark("averaged", "each shared mesh holds the average of its baked users")
OTHER_USER = Remark("other_user", "not baked, but changed too through a shared mesh")
