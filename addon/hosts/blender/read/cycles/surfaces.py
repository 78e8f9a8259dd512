"""Materials as images: over a rectangle of UV space, or over the faces of a mesh."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from .....model.geometry import Doubles, Floats
from ...data import attribute_arrays
from .atlas import Atlas, atlas_of, unit
from .probe import BATCH, Probe, centres
from .requests import Answer, Faces, Geometry, Request, Stance, Tiles

_SIDE = 256  # texels of a tile, unless it is sharp
_SHARP_SIDE = 512  # the same for a sharp one that follows no image
_EVEN_SIDE = 16  # for a material that is the same everywhere, though maybe not from every angle
_MOST_FOR_IMAGES = 1 << 20  # texels that an image can ask of faces
_GRID = 8  # objects that may stand anywhere stand in a grid, with this many along each side
_GAP = 4e-6  # between a ray's origin and its spot, as a fraction of their coordinates
_GOLDEN = (math.sqrt(5) - 1) / 2, math.sqrt(2) - 1


class _Target(NamedTuple):
    request: Request
    shape: tuple[int, int]  # the height and the width of its image
    ray_count: int
    rays: Iterable[Doubles]
    atlas: Atlas | None = None


def evaluate(requests: Sequence[Request], probe: Probe) -> Iterator[tuple[Request, Answer]]:
    """Objects share a render until they fill a batch, so each is set up once."""
    stage = _Stage(probe)
    targets: list[_Target] = []
    for request in requests:
        targets.append(stage.target(request))
        if stage.is_full or request is requests[-1]:
            colors = probe.trace(rays for each in targets for rays in each.rays)
            ends = np.cumsum([each.ray_count for each in targets])
            for target, seen in zip(targets, np.split(colors, ends[:-1]), strict=True):
                yield target.request, _answer(target, seen)
            bpy.data.batch_remove([*stage.objects.values(), *stage.meshes])
            stage, targets = _Stage(probe), []


def take_stance(obj: Any, stance: Stance) -> None:
    obj.color, obj.pass_index = stance.color, stance.pass_index
    obj.matrix_basis = Matrix(stance.matrix) if stance.matrix else Matrix()
    for name, value in stance.properties:
        obj[name] = value


class _Stage:
    """The objects of one batch."""

    def __init__(self, probe: Probe) -> None:
        self._probe, self._load = probe, 0
        self.objects: dict[object, Any] = {}
        self.meshes: list[Any] = []
        self._matrices: dict[object, Doubles] = {}

    @property
    def is_full(self) -> bool:
        return self._load >= BATCH or len(self.objects) >= _GRID**3

    def target(self, request: Request) -> _Target:
        surface = request.surface
        if isinstance(surface, Faces):
            target = self._faces(request, surface)
        else:
            assert surface
            target = self._tiles(request, surface)
        self._load += target.ray_count
        return target

    def _faces(self, request: Request, faces: Faces) -> _Target:
        geometry, positions = faces.geometry, faces.geometry.mesh.positions.astype(float)
        # The slots of an object that needs its name share it, since no two can have that name.
        key = (geometry.digest, request.stance) if request.stance.name else request.key
        if key not in self.objects:
            self._place(key, _mesh_of(geometry), request.stance, positions)
            self._load += len(geometry.mesh.triangles)
        _dress(self.objects[key].data, request, faces.slot)
        wanted = min(math.prod(_largest(request)), _MOST_FOR_IMAGES) if request.is_sharp else 0
        atlas = atlas_of(geometry, faces.slot, min(max(faces.texels, wanted), request.most_texels))
        matrix = self._matrices[key]
        corners = (positions @ matrix[:3, :3].T + matrix[:3, 3])[atlas.triangles]
        normals = unit(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)))
        normals *= -1 if np.linalg.det(matrix) < 0 else 1
        spots = (corners * atlas.weights[..., None].astype(float)).sum(axis=1)
        spots += corners[:, 0] * (1 - atlas.weights.sum(axis=1, dtype=float, keepdims=True))
        rays = _toward(spots, normals, np.abs(corners).max(axis=(1, 2))[:, None], 0)
        return _Target(request, atlas.shape, len(rays), [rays], atlas)

    def _tiles(self, request: Request, tiles: Tiles) -> _Target:
        square = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], float)
        mesh = bpy.data.meshes.new("Tiles")
        mesh.from_pydata(square, [], [range(4)])
        uvs = square[:, :2] * tiles.box[2:] + tiles.box[:2]
        uvs = np.column_stack([uvs, np.ones(4)]) @ np.transpose(tiles.to_uvs)
        mesh.uv_layers.new(name=tiles.uv_map or "UV").uv.foreach_set("vector", uvs.ravel())
        self._place(request.key, mesh, request.stance, square)
        _dress(mesh, request, 0)
        (width, height), is_exact = _size_of(request, tiles)
        matrix, random = self._matrices[request.key], np.random.default_rng(0)

        def rays() -> Iterator[Doubles]:
            for rows in np.array_split(np.arange(height), -(-width * height * 4 // BATCH)):
                spots = np.stack(np.meshgrid(centres(width), centres(height)[rows], [0]), axis=-1)
                spots = spots.reshape(-1, 3)
                if not is_exact:
                    spots[:, :2] += random.uniform(-0.49, 0.49, (len(spots), 2)) / (width, height)
                spots = spots @ matrix[:3, :3].T + matrix[:3, 3]
                yield _toward(spots, np.array([(0.0, 0.0, 1.0)]), 1, int(rows[0]) * width)

        return _Target(request, (height, width), width * height, rays())

    def _place(self, key: object, mesh: Any, stance: Stance, positions: Doubles) -> None:
        matrix = np.array(stance.matrix) if stance.matrix else np.eye(4)
        if not stance.matrix:  # in a cell of its own, where no other surface can hide it
            cell = np.array(np.unravel_index(len(self.objects), (_GRID,) * 3)[::-1])
            scale = 1 / max(np.ptp(positions, axis=0).max(), 1e-20)
            matrix[:3] *= scale
            matrix[:3, 3] = 1.25 * cell - scale * positions.min(axis=0)
        if namesake := bpy.data.objects.get(stance.name):
            namesake.name = "Probe"
        obj = self.objects[key] = self._probe.add(mesh, stance.name)
        take_stance(obj, stance._replace(matrix=tuple(map(tuple, matrix))))
        self._matrices[key] = np.array(obj.matrix_basis)
        self.meshes.append(mesh)


def _mesh_of(geometry: Geometry) -> Any:
    source, mesh = geometry.mesh, bpy.data.meshes.new("Faces")
    mesh.vertices.add(len(source.positions))
    mesh.loops.add(len(source.corner_vertices))
    mesh.polygons.add(len(geometry.face_starts))
    mesh.vertices.foreach_set("co", source.positions.ravel())
    mesh.loops.foreach_set("vertex_index", source.corner_vertices.view(np.int32))
    mesh.polygons.foreach_set("loop_start", geometry.face_starts.view(np.int32))
    mesh.polygons.foreach_set("material_index", geometry.face_slots.view(np.int32))
    mesh.update(calc_edges=True)
    mesh.shade_smooth()
    for name, layer in geometry.attributes.items():
        attribute_arrays.add(mesh, name, *layer)
    uv_map, colors = geometry.rendered
    if uv_map in mesh.uv_layers:
        mesh.uv_layers[uv_map].active_render = True
    mesh.color_attributes.default_color_name = colors
    mesh.use_auto_texspace = False
    mesh.texspace_location, mesh.texspace_size = geometry.texture_space
    for _ in range(geometry.face_slots.max() + 1):
        mesh.materials.append(None)
    return mesh


def _dress(mesh: Any, request: Request, slot: int) -> None:
    material = request.block.find()
    material.cycles.emission_sampling = "NONE"  # which spares building a tree of lights
    if not mesh.materials:
        mesh.materials.append(None)
    mesh.materials[slot] = material
    for name, is_alpha in request.constants:
        rendered = mesh.color_attributes.default_color_name
        given = name or rendered or "Rendered"
        if given not in mesh.attributes:
            mesh.color_attributes.new(given, "FLOAT_COLOR", "POINT")
            attribute_arrays.write(mesh.attributes[given], np.zeros((len(mesh.vertices), 4)))
            mesh.color_attributes.default_color_name = rendered if name else given
        if layer := mesh.color_attributes.get(given):
            colors = attribute_arrays.read(layer)
            colors[:, 3 if is_alpha else slice(3)] = 1
            attribute_arrays.write(layer, colors)


def _largest(request: Request) -> tuple[int, int]:
    width, height = np.max([(0, 0), *(block.find().size for block in request.images)], axis=0)
    return int(width), int(height)


def _size_of(request: Request, tiles: Tiles) -> tuple[tuple[int, int], bool]:
    """The width and the height, and whether no texel is larger than one of an image."""
    if tiles.uv_map is None:
        return (_EVEN_SIDE, _EVEN_SIDE), True
    given = np.array(_largest(request)) if request.is_sharp else np.zeros(2, int)
    least = _SHARP_SIDE if request.is_sharp and not tiles.is_aligned else _SIDE
    size = np.where(given > 0, given * -(-least // given.clip(1)), least) * tiles.box[2:]
    is_exact = request.is_sharp and tiles.is_aligned and size.prod() <= request.most_texels
    while size.prod() > request.most_texels:
        size = -(-size // 2)
    return (int(size[0]), int(size[1])), bool(is_exact)


def _toward(spots: Doubles, normals: Doubles, sizes: Doubles | float, first: int) -> Doubles:
    """Rays that meet the spots from a cosine-weighted spread of angles, as diffuse light does."""
    numbers = (np.arange(len(spots)) + first + 0.5)[:, None]
    radius, turn = np.sqrt(numbers * _GOLDEN[0] % 1), 2 * np.pi * (numbers * _GOLDEN[1] % 1)
    normals = np.where(normals.any(axis=1, keepdims=True), normals, (0, 0, 1))
    across = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)]))
    aside = np.cos(turn) * across + np.sin(turn) * np.cross(normals, across)
    rise = np.sqrt(1 - radius**2).clip(0.1)
    back = rise * normals + radius * aside
    return np.hstack([spots + back * (_GAP * (sizes + np.abs(spots).max()) / rise), -back])


def _answer(target: _Target, seen: Floats) -> Answer:
    if target.request.question.lobe.is_opacity:
        seen = 1 - seen[:, :1].clip(0, 1)
    if target.atlas:
        image = np.zeros((math.prod(target.shape), seen.shape[1]), np.float32)
        image[target.atlas.texels] = seen
        return Answer(image.reshape(*target.shape, -1), target.atlas.uvs)
    surface = target.request.surface
    if (isinstance(surface, Tiles) and surface.uv_map is None) or (seen == seen[0]).all():
        return Answer(seen.mean(axis=0, dtype=float).astype(np.float32).reshape(1, 1, -1))
    return Answer(seen.reshape(*target.shape, -1))
