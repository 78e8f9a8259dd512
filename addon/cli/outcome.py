"""What happened to one file, as lines for the terminal and as an entry of the report."""

from __future__ import annotations

import dataclasses
from typing import Any, Literal

from ..model.remarks import Remark, counted
from ..model.report import Report
from ..model.settings import UNLIMITED
from .tasks import Task


@dataclasses.dataclass
class Outcome:
    task: Task
    status: Literal["baked", "skipped", "failed", "unfinished"] = "unfinished"
    error: str | None = None
    report: Report | None = None
    warnings: list[Remark] = dataclasses.field(default_factory=list)
    seconds: dict[str, float] = dataclasses.field(default_factory=dict)
    blender: str | None = None  # its version, where it was loaded

    def summary(self) -> str:
        if self.report is None or self.status != "baked":
            return f"{self.task.input}: {self.status}: {self.error or f'{self.task.output} exists'}"
        count, seconds = counted(len(self.report.baked), "object"), sum(self.seconds.values())
        detail = f", {self.report.detail_text}" if self.report.detail_text else ""
        return f"{self.task.input} -> {self.task.output}: {count} in {seconds:.2f} s{detail}"

    def as_json(self) -> dict[str, Any]:
        entry: dict[str, Any] = {
            "input": str(self.task.input.absolute()),
            "output": str(self.task.output.absolute()),
            "status": self.status,
            "error": self.error,
            "seconds": self.seconds,
            "warnings": [
                {"objects": each.objects, "code": each.code, "text": each.text}
                for each in self.warnings
            ],
        }
        if self.report is None:
            return entry
        objects: dict[str, dict[str, Any]] = {
            name: {
                "name": name,
                "attribute": self.report.attributes[name],
                "min": self.report.ranges[name][0],
                "max": self.report.ranges[name][1],
                "warnings": [],
            }
            for name in self.report.baked
        }
        for remark in self.warnings:
            for name in objects.keys() & remark.objects:
                objects[name]["warnings"].append(remark.text)
        # JSON has no infinity.
        settings = dataclasses.asdict(self.report.settings)
        settings["distance"] = min(settings["distance"], UNLIMITED)
        distance = min(self.report.distance, UNLIMITED)
        if self.report.settings.adds_detail:
            entry["triangles"] = self.report.triangles
        return entry | {"settings": settings, "distance": distance, "objects": [*objects.values()]}
