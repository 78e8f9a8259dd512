"""The interpreter: it reads a node tree exactly or not at all, and never guesses."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .....model.geometry import Wrap
from ...data.shader_group import MESH_MARK
from . import coordinates
from .graph import Socket, TreeUse
from .layers import NO_LAYERS, Layers, layer_name
from .lobes import Lobe, Question, lobe_of, unlit_shader
from .paint import BLACK, UNKNOWN, Paint
from .signals import (
    ALPHA,
    LEVELS,
    LUMINANCE,
    Axis,
    Coordinates,
    Number,
    Picture,
    Signal,
    Texture,
    Textured,
    Unreadable,
    clamped,
    combined,
    uv_coordinates,
)
from .texels import is_missing, is_readable

_MOST_STEPS = 200  # far above real trees, and below what would exhaust Python's stack

_MATH: dict[str, Callable[..., Any]] = {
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
    """Answers one question about a tree, on a mesh that has these `layers`."""

    def __init__(self, question: Question, layers: Layers = NO_LAYERS) -> None:
        self.question, self.layers = question, layers
        self.shaders: list[str] = []  # the kinds of shader that the answer depends on, in order
        self.sockets: list[Socket] = []  # and their inputs that it depends on
        self.missing: set[str] = set()  # the names of images without a file, which count as white
        self.read_light_path = False
        self._steps = 0

    def read(self, tree: Any) -> Paint | None:
        """None if the tree has no output."""
        output = self.question.output_of(tree)
        if output is None:
            return None
        surface, volume = output.inputs["Surface"], output.inputs.get("Volume")
        if not surface.is_linked and volume and volume.is_linked:
            return BLACK
        return self._shader(Socket(TreeUse(tree), surface))

    def _shader(self, socket: Socket) -> Paint:
        origin, lobe = socket.origin(), self.question.lobe
        node = origin.node
        self.shaders.append(node.type if origin.socket.is_output else "")
        if not origin.socket.is_output or origin.socket.type != "SHADER":
            glows = origin.socket.type != "SHADER" and lobe is Lobe.EMISSION
            return self.color(socket) if glows else Paint(float(lobe.is_opacity))
        if len(self.shaders) > _MOST_STEPS:
            return UNKNOWN
        if node.type == "ADD_SHADER":
            total = self._shader(origin.input(0)) + self._shader(origin.input(1))
            return total - 1 if lobe.is_opacity else total
        if node.type != "MIX_SHADER":
            return Paint() * lobe_of(node, lobe, _Inputs(self, origin))
        if unlit := unlit_shader(node):
            if lobe in {Lobe.REFLECTION, Lobe.COLOR}:
                return self.color(Socket(origin.scope, unlit.inputs["Color"]))
            return Paint(float(lobe.is_opacity))
        amount = self.number(origin.input(0), clamp=True)
        return _blend(amount, lambda side: self._shader(origin.input(1 + side)))

    def color(self, socket: Socket) -> Paint:
        return self._used(socket, self._paint)

    def number(self, socket: Socket, *, clamp: bool = False) -> Paint:
        return self._used(socket, lambda each: self._number(each, clamp=clamp))

    def _used(self, socket: Socket, read: Callable[[Socket], Paint]) -> Paint:
        self.sockets.append(socket)
        self._steps = 0
        try:
            return read(socket)
        except Unreadable:
            return UNKNOWN

    def _number(self, socket: Socket, *, clamp: bool = False) -> Paint:
        signal = self._signal(socket)
        return Paint(clamped(signal) if clamp else combined(np.positive, signal))

    def _paint(self, socket: Socket) -> Paint:
        origin = self._origin(socket)
        node = origin.node
        if origin.socket.type != "RGBA":
            return self._number(socket)
        if not origin.socket.is_output or node.type == "RGB":
            return Paint(tint=tuple(origin.socket.default_value)[:3])
        match node.type:
            case "TEX_IMAGE" | "TEX_ENVIRONMENT":
                return Paint(picture=self._picture(origin))
            case "VERTEX_COLOR" | "ATTRIBUTE" if layer_name(node) in self.layers.colors:
                return Paint(attribute=layer_name(node))
            case "MIX" | "MIX_RGB" if node.blend_type in {"MIX", "MULTIPLY"}:
                return self._mix(origin)
        if node.type in {"VERTEX_COLOR", "ATTRIBUTE"}:
            return Paint(self._attribute(origin))
        raise Unreadable

    def _mix(self, output: Socket) -> Paint:
        node = output.node
        amount, *sides = (Socket(output.scope, each) for each in node.inputs if each.enabled)
        if node.clamp_result if node.type == "MIX" else node.use_clamp:
            raise Unreadable
        fraction = self._number(amount, clamp=getattr(node, "clamp_factor", True))
        if node.blend_type == "MIX":
            return _blend(fraction, lambda side: self._paint(sides[side]))
        factor = _blend(fraction, lambda side: self._paint(sides[1]) if side else Paint())
        return self._paint(sides[0]) * factor

    def _signal(self, socket: Socket) -> Signal:
        origin = self._origin(socket)
        node = origin.node
        if not origin.socket.is_output or node.type in ("VALUE", "RGB"):
            return _constant(origin.socket)
        match node.type, origin.socket.identifier:
            case "TEX_IMAGE", name:
                return self._texture(origin, ALPHA if name == "Alpha" else LUMINANCE)
            case "SEPARATE_COLOR", name if node.mode == "RGB":
                image = self._origin(origin.input(0))
                if image.node.type == "TEX_IMAGE" and image.socket.identifier == "Color":
                    channels = ("Red", "Green", "Blue", "Alpha")
                    return self._texture(image, tuple(float(name == each) for each in channels))
            case "MATH", _:
                return self._math(origin)
            case "INVERT", _:
                amount, grey = self._inputs(origin)
                return combined(
                    lambda amount, grey: grey + amount * (1 - grey - grey), amount, grey
                )
            case "VALTORGB", name:
                weights = ALPHA if name == "Alpha" else LUMINANCE
                ramp = np.vectorize(lambda at: np.dot(node.color_ramp.evaluate(at), weights))
                return combined(ramp, *self._inputs(origin))
            case "LIGHT_PATH", name if self.question.ray:
                self.read_light_path = True
                return self.question.light_path(name)
            case "VERTEX_COLOR" | "ATTRIBUTE", _:
                return self._attribute(origin)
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
        raise Unreadable

    def _origin(self, socket: Socket) -> Socket:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise Unreadable
        return socket.origin()

    def _inputs(self, output: Socket) -> list[Signal]:
        used = (socket for socket in output.node.inputs if socket.enabled)
        return [self._signal(Socket(output.scope, socket)) for socket in used]

    def _math(self, output: Socket) -> Signal:
        node, operands = output.node, self._inputs(output)
        if isinstance(operands[0], Axis):
            return coordinates.wrapped(operands[0], node.operation, operands[1:])
        if node.operation not in _MATH:
            raise Unreadable
        result = combined(_MATH[node.operation], *operands)
        return clamped(result) if node.use_clamp else result

    def _attribute(self, output: Socket) -> float:
        name = layer_name(output.node)
        if name is None and output.node.attribute_name == MESH_MARK:
            return 1.0
        if name is None or (value := self.layers.constant(output, self.question.bake)) is None:
            raise Unreadable
        return value

    def _coordinates(self, socket: Socket) -> Coordinates:
        signal = self._signal(socket)
        if not isinstance(signal, Coordinates):
            raise Unreadable
        return signal

    def _texture(self, output: Socket, channels: tuple[float, ...]) -> Number:
        picture = self._picture(output)
        if picture is None or (channels == ALPHA and picture.image.alpha_mode == "NONE"):
            return 1.0
        return Textured(Texture(picture, channels), LEVELS)

    def _picture(self, output: Socket) -> Picture | None:
        node, vector = output.node, output.input("Vector")
        image = node.image and node.image.original
        if image is None or is_missing(image):
            self.missing.update([image.name] if image else [])
            return None
        moved, is_placed = node.texture_mapping, vector.origin().socket.is_output
        is_moved = any(moved.translation) or any(moved.rotation) or moved.scale[:] != (1, 1, 1)
        if is_moved or not is_readable(image):
            raise Unreadable
        if node.projection == "EQUIRECTANGULAR" and not (is_placed and _is_turned(vector)):
            return Picture(image, None)
        if node.projection != "FLAT":
            raise Unreadable
        at = self._coordinates(vector) if is_placed else uv_coordinates()
        x, y = (Wrap[node.extension] if axis.wrap is None else axis.wrap for axis in at)
        return Picture(
            image, at, (x, y), node.outputs["Alpha"].is_linked, node.interpolation != "Closest"
        )


class _Inputs(NamedTuple):
    reader: TreeReader
    shader: Socket

    def color(self, name: str) -> Paint:
        return self.reader.color(self.shader.input(name))

    def number(self, name: str) -> Paint:
        return self.reader.number(self.shader.input(name))

    def fraction(self, name: str) -> Paint:
        return self.reader.number(self.shader.input(name), clamp=True)


def _blend(amount: Paint, side: Callable[[int], Paint]) -> Paint:
    """A side that does not show is not read."""
    if amount.is_plain and amount.weight in (0, 1):
        return side(int(amount.weight == 1))
    first = side(0)
    return first + amount * (side(1) - first)


def _is_turned(vector: Socket) -> bool:
    """Whether an Environment Texture is looked up by anything but the ray's own direction."""
    origin = vector.origin()
    if origin.node.type == "MAPPING" and coordinates.is_identity(origin):
        return _is_turned(origin.input("Vector"))
    return (origin.node.type, origin.socket.identifier) != ("TEX_COORD", "Generated")


def _constant(socket: Any) -> float:
    if socket.type == "RGBA":
        return float(np.dot(socket.default_value, LUMINANCE))
    if socket.type in ("VALUE", "INT", "BOOLEAN"):
        return float(socket.default_value)
    raise Unreadable
