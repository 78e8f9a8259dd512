"""What each kind of shader does to light. The interpreter and Cycles both work from this."""

from __future__ import annotations

import enum
from typing import Any, NamedTuple, Protocol

from .....model.glass import glass_opacity
from ...data.wiring import GLASS, GLOWING

_UNREFLECTED = 0.95  # for each face of glass, since a pane passes 0.9 of diffuse light in Cycles
# The fraction of its head-on reflectance that a specular layer was measured to bounce in Cycles.
_BOUNCED_GLOSS = 0.7
USUAL_GLOSS = 0.04 * _BOUNCED_GLOSS


class Lobe(enum.Enum):
    """But for COLOR, a colour is a fraction of all the light that meets a spot, alpha included."""

    ALPHA = enum.auto()  # the opacity that a viewer sees, in which glass is solid
    COVER = enum.auto()  # the part of the shaders that are not transparent, whatever their alpha
    COLOR = enum.auto()  # the base colour of those
    SHADE = enum.auto()  # the opacity for every map but light, in which a tint counts as its grey
    OPACITY = enum.auto()  # the opacity for light, which leaves the tint to ABSORPTION
    ABSORPTION = enum.auto()  # what a tint takes from the light that goes straight on
    REFLECTION = enum.auto()
    GLOSS = enum.auto()  # the reflection of a specular layer
    TRANSLUCENCY = enum.auto()
    EMISSION = enum.auto()

    @property
    def is_opacity(self) -> bool:
        return self in {Lobe.ALPHA, Lobe.COVER, Lobe.SHADE, Lobe.OPACITY}


class Question(NamedTuple):
    """One quantity of a node tree."""

    lobe: Lobe
    ray: str | None = "Is Diffuse Ray"  # the Light Path output that is 1; None leaves that node be
    bake: float = 1.0  # stands for the attributes that hold a bake, so that none feeds on another

    def output_of(self, tree: Any) -> Any:
        first, second = ("EEVEE", "CYCLES")[:: 1 if self.lobe in {Lobe.ALPHA, Lobe.SHADE} else -1]
        return tree.get_output_node(first) or tree.get_output_node(second)

    def light_path(self, output: str) -> float:
        """An output of the Light Path node, for a ray that has bounced once or is the camera's."""
        if output in {"Ray Depth", "Diffuse Depth", "Is Reflection Ray"}:
            return float(self.ray == "Is Diffuse Ray")
        return float(output in {self.ray, "Ray Length"})


class Inputs(Protocol):
    """The inputs of one node, as values that can be added, subtracted and multiplied."""

    def color(self, name: str) -> Any: ...
    def number(self, name: str) -> Any: ...
    def fraction(self, name: str) -> Any: ...


def lobe_of(node: Any, lobe: Lobe, inputs: Inputs) -> Any:
    """The lobe of a shader that mixes no others."""
    if node.type == "BSDF_PRINCIPLED":
        return _principled(node, lobe, inputs)
    if node.type == "BSDF_TRANSPARENT":
        if lobe in {Lobe.ALPHA, Lobe.SHADE}:
            return 1 - inputs.fraction("Color")
        return 1 - inputs.color("Color") if lobe is Lobe.ABSORPTION else 0.0
    if node.type in GLASS and lobe not in {Lobe.ALPHA, Lobe.COVER, Lobe.COLOR}:
        return 1 - _UNREFLECTED * inputs.color("Color") if lobe is Lobe.ABSORPTION else 0.0
    if lobe.is_opacity:
        return 1.0
    if node.type in GLOWING:
        return inputs.color("Color") * inputs.number("Strength") if lobe is Lobe.EMISSION else 0.0
    scatters = Lobe.TRANSLUCENCY if node.type == "BSDF_TRANSLUCENT" else Lobe.REFLECTION
    colors = [each.name for each in node.inputs if each.type == "RGBA" and each.enabled]
    return inputs.color(colors[0]) if colors and lobe in {scatters, Lobe.COLOR} else 0.0


def _principled(node: Any, lobe: Lobe, inputs: Inputs) -> Any:
    if lobe in {Lobe.COVER, Lobe.COLOR}:
        return inputs.color("Base Color") if lobe is Lobe.COLOR else 1.0
    alpha = inputs.fraction("Alpha")
    if lobe is Lobe.ALPHA:
        return alpha
    if lobe is Lobe.TRANSLUCENCY:
        return 0.0
    if lobe is Lobe.EMISSION:
        return alpha * inputs.color("Emission Color") * inputs.number("Emission Strength")
    solid = 1.0
    if (weight := node.inputs["Transmission Weight"]).is_linked or weight.default_value:
        solid = glass_opacity(1, inputs.fraction(weight.name), inputs.fraction("Metallic"))
    if lobe is Lobe.GLOSS:
        names = "IOR", "Specular IOR Level", "Metallic"
        ior, level, metallic = (node.inputs[name].default_value for name in names)
        head_on = 2 * level * ((ior - 1) / (ior + 1)) ** 2 * max(1 - metallic, 0)
        return alpha * solid * (_BOUNCED_GLOSS * head_on)
    if lobe is Lobe.ABSORPTION:  # the two faces of a pane give the base colour together
        return alpha * (1 - solid) * (1 - _UNREFLECTED * inputs.color("Base Color") ** 0.5)
    return alpha * solid if lobe.is_opacity else alpha * solid * inputs.color("Base Color")


def unlit_shader(mix: Any) -> Any:
    """The Emission node of a Mix Shader that is an unlit material of the glTF importer, or None.

    Only a camera sees such a material. It stands for a plain surface, so it casts and reflects.
    """
    feeds = [each.links[0].from_socket if each.is_linked else None for each in mix.inputs]
    kinds = [each and each.node.type for each in feeds]
    if kinds != ["LIGHT_PATH", "BSDF_TRANSPARENT", "EMISSION"]:
        return None
    camera, _, glow = (each for each in feeds if each)
    strength = glow.node.inputs["Strength"]
    is_plain = not strength.is_linked and strength.default_value == 1
    return glow.node if is_plain and camera.identifier == "Is Camera Ray" else None
