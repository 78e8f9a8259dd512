"""Every bake setting, declared once."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from .declaration import Declaration, EnumItem, OutOfRange, setting
from .destinations import DESTINATIONS
from .maps import (
    COLOR_MAPS,
    GRAY_MAPS,
    LAMP_MAPS,
    LIGHT_MAPS,
    MAPS,
    PACK_SETTINGS,
    PACKED,
    UNPACKED,
    Map,
    destination_of,
    kind_of,
    maps_for,
    needs_lamps,
    occluders_of,
    packed_maps,
    traits_of,
)

UNLIMITED = 1e30  # a distance from here on has no limit

_TONED = (*GRAY_MAPS, *COLOR_MAPS)
_MAP_CHOICES = tuple(EnumItem(name, *each[:3]) for name, each in MAPS.items())


def _has_channel(settings: Any, letter: str) -> bool:
    return letter in DESTINATIONS[destination_of(settings)].letters


def _in_colors(settings: Any) -> bool:
    return destination_of(settings) == "COLOR"


def _packed_map(default: str, channel: str) -> str:
    choices = (
        *(choice for choice in _MAP_CHOICES if choice.name in GRAY_MAPS),
        EnumItem(UNPACKED, 100, "None", "Leave this channel as it is"),
    )
    text = f"The map that a pack puts in {channel.lower()}"
    condition = functools.partial(_has_channel, letter=channel[0])
    return setting(
        default, "Pack", channel, text, choices=choices, maps=(PACKED,), condition=condition
    )


def _traces_rays(settings: Any) -> bool:
    return not _captures_views(settings)


def _has_distance(settings: Any) -> bool:
    return _traces_rays(settings) and any(each.uses_distance for each in traits_of(settings))


def _sees_others(traits: Map) -> bool:
    """Whether what stands round an object counts, and not only its own shape."""
    return traits.is_shade or traits.is_direction


def _is_shaded(settings: Any) -> bool:
    return any(map(_sees_others, traits_of(settings)))


def _captures_views(settings: Any) -> bool:
    return kind_of(settings) == "AO" and settings.method == "VIEWPOINT"


def _has_pattern(settings: Any, *patterns: str) -> bool:
    return (
        kind_of(settings) == "AO" and settings.method == "VERTEX" and settings.pattern in patterns
    )


def _has_fixed_rays(settings: Any) -> bool:
    return _has_pattern(settings, "GRID", "CUBE")


# fmt: off
@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """Checked settings. A wrong value raises a ValueError or TypeError that names it.

    A setting that does not apply, such as one of another method, takes its default if it is out of
    range. The panel hides it, so the user could not correct it. One that does not suit the map
    must be left at its default.
    """

    map: str = setting(
        "AO", "Main", "Map", "What is measured", choices=_MAP_CHOICES, maps=tuple(MAPS))
    attribute: str = setting(
        "", "Main", "Attribute",
        'Name of the destination, made if missing. Empty: the name of the map, or "Masks" for '
        "a pack. AO in the alpha channel goes into each mesh's render attribute where it has one")
    channel: str = setting(
        "RGB", "Main", "Channel", "Where the map goes. The other channels keep their values",
        maps=GRAY_MAPS, condition=lambda settings: _has_channel(settings, "G"),
        choices=(
            EnumItem("RGB", 0, "RGB", "Gray in red, green and blue"),
            EnumItem("A", 1, "Alpha", "Alpha only"),
            EnumItem("R", 2, "Red", "Red only"),
            EnumItem("G", 3, "Green", "Green only"),
            EnumItem("B", 4, "Blue", "Blue only")))
    quality: str = setting(
        "NORMAL", "Main", "Quality", "How many rays or views to spend",
        choices=(
            EnumItem("DRAFT", 1, "Draft", "Fastest, with some noise"),
            EnumItem("NORMAL", 0, "Normal", "Right for most work"),
            EnumItem("HIGH", 2, "High", "Close to the best that the mesh can show")))
    distance: float = setting(
        0.0, "Main", "Distance",
        "How far away a surface still shades. 0: to suit the objects and their rooms. "
        "1e30 or more: unlimited",
        subtype="DISTANCE", condition=_has_distance)
    light_pass: str = setting(
        "ALL", "Main", "Pass", "Which part of the light is baked", maps=LIGHT_MAPS,
        choices=(
            EnumItem("ALL", 0, "All", "Direct and indirect light"),
            EnumItem("DIRECT", 1, "Direct", "Straight from lamps, the world and glowing surfaces"),
            EnumItem("INDIRECT", 2, "Indirect", "Only the bounces, for lamps that stay live")))
    bounces: int = setting(
        2, "Main", "Bounces", "How often light bounces on its way", maximum=8, maps=LIGHT_MAPS,
        condition=lambda settings: settings.light_pass != "DIRECT")

    pack: bool = setting(
        False, "Pack", "Pack Channels", "Bake a map of its own into each of the four channels")
    pack_r: str = _packed_map("AO", "Red")
    pack_g: str = _packed_map("CURVATURE", "Green")
    pack_b: str = _packed_map("THICKNESS", "Blue")
    pack_a: str = _packed_map("HEIGHT", "Alpha")
    pack_distance: tuple[float, float, float, float] = setting(
        (0.0, 0.0, 0.0, 0.0), "Pack", "Distance",
        "The distance of each channel. 0: the main one, or for curvature an eighth of that",
        subtype="DISTANCE", maps=(PACKED,))
    pack_strength: tuple[float, float, float, float] = setting(
        (1.0, 1.0, 1.0, 1.0), "Pack", "Strength", "The strength of each channel",
        maximum=1, subtype="FACTOR", maps=(PACKED,))
    pack_contrast: tuple[float, float, float, float] = setting(
        (1.0, 1.0, 1.0, 1.0), "Pack", "Contrast", "The contrast of each channel",
        minimum=0.1, maximum=10, maps=(PACKED,))
    pack_floor: tuple[float, float, float, float] = setting(
        (0.0, 0.0, 0.0, 0.0), "Pack", "Darkest", "The darkest value of each channel",
        maximum=1, subtype="FACTOR", maps=(PACKED,))
    pack_invert: tuple[bool, bool, bool, bool] = setting(
        (False, False, False, False), "Pack", "Invert",
        "Whether each channel stores 1 minus its value", maps=(PACKED,))

    destination: str = setting(
        "COLOR", "Output", "Destination", "The kind of mesh data that takes the bake",
        maps=maps_for("UV"),
        choices=tuple(
            EnumItem(name, *each[:3], maps=maps_for(name)) for name, each in DESTINATIONS.items()))
    domain: str = setting(
        "CORNER", "Output", "Domain", "Domain of a new attribute. An existing one keeps its own",
        condition=lambda settings: destination_of(settings) in {"COLOR", "FLOAT"},
        choices=(
            EnumItem("CORNER", 0, "Face Corner", "Each side of a hard edge has its own value"),
            EnumItem("POINT", 1, "Vertex", "One value for each vertex")))
    data_type: str = setting(
        "FLOAT_COLOR", "Output", "Data Type",
        "Type of a new color attribute. An existing one keeps its own", condition=_in_colors,
        choices=(
            EnumItem("FLOAT_COLOR", 0, "Color", "32 bits a channel"),
            EnumItem("BYTE_COLOR", 1, "Byte Color", "8 bits a channel")))
    encoding: str = setting(
        "LINEAR", "Output", "Encoding", "The numbers that stand for a value in red, green and blue",
        condition=_in_colors,
        choices=(
            EnumItem("LINEAR", 0, "Linear", "The value itself"),
            EnumItem("SRGB", 1, "sRGB", "Its sRGB form, for engines that shade in gamma space"),
            EnumItem("BYTES", 2, "Bytes",
                     "The stored byte is 255 times the value, for exporters that pass bytes on")))
    fill: tuple[float, float, float, float] = setting(
        (1.0, 1.0, 1.0, 1.0), "Output", "Fill", "Starting color of a new attribute",
        maximum=1, subtype="COLOR", condition=_in_colors)
    multiply_by: str = setting(
        "", "Output", "Multiply By",
        "Another color attribute: write its channels times the map, and leave it unchanged",
        maps=(*_TONED, PACKED))
    mask: str = setting(
        "", "Output", "Mask",
        "A vertex group whose weight scales the strength. Objects without it are skipped",
        maps=(*_TONED, PACKED))
    only_selected: bool = setting(
        False, "Output", "Only Selected Faces", "Write the selected faces and leave the others")

    detail: str = setting(
        "NONE", "Copies", "Detail", "Add triangles to baked copies where the shade needs them",
        condition=_traces_rays,
        choices=(
            EnumItem("NONE", 0, "None", "Keep the triangles as they are"),
            EnumItem("AUTO", 1, "Automatic",
                     "Until the shade looks right. At most as many again as there are, plus 4,000"),
            EnumItem("BUDGET", 2, "Budget", "At most a number, where they remove the most error")))
    detail_triangles: int = setting(
        2000, "Copies", "Triangles", "The most triangles to add, over all baked objects",
        maximum=10_000_000, condition=lambda settings: settings.detail == "BUDGET")
    join: bool = setting(
        False, "Copies", "Join by Material",
        "Make baked copies one object for each material, to save draw calls")

    exposure: float = setting(
        0.0, "Tone", "Exposure", "Each step doubles the light", minimum=-20, maximum=20,
        maps=LIGHT_MAPS)
    times_base_color: bool = setting(
        False, "Tone", "Times Base Color",
        "Multiply the light by the base color and add the emission, for an unlit shader",
        maps=LIGHT_MAPS)
    strength: float = setting(
        1.0, "Tone", "Strength", "How much the map shows. 0 leaves white, or gray for curvature",
        maximum=1, subtype="FACTOR", maps=_TONED)
    contrast: float = setting(
        1.0, "Tone", "Contrast",
        "Power that the map is raised to. Above 1 deepens the shadows. Curvature is stretched "
        "round 0.5 by this factor",
        minimum=0.1, maximum=10, maps=_TONED)
    floor: float = setting(
        0.0, "Tone", "Darkest", "No value gets darker than this", maximum=1, subtype="FACTOR",
        maps=_TONED)
    smoothing: float = setting(
        0.0, "Tone", "Smoothing", "Blur the shade along the surface, but not over creases",
        maximum=1, subtype="FACTOR")
    invert: bool = setting(False, "Tone", "Invert", "Store 1 minus the value", maps=GRAY_MAPS)

    children: bool = setting(
        True, "Scene", "Children", "Bake the visible descendants of the selected objects too")
    occluders: str = setting(
        "SCENE", "Scene", "Occluders", "What shades the baked objects", condition=_is_shaded,
        choices=(
            EnumItem("SCENE", 0, "Scene", "All that is visible, renders and casts shadows"),
            EnumItem("SELECTED", 1, "Selected", "The selected objects"),
            EnumItem("SELF", 2, "Self", "Each object shades only itself"),
            EnumItem("COLLECTION", 3, "Collection", "One collection, visible or not")))
    occluder_collection: str = setting(
        "", "Scene", "Collection", "Name of the collection that shades the baked objects",
        condition=lambda settings: _is_shaded(settings) and settings.occluders == "COLLECTION")
    light_collection: str = setting(
        "", "Scene", "Lamps",
        "Name of the collection whose lamps give the light, shown or not. Empty: the scene's lamps",
        maps=(*LAMP_MAPS, PACKED), condition=needs_lamps)
    light_world: str = setting(
        "", "Scene", "World", "Name of the world that gives the light. Empty: the scene's world",
        maps=LIGHT_MAPS)
    ground: bool = setting(
        False, "Scene", "Ground Plane",
        "Add an endless floor at the lowest point of the baked objects", condition=_is_shaded)
    transparency: bool = setting(
        True, "Scene", "Transparency",
        "Let light through glass, and where a material's alpha is below 1",
        condition=_is_shaded)
    sides: str = setting(
        "AUTO", "Scene", "Sides", "Which side of each face is baked",
        choices=(
            EnumItem("AUTO", 0, "Automatic", "The side that can be seen, even if it is flipped"),
            EnumItem("FRONT", 1, "Front", "Always the side that the winding gives")),
        condition=lambda settings: settings.method == "SURFACE")
    pose: str = setting(
        "AUTO", "Scene", "Pose", "The pose in which armatures are baked",
        choices=(
            EnumItem("AUTO", 0, "Automatic",
                     "Rest for an armature with animation, or else current"),
            EnumItem("CURRENT", 1, "Current", "As the scene shows it"),
            EnumItem("REST", 2, "Rest", "The rest pose, which is what an export holds"),
            EnumItem("ANIMATED", 3, "Animated", "Only the shade that lasts through all actions")))
    shared: str = setting(
        "COMMON", "Scene", "Shared Meshes", "What to do where baked objects share one mesh",
        choices=(
            EnumItem("COMMON", 2, "Common",
                     "The mesh gets only the shade that all its baked users have, without seams"),
            EnumItem("AVERAGE", 0, "Average", "The mesh gets the average over its baked users"),
            EnumItem("SPLIT", 1, "Split", "Each baked object gets a mesh of its own")))
    tile: tuple[bool, bool, bool] = setting(
        (False, False, False), "Scene", "Tile",
        "Bake a piece as if it repeated along these of its own axes, so that its borders match",
        subtype="XYZ", maps=(*(name for name in MAPS if name not in LAMP_MAPS), PACKED),
        condition=lambda settings: not needs_lamps(settings))
    tile_size: tuple[float, float, float] = setting(
        (0.0, 0.0, 0.0), "Scene", "Tile Size",
        "Distance from one repeat to the next along each axis. 0: the size of the baked faces",
        maximum=1e9, subtype="XYZ_LENGTH",
        condition=lambda settings: any(settings.tile) and not needs_lamps(settings))

    method: str = setting(
        "SURFACE", "Sampling", "Method", "How the map is measured",
        choices=(
            EnumItem("SURFACE", 0, "Surface", "Sample the faces and fit the vertex values to them"),
            EnumItem("VERTEX", 1, "Vertex", "Cast rays from each vertex"),
            EnumItem("VIEWPOINT", 2, "Viewpoint", "Look at the objects from many directions",
                     maps=("AO",))))
    pattern: str = setting(
        "COSINE", "Sampling", "Pattern", "Directions of the rays from each vertex",
        choices=(
            EnumItem("COSINE", 0, "Cosine", "A hemisphere, denser toward the normal"),
            EnumItem("UNIFORM", 1, "Uniform", "An even hemisphere"),
            EnumItem("GRID", 2, "Grid", "A latitude-longitude fan round the normal"),
            EnumItem("CUBE", 3, "Cube", "The whole sphere, in world axes")),
        condition=lambda settings: settings.method == "VERTEX", maps=("AO",))
    rays: int = setting(
        0, "Sampling", "Rays", "Rays from each vertex or surface sample. 0: from the quality",
        maximum=65536,
        condition=lambda settings: _traces_rays(settings) and not _has_fixed_rays(settings))
    azimuth_rays: int = setting(
        8, "Sampling", "Azimuth Rays", "Rays in each ring of the grid",
        minimum=1, maximum=256, condition=lambda settings: _has_pattern(settings, "GRID"))
    elevation_rays: int = setting(
        8, "Sampling", "Elevation Rays", "Rings of the grid",
        minimum=1, maximum=256, condition=lambda settings: _has_pattern(settings, "GRID"))
    min_elevation: float = setting(
        0.2, "Sampling", "Min Elevation", "Angle of the lowest ring above the surface",
        maximum=math.pi / 2, subtype="ANGLE",
        condition=lambda settings: _has_pattern(settings, "GRID"))
    cube_side: int = setting(
        5, "Sampling", "Cube Side", "Rays along the side of each of the cube's six faces",
        minimum=1, maximum=100, condition=lambda settings: _has_pattern(settings, "CUBE"))
    views: int = setting(
        0, "Sampling", "Views", "Directions to look from. 0: from the quality",
        minimum=16, maximum=2048, zero_is_automatic=True, condition=_captures_views)
    resolution: int = setting(
        1024, "Sampling", "Resolution", "Width and height of each depth capture",
        minimum=256, maximum=4096, subtype="PIXEL", condition=_captures_views)
    device: str = setting(
        "AUTO", "Sampling", "Device", "Where the depth captures are drawn",
        choices=(
            EnumItem("AUTO", 0, "Automatic", "The CPU, which the GPU joins in a long bake"),
            EnumItem("CPU", 1, "CPU", "Works everywhere, background mode included"),
            EnumItem("GPU", 2, "GPU", "Needs a graphics context")),
        condition=_captures_views)
    falloff: float = setting(
        0.0, "Falloff", "Falloff",
        "0: every hit counts fully. 1: its weight falls linearly to nothing at the distance",
        maximum=1, subtype="FACTOR", condition=_traces_rays, maps=("AO", "BENT_NORMAL", PACKED))
    spread: float = setting(
        1.0, "Sampling", "Spread",
        "Half-angle of the cone round the normal, as a share of 90 degrees",
        minimum=0.05, maximum=1, subtype="FACTOR", maps=("AO", "BENT_NORMAL"),
        condition=lambda settings: not _has_pattern(settings, "CUBE"))
    offset: float = setting(
        0.0, "Sampling", "Offset", "Lift of the ray origins off the surface. 0: automatic",
        maximum=1e9, subtype="DISTANCE", condition=_traces_rays)
    seed: int = setting(
        0, "Sampling", "Seed", "Another seed gives other noise", maximum=2**31 - 1,
        condition=lambda settings: _traces_rays(settings) and not _has_fixed_rays(settings))
    threads: int = setting(
        0, "Sampling", "Threads", "Threads to use. 0: all cores. The result is the same",
        maximum=1024)
    # fmt: on

    @property
    def adds_detail(self) -> bool:
        return self.detail != "NONE"

    @property
    def starting_color(self) -> tuple[float, float, float, float]:
        """Of a new destination. The panel shows `fill` only for a colour."""
        return self.fill if self.destination == "COLOR" else (1, 1, 1, 1)

    @property
    def has_automatic_distance(self) -> bool:
        """One for all the objects. Where each shades only itself, each finds its own."""
        return not self.distance and occluders_of(self) != "SELF"

    def check_in_place(self) -> None:
        if self.adds_detail:
            raise ValueError("detail changes geometry, so it needs Bake to Copy (bake_to_copy)")

    def reach_at(self, distance: float) -> float:
        """How far away a surface can matter to a bake that uses this distance."""
        if self.method == "VIEWPOINT" or any(each.endless for each in traits_of(self)):
            return UNLIMITED
        return min(max(distance, *self.pack_distance), UNLIMITED)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], /, **given: Any) -> Settings:
        """The values of the panel or a preset, with `given` on top.

        Stored values that do not suit the map are left out, since the panel hides them.
        """
        if "map" in given:
            stored = {**stored, "pack": False}
        merged = SimpleNamespace(**vars(cls()) | dict(stored) | given)
        kept = {n: v for n, v in stored.items() if DECLARATIONS[n].suits(v, kind_of(merged))}
        for name in ("distance", "occluders", "ground", "tile") if kind_of(merged) != "AO" else ():
            if not DECLARATIONS[name].applies(merged):  # harmless from a script, but not unseen
                kept.pop(name, None)
        if not _has_channel(merged, merged.channel[0]):
            kept.pop("channel", None)
        if merged.method == "VIEWPOINT":
            kept.pop("detail", None)
        return cls(**kept | given)

    def __post_init__(self) -> None:
        for name, declaration in DECLARATIONS.items():
            try:
                value = declaration.checked(name, getattr(self, name))
            except OutOfRange:
                if declaration.applies(self):
                    raise
                value = declaration.default
            object.__setattr__(self, name, value)
        self._check_map()
        if self.destination == "UV" and not _has_channel(self, self.channel[0]):
            raise ValueError(f"a UV map has no channel {self.channel}. R is its U, and G its V")
        if self.adds_detail and self.method == "VIEWPOINT":
            raise ValueError("detail needs the method SURFACE or VERTEX")

    def _check_map(self) -> None:
        kind = kind_of(self)
        for name, declaration in DECLARATIONS.items():
            if not declaration.suits(value := getattr(self, name), kind):
                what = "packed channels" if self.pack else f"the map {kind}"
                hint = "Add pack=True" if declaration.maps == (PACKED,) else "Leave it out"
                if self.pack and f"pack_{name}" in DECLARATIONS:
                    hint = f"Use pack_{name}"
                raise ValueError(f"{name}={value!r} does not suit {what}. {hint}")
        if self.pack and not packed_maps(self):
            raise ValueError("pack has no channel to bake. Choose a map for one at least")
        if any(self.tile) and needs_lamps(self):
            raise ValueError("tile does not suit a pack with the map SHADOW. Leave it out")
        measured = packed_maps(self) if self.pack else {"R": self.map}
        for letter, name in measured.items():
            distance = self.pack_distance["RGBA".index(letter)] or self.distance
            is_relative = MAPS[name].uses_distance and not _sees_others(MAPS[name])
            if is_relative and distance >= UNLIMITED:
                raise ValueError(f"an unlimited distance does not suit the map {name}")


DECLARATIONS: dict[str, Declaration] = {
    field.name: field.metadata["declaration"] for field in dataclasses.fields(Settings)
}


def in_section(section: str) -> tuple[str, ...]:
    return tuple(name for name, each in DECLARATIONS.items() if each.section == section)


TONE = in_section("Tone")
TONE += tuple(f"pack_{name}" for name in TONE if f"pack_{name}" in DECLARATIONS)
# These say whose light a bake takes.
LIGHT_SET = ("light_collection", "light_world")
# These say where a bake is.
OUTPUT = ("map", "destination", "attribute", "channel", "pack", *PACK_SETTINGS.values())
