"""What is asked of Cycles and what it answers, as plain data that goes between the processes."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
from numpy.typing import NDArray

from .....model.geometry import Floats, Indices, Mesh
from .....model.lighting import Falloff
from ..materials.lobes import Question

_COLLECTIONS = {"MATERIAL": "materials", "WORLD": "worlds", "LIGHT": "lights", "IMAGE": "images"}


class Block(NamedTuple):
    """The name of a data-block, which is the same in both processes."""

    collection: str
    name: str
    library: str

    def find(self) -> Any:
        blocks = getattr(bpy.data, self.collection)
        if self.library:
            return next((b for b in blocks if b.name == self.name and block_of(b) == self), None)
        return blocks[self.name, None]


def block_of(block: Any) -> Block:
    block = block.original
    path = os.path.realpath(bpy.path.abspath(block.library.filepath)) if block.library else ""
    return Block(_COLLECTIONS[block.id_type], block.name, path)


class Stance(NamedTuple):
    """What nodes can ask of an object. A field that they do not ask for has its default."""

    matrix: tuple[tuple[float, ...], ...] | None = None
    name: str = ""  # which seeds Object Info's Random
    color: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    pass_index: int = 0
    properties: tuple[tuple[str, Any], ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Geometry:
    """A mesh with all that its nodes read."""

    mesh: Mesh
    face_starts: Indices
    face_slots: Indices
    attributes: dict[str, tuple[str, str, NDArray[Any]]]  # the type, the domain and the values
    rendered: tuple[str, str]  # the names of the UV map and of the colour attribute
    texture_space: tuple[tuple[float, ...], ...]  # its location and its size
    digest: bytes

    def __repr__(self) -> str:
        return self.digest.hex()


class Tiles(NamedTuple):
    """A rectangle of UV space, for nodes that read nothing else of a mesh."""

    uv_map: str | None  # None if they do not read that either
    box: tuple[int, int, int, int]  # the lowest u and v, the width and the height
    is_aligned: bool  # the UVs go straight into images, so that texels can match theirs
    # The rows that turn (x, y, 1) in the box into UVs, if it is in the space of a tiled image.
    to_uvs: tuple[tuple[float, ...], ...] = ((1, 0, 0), (0, 1, 0))


class Faces(NamedTuple):
    """The faces of one material slot."""

    geometry: Geometry
    slot: int
    texels: int  # as many as their area calls for


class Constant(NamedTuple):
    """The colour or the alpha of an attribute, which is to read as 1."""

    attribute: str  # empty for the one that renders
    is_alpha: bool


class Request(NamedTuple):
    block: Block  # a material, a world or a lamp
    question: Question
    key: bytes  # the same for all requests that have the same answer
    constants: frozenset[Constant] = frozenset()
    images: frozenset[Block] = frozenset()
    stance: Stance = Stance()
    surface: Tiles | Faces | None = None  # for a material
    is_sharp: bool = False  # it follows the resolution of the images
    most_texels: int = 0


class Answer(NamedTuple):
    image: Floats  # (height, width, 3), or with one channel for an opacity
    uvs: Floats | None = None  # for `Faces`: the place in the image of each of their corners
    falloff: Falloff = Falloff.QUADRATIC  # these two are for a lamp
    smoothing: float = 0


class Order(NamedTuple):
    """All that the second process is given besides the data-blocks."""

    requests: list[Request]
    unsaved: dict[Block, Floats]  # the pixels of images that have been painted on
    frame: int
    working_space: str
