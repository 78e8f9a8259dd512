"""Each folder of the core, and each package of the add-on, uses only those below it."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CORE = ["base", "geometry", "trace", "survey", "sides", "light", "measure", "fit"]
CORE += ["surface", "refine", "vertex", "viewpoint", "transfer", "sharing", "job"]


def test_every_folder_of_the_core_has_its_place():
    assert sorted(path.name for path in (ROOT / "native/core").iterdir()) == sorted(CORE)


@pytest.mark.parametrize("folder", CORE)
def test_no_include_points_upward(folder):
    upward = [
        f"{path.name} includes {name}"
        for path in (ROOT / "native/core" / folder).iterdir()
        for name in re.findall(r'#include "([^"]*/[^"]*)"', path.read_text(encoding="utf-8"))
        if name.split("/")[0] not in CORE[: CORE.index(folder) + 1]
    ]
    assert not upward


@pytest.mark.parametrize("package", ["arrays", "rules", "formats"])
def test_the_lower_packages_never_import_blender(package):
    for path in (ROOT / "addon" / package).rglob("*.py"):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not re.search(r"\b(bpy|bmesh|mathutils|gpu)\b", ast.unparse(node)), path
