"""Works out what a shader reflects and emits, as a tint times an image times painted colours."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .....model.geometry import Wrap
from ...data import wiring
from .blackbody import blackbody
from .graph import Socket, TreeUse
from .nodes import TreeReader
from .signals import Coordinates, Signal, Textured, Unreadable, uv_coordinates

_DEEPEST = 16  # nodes in a row


class Paint(NamedTuple):
    tint: tuple[float, ...] = (1.0, 1.0, 1.0)
    attribute: str | None = None  # of colours; empty for the one that renders
    image: Any = None
    at: Coordinates = uv_coordinates()
    wraps: tuple[Wrap, Wrap] = (Wrap.REPEAT, Wrap.REPEAT)
    mapping: Socket | None = None  # of an environment image: the input that places it

    @property
    def is_plain(self) -> bool:
        return self.image is None and self.attribute is None

    @property
    def is_black(self) -> bool:
        return not any(self.tint)

    def scaled(self, factor: Any) -> Paint:
        return self._replace(tint=tuple(np.multiply(self.tint, factor).tolist()))

    def times(self, other: Paint) -> Paint:
        return (self if self.image else other)._replace(
            tint=self.scaled(other.tint).tint,
            attribute=other.attribute if self.attribute is None else self.attribute,
        )


BLACK, GRAY = Paint((0.0, 0.0, 0.0)), Paint((0.8, 0.8, 0.8))  # that of Blender's default surface


class Surface(NamedTuple):
    base: Paint = GRAY
    emission: Paint = BLACK


class ColorReader(TreeReader):
    """Past a node that it cannot read, that node's main input counts, and `guesses` names it.

    With `from_camera` it reads what a camera sees, and otherwise what a diffuse ray does.
    """

    def __init__(self, *, from_camera: bool = False) -> None:
        super().__init__()
        self.guesses: dict[str, None] = {}
        self._ray = "Is Camera Ray" if from_camera else "Is Diffuse Ray"

    def output(self, tree: Any) -> Surface | None:
        """The surface of a material's, a world's or a lamp's tree, or None if it has no output."""
        node = tree.get_output_node("CYCLES") or tree.get_output_node("EEVEE")
        if node is None:
            return None
        return self._surface(Socket(TreeUse(tree), node.inputs["Surface"]), 0) or Surface()

    def _surface(self, socket: Socket, depth: int) -> Surface | None:
        """None for a clear shader, since how much a material lets through is read apart."""
        origin = socket.origin()
        node = origin.node
        if not origin.socket.is_output or depth == _DEEPEST:
            return Surface(BLACK)
        if origin.socket.type != "SHADER":  # a colour that is wired as a shader glows
            return Surface(BLACK, self._paint(socket, depth))
        match node.type:
            case "BSDF_TRANSPARENT":
                return None
            case "BSDF_PRINCIPLED":
                base = self._paint(origin.input("Base Color"), depth)
                return Surface(
                    base, self._glow(origin, "Emission Color", "Emission Strength", depth)
                )
            case "EMISSION" | "BACKGROUND":
                return Surface(BLACK, self._glow(origin, "Color", "Strength", depth))
            case "ADD_SHADER":
                return self._blend(origin, (0, 1), (1, 1), depth)
            case "MIX_SHADER":
                fraction = min(max(self._number(origin.input(0)), 0), 1)
                return self._blend(origin, (1, 2), (1 - fraction, fraction), depth)
        colors = [Socket(origin.scope, each) for each in node.inputs if each.type == "RGBA"]
        return Surface(self._paint(colors[0], depth) if colors else GRAY)

    def _glow(self, shader: Socket, color: str, strength: str, depth: int) -> Paint:
        factor = self._number(shader.input(strength), otherwise=1)
        return self._paint(shader.input(color), depth).scaled(factor) if factor else BLACK

    def _blend(
        self, output: Socket, inputs: tuple[int, int], fractions: tuple[float, float], depth: int
    ) -> Surface | None:
        first, second = (self._surface(output.input(index), depth + 1) for index in inputs)
        if first is None or second is None:
            solid, fraction = (second, fractions[1]) if first is None else (first, fractions[0])
            # An unlit glTF material glows for the camera alone, and its colour is its base.
            return solid if solid is None or fraction else Surface(solid.emission)
        pairs = zip(first, second, strict=True)
        return Surface(
            *(self._sum(a.scaled(fractions[0]), b.scaled(fractions[1])) for a, b in pairs)
        )

    def _sum(self, first: Paint, second: Paint) -> Paint:
        if first.is_black or second.is_black:
            return second if first.is_black else first
        if first[1:] != second[1:]:
            self.guesses["a mix with an image or a color attribute"] = None
        tint = tuple(np.add(first.tint, second.tint).tolist())
        return (second if first.is_plain else first)._replace(tint=tint)

    def _number(self, socket: Socket, otherwise: float = 0.5) -> float:
        self._steps = 0
        try:
            signal = self._signal(socket)
        except Unreadable as cause:
            self.guesses[str(cause)] = None
            return otherwise
        if isinstance(signal, Textured):
            return float(signal.table.mean())
        return signal if isinstance(signal, float) else otherwise

    def _signal(self, socket: Socket) -> Signal:
        origin = socket.origin()
        if origin.node.type == "LIGHT_PATH" and origin.socket.identifier.startswith("Is "):
            return float(origin.socket.identifier == self._ray)
        return super()._signal(socket)

    def _paint(self, socket: Socket, depth: int) -> Paint:
        origin = socket.origin()
        node = origin.node
        if origin.socket.type == "RGBA" and (not origin.socket.is_output or node.type == "RGB"):
            return Paint(tuple(origin.socket.default_value)[:3])
        if origin.socket.type in {"VALUE", "INT", "BOOLEAN"}:
            return Paint().scaled(self._number(socket))
        match node.type:
            case "TEX_IMAGE" if node.image:
                return self._picture(origin)
            case "TEX_ENVIRONMENT" if node.image and node.projection == "EQUIRECTANGULAR":
                return Paint(image=node.image.original, mapping=origin.input("Vector"))
            case "VERTEX_COLOR":
                return Paint(attribute=node.layer_name)
            case "ATTRIBUTE":
                return Paint(attribute=node.attribute_name or None)
            case "BLACKBODY":
                return Paint(blackbody(self._number(origin.input(0), otherwise=6500)))
        inputs = [Socket(origin.scope, s) for s in node.inputs if s.enabled and s.type == "RGBA"]
        if inputs and depth < _DEEPEST and wiring.is_ours(node):
            return self._paint(inputs[0], depth + 1)
        if depth < _DEEPEST and getattr(node, "blend_type", "") in {"MIX", "MULTIPLY"}:
            return self._mix(origin, inputs, depth + 1)
        self.guesses[f"a {node.bl_label} node"] = None
        is_source = not inputs or depth >= _DEEPEST or node.type.startswith("TEX_")
        return GRAY if is_source else self._paint(inputs[0], depth + 1)

    def _mix(self, output: Socket, inputs: list[Socket], depth: int) -> Paint:
        fraction = min(max(self._number(output.input(0)), 0), 1)
        first, second = (self._paint(each, depth) for each in inputs[:2])
        if output.node.blend_type == "MULTIPLY":
            return first.times(self._sum(Paint().scaled(1 - fraction), second.scaled(fraction)))
        return self._sum(first.scaled(1 - fraction), second.scaled(fraction))

    def _picture(self, output: Socket) -> Paint:
        at, vector = uv_coordinates(), output.input("Vector")
        try:
            self._steps = 0
            at = self._coordinates(vector) if vector.origin().socket.is_output else at
        except Unreadable as cause:
            self.guesses[str(cause)] = None
        x, y = (Wrap[output.node.extension] if axis.wrap is None else axis.wrap for axis in at)
        return Paint(image=output.node.image.original, at=at, wraps=(x, y))
