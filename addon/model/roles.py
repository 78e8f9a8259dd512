"""What an object's role, or else its name, says about baking it and about its shadow."""

from __future__ import annotations

import re

from .declaration import EnumItem
from .remarks import Remark

PROPERTY = "vertex_ao_role"  # an enum on Blender's objects, and a custom property in model files
NO_DETAIL = "vertex_ao_no_detail"  # likewise, a flag: Add Detail leaves the object as it is
ROLES = (
    EnumItem("AUTO", 0, "Automatic", "Decide from the object's name, visibility and materials"),
    EnumItem("BAKE_AND_CAST", 1, "Bake and Cast", "Baked when selected, and always shades others"),
    EnumItem("CAST_ONLY", 2, "Cast Only", "Never baked, and shades others even when hidden"),
    EnumItem("BAKE_ONLY", 3, "Bake Only", "Baked when selected, and shades only itself"),
    EnumItem("IGNORE", 4, "Ignore", "Never baked, and shades nothing"),
)
ALWAYS_CASTS = frozenset({"BAKE_AND_CAST", "CAST_ONLY"})
NEVER_BAKED = frozenset({"CAST_ONLY", "IGNORE"})
# Game engines' names for the meshes that are never drawn: collision hulls and clothing cages.
_HELPER_NAME = re.compile(
    r"^(UCX|UBX|USP|UCP)_|(-(conv)?colonly|_(Outer|Inner)Cage)(\.\d+)?$", re.IGNORECASE
)
_HELPER = Remark(
    "helper", "named as a collision hull or a cage", "To bake it anyway, give it a role"
)


def is_helper(name: str) -> bool:
    return _HELPER_NAME.search(name) is not None


def stored_role(value: object) -> str:
    """The role that a stored number or name stands for."""
    return next((role.name for role in ROLES if value in (role.number, role.name)), "AUTO")


def why_not_baked(name: str, role: str) -> Remark | None:
    if role in NEVER_BAKED:
        return Remark("role", f"its role is {role.replace('_', ' ').title()}")
    if role == "AUTO" and is_helper(name):
        return _HELPER
    return None


def may_cast(name: str, role: str) -> bool:
    """Whether the name and the role let an object shade others."""
    return not is_helper(name) if role == "AUTO" else role in ALWAYS_CASTS
