"""The role of a Blender object."""

from __future__ import annotations

import bpy

from ....model.remarks import Remark
from ....model.roles import NO_DETAIL, PROPERTY, stored_role, why_not_baked
from . import id_properties


def role_of(obj: bpy.types.Object) -> str:
    """The stored role, which a script honours without registering the add-on."""
    return stored_role(id_properties.read(obj, PROPERTY))


def takes_detail(obj: bpy.types.Object) -> bool:
    return not id_properties.read(obj, NO_DETAIL)


def why_never_baked(obj: bpy.types.Object) -> Remark | None:
    return why_not_baked(obj.name, role_of(obj))
