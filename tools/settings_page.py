"""Write docs/settings.md from the declarations of the settings."""

import math
from collections.abc import Collection

from vertex_ao.model.declaration import Declaration
from vertex_ao.model.maps import MAPS, PACKED
from vertex_ao.model.settings import DECLARATIONS

from . import ROOT

PAGE = ROOT / "docs/settings.md"
INTRODUCTION = """\
<!-- Written by `make settings-page` from addon/model/settings.py. -->
# Settings

A setting has the same name in `bpy.ops.object.bake_vertex_ao(...)`, in `vertex_ao.bake(...)` and in
`scene.vertex_ao`, which holds the panel's values. The operator takes what it is not given from the
panel; `vertex_ao.bake` takes it from the defaults below.

Baked values are linear. Distances are in world units, angles in radians. A setting that does not
apply to the chosen method is ignored, even if it is out of range. A setting that is only for some
[maps](maps.md) is hidden in the panel for the others, and a script that changes it for those gets
an error.

The icon in the panel's header opens the presets. A shipped preset changes only the settings that it
is about. One that you save there holds the whole panel, and also works on the command line.
"""


def page() -> str:
    sections: dict[str, list[str]] = {}
    for name, declaration in DECLARATIONS.items():
        sections.setdefault(declaration.section, []).append(_row(name, declaration))
    heading = "| Setting | In the panel | Default | Values | Meaning |\n|---|---|---|---|---|\n"
    tables = (f"\n## {title}\n\n{heading}{''.join(rows)}" for title, rows in sections.items())
    return INTRODUCTION + "".join(tables)


def _row(name: str, declaration: Declaration) -> str:
    default = declaration.default
    meanings = [f"{declaration.description}."]
    if declaration.section != "Pack" and name != "map":  # the page of maps describes those
        meanings += [f"`{choice.name}`: {choice.description}." for choice in declaration.choices]
        meanings += [_suited(declaration.maps)] if declaration.maps else []
    cells = (
        f"`{name}`",
        declaration.label,
        f'`"{default}"`' if isinstance(default, str) else f"`{default}`",
        _values(declaration),
        "<br>".join(meanings),
    )
    return f"| {' | '.join(cells)} |\n"


def _suited(maps: Collection[str]) -> str:
    """It names the maps that a setting suits or those that it does not, whichever are fewer."""
    others = [each for each in (*MAPS, PACKED) if each not in maps]
    words, named = ("Only for", maps) if len(maps) <= len(others) else ("Not for", others)
    return f"{words} {', '.join('packs' if each == PACKED else f'`{each}`' for each in named)}."


def _values(declaration: Declaration) -> str:
    if declaration.choices:
        return ", ".join(f"`{choice.name}`" for choice in declaration.choices)
    if isinstance(declaration.default, str):
        return "A name"
    several = declaration.default if isinstance(declaration.default, tuple) else ()
    each = " each" if several else ""
    if isinstance(several[0] if several else declaration.default, bool):
        return f"`True`, `False`{each}"
    low, high = (f"{round(limit, 4):,}" for limit in (declaration.minimum, declaration.maximum))
    span = f"{low} or more" if math.isinf(declaration.maximum) else f"{low} to {high}"
    return "0, or " * declaration.zero_is_automatic + span.removesuffix(".0") + each


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
