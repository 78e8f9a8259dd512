"""How much light a transmissive material stops, in Blender's model and in glTF's alike."""

from __future__ import annotations

from typing import Any


def glass_opacity(alpha: Any, transmission: Any, metallic: Any) -> Any:
    """Each is a number or an array, from 0 to 1. Metal transmits nothing.

    The tint is left out, so that a grey or coloured pane darkens nothing behind it.
    """
    return alpha * (1 - transmission * (1 - metallic))
