"""Light with Add Detail on whole levels, against a denoised lightmap."""

from importlib import import_module
from pathlib import Path
from typing import Any

from . import OUTPUT, SHARED, markdown, subjects
from .markdown import table, times
from .processes import fresh

METHOD = """\
The picture error is the RMS difference from Cycles' render, in sRGB values from 0 to 1, when each
camera of a level is drawn unlit. Vertex AO bakes to copies with automatic detail. The lightmap has
an automatic unwrap and 1024 by 1024 texels, from Cycles at 64 samples, and is denoised."""


def _judged(level: Path, baker: str) -> dict[str, float]:
    subjects.judge()
    judge: Any = import_module("picture_judge")
    bake = judge.bake_lightmap if baker == "lightmap" else judge.bake_with_addon
    return dict(judge.judge(level, bake, OUTPUT / baker))


def measure() -> str:
    rows = []
    for level in sorted((SHARED / "levels").glob("*.blend")):
        ours, theirs = (fresh(_judged, level, baker) for baker in ("vertex_ao", "lightmap"))
        seconds = [f"{each['seconds']:.1f}" for each in (ours, theirs)]
        errors = [f"{each['error']:.4f}" for each in (ours, theirs)]
        faster = times(theirs["seconds"] / ours["seconds"])
        rows.append([level.stem, f"{ours['added']:,}", *seconds, faster, *errors])
    header = ["Level", "Added", "Seconds", "Lightmap", "Faster", "Our error", "Lightmap's error"]
    found = table(header, rows) if rows else "This needs the levels in ../shared."
    return markdown.section("Light against a lightmap", METHOD, found)
