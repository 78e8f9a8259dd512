"""Time against error, with a panel for each scene."""

import math
from pathlib import Path

from matplotlib.figure import Figure

COLUMNS = 4
OURS, THEIRS = "#1f6fb2", "#d9701c"

Curve = dict[str, tuple[float, float]]  # seconds and error, by baker


def draw(curves: dict[str, Curve], rival: str, path: Path) -> None:
    columns = min(len(curves), COLUMNS)
    rows = math.ceil(len(curves) / columns)
    figure = Figure(figsize=(3 * columns + 1, 2.3 * rows + 1), layout="constrained")
    seconds = [time for curve in curves.values() for time, _ in curve.values()]
    for number, (name, curve) in enumerate(curves.items(), 1):
        ours = {baker: point for baker, point in curve.items() if baker != rival}
        panel = figure.add_subplot(rows, columns, number, title=name, xscale="log")
        label = f"Vertex AO: {', '.join(ours).title()}"
        panel.plot(*zip(*ours.values(), strict=True), "o-", color=OURS, label=label)
        panel.plot(*curve[rival], "s", color=THEIRS, label=rival)
        panel.set_xlim(min(seconds) / 2, max(seconds) * 2)
        panel.set_ylim(0, 1.15 * max(error for _, error in curve.values()))
        panel.grid(alpha=0.3)
    figure.legend(handles=figure.axes[0].lines, loc="outside upper center", ncols=2, frameon=False)
    figure.supxlabel("Seconds for the whole bake")
    figure.supylabel("Surface error (RMS)")
    figure.savefig(path, dpi=100)
