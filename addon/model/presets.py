"""Reads Blender's preset files, shipped and the user's, as settings without running them."""

from __future__ import annotations

import ast
import math
import os
import re
import sys
from pathlib import Path
from typing import Any

from .settings import DECLARATIONS

ADDON_FOLDER = Path(__file__).parents[1]
SUBFOLDER = "vertex_ao"
VARIABLE = "settings"  # what a preset file calls `scene.vertex_ao`
_SHIPPED = ADDON_FOLDER / "presets" / SUBFOLDER
_DESTINATION = {"destination", "attribute", "channel", "domain", "data_type", "encoding", "fill"}
_SIGNS = {"_colon_": ":", "_plus_": "+", "_slash_": "/", "_": " "}  # as Blender names the files


def preset_folders() -> list[Path]:
    """The folder of the shipped presets, and then the user's."""
    bpy = sys.modules.get("bpy")
    saved = map(Path, bpy.utils.preset_paths(SUBFOLDER)) if bpy else _saved_folders()
    return list(dict.fromkeys([_SHIPPED, *saved]))


def _saved_folders() -> list[Path]:
    """Where each of the user's Blenders keeps presets, the newest last, found without Blender."""
    if scripts := os.environ.get("BLENDER_USER_SCRIPTS"):
        return [Path(scripts, "presets", SUBFOLDER)]
    if resources := os.environ.get("BLENDER_USER_RESOURCES"):
        profiles = [Path(resources)]
    else:
        home = {
            "win32": Path(os.environ.get("APPDATA", "~"), "Blender Foundation", "Blender"),
            "darwin": Path("~/Library/Application Support/Blender"),
        }.get(sys.platform, Path(os.environ.get("XDG_CONFIG_HOME", "~/.config"), "blender"))
        profiles = sorted(
            home.expanduser().glob("*.*"),
            key=lambda folder: [int(number) for number in re.findall(r"\d+", folder.name)],
        )
    return [profile / "scripts" / "presets" / SUBFOLDER for profile in profiles]


def preset_name(file: Path | str) -> str:
    name = Path(file).stem
    for word, sign in _SIGNS.items():
        name = name.replace(word, sign)
    return name


def find_presets() -> dict[str, Path]:
    """Each preset's file by its name in the menu. The user's own replace the shipped ones."""
    files = (file for folder in preset_folders() for file in sorted(folder.glob("*.py"), key=str))
    return {preset_name(file): file for file in files}


def read_preset(name: str) -> dict[str, Any]:
    """The settings that a preset assigns."""
    presets = find_presets()
    file = {_folded(known): file for known, file in presets.items()}.get(_folded(name))
    if file is None:
        raise ValueError(f"there is no preset {name!r}; choose from {', '.join(presets)}")
    try:
        return _assignments(ast.parse(file.read_bytes()))
    except (SyntaxError, ValueError) as error:
        raise ValueError(f"the preset {file} must assign plain values only: {error}") from error


def displaced_by(file: Path, panel: Any) -> set[str]:
    """The settings that go back to their defaults when this preset is chosen.

    A saved preset holds the whole panel. A shipped one changes what it names, and if that is a
    look, takes away what is left of the shipped look before it.
    """
    if file.resolve().parent != _SHIPPED.resolve():
        return set(DECLARATIONS)
    in_force = (
        look
        for look in map(_look_of, _SHIPPED.glob("*.py") if _look_of(file) else ())
        if all(_is_same(getattr(panel, name), value) for name, value in look.items())
    )
    return set().union(*in_force)


def _look_of(file: Path) -> dict[str, Any]:
    values = _assignments(ast.parse(file.read_bytes()))
    return {name: value for name, value in values.items() if name not in _DESTINATION}


def _is_same(shown: Any, value: Any) -> bool:
    return math.isclose(shown, value, rel_tol=1e-6) if isinstance(value, float) else shown == value


def _folded(name: str) -> str:
    return name.replace("_", " ").casefold()


def _assignments(module: ast.Module) -> dict[str, Any]:
    values = {}
    for statement in module.body:
        match statement:
            case ast.Assign([ast.Attribute(ast.Name(owner), name)], value) if owner == VARIABLE:
                values[name] = ast.literal_eval(value)
    return values
