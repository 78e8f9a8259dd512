"""What a lamp's nodes do to its light, measured on white spheres round it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import bmesh
import bpy
import numpy as np
from mathutils import Matrix

from .....model.geometry import Doubles, Floats
from .....model.lighting import Falloff
from .probe import Probe, add_material, centres, directions
from .requests import Answer, Request
from .surfaces import take_stance

_SIDE = 256  # texels of a profile, each way
_RADII = 2.0 ** np.arange(-2, 5)
_MIDDLE = 3  # the sphere that gives the profile
_SPARSE = 8  # the others get a ray for each step of this many texels
_SMOOTHINGS = np.append(0, np.geomspace(1e-3, 1e3, 241))
_TINY = 1e-3  # the size of an area lamp


def evaluate(requests: Sequence[Request], probe: Probe) -> Iterator[tuple[Request, Answer]]:
    """Each is compared with the same lamp without nodes, which leaves only what those do."""
    spheres, plain = probe.add(_spheres()), {}
    spheres.visible_shadow = False
    for request in requests:
        light = request.block.find()
        side = _SIDE if request.is_sharp else _SIDE // _SPARSE
        obj = probe.add(_bare(light), request.stance.name)
        take_stance(obj, request.stance)
        place, turn, _ = obj.matrix_basis.decompose()
        spheres.matrix_basis = Matrix.LocRotScale(place, turn, None)
        rays = list(_rays(np.array(spheres.matrix_basis), side))
        seen = probe.trace(rays)
        key = light.type, getattr(light, "spot_size", 0), request.stance.matrix, side
        if key not in plain:
            obj.data = obj.data.copy()
            tree = obj.data.node_tree
            white = tree.nodes.new("ShaderNodeEmission").outputs[0]
            tree.links.new(white, tree.get_output_node("ALL").inputs["Surface"])
            plain[key] = probe.trace(rays)
        bpy.data.objects.remove(obj)
        yield request, _compared(seen, plain[key], side)


def _bare(light: Any) -> Any:
    """A copy with the same nodes, whose own light is white and comes from a point."""
    light = light.copy()
    values = {"color": (1, 1, 1), "energy": 1, "exposure": 0, "use_temperature": False}
    values |= {"normalize": True, "shadow_soft_size": 0, "angle": 0, "spot_blend": 0}
    values |= {"shape": "SQUARE", "size": _TINY, "spread": math.pi}
    for name in (each for each in values if hasattr(light, each)):
        setattr(light, name, values[name])
    light.cycles.use_multiple_importance_sampling = light.cycles.is_portal = False
    return light


def _spheres() -> Any:
    shape, mesh = bmesh.new(), bpy.data.meshes.new("Spheres")
    for radius in _RADII:
        bmesh.ops.create_icosphere(shape, subdivisions=4, radius=radius)
    shape.to_mesh(mesh)
    add_material(mesh, "ShaderNodeBsdfDiffuse")
    return mesh


def _rays(matrix: Doubles, side: int) -> Iterator[Doubles]:
    """Those of the profile come first, and then a few for each sphere."""
    dense = directions(centres(side)[:, None], centres(side)) @ matrix[:3, :3].T
    step = side * _SPARSE // _SIDE
    sparse = dense.reshape(side, side, 3)[::step, ::step].reshape(-1, 3)
    for radius, outward in [(_RADII[_MIDDLE], dense), *((each, sparse) for each in _RADII)]:
        yield np.hstack([matrix[:3, 3] + 0.9 * radius * outward, outward])


def _compared(seen: Floats, plain: Floats, side: int) -> Answer:
    count = side * side
    sums = [each[count:].reshape(len(_RADII), -1).sum(axis=1) for each in (seen, plain)]
    falloff, smoothing, gain = _fitted(sums[0] / np.maximum(sums[1], 1e-30))
    is_lit = plain[:count, 0] > 0
    ratios = seen[:count][is_lit] / plain[:count][is_lit] * np.float32(gain)
    profile = np.empty((count, 3), np.float32)
    profile[:] = ratios.mean(axis=0) if len(ratios) else 0
    profile[is_lit] = ratios
    return Answer(profile.reshape(side, side, 3), None, falloff, smoothing)


def _fitted(ratios: Doubles) -> tuple[Falloff, float, float]:
    """The closest law for the ratios at `_RADII`, and the gain that takes it out of the profile."""
    if not ratios[_MIDDLE] > 0:
        return Falloff.QUADRATIC, 0, 1
    powers = np.arange(len(Falloff))[:, None, None]
    laws = _RADII**powers * _RADII**2 / (_SMOOTHINGS[:, None] + _RADII**2)
    misses = np.log(np.maximum(ratios, 0.01 * ratios.max()) if ratios.min() <= 0 else ratios)
    errors = (misses - np.log(laws)).var(axis=2)
    # The simplest law wins among those that fit within the noise.
    falloff, index = np.argwhere(errors <= errors.min() + 1e-4)[0].tolist()
    return Falloff(falloff), float(_SMOOTHINGS[index]), 1 / laws[falloff, index, _MIDDLE]
