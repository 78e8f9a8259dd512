"""What an answer that is left to Cycles depends on, so that a change to it can be told."""

from __future__ import annotations

import functools
import hashlib
import zlib
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .....model.geometry import Doubles
from ...data.fingerprint import checksum
from ...data.journal import frozen
from ...data.shader_group import MESH_MARK
from ...layout import contents
from ..cycles.requests import Block, Constant, block_of
from .coordinates import planar
from .graph import Socket
from .layers import layer_name
from .nodes import TreeReader
from .signals import Unreadable
from .texels import is_missing

_MOVING = frozenset({"SEQUENCE", "MOVIE"})
# What an output needs of the object: its mesh, or the fields of a `Stance`.
_PLACED = ("mesh", "matrix")
_NEEDS: dict[str | tuple[str, str], tuple[str, ...]] = {
    "TEX_COORD": _PLACED,
    ("TEX_COORD", "UV"): (),
    **{("TEX_COORD", name): ("mesh",) for name in ("Generated", "Normal", "Object")},
    "NEW_GEOMETRY": _PLACED,
    ("NEW_GEOMETRY", "Backfacing"): (),
    **{("NEW_GEOMETRY", n): ("mesh",) for n in ("Pointiness", "Random Per Island", "Parametric")},
    ("OBJECT_INFO", "Location"): _PLACED,
    ("OBJECT_INFO", "Random"): ("mesh", "name"),
    ("OBJECT_INFO", "Color"): ("color",),
    ("OBJECT_INFO", "Alpha"): ("color",),
    ("OBJECT_INFO", "Object Index"): ("pass_index",),
    **dict.fromkeys(("AMBIENT_OCCLUSION", "BEVEL", "BUMP", "CAMERA", "NORMAL_MAP"), _PLACED),
    **dict.fromkeys(("TANGENT", "VECT_TRANSFORM", "WIREFRAME"), _PLACED),
}


class Query:
    """Walks the nodes that feed what a reader has used. It holds none of Blender's data."""

    def __init__(self, block: Any, reader: TreeReader) -> None:
        self.block, self.question, self._layers = block_of(block), reader.question, reader.layers
        self.needs: set[str] = set()
        self.uv_maps: set[str] = set()
        self.attributes: set[str] = set()  # of the mesh
        self.constants: set[Constant] = set()
        self.properties: set[str] = set()  # of the object, or of the scene
        self.images: set[Block] = set()
        self.missing = set(reader.missing)
        # Whether UVs go only straight into images, and whether all of those repeat.
        self.is_aligned = self.is_periodic = True
        # For each use of UVs, the rows of the Mapping node that takes them into a repeating image.
        self.tilings: list[Doubles | None] = []
        found: list[Any] = [self.question.lobe.name, reader.shaders]
        numbers: dict[Socket, int] = {}
        waiting = list(reader.sockets)
        while waiting:
            socket = waiting.pop()
            origin = socket.origin()
            self._note_uvs(socket.node, origin)
            if not origin.socket.is_output:
                found.append(_plain(getattr(origin.socket, "default_value", None)))
            elif origin in numbers:
                found.append(numbers[origin])
            else:
                numbers[origin] = len(numbers)
                found.append(self._described(origin, block))
                waiting += [Socket(origin.scope, s) for s in origin.node.inputs if s.enabled]
        if self.attributes:
            self.needs.add("mesh")
        self._digest = digest_of(found)

    def __repr__(self) -> str:
        """It is the same for all queries that have the same answers."""
        return self._digest.hex()

    def _note_uvs(self, user: Any, origin: Socket) -> None:
        node, is_image = origin.node, user.type == "TEX_IMAGE"
        if not origin.socket.is_output:
            name = "" if is_image else None
        elif (node.type, origin.socket.identifier) == ("TEX_COORD", "UV"):
            name = ""
        else:
            name = getattr(node, "uv_map", None)
        repeats = is_image and (user.projection, user.extension) == ("FLAT", "REPEAT")
        repeats = repeats and not (user.image and user.image.source == "TILED")
        if name is not None:
            self.uv_maps.add(name)
            self.is_aligned &= is_image and user.projection == "FLAT"
            self.is_periodic &= repeats
            self.tilings += [] if user.type == "MAPPING" else [None]
        elif origin.socket.is_output and node.type == "MAPPING":
            try:
                self.tilings.append(planar(origin) if repeats else None)
            except Unreadable:
                self.tilings.append(None)

    def _described(self, output: Socket, block: Any) -> list[Any]:
        node, name = output.node, output.socket.identifier
        self._note_needs(output)
        links: contents.Links = {}
        own = _own_properties(node.bl_idname) if hasattr(bpy.types, node.bl_idname) else ()
        found = [node.bl_idname, name, own and contents.of_struct(node, links, own)]
        found += [self._linked(each) for each in links.values()]
        if node.type in {"VALUE", "RGB", "NORMAL"}:
            found.append(_plain(node.outputs[0].default_value))
        elif node.type == "LIGHT_PATH" and self.question.ray:
            found.append(self.question.light_path(name))
        elif name == "Material Index":
            found.append(getattr(block, "pass_index", 0))
        elif (layer := layer_name(node)) is not None:
            found.append(value := self._layers.constant(output, self.question.bake))
            if value is None:
                self.attributes.add(layer)
            elif value:  # an attribute that a mesh lacks is 0 anyway
                self.constants.add(Constant(layer, name == "Alpha"))
        elif node.type == "ATTRIBUTE" and node.attribute_name != MESH_MARK:
            self.properties.add(node.attribute_name)
        elif node.type in {"TEX_IES", "SCRIPT"} and node.mode == "EXTERNAL":
            found.append(_file_sum(bpy.path.abspath(node.filepath, library=block.library)))
        elif node.type == "TEX_IMAGE":
            found.append(node.outputs["Alpha"].is_linked)
        if hasattr(node, "image_user") and node.image and node.image.source in _MOVING:
            found += [bpy.context.scene.frame_current, contents.of_struct(node.image_user, {})]
        return found

    def _note_needs(self, output: Socket) -> None:
        node, name = output.node, output.socket.identifier
        self.needs.update(_NEEDS.get((node.type, name), _NEEDS.get(node.type, ())))
        is_texture = node.type.startswith("TEX_") and "Vector" in node.inputs
        is_implicit = is_texture and not output.input("Vector").origin().socket.is_output
        if is_implicit and node.type != "TEX_IMAGE":
            self.needs.update(_PLACED if node.type == "TEX_ENVIRONMENT" else ["mesh"])
        if getattr(node, "projection", "") == "BOX":
            self.needs.add("mesh")
        if name == "Object" and node.type == "TEX_COORD" and node.object:
            self.needs.update(_PLACED)

    def _linked(self, block: Any) -> Any:
        if isinstance(block, bpy.types.Image):
            self.images.add(block_of(block))
            self.missing.update([block.name] if is_missing(block.original) else [])
            return image_digest(block.original)
        if isinstance(block, bpy.types.Object):
            return _plain(block.matrix_world)
        return block.as_string() if isinstance(block, bpy.types.Text) else block.name


def digest_of(values: Any) -> bytes:
    """It is the same in every session, for plain values."""
    return hashlib.blake2b(repr(values).encode(), digest_size=16).digest()


@functools.cache
def _own_properties(kind: str) -> tuple[str, ...]:
    """A node's settings, without its name, its place in the editor and the path of its file."""
    general = {*bpy.types.ShaderNode.bl_rna.properties.keys(), "filepath", "show_options"}
    return tuple(sorted({*getattr(bpy.types, kind).bl_rna.properties.keys()} - general))


def _plain(value: Any) -> Any:
    return value if value is None or isinstance(value, str) else np.array(frozen(value)).tolist()


def image_digest(image: Any) -> list[Any]:
    """It decodes no file."""
    found: list[Any] = [image.source, image.colorspace_settings.name, image.alpha_mode]
    if image.is_dirty:
        pixels = np.empty(len(image.pixels), np.float32)
        image.pixels.foreach_get(pixels)
        found += [image.size[:], checksum(pixels)]
    if image.packed_files:
        return found + [zlib.crc32(each.packed_file.data) for each in image.packed_files]
    path = bpy.path.abspath(image.filepath, library=image.library)
    for tile in image.tiles:
        row, column = divmod(tile.number - 1001, 10)
        named = path.replace("<UDIM>", str(tile.number))
        found.append(_file_sum(named.replace("<UVTILE>", f"u{column + 1}_v{row + 1}")))
        found.append(contents.of_struct(tile, {}))
    return found


def _file_sum(path: str) -> int | None:
    try:
        status = Path(path).stat()
        return _sum_of_contents(path, status.st_mtime_ns, status.st_size)
    except OSError:
        return None


@functools.lru_cache(maxsize=4096)
def _sum_of_contents(path: str, *_version: int) -> int:
    with Path(path).open("rb") as file:
        return int.from_bytes(hashlib.file_digest(file, "sha1").digest())
