"""Tables, and the figures in them."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from statistics import geometric_mean

Row = Sequence[str]


def table(header: Row, rows: Iterable[Row]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def section(title: str, *blocks: str) -> str:
    """A heading over tables and paragraphs. Empty blocks are left out."""
    wrapped = (
        block if block.startswith("|") else textwrap.fill(block, 100, break_on_hyphens=False)
        for block in filter(None, blocks)
    )
    return "\n\n".join([f"## {title}", *wrapped])


def targets(rows: Sequence[Row]) -> str:
    return table(["Measure", "Target", "Measured", "Met"], rows) if rows else ""


def target(measure: str, goal: str, measured: str, met: bool) -> Row:
    return measure, goal, measured, "yes" if met else "**no**"


def mean_ratio(measure: str, goal: float, ratios: Iterable[float]) -> Row:
    mean = geometric_mean(ratios)
    return target(f"{measure}, geometric mean", f"{goal:g}x", times(mean), mean >= goal)


def lowest_ratio(measure: str, goal: float, ratios: dict[str, float]) -> Row:
    ratio, name = min((ratio, name) for name, ratio in ratios.items())
    return target(f"{measure}, lowest", f"{goal:g}x", f"{times(ratio)} ({name})", ratio >= goal)


def times(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio < 10 else f"{ratio:.1f}x"


def milliseconds(seconds: float) -> str:
    return f"{1e3 * seconds:.1f}" if seconds < 0.1 else f"{1e3 * seconds:,.0f}"


def millions(count: float) -> str:
    return f"{count / 1e6:.1f}"


def megabytes(size: float) -> str:
    return "not measured" if math.isnan(size) else f"{size / 1e6:,.0f}"
