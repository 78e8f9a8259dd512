"""How much light a transmissive material stops, in Blender's model and in glTF's alike."""

from __future__ import annotations

from typing import Any


def glass_opacity(alpha: Any, transmission: Any, metallic: Any) -> Any:
    """Each is a number or an array, from 0 to 1. Metal transmits nothing.

    The tint is read apart, and only for light. So a coloured pane casts no AO.
    """
    return alpha * (1 - transmission * (1 - metallic))
