"""Light against Cycles' own bake, and what the other maps cost beside AO."""

from collections.abc import Callable
from functools import partial
from statistics import geometric_mean
from typing import Any

import bpy
import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from vertex_ao.hosts.blender.data import attributes
from vertex_ao.model.geometry import Doubles, Mesh

from . import bakers, markdown, scenes, subjects
from .markdown import table, times
from .processes import fresh
from .subjects import Subject
from .timing import median_run

LAMPS, SPOTS, TRUE_SAMPLES, RUNS = 20, 2000, 1024, 3
MAPS = ("CURVATURE", "THICKNESS", "HEIGHT", "SKY", "BENT_NORMAL", "BASE_COLOR")
PARTS: dict[str, dict[str, Any]] = {
    "Direct pass": {"map": "LIGHT", "light_pass": "DIRECT"},
    "Indirect pass": {"map": "LIGHT", "light_pass": "INDIRECT"},
    "Shadow": {"map": "SHADOW"},
}

METHOD = f"""\
Light: a sun, a sky and {LAMPS} point lamps above the floors, with 2 bounces, against Cycles'
Diffuse bake at {bakers.CYCLES_SAMPLES} samples. The surface error is the RMS difference, with both
cut off at 1, from Cycles at {3 * TRUE_SAMPLES:,} samples on those of {SPOTS:,} random spots that
are not buried. The other maps are times over that of AO, at default settings."""


class Spots:
    """Random points on a mesh, by area, without those that see the backs of faces."""

    def __init__(self, mesh: Mesh) -> None:
        random = np.random.default_rng(0)
        points = mesh.positions[mesh.corner_vertices].astype(float)
        self.tree = BVHTree.FromPolygons(points.tolist(), mesh.triangles.tolist())
        a, b, c = points[mesh.triangles].transpose(1, 0, 2)
        normals = np.cross(b - a, c - a)
        areas = np.linalg.norm(normals, axis=1)
        chosen = random.choice(len(areas), SPOTS, p=areas / areas.sum())
        corners, shares = mesh.triangles[chosen], random.dirichlet((1, 1, 1), SPOTS)
        self.size = subjects.diagonal(mesh)
        normals = normals[chosen] / areas[chosen, None]
        places = (points[corners] * shares[..., None]).sum(axis=1) + 1e-4 * self.size * normals
        shown = [self._is_exposed(*spot, random) for spot in zip(places, normals, strict=True)]
        self.corners, self.shares = corners[shown], shares[shown]
        self.places, self.normals = places[shown], normals[shown]

    def _is_exposed(self, place: Doubles, normal: Doubles, random: Any) -> bool:
        rays = random.normal(size=(16, 3))
        rays = rays / np.linalg.norm(rays, axis=1, keepdims=True) + normal
        hits = ((self.tree.ray_cast(place, ray)[1], ray) for ray in rays)
        return bool(sum(facing is not None and facing.dot(ray) > 0 for facing, ray in hits) < 2)

    def values(self, objects: list[bpy.types.Object]) -> Doubles:
        colors = np.concatenate([attributes.read(obj.data, bakers.ATTRIBUTE) for obj in objects])
        shown: Doubles = (colors[self.corners, :3] * self.shares[..., None]).sum(axis=1)
        return shown.clip(0, 1)


def add_lights(spots: Spots) -> None:
    scene, random = bpy.context.scene, np.random.default_rng(1)
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.node_tree.nodes["Background"].inputs[0].default_value = (0.2, 0.3, 0.5, 1)
    height = 0.015 * spots.size
    floors = spots.places[spots.normals[:, 2] > 0.9]
    roomy = [at for at in floors if spots.tree.ray_cast(at, (0, 0, 1), 1.5 * height)[0] is None]
    for place in [None, *roomy[:LAMPS]]:
        light = bpy.data.lights.new("Lamp", "SUN" if place is None else "POINT")
        obj = bpy.data.objects.new("Lamp", light)
        scene.collection.objects.link(obj)
        if place is None:
            light.energy, obj.rotation_euler = 2, (0.6, 0.3, 0)
        else:
            light.energy, light.shadow_soft_size = 30 * height**2, height / 10
            light.color, obj.location = random.uniform(0.4, 1, 3), np.add(place, (0, 0, height))


def _cycles(objects: list[bpy.types.Object], samples: int) -> Callable[[], object]:
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"
    scene.cycles.samples, scene.cycles.use_denoising = samples, False
    scene.cycles.max_bounces = scene.cycles.diffuse_bounces = 2
    for obj in scenes.select_only(objects):
        layers = obj.data.color_attributes
        name = bakers.ATTRIBUTE
        layers.active_color = layers.get(name) or layers.new(name, "FLOAT_COLOR", "CORNER")
    passes = {"DIRECT", "INDIRECT"}
    return partial(bpy.ops.object.bake, type="DIFFUSE", pass_filter=passes, target="VERTEX_COLORS")


def _truth(spots: Spots) -> Doubles:
    """From a tiny triangle at each spot, which no ray can hit."""
    corners = [
        Vector(place) + Vector(normal).to_track_quat("Z") @ (Vector(side) * 1e-4 * spots.size)
        for place, normal in zip(spots.places, spots.normals, strict=True)
        for side in ((1, 0, 0), (-0.5, 0.87, 0), (-0.5, -0.87, 0))
    ]
    mesh = bpy.data.meshes.new("Probes")
    mesh.from_pydata(corners, [], np.arange(len(corners)).reshape(-1, 3).tolist())
    probes = bpy.data.objects.new("Probes", mesh)
    probes.visible_diffuse = probes.visible_glossy = probes.visible_shadow = False
    bpy.context.scene.collection.objects.link(probes)
    _cycles([probes], TRUE_SAMPLES)()
    colors = attributes.read(mesh, bakers.ATTRIBUTE)[:, :3]
    truth: Doubles = colors.reshape(-1, 3, 3).mean(axis=1).clip(0, 1)
    return truth


def _light(subject: Subject) -> list[list[str]]:
    bakers.start()
    objects = subject.load()
    spots = Spots(subjects.joined(objects))
    add_lights(spots)
    parts = {
        name: median_run(RUNS, partial(bakers.ours, **settings)).seconds
        for name, settings in PARTS.items()
    }
    ours = median_run(RUNS, partial(bakers.ours, map="LIGHT")).seconds
    found = [spots.values(objects)]
    theirs = median_run(1, _cycles(objects, bakers.CYCLES_SAMPLES)).seconds
    found.append(spots.values(objects))
    truth = _truth(spots)
    errors = [f"{np.sqrt(np.mean((each - truth) ** 2)):.3f}" for each in found]
    return [
        ["Cycles", f"{theirs:.2f}", "", errors[1]],
        ["Vertex AO", f"{ours:.2f}", times(theirs / ours), errors[0]],
        *([name, f"{seconds:.2f}", "", ""] for name, seconds in parts.items()),
    ]


def _costs(subject: Subject) -> list[float]:
    bakers.start()
    cases: list[dict[str, Any]] = [{}, *({"map": name} for name in MAPS), {"pack": True}]
    ao, *others = (median_run(RUNS, partial(bakers.ours, **case), subject.load) for case in cases)
    return [each.seconds / ao.seconds for each in others]


def measure(chosen: list[Subject]) -> str:
    level = next((each for each in chosen if each.name.startswith("level")), chosen[0])
    costs = np.array([fresh(_costs, each) for each in chosen if each.triangles > 5000])
    rows = [
        ["Geometric mean", *(times(geometric_mean(each)) for each in costs.T)],
        ["Highest", *map(times, costs.max(axis=0))],
    ]
    return markdown.section(
        "Maps",
        METHOD,
        table([f"Light on {level.name}", "Seconds", "Faster", "Error"], fresh(_light, level)),
        table(["Over AO", *(f"`{name}`" for name in MAPS), "Four packed"], rows),
    )
