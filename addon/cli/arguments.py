"""The flags. Those of the bake derive from the settings' declarations."""

from __future__ import annotations

import argparse
import functools
from pathlib import Path
from typing import Any

from ..core.loader import version
from ..hosts.request import MODES, UNLIT, UNLIT_IGNORES_MAP
from ..model.declaration import Declaration
from ..model.maps import GRAY_MAPS, kind_of
from ..model.presets import read_preset
from ..model.settings import DECLARATIONS, Settings
from .tasks import READABLE, WRITABLE


def make_parser(program: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        program,
        usage="%(prog)s INPUT... --output FILE_OR_FOLDER [options]",
        description="Bake ambient occlusion into the vertex colors of model files.",
        epilog="Exit status: 0 if everything baked, 1 if a file failed, 2 for a wrong call.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help=f"{', '.join(READABLE)}, or a folder of them")
    add("-o", "--output", metavar="FILE_OR_FOLDER", help="where the baked files go")
    add("--in-place", action="store_true", help="replace the inputs")
    add(
        "--format",
        type=lambda text: "." + text.lower().removeprefix("."),
        metavar="FORMAT",
        help=f"{', '.join(WRITABLE)} (default: the input's, and .glb for .obj and .stl)",
    )
    add(
        "--mode",
        type=_choice_name,
        choices=[mode.name for mode in MODES],
        default=MODES[0].name,
        help="hold the AO as vertex colors (the default), or as a glTF occlusion texture",
    )
    add(
        "--unlit",
        type=_choice_name,
        choices=[each.name for each in UNLIT],
        default=UNLIT[0].name,
        help="write unlit glTF materials (default: AUTO, for a bake of all the light)",
    )
    add(
        "--ply-colors",
        type=_choice_name,
        choices=["SRGB", "LINEAR"],
        default="SRGB",
        help="how PLY files hold red, green and blue (default: SRGB, as viewers read them)",
    )
    add(
        "--objects",
        action="append",
        metavar="PATTERN",
        help="bake only the objects whose names match, as in 'Wall*'; may be repeated",
    )
    add(
        "--copies",
        action="store_true",
        help="give every duplicate, instance and scattered object its own shadows",
    )
    add(
        "--update",
        action="store_true",
        help="in a .blend file, repeat the stored bakes that are out of date",
    )
    add("--preset", metavar="NAME", help="start from a preset; flags override it")
    add("--skip-existing", action="store_true", help="leave out inputs whose output exists")
    add("--report", type=Path, metavar="FILE.json", help="write what happened to each file")
    add("--verbose", action="store_true", help="show all that Blender prints")
    add("--version", action="version", version=f"Vertex AO {version()}")

    sections = dict.fromkeys(declaration.section for declaration in DECLARATIONS.values())
    groups = {name: parser.add_argument_group(f"{name.lower()} settings") for name in sections}
    for name, declaration in DECLARATIONS.items():
        groups[declaration.section].add_argument(
            f"--{name.replace('_', '-')}", default=argparse.SUPPRESS, **_flag(declaration)
        )
    return parser


def chosen_settings(options: argparse.Namespace) -> dict[str, Any]:
    """The settings that the preset and the flags give, checked."""
    values = {}
    if options.preset is not None:
        values = read_preset(options.preset)
        if unknown := values.keys() - DECLARATIONS.keys():
            raise ValueError(f"the preset sets {', '.join(sorted(unknown))}, which is no setting")
    flags = {name: value for name, value in vars(options).items() if name in DECLARATIONS}
    settings = Settings.from_stored(values, **flags)
    values = {name: getattr(settings, name) for name in values | flags}
    if options.mode == "OCCLUSION_MAP" and kind_of(settings) not in GRAY_MAPS:
        raise ValueError("an occlusion map holds one gray map, and no colors or packed channels")
    if options.mode == "OCCLUSION_MAP" and options.unlit == "ON":
        raise ValueError(UNLIT_IGNORES_MAP)
    if options.update and (
        values.keys() - {"attribute", "channel"} or options.objects or options.copies
    ):
        raise ValueError("--update uses the objects and the settings that each bake has stored")
    return values


def _flag(declaration: Declaration) -> dict[str, Any]:
    default = declaration.default
    shown = " ".join(map(str, default)) if isinstance(default, tuple) else default
    text = declaration.description + (f" (default: {shown})" if shown != "" else "")
    flag: dict[str, Any] = {"help": text.replace("%", "%%")}
    if declaration.choices:
        return flag | {"type": _choice_name, "choices": [c.name for c in declaration.choices]}
    if isinstance(default, bool):
        return flag | {"action": argparse.BooleanOptionalAction}
    if isinstance(default, tuple) and isinstance(default[0], bool):
        letters = _letters(default)
        text = f"{declaration.description}, as in {letters[:2]}"
        return {"help": text, "type": functools.partial(_named, letters), "metavar": "LETTERS"}
    if isinstance(default, tuple):
        return flag | {"type": float, "nargs": len(default), "metavar": tuple(_letters(default))}
    return flag | {"type": type(default), "metavar": "NAME" if isinstance(default, str) else "N"}


def _letters(default: tuple[Any, ...]) -> str:
    return "XYZ" if len(default) == 3 else "RGBA"


def _named(letters: str, text: str) -> tuple[bool, ...]:
    if not set(text.upper()) <= set(letters):
        others = f"{', '.join(letters[:-1])} and {letters[-1]}"
        raise argparse.ArgumentTypeError(f"{text!r} has letters other than {others}")
    return tuple(letter in text.upper() for letter in letters)


def _choice_name(text: str) -> str:
    return text.upper().replace("-", "_")
