"""Generated scenes. Each function replaces the open file, and selects what is to be baked."""

import math
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]  # not the add-on's, so that an earlier release can bake these too


def _clear() -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def _lattice(triangles: int) -> tuple[Doubles, Doubles]:
    """The coordinates, from 0 to 1, of a square grid with about that many triangles."""
    steps = np.linspace(0, 1, round(math.sqrt(triangles / 2)) + 1)
    u, v = np.meshgrid(steps, steps)
    return u, v


def _sheet(x: Doubles, y: Doubles, z: Doubles, smooth: bool = True) -> bpy.types.Mesh:
    index = np.arange(x.size, dtype=np.int32).reshape(x.shape)
    quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], -1).ravel()
    mesh = bpy.data.meshes.new("Sheet")
    mesh.vertices.add(x.size)
    mesh.loops.add(quads.size)
    mesh.polygons.add(quads.size // 4)
    mesh.vertices.foreach_set("co", np.stack([x, y, z], -1).astype(np.float32).ravel())
    mesh.loops.foreach_set("vertex_index", quads)
    mesh.polygons.foreach_set("loop_start", np.arange(0, quads.size, 4, dtype=np.int32))
    mesh.update(calc_edges=True)
    if not smooth:
        mesh.shade_flat()
    return mesh


def _faces(corners: Doubles) -> bpy.types.Mesh:
    """Loose faces, from (faces, corners, 3)."""
    mesh = bpy.data.meshes.new("Faces")
    faces = np.arange(corners.size // 3).reshape(corners.shape[:2])
    mesh.from_pydata(corners.reshape(-1, 3).tolist(), [], faces.tolist())
    return mesh


def see_through(alpha: float) -> bpy.types.Material:
    material = bpy.data.materials.new("See-through")
    material.node_tree.nodes["Principled BSDF"].inputs["Alpha"].default_value = alpha
    return material


def _rock(triangles: int) -> bpy.types.Mesh:
    """A lumpy ball, about 1 across."""
    u, v = _lattice(triangles)
    around, up = 2 * np.pi * u, np.pi * (v - 0.5)
    radius = 0.45 + 0.12 * np.sin(3 * around) * np.sin(4 * up)
    ring = radius * np.cos(up)
    return _sheet(ring * np.cos(around), ring * np.sin(around), radius * np.sin(up))


def _add(name: str, mesh: bpy.types.Mesh, location: Any = (0, 0, 0)) -> bpy.types.Object:
    obj = bpy.data.objects.new(name, mesh)
    obj.location = location
    bpy.context.scene.collection.objects.link(obj)
    return obj


def select_only(objects: list[bpy.types.Object]) -> list[bpy.types.Object]:
    bpy.context.view_layer.update()
    wanted = set(objects)
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in wanted)
    bpy.context.view_layer.objects.active = objects[0]
    return objects


def _spots(count: int) -> list[tuple[float, float, float]]:
    side = math.ceil(math.sqrt(count))
    return [(index % side, index // side, 0.3) for index in range(count)]


def terrain(triangles: int, smooth: bool = True) -> list[bpy.types.Object]:
    """Steep hills, of one shape at any number of triangles."""
    _clear()
    x, y = _lattice(triangles)
    z = 0.05 * np.sin(31 * x + 2 * np.sin(9 * y)) * np.sin(27 * y) + 0.01 * np.sin(90 * (x + y))
    return select_only([_add("Terrain", _sheet(x, y, z, smooth))])


def rocks(count: int, triangles: int, levels: int = 1) -> list[bpy.types.Object]:
    """`count` objects with a mesh each. With `levels`, that many in each place are LODs."""
    _clear()
    meshes = [_rock(triangles >> level) for level in range(levels)]
    endings = [f"_LOD{level}" for level in range(levels)] if levels > 1 else [""]
    objects = []
    for number, spot in enumerate(_spots(count // levels)):
        for mesh, ending in zip(meshes, endings, strict=True):
            name = f"Rock{number}{ending}"
            objects.append(_add(name, mesh.copy(), spot))
            objects[-1].data.name = name
    return select_only(objects)


def scattered(instances: int, triangles: int) -> list[bpy.types.Object]:
    """A floor to bake, under instances of one rock."""
    _clear()
    points = bpy.data.meshes.new("Points")
    points.from_pydata(_spots(instances), [], [])
    scatter = _add("Scatter", points)
    scatter.instance_type = "VERTS"
    _add("Rock", _rock(triangles)).parent = scatter
    x, y = (math.sqrt(instances) * axis - 0.5 for axis in _lattice(2 * instances))
    return select_only([_add("Floor", _sheet(x, y, np.zeros_like(x)))])


def linked(count: int, triangles: int) -> list[bpy.types.Object]:
    """Rocks that share one mesh."""
    _clear()
    mesh = _rock(triangles)
    return select_only([_add(f"Rock{i}", mesh, spot) for i, spot in enumerate(_spots(count))])


def instanced(count: int, triangles: int) -> list[bpy.types.Object]:
    """What `rocks` shows, as instances of a collection."""
    _clear()
    kit = bpy.data.collections.new("Kit")
    kit.objects.link(bpy.data.objects.new("Rock", _rock(triangles)))
    holders = [_add(f"Holder{i}", None, spot) for i, spot in enumerate(_spots(count))]
    for holder in holders:
        holder.instance_type, holder.instance_collection = "COLLECTION", kit
    return select_only(holders)


def scatter(instances: int, triangles: int) -> list[bpy.types.Object]:
    """Like `scattered`, with the rocks selected too."""
    floor = scattered(instances, triangles)
    return select_only([*floor, bpy.data.objects["Scatter"]])


def level(count: int, triangles: int, tiled: bool) -> list[bpy.types.Object]:
    """Rocks on a floor. Half of the triangles are the floor's, which is one mesh or many tiles."""
    side = round(math.sqrt(count / 2)) if tiled else 1
    each = triangles // 2 // (count - side**2)
    objects = rocks(count - side**2, each)
    size = math.ceil(math.sqrt(len(objects))) / side
    x, y = (size * axis - 0.5 for axis in _lattice(triangles // 2 // side**2))
    for tile in range(side**2):
        spot = (size * (tile % side), size * (tile // side), 0)
        objects.append(_add(f"Floor{tile}", _sheet(x, y, np.zeros_like(x)), spot))
    return select_only(objects)


def pipe(sides: int) -> list[bpy.types.Object]:
    """Long, thin faces that lie along no axis."""
    _clear()
    around, up = np.meshgrid(np.linspace(0, 2 * np.pi, sides + 1), (0, 4))
    tilted = _add("Pipe", _sheet(np.cos(around), np.sin(around), up))
    tilted.rotation_euler = (0.7, 0.7, 0)
    return select_only([tilted])


def hair(cards: int, alpha: float) -> list[bpy.types.Object]:
    """On a head of one size, so that more cards also make more layers."""
    _clear()
    roots, sides = np.random.default_rng(0).normal(size=(2, cards, 3))
    roots /= np.linalg.norm(roots, axis=1, keepdims=True)
    sides = np.cross(roots, sides)
    sides *= 0.01 / np.linalg.norm(sides, axis=1, keepdims=True)
    tips = 1.3 * roots - (0, 0, 1)
    corners = np.stack([roots - sides, roots + sides, tips + sides, tips - sides], axis=1)
    mesh = _faces(corners)
    mesh.materials.append(see_through(alpha))
    return select_only([_add("Hair", mesh)])


def stacked(count: int) -> list[bpy.types.Object]:
    """Users of one mesh, all in one place."""
    objects = linked(count, 1000)
    for obj in objects:
        obj.location = (0, 0, 0)
    return select_only(objects)


def line(triangles: int) -> list[bpy.types.Object]:
    """Triangles without area along one slanting line, over a rock."""
    objects = rocks(1, 1000)
    along = np.random.default_rng(0).uniform(-1, 1, (triangles, 3, 1))
    return select_only([*objects, _add("Line", _faces(along * (1, 1, 1)))])
