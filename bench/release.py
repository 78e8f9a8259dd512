"""The longest waits, beside those of an earlier release in the same run."""

import os
from functools import partial
from pathlib import Path
from unittest.mock import patch

from . import SHARED, markdown
from . import release_cases as cases
from .markdown import table, times
from .processes import fresh
from .subjects import Subject

CHECKOUT = "VERTEX_AO_RELEASE"  # names a checkout of the release, in which `make module` has run
_LEAST_TRIANGLES = 5_000

METHOD = """\
Each case runs in a new process, for the release and then for this checkout. A time is the least of
up to eight calls. The models are those of over 5,000 triangles, as a geometric mean."""


def measure(subjects: list[Subject]) -> str:
    if not (os.environ.get(CHECKOUT) and SHARED.is_dir()):
        return markdown.section("Against a release", f"It needs {CHECKOUT} and ../shared.")
    site = Path(os.environ[CHECKOUT], "build", "site").absolute()
    paths = [each.path for each in subjects if each.path and each.triangles > _LEAST_TRIANGLES]
    dungeon = partial(cases.level, SHARED / "levels" / "dungeon.blend")
    waits = {
        "A default bake of the models, s": partial(cases.models, paths, "NORMAL"),
        "The same at `DRAFT`, s": partial(cases.models, paths, "DRAFT"),
        "The dungeon's AO with detail, s": partial(dungeon, 2, {}),
        "The dungeon's light with detail, s": partial(dungeon, 1, {"map": "LIGHT"}),
        "200 linked users of 20,000 triangles, s": partial(cases.linked, 200, 20_000),
        "Memory at a million triangles, MB": partial(cases.megabytes, 1_000_000),
        "`vertex-ao` on a tiny file, s": partial(cases.command, SHARED / "files" / "kit_wall.glb"),
    }
    rows = []
    for name, case in waits.items():
        with patch.dict(os.environ, PYTHONPATH=str(site)):
            before = fresh(case)
        now = fresh(case)
        rows.append([name, f"{before:.3g}", f"{now:.3g}", times(before / now)])
    heading = ["Case", "Release", "Now", "Gain"]
    return markdown.section("Against a release", METHOD, table(heading, rows))
