"""Reads the lamps and the world as Cycles takes them."""

from __future__ import annotations

import math
from collections.abc import Iterator, MutableMapping
from typing import Any

import bpy
import numpy as np

from ....model.geometry import Color, Doubles, Floats
from ....model.lighting import Lamp, LampKind, Lighting
from ....model.remarks import Remark, Remarks
from ..data.fingerprint import checksum
from ..data.roles import role_of
from ..layout.pairing import View
from ..select import occluders
from ..select.plan import may_instance
from .materials import coordinates
from .materials.colors import ColorReader, Paint
from .materials.graph import Socket, tree_of
from .materials.signals import Unreadable
from .materials.texels import read_colors
from .shapes import matrix_of
from .staging import staged_if_needed

_WORLD_WIDTH = 512  # texels, which keeps a photographed sun under a degree wide


def read_lighting(
    view: View, pose: str, notes: Remarks, images: MutableMapping[int, Floats] | None = None
) -> Lighting:
    """`images` are those that have been read before, by session_uid."""
    lamps = [_lamp(obj, matrix, notes) for obj, matrix in _shining(view, pose)]
    lamps = [each for each in lamps if np.isfinite([*each.matrix.flat, *each.color]).all()]
    return Lighting(lamps, _world(bpy.context.scene.world, notes, {} if images is None else images))


def lighting_sum(lighting: Lighting) -> int:
    """A checksum that a lamp shares with its copy, in any order."""
    world = [] if lighting.world is None else [lighting.world.texels]
    numbers = (
        (*lamp.matrix.flat, *lamp.color, *list(vars(lamp).values())[3:], lamp.kind)
        for lamp in lighting.lamps
    )
    return checksum(*world) + sum(checksum(np.round(each, 3) + 0.0) for each in numbers)


def _shining(view: View, pose: str) -> Iterator[tuple[bpy.types.Object, Doubles]]:
    owners = {o for o in view.visible & view.rendered if o.type == "LIGHT" or may_instance(o)}
    withheld = occluders.Withheld(view)
    found = []
    with staged_if_needed(owners, pose):
        for each in bpy.context.evaluated_depsgraph_get().object_instances if owners else ():
            if each.object.type == "LIGHT":
                obj, owner = each.object.original, (each.parent or each.object).original
                if owner in owners and obj not in withheld.inside(owner):
                    found.append((obj, matrix_of(each)))
    return ((obj, at) for obj, at in found if obj.visible_diffuse and role_of(obj) != "IGNORE")


def _lamp(obj: bpy.types.Object, matrix: Doubles, notes: Remarks) -> Lamp:
    light = obj.data
    color = _color_of(light, obj.name, notes)
    if obj.light_linking.receiver_collection or obj.light_linking.blocker_collection:
        text = "its light linking was not read, so it lights everything"
        notes.add(Remark("light_linking", text), obj.name)
    more = {"shadowless": not light.use_shadow}
    if light.type == "SUN":
        kind, area = LampKind.SUN, math.pi * math.sin(light.angle / 2) ** 2
        more |= {"angle": light.angle}
    elif light.type == "AREA":
        is_round = light.shape in {"DISK", "ELLIPSE"}
        depth = light.size_y if light.shape in {"RECTANGLE", "ELLIPSE"} else light.size
        matrix = matrix * (light.size, depth, 1, 1)
        kind = LampKind.ELLIPSE if is_round else LampKind.RECTANGLE
        area = float(np.linalg.norm(np.cross(*matrix[:3, :2].T))) * (math.pi / 4 if is_round else 1)
        more |= {"angle": light.spread}
        color *= not getattr(getattr(light, "cycles", None), "is_portal", False)
    else:
        kind, area = LampKind[light.type], 4 * math.pi * light.shadow_soft_size**2 or 4
        more |= {"radius": light.shadow_soft_size, "solid": not light.use_soft_falloff}
        if light.type == "SPOT":
            more |= {"angle": light.spot_size, "blend": light.spot_blend}
    if not getattr(light, "normalize", True):  # new in Blender 4.5, like exposure and temperature
        color *= area or 1
    return Lamp(kind, matrix, tuple(color.tolist()), **more)


def _color_of(light: Any, name: str, notes: Remarks) -> Doubles:
    color: Doubles = np.array(light.color) * light.energy * 2 ** getattr(light, "exposure", 0)
    if getattr(light, "use_temperature", False):
        color *= light.temperature_color
    reader = ColorReader()
    if (tree := tree_of(light)) and (surface := reader.output(tree)):
        color *= surface.emission.tint
        causes = [*reader.guesses, *([] if surface.emission.is_plain else ["an image"])]
        if causes:
            text = f"its light is a guess: it depends on {', '.join(causes)}"
            notes.add(Remark("lamp_guessed", text), name)
    return color


def _world(world: Any, notes: Remarks, images: MutableMapping[int, Floats]) -> Color | None:
    if world is None:
        return None
    reader, tree = ColorReader(), tree_of(world)
    surface = tree and reader.output(tree)
    paint = surface.emission if surface else Paint(tuple(world.color))
    image = np.ones((1, 1, 3), np.float32)
    try:
        if paint.image and paint.mapping is None:
            raise Unreadable("an image that is no Environment Texture")
        if paint.image and paint.mapping:
            if paint.image.session_uid not in images:
                images[paint.image.session_uid] = read_colors(paint.image, _WORLD_WIDTH)
            image = images[paint.image.session_uid]
            image = _turned(image, _directions_matrix(paint.mapping))
    except Unreadable as cause:
        reader.guesses[str(cause)] = None
    if reader.guesses:
        text = f"The world's light is a guess: it depends on {', '.join(reader.guesses)}"
        notes.add(Remark("world_guessed", text))
    texels = np.nan_to_num(image.reshape(-1, 3) * np.array(paint.tint, np.float32), posinf=0)
    return Color(texels, image.shape[1])


def _directions_matrix(vector: Socket) -> Doubles:
    origin = vector.origin()
    if not origin.socket.is_output or origin.node.type == "TEX_COORD":
        return np.eye(3)
    if origin.node.type != "MAPPING":
        raise Unreadable(f"a {origin.node.bl_label} node")
    turn = np.array(coordinates.matrix_of(origin))[:3, :3]
    return turn @ _directions_matrix(origin.input("Vector"))


def _turned(image: Floats, matrix: Doubles) -> Floats:
    """Each texel's light goes where it shows, so that a small sun keeps all its power."""
    if np.array_equal(matrix, np.eye(3)):
        return image
    height, width, _ = image.shape
    rows, columns = np.mgrid[0.25:height:0.5, 0.25:width:0.5]  # four points a texel
    rise, turn = np.pi * (rows / height - 0.5), 2 * np.pi * (0.5 - columns / width)
    given = np.stack([np.cos(turn) * np.cos(rise), np.sin(turn) * np.cos(rise), np.sin(rise)], -1)
    x, y, z = (given.reshape(-1, 3) @ np.linalg.pinv(matrix).T).T
    row = ((0.5 + np.arctan2(z, np.hypot(x, y)) / np.pi) * height).astype(int).clip(0, height - 1)
    column = ((0.5 - np.arctan2(y, x) / (2 * np.pi)) * width).astype(int) % width
    powers = image[rows.astype(int), columns.astype(int)] * np.cos(rise)[..., None] / 4
    sums = [np.bincount(row * width + column, p, height * width) for p in powers.reshape(-1, 3).T]
    sizes = np.cos(np.pi * ((np.arange(height) + 0.5) / height - 0.5))[:, None, None]
    return (np.stack(sums, -1).reshape(image.shape) / sizes).astype(np.float32)
