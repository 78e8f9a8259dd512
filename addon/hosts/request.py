"""What an export is asked to do, and how it says that it cannot."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..model.declaration import EnumItem
from ..model.destinations import DESTINATIONS
from ..model.errors import Refusal
from ..model.settings import Settings

MODES = (
    EnumItem(
        "COLOR", 0, "Vertex Color", "The baked attribute becomes the first color set of each mesh"
    ),
    EnumItem(
        "OCCLUSION_MAP",
        1,
        "Occlusion Map",
        "An extra UV map points into a gray ramp, which becomes the glTF occlusion texture. "
        "Stock shaders then darken only indirect light",
    ),
)
UNLIT = (
    EnumItem(
        "AUTO", 0, "Automatic", "For a bake of all the light, which engines must not light again"
    ),
    EnumItem("ON", 1, "On", "For any bake"),
    EnumItem("OFF", 2, "Off", "Keep the materials as they are"),
)
UNLIT_NEEDS_COLORS = "An unlit material shows only the first colors, and the bake is not in those"
UNLIT_IGNORES_MAP = "An unlit material ignores an occlusion map. Choose one of the two"


class ExportError(Refusal):
    """The file would not have held the bake, so it was not written."""


@dataclass(frozen=True)
class Request:
    baked: frozenset[Any]  # the objects that must hold the bake; any others just come along
    settings: Settings  # for `destination`, `attribute` and `channel`
    mode: str = "COLOR"
    unlit: str = "AUTO"  # in glTF
    keeps_lit_materials: bool = False  # inside the unlit ones, for a later bake of the file
    all_influences: bool = False  # in glTF, more than the four bones a vertex that engines expect
    ply_colors: str = "SRGB"  # or "LINEAR"
    byte_colors: bool = False  # in glTF
    # For each object of an imported model, the colour attribute that holds the file's paint.
    paints: Mapping[Any, str] = field(default_factory=dict)


def destinations_in(ending: str) -> Collection[str]:
    """Those that a file with this ending has a place for. A bake in any other goes as a colour."""
    return {".fbx": ("COLOR", "UV"), ".ply": ("COLOR",)}.get(ending, DESTINATIONS)


def has_own_set(ending: str, kind: str, name: str) -> bool:
    """Whether such a file holds this destination apart from its colour sets."""
    if kind == "COLOR":
        return ending in {".glb", ".gltf", ".vrm"} and is_custom(name)
    return kind in destinations_in(ending)


def is_custom(name: str) -> bool:
    """glTF leaves the attributes whose names start with an underscore to applications."""
    return name.startswith("_")


def is_our_property(name: str) -> bool:
    """The add-on's settings, roles and marks are custom properties that no file should get."""
    return name == "vertex_ao" or name.startswith("vertex_ao_")
