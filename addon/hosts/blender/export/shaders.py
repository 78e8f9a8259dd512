"""Adds what Blender's glTF exporter cannot read of a shader: glass, and colours that nodes make."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....model.geometry import (
    Alpha,
    Color,
    Coloring,
    Floats,
    Indices,
    Material,
    Materials,
    Mesh,
    Wrap,
)
from ....model.remarks import Remark, quoted
from ... import srgb
from ...gltf import png, textures
from ...gltf.container import Json
from ...gltf.document import Document
from ...gltf.unlit import TRANSMISSION, UNLIT
from ...gltf.unlit_colors import WHITE, channels, placement, with_alpha
from ..data import meshes, working_space
from ..read.cycles.runner import answers
from ..read.materials.filling import Filling, Use
from ..read.materials.gaps import Gap, Gaps, gap_of, geometry_of, tiled_gap
from ..read.materials.graph import tree_of
from ..read.materials.layers import Layers, named_layers
from ..read.materials.paint import Paint
from ..read.materials.surfaces import CAMERA, Quotient, Surface, SurfaceReader
from .export_meshes import ExportMesh

_STRENGTH = "KHR_materials_emissive_strength"
_TRANSFORM = "KHR_texture_transform"
_FLIP_V = np.array([(1, 0, 0), (0, -1, 1), (0, 0, 1)])  # between glTF's UVs and Blender's
_CLAMP_TO_EDGE = 33071
_SPOTS = 4096  # that a mean colour is taken from


class Written(NamedTuple):
    """A material that is to become unlit."""

    entry: Json
    material: Any
    users: list[ExportMesh]
    needs_colors: bool  # the bake of some user lacks its base colour and its glow


class _Wanted(NamedTuple):
    entry: Json
    field: str  # of a `Surface`
    uv_set: int | None  # None if no texture can hold it, so that only its mean is written
    use: Use
    transform: Json | None = None  # of the texture, if it is tiled


def complete(file: Document, materials: Sequence[Written]) -> Iterator[Remark]:
    """Change their entries. One remark names those that the file still cannot show."""
    wanted, lacking, blurred = [], set(), set()
    for each in materials:
        tree = tree_of(each.material)
        if not tree or UNLIT in each.entry.get("extensions", ()):
            continue
        layers = Layers(colors=frozenset(name for name, _ in named_layers(tree)))
        reader = SurfaceReader(each.material, layers)
        surface = reader.solid(CAMERA)
        if not each.needs_colors and _has_image(surface.emission):
            blurred.add(each.material.name)
        colors = ("base_color", "emission") if each.needs_colors else ()
        fields = {field: getattr(surface, field) for field in colors}
        if _is_opaque(each.entry):
            fields["opacity"], absorbed = reader.seen_through()
            if not _let_through(file, each.entry, fields["opacity"], absorbed, surface):
                lacking.add(each.material.name)
                del fields["opacity"]
        for field, value in fields.items():
            if isinstance(value, Quotient):
                if not (found := _as_texture(each, field, value)):
                    lacking.add(each.material.name)
                    found = _as_mean(each, field, value)
                wanted += [found] if found else []
    filling = Filling([each.use for each in wanted])
    for asked, mesh in zip(wanted, filling.meshes(answers(filling.requests())), strict=True):
        if asked.field == "opacity":
            assert mesh.materials
            _set_alpha(file, asked, mesh.materials.slots[0].alpha)
        elif asked.uv_set is None:
            _set_color(file, asked, Color(_mean(mesh, getattr(mesh, asked.field))))
        else:
            _set_color(file, asked, getattr(mesh, asked.field).slots[0])
    lacking |= {e.material.name for e in materials if e.needs_colors and _lie_apart(e.entry)}
    if lacking:
        yield Remark(
            "nodes_left_out",
            f"An unlit material cannot show all that the nodes of {quoted(sorted(lacking))} do",
            "Bake them to images on one UV map, or use Times Base Color for procedural colors",
        )
    if blurred:
        yield Remark(
            "glow_blurred",
            f"Times Base Color blurs the glow of {quoted(sorted(blurred))} over the faces",
            "Turn it off to keep the glow's texture",
        )


def _has_image(color: Paint | Quotient) -> bool:
    return bool(color.query.images if isinstance(color, Quotient) else color.picture)


def _is_opaque(entry: Json) -> bool:
    is_glass = TRANSMISSION in entry.get("extensions", ())
    return not is_glass and entry.get("alphaMode", "OPAQUE") == "OPAQUE"


def _let_through(
    file: Document, entry: Json, opacity: float | Quotient, absorbed: Paint, surface: Surface
) -> bool:
    """Open a material that the exporter wrote as opaque, if that needs no texture.

    False for glass that varies, which no texture delivers either.
    """
    if isinstance(opacity, Quotient):
        return absorbed.is_black
    if opacity == 1:
        return True
    color, factors = surface.base_color, textures.base_color_of(entry)[0]
    pbr = entry.setdefault("pbrMetallicRoughness", {})
    if isinstance(color, Paint) and color.is_plain:
        factors[:3] = working_space.to_rec709(np.array(color.tint, np.float32)).clip(0, 1).tolist()
    if absorbed.is_black:
        pbr["baseColorFactor"], entry["alphaMode"] = [*factors[:3], opacity], "BLEND"
    else:
        pbr["baseColorFactor"], pbr["metallicFactor"] = [*factors[:3], 1], 0
        _extend(file, entry, TRANSMISSION, {"transmissionFactor": 1 - opacity})
    return absorbed.is_plain


def _as_texture(written: Written, field: str, quotient: Quotient) -> _Wanted | None:
    """None unless one texture, in the square of one UV set or tiled over it, serves all users."""
    reference = textures.base_color_of(written.entry)[1]
    model = reference or written.entry.get("emissiveTexture")
    transform = placement(model)[1] if model else {}
    tiling = _FLIP_V @ textures.matrix_of(transform) @ _FLIP_V
    tiled = tiled_gap(field, quotient, tiling) if transform else None
    transform, places = transform if tiled else {}, set()
    for copy in written.users:
        corners = _slots(written, copy).repeat(_sizes(copy))
        gap = tiled or gap_of(field, 0, quotient, copy.mesh, corners)
        gap = gap._replace(is_texture=bool(reference))
        if not gap.tiles or gap.tiles.box != (0, 0, 1, 1):
            return None
        if field == "base_color" and reference and not gap.tiles.is_aligned:
            return None  # the exporter's texture repeats, and so is far sharper
        name, layers = gap.tiles.uv_map, enumerate(copy.mesh.uv_layers)
        found = (i for i, each in layers if (each.name == name if name else each.active_render))
        places.add(0 if name is None else next(found, -1))
    gaps, owner = Gaps([gap], [], {}, None), copy.objects[0]
    if len(places) > 1 or -1 in places or gaps.tell_users_apart:
        return None
    uv_set = places.pop()
    if field != "emission" and reference and placement(reference) != (uv_set, transform):
        return None
    use = Use(_blank(written, copy), gaps, owner, np.eye(4), owner.name)
    return _Wanted(written.entry, field, uv_set, use, transform)


def _as_mean(written: Written, field: str, quotient: Quotient) -> _Wanted | None:
    """Over its first user. None for an alpha, and where the exporter has found a texture."""
    base, glow = textures.base_color_of(written.entry)[1], written.entry.get("emissiveTexture")
    if field == "opacity" or (glow if field == "emission" else base):
        return None
    copy, gap = written.users[0], Gap(field, 0, quotient, None)
    mesh, owner = _blank(written, copy), copy.objects[0]
    gaps = Gaps([gap], [], {}, geometry_of(mesh, copy.mesh, _slots(written, copy), [gap]))
    use = Use(mesh, gaps, owner, np.array(owner.matrix_world), owner.name)
    return _Wanted(written.entry, field, None, use)


def _slots(written: Written, copy: ExportMesh) -> Indices:
    """For each face, 0 if it has the material and otherwise 1."""
    is_other = np.array([each != written.material for each in copy.mesh.materials], np.uint32)
    return is_other[meshes.face_slots(copy.mesh, len(is_other))]


def _sizes(copy: ExportMesh) -> NDArray[np.int32]:
    return meshes.column(copy.mesh.polygons, "loop_total", np.int32)


def _blank(written: Written, copy: ExportMesh) -> Mesh:
    slots = _slots(written, copy).repeat(_sizes(copy) - 2)
    white = Coloring((Color(np.ones((1, 3), np.float32)),) * 2, slots)
    opaque = Materials((Material(Alpha()),) * 2, slots)
    mesh = meshes.read(copy.mesh, with_normals=False)
    return replace(mesh, base_color=white, emission=white, materials=opaque)


def _mean(mesh: Mesh, coloring: Coloring) -> Floats:
    """One texel, from spots that are spread by area over the triangles of the first slot."""
    assert coloring.uvs is not None
    color, random = coloring.slots[0], np.random.default_rng(0)
    triangles = mesh.triangles[coloring.triangle_slots == 0]
    first, second, third = mesh.positions[mesh.corner_vertices[triangles.T]].astype(float)
    areas = np.linalg.norm(np.cross(second - first, third - first), axis=1) + 1e-30
    corners = coloring.uvs[random.choice(triangles, _SPOTS, p=areas / areas.sum())]
    uvs = np.einsum("ij,ijk->ik", random.dirichlet((1, 1, 1), _SPOTS), corners)
    columns, rows = (uvs * (color.width, len(color.texels) // color.width)).astype(int).T
    mean: Floats = color.texels[rows * color.width + columns].mean(axis=0, keepdims=True)
    return mean


def _set_color(file: Document, wanted: _Wanted, color: Color) -> None:
    texels = np.nan_to_num(working_space.to_rec709(color.texels), posinf=0).clip(0)
    peaks = texels.max(axis=0)
    entry = wanted.entry
    if wanted.field == "emission":
        owner, key, strength = entry, "emissiveTexture", max(float(peaks.max()), 1)
        entry["emissiveFactor"] = (peaks / strength).tolist()
        _extend(file, entry, _STRENGTH, {"emissiveStrength": strength})
    else:
        owner, key = entry.setdefault("pbrMetallicRoughness", {}), "baseColorTexture"
        alpha = textures.base_color_of(entry)[0][3]
        owner["baseColorFactor"] = [*peaks.clip(0, 1).tolist(), alpha]
    old = owner.pop(key, None)
    levels = np.rint(srgb.encode(texels / np.where(peaks > 0, peaks, 1)) * 255).astype(np.uint8)
    pixels = levels.reshape(-1, color.width, 3)[::-1]
    is_cut = wanted.field == "base_color" and entry.get("alphaMode", "OPAQUE") != "OPAQUE"
    if is_cut and (alphas := channels(file, old, "A")) is not None:
        pixels = with_alpha(pixels, alphas)
    if pixels.shape[2] == 4 or (levels != levels[0]).any():
        owner[key] = _reference(file, wanted, color.wrap, pixels)
        if old and "sampler" in (model := file.entry("textures", old["index"])):
            file.entry("textures", owner[key]["index"])["sampler"] = model["sampler"]


def _set_alpha(file: Document, wanted: _Wanted, alpha: Alpha) -> None:
    entry, (factors, reference) = wanted.entry, textures.base_color_of(wanted.entry)
    pbr = entry.setdefault("pbrMetallicRoughness", {})
    if alpha.image is not None and alpha.image.min() < 255:
        levels = channels(file, reference, "RGB")
        pixels = with_alpha(WHITE if levels is None else levels, alpha.image[::-1, :, None])
        pbr["baseColorTexture"] = _reference(file, wanted, alpha.wrap, pixels)
        entry["alphaMode"] = "BLEND"
    elif alpha.factor < 1:
        pbr["baseColorFactor"], entry["alphaMode"] = [*factors[:3], alpha.factor], "BLEND"


def _reference(
    file: Document, wanted: _Wanted, wraps: tuple[Wrap, Wrap], pixels: NDArray[np.uint8]
) -> Json:
    view = file.add_view(png.encoded(pixels))
    texture = {"source": file.add("images", {"mimeType": "image/png", "bufferView": view})}
    if Wrap.REPEAT not in wraps and not wanted.transform:
        texture["sampler"] = file.add("samplers", dict.fromkeys(("wrapS", "wrapT"), _CLAMP_TO_EDGE))
    reference: Json = {"index": file.add("textures", texture), "texCoord": wanted.uv_set}
    if wanted.transform:
        _extend(file, reference, _TRANSFORM, wanted.transform)
    return reference


def _lie_apart(entry: Json) -> bool:
    """Whether its two textures cannot be made one."""
    base, glow = textures.base_color_of(entry)[1], entry.get("emissiveTexture")
    return bool(base and glow and placement(base) != placement(glow))


def _extend(file: Document, entry: Json, name: str, values: Json) -> None:
    entry.setdefault("extensions", {})[name] = values
    if name not in file.tree.setdefault("extensionsUsed", []):
        file.tree["extensionsUsed"].append(name)
