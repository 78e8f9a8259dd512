"""The lights of KHR_lights_punctual, in the units that Blender's exporter converts from."""

from __future__ import annotations

import math

import numpy as np

from ...model.geometry import Doubles
from ...model.lighting import Lamp, LampKind
from .container import Json
from .document import Document, extension, whole_number

_LIGHTS = "KHR_lights_punctual"
_KINDS = {"directional": LampKind.SUN, "point": LampKind.POINT, "spot": LampKind.SPOT}
_LUMENS_PER_WATT = 683


def lamp_of(document: Document, node: Json, matrix: Doubles) -> Lamp | None:
    """The light that a node carries. `matrix` is where the node stands."""
    if not (reference := extension(node, _LIGHTS)):
        return None
    light = extension(document.tree, _LIGHTS)["lights"][whole_number(reference, "light")]
    if light["type"] not in _KINDS:
        raise ValueError(f"a light of the type {light['type']}")
    kind = _KINDS[light["type"]]
    # A sun is given in lux. The others are in candela, and a spot counts as a whole sphere.
    lumens = light.get("intensity", 1) * (1 if kind == LampKind.SUN else 4 * math.pi)
    color = np.reshape(light.get("color", (1, 1, 1)), 3) * lumens / _LUMENS_PER_WATT
    reach = light.get("range", 0)
    if not np.isfinite([*color, *matrix.flat, reach]).all():
        raise ValueError("a light that is NaN or infinite")
    cone = _cone(light.get("spot", {})) if kind == LampKind.SPOT else {}
    return Lamp(kind, _unscaled(matrix), tuple(color.clip(0).tolist()), range=max(reach, 0), **cone)


def _cone(spot: Json) -> Json:
    """With this blend, the light is full inside the inner angle and gone at the outer one."""
    outer = min(max(spot.get("outerConeAngle", math.pi / 4), 1e-4), math.pi / 2)
    inner = min(max(spot.get("innerConeAngle", 0), 0), outer)
    return {"angle": 2 * outer, "blend": 1 - inner / outer}


def _unscaled(matrix: Doubles) -> Doubles:
    """In glTF a node's scale leaves a cone as it is, and in the core it would stretch it."""
    axes, lengths = np.linalg.qr(matrix[:3, 2::-1])  # Z comes first, and so keeps its direction
    rigid = matrix.copy()
    rigid[:3, 2::-1] = axes * np.copysign(1, lengths[0, 0])
    return rigid
