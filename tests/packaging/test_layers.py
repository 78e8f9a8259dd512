"""Each folder of the core, and each package of the add-on, uses only those below it."""

import ast
import functools
import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CORE = ["base", "geometry", "trace", "survey", "sides", "light", "measure", "fit"]
CORE += ["surface", "refine", "vertex", "viewpoint", "transfer", "sharing", "job"]
BLENDER = ["data", "layout", "select", "read", "stored", "write", "copies", "captures"]
LAYERS = ["model", "core", "baking", "hosts", "hosts.gltf", "hosts.fbx", "hosts.ply"]
LAYERS += [f"hosts.blender.{name}" for name in BLENDER]
LAYERS += ["hosts.blender", "hosts.blender.export", "cli", "ui"]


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


def _name_of(path):
    parts = path.relative_to(ROOT / "addon").with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


MODULES = {
    _name_of(path): path
    for path in (ROOT / "addon").rglob("*.py")
    if path.parent.name not in {"addon", "vertex_ao"}
}


@functools.cache
def imports_of(module):
    """Those inside functions count too, and those that only the type checker reads do not."""
    package, found = MODULES[module].relative_to(ROOT / "addon").parts[:-1], set()
    tree = ast.parse(MODULES[module].read_bytes())
    tree.body = [each for each in tree.body if "if TYPE_CHECKING" not in ast.unparse(each)]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found.update(each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package[: len(package) - node.level + 1] if node.level else ()
            source = ".".join(filter(None, [*above, node.module]))
            names = (f"{source}.{each.name}" for each in node.names)
            found.update(name if name in MODULES else source for name in names)
    return found


def layer_of(module):
    return max((each for each in LAYERS if f"{module}.".startswith(f"{each}.")), key=len)


def test_no_import_points_upward():
    assert len(MODULES) > 100
    upward = [
        f"{module} imports {other}"
        for module in MODULES
        for other in imports_of(module) & MODULES.keys()
        if LAYERS.index(layer_of(other)) > LAYERS.index(layer_of(module))
    ]
    assert not upward


def test_no_modules_import_one_another():
    graph = {module: imports_of(module) & MODULES.keys() for module in MODULES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


def test_only_the_layers_of_blender_import_it():
    first = LAYERS.index("hosts.blender.data")
    for module in (each for each in MODULES if LAYERS.index(layer_of(each)) < first):
        used = {name.split(".")[0] for name in imports_of(module)}
        assert used.isdisjoint({"bpy", "bmesh", "mathutils", "gpu"}), module
