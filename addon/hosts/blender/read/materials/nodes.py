"""Works out a material's opacity as a constant, or as a function of one image."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from .....model.geometry import Wrap
from .....model.glass import glass_opacity
from . import coordinates
from .graph import Socket, TreeUse
from .signals import (
    ALPHA,
    LEVELS,
    LUMINANCE,
    Axis,
    Coordinates,
    Number,
    Signal,
    Texture,
    Textured,
    Unreadable,
    clamped,
    combined,
    uv_coordinates,
)

MOST_STEPS = 200  # far above real trees, and below what would exhaust Python's stack

MATH: dict[str, Callable[..., Any]] = {
    "ADD": np.add,
    "SUBTRACT": np.subtract,
    "MULTIPLY": np.multiply,
    "DIVIDE": np.divide,
    "MULTIPLY_ADD": lambda a, b, c: a * b + c,
    "POWER": np.power,
    "MINIMUM": np.minimum,
    "MAXIMUM": np.maximum,
    "LESS_THAN": np.less,
    "GREATER_THAN": np.greater,
    "ROUND": lambda a: np.floor(a + 0.5),
    "FLOOR": np.floor,
    "CEIL": np.ceil,
}


class TreeReader:
    """Evaluates a tree from its output. A shader's signal is its opacity, a colour's its grey.

    With `glass`, what a surface transmits counts as let through. Without it, only the alpha does.
    """

    def __init__(self, *, glass: bool = True) -> None:
        self.skipped_vertex_alpha = False
        self.skipped_transmission = ""  # what it depends on, if it could not be read
        self._glass = glass
        self._steps = 0

    def opacity(self, tree: Any) -> Number:
        output = tree.get_output_node("EEVEE") or tree.get_output_node("CYCLES")
        if output is None:
            return 1.0
        surface = output.inputs["Surface"]
        if not surface.is_linked:
            return 0.0 if output.inputs["Volume"].is_linked else 1.0
        return self._shader(Socket(TreeUse(tree), surface))

    def _shader(self, socket: Socket) -> Number:
        origin = self._origin(socket)
        if not origin.socket.is_output:
            return 1.0
        match origin.node.type:
            case "BSDF_PRINCIPLED":
                return self._principled(origin)
            case "BSDF_GLASS" | "BSDF_REFRACTION" if self._glass:
                return 0.0
            case "BSDF_TRANSPARENT":
                return clamped(combined(np.subtract, 1.0, self._signal(origin.input("Color"))))
            case "ADD_SHADER":
                shaders = self._shader(origin.input(0)), self._shader(origin.input(1))
                return clamped(combined(lambda a, b: a + b - 1, *shaders))
            case "MIX_SHADER":
                first, second = self._shader(origin.input(1)), self._shader(origin.input(2))
                if isinstance(first, float) and isinstance(second, float) and first == second:
                    return first  # whatever blends them, be it readable or not
                return combined(_mix, clamped(self._signal(origin.input(0))), first, second)
        return 1.0

    def _principled(self, output: Socket) -> Number:
        """Only one image can count. The alpha's comes first, and the metal's last."""
        alpha = clamped(self._signal(output.input("Alpha")))
        if not self._glass:
            return alpha
        try:
            weight = clamped(self._signal(output.input("Transmission Weight")))
            if isinstance(weight, float) and weight == 0:
                return alpha
            with suppress(Unreadable):
                metallic = clamped(self._signal(output.input("Metallic")))
                return combined(glass_opacity, alpha, weight, metallic)
            return combined(glass_opacity, alpha, weight, 0.0)
        except Unreadable as cause:
            self.skipped_transmission = str(cause)
            return alpha

    def _signal(self, socket: Socket) -> Signal:
        origin = self._origin(socket)
        node = origin.node
        if not origin.socket.is_output or node.type in ("VALUE", "RGB"):
            return _constant(origin.socket)
        match node.type, origin.socket.identifier:
            case "TEX_IMAGE", name:
                return self._image(origin, ALPHA if name == "Alpha" else LUMINANCE)
            case "SEPARATE_COLOR", name if node.mode == "RGB":
                image = self._origin(origin.input(0))
                if image.node.type == "TEX_IMAGE" and image.socket.identifier == "Color":
                    channels = ("Red", "Green", "Blue", "Alpha")
                    return self._image(image, tuple(float(name == each) for each in channels))
            case "MATH", _:
                return self._math(origin)
            case "INVERT", _:
                amount, colour = self._inputs(origin)
                return combined(lambda amount, grey: _mix(amount, grey, 1 - grey), amount, colour)
            case "VALTORGB", name:
                weights = ALPHA if name == "Alpha" else LUMINANCE
                ramp = np.vectorize(lambda at: np.dot(node.color_ramp.evaluate(at), weights))
                return combined(ramp, *self._inputs(origin))
            case "LIGHT_PATH", name if name.startswith("Is "):
                # Unlit glTF materials show to the camera alone, and still have to cast.
                return float(name == "Is Camera Ray")
            # These vary with the angle. Each gives its cosine-weighted mean over the hemisphere.
            case "FRESNEL", _:
                return combined(_mean_fresnel, self._signal(origin.input("IOR")))
            case "LAYER_WEIGHT", name:
                mean = _mean_facing if name == "Facing" else _mean_layer_fresnel
                return combined(mean, clamped(self._signal(origin.input("Blend"))))
            case "VERTEX_COLOR" | "ATTRIBUTE", "Alpha":  # glTF imports use the second from 5.3 on
                # A bake may write this very channel, and must not feed on its last result.
                self.skipped_vertex_alpha = True
                return 1.0
            case "UVMAP", _:
                return uv_coordinates(node.uv_map)
            case "TEX_COORD", "UV":
                return uv_coordinates()
            case "MAPPING", _:
                return coordinates.mapped(self._coordinates(origin.input("Vector")), origin)
            case "SEPXYZ", "X" | "Y" as name:
                return self._coordinates(origin.input(0))["XY".index(name)]
            case "COMBXYZ", _:
                x, y = self._signal(origin.input("X")), self._signal(origin.input("Y"))
                if isinstance(x, Axis) and isinstance(y, Axis) and x.uv_map == y.uv_map:
                    return Coordinates(x, y)
        raise Unreadable(f"a {node.bl_label} node")

    def _origin(self, socket: Socket) -> Socket:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise Unreadable("too many nodes")
        return socket.origin()

    def _inputs(self, output: Socket) -> list[Signal]:
        used = (socket for socket in output.node.inputs if socket.enabled)
        return [self._signal(Socket(output.scope, socket)) for socket in used]

    def _math(self, output: Socket) -> Signal:
        node, operands = output.node, self._inputs(output)
        if isinstance(operands[0], Axis):
            return coordinates.wrapped(operands[0], node.operation, operands[1:])
        if node.operation not in MATH:
            raise Unreadable(f"a Math node set to {node.operation.replace('_', ' ').title()}")
        result = combined(MATH[node.operation], *operands)
        return clamped(result) if node.use_clamp else result

    def _coordinates(self, socket: Socket) -> Coordinates:
        signal = self._signal(socket)
        if not isinstance(signal, Coordinates):
            raise Unreadable("an image that no UV map places")
        return signal

    def _image(self, output: Socket, channels: tuple[float, ...]) -> Number:
        node, vector = output.node, output.input("Vector")
        if node.image is None:
            raise Unreadable("an Image Texture node with no image")
        if channels == ALPHA and node.image.alpha_mode == "NONE":
            return 1.0
        if node.projection != "FLAT":
            raise Unreadable("an image that no UV map places")
        at = self._coordinates(vector) if vector.origin().socket.is_output else uv_coordinates()
        extension = Wrap[node.extension]
        x, y = (extension if axis.wrap is None else axis.wrap for axis in at)
        return Textured(Texture(node.image.original, channels, at, (x, y)), LEVELS)


def _mix(amount: Any, first: Any, second: Any) -> Any:
    return first + amount * (second - first)


def _mean_fresnel(ior: Any) -> Any:
    """Schlick's approximation of the reflectance, whose mean has a closed form."""
    head_on = np.square(np.divide(ior - 1, ior + 1))
    return head_on + (1 - head_on) / 21


def _mean_layer_fresnel(blend: Any) -> Any:
    return _mean_fresnel(1 / np.maximum(1 - blend, 1e-5))


def _mean_facing(blend: Any) -> Any:
    """The node gives 1 minus a power of the cosine."""
    power = np.where(blend < 0.5, 2 * blend, 0.5 / np.maximum(1 - blend, 1e-5))
    return power / (power + 2)


def _constant(socket: Any) -> float:
    if socket.type == "RGBA":
        return float(np.dot(socket.default_value, LUMINANCE))
    if socket.type in ("VALUE", "INT", "BOOLEAN"):
        return float(socket.default_value)
    raise Unreadable(f"the {socket.name} socket of a {socket.node.bl_label} node")
