"""What a bake tells its caller. Nothing here needs bpy."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .errors import BakeError as BakeError
from .settings import UNLIMITED, Settings

if TYPE_CHECKING:
    from .geometry import Findings

OUTLINE_NOTE = "a toon outline shell, which casts nothing"
TURNED_NOTE = "flipped faces were turned for the bake, so that the side which shows is shaded"
AVERAGE_NOTE = "each shared mesh holds the average of its baked users"
DIVERTED_NOTE = (
    "it cannot hold its own shadows, so they went to a baked copy, which now shows instead"
)
COARSE_NOTE = "the faces are too large to show their shadows. Add Detail cuts them, on a copy"
DIFFERS_NOTE = (
    "they share a mesh, which shows only the shadows that all of them have. "
    "Bake to Copy gives each its own"
)

_MOST_NAMES = 5  # in one line of text; the remark itself holds them all


def _listed(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {rest} more" if rest > 0 else "")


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


TO_COPY = Fix("Bake to Copy", "object.bake_vertex_ao_to_copy")
_ADD_DETAIL = Fix("Add Detail", "object.add_vertex_ao_detail", on_all=True)
_OWN_SHADOWS = Fix("Give Each Its Own Shadows", TO_COPY.operator, on_all=True)


@dataclass(frozen=True)
class Remark:
    objects: tuple[str, ...]
    text: str
    fixes: tuple[Fix, ...] = field(default=(), compare=False)

    def __str__(self) -> str:
        return f"{_listed(self.objects)}: {self.text}" if self.objects else self.text


class Remarks:
    """Collects remarks, and makes one of those that say the same."""

    def __init__(self) -> None:
        self._names: dict[str, dict[str, None]] = {}
        self._fixes: dict[str, tuple[Fix, ...]] = {}

    def add(self, text: str, *objects: str, fixes: Sequence[Fix] = ()) -> None:
        self._names.setdefault(text, {}).update(dict.fromkeys(objects))
        self._fixes[text] = tuple(fixes)

    def names(self, name: str) -> bool:
        return any(name in names for names in self._names.values())

    def frozen(self, without: Container[str] = ()) -> tuple[Remark, ...]:
        """A remark that names only objects of `without` is left out."""
        return tuple(
            Remark(left, text, self._fixes[text])
            for text, names in self._names.items()
            if (left := tuple(name for name in names if name not in without)) or not names
        )


def note_findings(notes: Remarks, names: Sequence[str], found: Sequence[Findings]) -> None:
    """`names` has that of each placement's object."""
    named = list(zip(names, found, strict=True))
    for name, findings in named:
        _note_placement(notes, name, findings)
    # One object inside another is ordinary, as an eye in a head is.
    overlapped = dict.fromkeys(name for name, findings in named if findings.overlapped)
    if len(overlapped) > 1:
        alone = "Bake again, with each object shading only itself"
        notes.add(
            "largely inside other baked objects. If they never show together, as with spare gear "
            "or a kit, bake each alone (Occluders: Self)",
            *overlapped,
            fixes=[Fix("Bake Each Alone", "object.bake_vertex_ao", {"occluders": "SELF"}, alone)],
        )


def note_coarseness(notes: Remarks, names: Sequence[str], found: Sequence[Findings]) -> None:
    if coarse := [name for name, findings in zip(names, found, strict=True) if findings.coarse]:
        notes.add(COARSE_NOTE, *coarse, fixes=[_ADD_DETAIL])


def _note_placement(notes: Remarks, name: str, findings: Findings) -> None:
    if findings.outline:
        notes.add(OUTLINE_NOTE, name)
    elif findings.hidden:
        notes.add("looks wholly hidden by other geometry", name)
    if findings.turned:
        notes.add(TURNED_NOTE, name)
    elif findings.turned_cards:
        notes.add("its cards were baked on their more open side, and some turned for that", name)
    if findings.differs:
        notes.add(DIFFERS_NOTE, name, fixes=[_OWN_SHADOWS])
    if findings.copies:
        notes.add(
            "the copies that its modifiers make share one result. Bake to Copy gives each its own",
            name,
            fixes=[TO_COPY],
        )


def nothing_to_bake(skipped: Remarks) -> BakeError:
    reasons = ". ".join(map(str, skipped.frozen()))
    return BakeError(f"Nothing to bake. {reasons or 'Select a mesh object'}")


@dataclass(frozen=True)
class Report:
    baked: tuple[str, ...]  # object names
    skipped: tuple[Remark, ...]
    notes: tuple[Remark, ...]
    distance: float  # the reach that was used, in world units
    seconds: float
    settings: Settings
    attributes: Mapping[str, str]  # object name to the attribute written
    ranges: Mapping[str, tuple[float, float]]  # object name to its lowest and highest value
    copies: tuple[str, ...] = ()  # names of the copies made or updated, Empties and lights too
    triangles: tuple[int, int] = (0, 0)  # of what was baked, before and after detail was added

    @property
    def detail_text(self) -> str:
        if self.settings.detail == "NONE" or not self.copies:
            return ""
        return "{:,} to {:,} triangles".format(*self.triangles)

    def lines(self) -> list[str]:
        """A summary, then a line for each skip and each note."""
        if not self.baked:
            return ["All stored bakes are up to date", *map(str, self.notes)]
        count = f"{len(self.baked)} object{'s' * (len(self.baked) != 1)}"
        reach = "unlimited" if self.distance >= UNLIMITED else f"{self.distance:.4g}"
        detail = f", {self.detail_text}" if self.detail_text else ""
        summary = f"Baked {count} in {self.seconds:.2f} s, distance {reach}{detail}"
        return [
            f"{summary}: {_listed(self.baked)}",
            *(f"Skipped {remark}" for remark in self.skipped),
            *map(str, self.notes),
        ]


def merged(reports: Sequence[Report], skipped: Remarks, notes: Remarks) -> Report:
    """One report for several bakes, which adds their remarks to the given ones."""
    for report in reports:
        for remarks, own in ((skipped, report.skipped), (notes, report.notes)):
            for remark in own:
                # A fix repeats the report's settings, which fit only one bake.
                remarks.add(remark.text, *remark.objects, fixes=remark.fixes * (len(reports) == 1))
    return Report(
        baked=tuple(dict.fromkeys(name for each in reports for name in each.baked)),
        skipped=skipped.frozen(),
        notes=notes.frozen(),
        distance=max((each.distance for each in reports), default=0),
        seconds=0,
        settings=reports[0].settings if reports else Settings(),
        attributes={name: own for each in reports for name, own in each.attributes.items()},
        ranges={name: own for each in reports for name, own in each.ranges.items()},
        copies=tuple(dict.fromkeys(name for each in reports for name in each.copies)),
        triangles=(sum(r.triangles[0] for r in reports), sum(r.triangles[1] for r in reports)),
    )
