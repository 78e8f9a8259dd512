"""Reads the lamps and the world as Cycles takes them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, MutableMapping
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....model.errors import BakeError
from ....model.geometry import Color, Doubles, Floats, Wrap
from ....model.lighting import Lamp, LampKind, Lighting
from ....model.maps import is_light
from ....model.remarks import Remarks
from ....model.settings import Settings
from ..data import id_properties
from ..data.fingerprint import checksum
from ..data.roles import role_of
from ..data.view_layer import layer_objects
from ..layout.pairing import View
from ..select import occluders
from ..select.plan import may_instance
from .cycles import worlds
from .cycles.requests import Answer, Request, Stance
from .linking import Chain, Links, links_sum
from .materials.filling import request_of
from .materials.gaps import stance_of
from .materials.graph import tree_of
from .materials.lobes import Lobe, Question
from .materials.nodes import TreeReader
from .materials.paint import UNKNOWN, Paint
from .materials.queries import Query
from .materials.reader import missing_image, tinted
from .materials.texels import read_colors
from .shapes import matrix_of
from .staging import staged_if_needed


class _Shining(NamedTuple):
    lamp: Lamp  # without what is left to Cycles
    chain: Chain
    request: Request | None


class Lights:
    """Reading them never starts Cycles. It holds Blender references.

    `images` are those that have been read before, by session_uid.
    """

    def __init__(
        self,
        view: View,
        settings: Settings,
        notes: Remarks,
        images: MutableMapping[int, Floats] | None = None,
    ) -> None:
        self._notes, self._images = notes, {} if images is None else images
        self._glows: dict[Any, Paint | Query] = {}
        lamps = (self._shining(chain, matrix) for chain, matrix in _lamp_objects(view, settings))
        self._lamps = [s for s in lamps if np.isfinite([*s.lamp.matrix.flat, *s.lamp.color]).all()]
        self._world = self._read_world(settings.light_world) if is_light(settings) else None

    @property
    def emitters(self) -> list[Chain]:
        return [each.chain for each in self._lamps]

    def requests(self) -> list[Request]:
        found = (self._world, *(each.request for each in self._lamps))
        return [each for each in found if isinstance(each, Request)]

    def checksums(self) -> tuple[int, int]:
        """Of the lamps and of the world. A lamp's copy counts as it does, and in any order."""
        total, world = 0, checksum(self._world.texels) if isinstance(self._world, Color) else 0
        world += int.from_bytes(self._world.key[:4]) if isinstance(self._world, Request) else 0
        for lamp, chain, request in self._lamps:
            numbers = [*lamp.matrix.flat, *lamp.color, lamp.radius, lamp.angle, lamp.blend]
            numbers += [lamp.solid, lamp.shadowless, lamp.kind]
            more = links_sum(chain) + (int.from_bytes(request.key[:4]) if request else 0)
            total += checksum(np.round(numbers, 3) + 0.0) ^ more
        return total, world

    def lighting(self, answers: Mapping[bytes, Answer], links: Links) -> Lighting:
        lamps = [
            replace(
                _with_nodes(lamp, answers[request.key]) if request else lamp,
                links=links.of_emitter(chain),
            )
            for lamp, chain, request in self._lamps
        ]
        world = _map(answers[self._world.key]) if isinstance(self._world, Request) else self._world
        return Lighting(lamps, world, _cameras())

    def _glow(self, block: Any, ray: str | None, without_nodes: Paint) -> Paint | Query:
        """Only a world's can be read with an image."""
        if block not in self._glows:
            reader, tree = TreeReader(Question(Lobe.EMISSION, ray)), tree_of(block)
            paint = ((tree and reader.read(tree)) or without_nodes).over(1.0)
            is_mapped = paint.picture and (paint.picture.at or block.id_type != "WORLD")
            glow = Query(block, reader) if paint is UNKNOWN or is_mapped else paint
            for name in sorted((glow if isinstance(glow, Query) else reader).missing):
                self._notes.add(missing_image(name))
            self._glows[block] = glow
        return self._glows[block]

    def _shining(self, chain: Chain, matrix: Doubles) -> _Shining:
        obj, light = chain[0], chain[0].data
        glow = self._glow(light, None, Paint())
        if isinstance(glow, Paint):
            return _Shining(_lamp(light, matrix, glow.tint), chain, None)
        stance = stance_of([glow], obj, matrix, obj.name)
        is_aimed = bool(glow.uv_maps or "mesh" in glow.needs)
        if is_aimed and not stance.matrix:  # a scale stretches what the nodes project
            scale = np.diag([*np.linalg.norm(matrix[:3, :3], axis=0).round(3), 1])
            stance = stance._replace(matrix=tuple(map(tuple, scale.tolist())))
        cone = getattr(light, "spot_size", 0) if is_aimed else 0
        request = request_of(glow, stance, light.type, cone)._replace(is_sharp=is_aimed)
        return _Shining(_lamp(light, matrix, Paint().tint), chain, request)

    def _read_world(self, name: str) -> Color | Request | None:
        if name and name not in bpy.data.worlds:
            raise BakeError(f'There is no world "{name}" to take the light from')
        shown = bpy.context.view_layer.world_override or bpy.context.scene.world
        world = bpy.data.worlds[name] if name else shown
        if world is None:
            return None
        if not (id_properties.read(world, "cycles_visibility") or {}).get("diffuse", True):
            return None
        glow = self._glow(world, Question(Lobe.EMISSION).ray, Paint(tint=tuple(world.color)))
        if isinstance(glow, Query):
            return request_of(glow, Stance(), "world")
        image = np.ones((1, 1, 3), np.float32)
        if glow.picture:
            if (uid := glow.picture.image.session_uid) not in self._images:
                self._images[uid] = read_colors(glow.picture.image, worlds.WIDTH)
            image = self._images[uid]
        return tinted(image, glow.tint, (Wrap.REPEAT, Wrap.REPEAT))


def _lamp_objects(view: View, settings: Settings) -> Iterator[tuple[Chain, Doubles]]:
    pool = view.visible & view.rendered
    if name := settings.light_collection:  # in which a lamp's own switch for renders still counts
        members = occluders.members_of(view, name, "to take the lamps from")
        pool = {obj for obj in members if not view.layout.visibility.flags(obj)[1]}
    owners = {obj for obj in pool if obj.type == "LIGHT" or may_instance(obj)}
    withheld = occluders.Withheld(view, lit=True)
    found = []
    with staged_if_needed(owners, settings.pose):
        for each in bpy.context.evaluated_depsgraph_get().object_instances if owners else ():
            if each.object.type == "LIGHT":
                obj, owner = each.object.original, (each.parent or each.object).original
                if owner in owners and obj not in withheld.inside(owner):
                    found.append(((obj, owner), matrix_of(each)))
    return ((c, at) for c, at in found if c[0].visible_diffuse and role_of(c[0]) != "IGNORE")


def _cameras() -> Doubles:
    """They only steer Add Detail, so moving one outdates no bake."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    cameras = (obj.evaluated_get(depsgraph) for obj in layer_objects() if obj.type == "CAMERA")
    return np.array([matrix_of(each)[:3, 3] for each in cameras]).reshape(-1, 3)


def _lamp(light: Any, matrix: Doubles, tint: tuple[float, ...]) -> Lamp:
    color = np.array(light.color) * light.energy * 2 ** getattr(light, "exposure", 0)
    if getattr(light, "use_temperature", False):
        color *= light.temperature_color
    color *= tint
    more: dict[str, Any] = {"shadowless": not light.use_shadow}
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
        color *= not (id_properties.read(light, "cycles") or {}).get("is_portal")
    else:
        kind, area = LampKind[light.type], 4 * math.pi * light.shadow_soft_size**2 or 4
        more |= {"radius": light.shadow_soft_size, "solid": not light.use_soft_falloff}
        if light.type == "SPOT":
            more |= {"angle": light.spot_size, "blend": light.spot_blend}
    if not getattr(light, "normalize", True):  # new in Blender 4.5, like exposure and temperature
        color *= area or 1
    return Lamp(kind, matrix, tuple(color.tolist()), **more)


def _with_nodes(lamp: Lamp, answer: Answer) -> Lamp:
    texels = answer.image.reshape(-1, 3)
    mean = texels.mean(axis=0, dtype=float)
    lamp = replace(lamp, falloff=answer.falloff, smoothing=answer.smoothing)
    if lamp.kind is LampKind.SUN or np.allclose(texels, mean, rtol=0.01, atol=0):
        return replace(lamp, color=tuple((mean * lamp.color).tolist()))
    return replace(lamp, profile=_map(answer))


def _map(answer: Answer) -> Color:
    return Color(answer.image.reshape(-1, 3), answer.image.shape[1])
