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


def summary(rows: Sequence[Row]) -> str:
    return table(["Measure", "Measured"], rows) if rows else ""


def mean_ratio(measure: str, ratios: Iterable[float]) -> Row:
    return f"{measure}, geometric mean", times(geometric_mean(ratios))


def lowest_ratio(measure: str, ratios: dict[str, float]) -> Row:
    ratio, name = min((ratio, name) for name, ratio in ratios.items())
    return f"{measure}, lowest", f"{times(ratio)} ({name})"


def times(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio < 10 else f"{ratio:.1f}x"


def milliseconds(seconds: float) -> str:
    return f"{1e3 * seconds:.1f}" if seconds < 0.1 else f"{1e3 * seconds:,.0f}"


def millions(count: float) -> str:
    return f"{count / 1e6:.1f}"


def megabytes(size: float) -> str:
    return "not measured" if math.isnan(size) else f"{size / 1e6:,.0f}"
