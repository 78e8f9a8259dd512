"""The command on GLB files, as whole processes: patched, and rebuilt through Blender.

Run as a program, it takes the files through Blender, as the command does for a conversion.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from . import ROOT, SHARED, markdown

_TITLE = "The command on glTF files"
_ROUNDS = 3


class _Times(NamedTuple):
    patched: float
    in_and_out: float  # the part of `patched` that reads and writes
    through_blender: float

    @property
    def ratio(self) -> float:
        return self.through_blender / self.patched

    def row(self, name: str) -> markdown.Row:
        seconds = map(markdown.milliseconds, (self.patched, self.through_blender))
        return name, *seconds, markdown.times(self.ratio), f"{self.in_and_out / self.patched:.0%}"


def measure() -> str:
    files = sorted(SHARED.glob("assets/*.glb"))
    if not files:
        return markdown.section(_TITLE, "This needs the models in ../shared.")
    each = {path.stem: _compare([path]) for path in files}
    total, batch = _Times(*map(sum, zip(*each.values(), strict=True))), _compare(files)
    rows = [times.row(name) for name, times in each.items()]
    rows += [total.row("All, a process each"), batch.row("All, in one process")]
    share = total.in_and_out / total.patched
    return markdown.section(
        _TITLE,
        "Wall time of the whole process with default settings, as the median of "
        f"{_ROUNDS} runs. *Through Blender* imports, bakes and exports with the bpy wheel.",
        markdown.table(
            ["File", "Patched, ms", "Through Blender, ms", "Faster", "Reading and writing"], rows
        ),
        markdown.summary(
            [
                ("Faster, a process each", markdown.times(total.ratio)),
                ("Reading and writing", f"{share:.0%}"),
            ]
        ),
    )


def _compare(files: list[Path]) -> _Times:
    rounds = []
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        for _ in range(_ROUNDS):
            patched = _seconds("vertex_ao", *files, "--output", folder, "--report", report)
            stages = [entry["seconds"] for entry in json.loads(report.read_text())["files"]]
            in_and_out = sum(stage["read"] + stage["write"] for stage in stages)
            rounds.append((patched, in_and_out, _seconds(__name__, folder, *files)))
    return _Times(*map(median, zip(*rounds, strict=True)))


def _seconds(*words: str | Path) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", *words], cwd=ROOT, check=True, capture_output=True)
    return time.perf_counter() - started


def _through_blender(folder: Path, *files: Path) -> None:
    from vertex_ao.cli.routes import blender
    from vertex_ao.cli.tasks import Task
    from vertex_ao.cli.work import Work

    for file in files:
        blender.bake_file(Work(Task(file, folder / file.name), {}, show=lambda _text: None))


if __name__ == "__main__":
    _through_blender(*map(Path, sys.argv[1:]))
