"""What a bake tells its caller. Nothing here needs bpy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from .maps import label_of
from .remarks import Remark, Remarks, counted, listed
from .settings import DECLARATIONS, UNLIMITED, Settings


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
    exported: str = ""  # what was written, if this is the report of an export
    is_mixed: bool = False  # it is about bakes of several maps, and `settings` are of the first

    @property
    def label(self) -> str:
        """What was baked, or nothing if that was several maps."""
        return "" if self.is_mixed else label_of(self.settings)

    @property
    def has_distance(self) -> bool:
        return bool(self.distance) and DECLARATIONS["distance"].applies(self.settings)

    @property
    def detail_text(self) -> str:
        if not self.settings.adds_detail or not any(self.triangles):
            return ""
        return "{:,} to {:,} triangles".format(*self.triangles)

    def lines(self) -> list[str]:
        """A summary, then a line for each skip and each note."""
        if not self.baked:
            return ["All stored bakes are up to date", *map(str, self.notes)]
        count = counted(len(self.baked), "object")
        reach = "unlimited" if self.distance >= UNLIMITED else f"{self.distance:.4g}"
        detail = f", {self.detail_text}" if self.detail_text else ""
        what = count if self.label in {"", "AO"} else f"{self.label} on {count}"
        distance = f", distance {reach}" if self.has_distance else ""
        summary = f"Baked {what} in {self.seconds:.2f} s{distance}{detail}"
        return [
            f"{summary}: {listed(self.baked)}",
            *(f"Skipped {remark}" for remark in self.skipped),
            *map(str, self.notes),
        ]


def merged(reports: Sequence[Report], skipped: Remarks, notes: Remarks) -> Report:
    """One report for several bakes, which adds their remarks to the given ones."""
    for report in reports:
        for remarks, more in ((skipped, report.skipped), (notes, report.notes)):
            # A fix repeats the report's settings, which fit only one bake.
            remarks.extend(more if len(reports) == 1 else (replace(r, fixes=()) for r in more))
    return Report(
        baked=tuple(dict.fromkeys(name for each in reports for name in each.baked)),
        skipped=skipped.frozen(),
        notes=notes.frozen(),
        distance=max((each.distance for each in reports), default=0),
        seconds=0,
        settings=reports[0].settings if reports else Settings(),
        attributes={name: value for each in reports for name, value in each.attributes.items()},
        ranges={name: value for each in reports for name, value in each.ranges.items()},
        copies=tuple(dict.fromkeys(name for each in reports for name in each.copies)),
        triangles=(sum(r.triangles[0] for r in reports), sum(r.triangles[1] for r in reports)),
        is_mixed=len({each.label for each in reports}) > 1,
    )
