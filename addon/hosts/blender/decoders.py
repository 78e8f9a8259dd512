"""Draco, meshopt and images, through the libraries that a running Blender ships."""

from __future__ import annotations

import ctypes
import importlib
from collections.abc import Mapping
from ctypes import c_bool, c_size_t, c_uint32, c_void_p

import numpy as np
from numpy.typing import NDArray

from .. import FormatError
from ..gltf.accessors import COMPONENTS, WIDTHS
from ..gltf.container import Json
from ..gltf.decoders import Decoders, DracoMesh

_UNSIGNED_INT = 5125
_MESHOPT_CODECS = {
    "ATTRIBUTES": "decodeVertexBuffer",
    "TRIANGLES": "decodeIndexBuffer",
    "INDICES": "decodeIndexSequence",
}
_MESHOPT_FILTERS = {
    "OCTAHEDRAL": "decodeFilterOct",
    "QUATERNION": "decodeFilterQuat",
    "EXPONENTIAL": "decodeFilterExp",
    "COLOR": "decodeFilterColor",
}
# Where the glTF add-on says that its libraries are, from the newest Blender to 4.2.
_DRACO_HOMES = (
    ("library", "bf_intern_draco_bridge", "Draco"),
    ("draco",),
    ("gltf2_io_draco_compression_extension",),
)
_MESHOPT_HOMES = (("library", "bf_intern_meshopt_bridge", "MeshOptimizer"),)


class BlenderDecoders(Decoders):
    """Some builds lack a library, and then the Python package has its turn."""

    def __init__(self) -> None:
        self.draco_library, self.meshopt_library = _library(_DRACO_HOMES), _library(_MESHOPT_HOMES)

    def draco(self, data: bytes, accessors: Mapping[int, Json]) -> DracoMesh:
        if self.draco_library is None:
            return super().draco(data, accessors)
        return decode_draco(self.draco_library, data, accessors)

    def meshopt(self, data: bytes, count: int, stride: int, mode: str, filter_name: str) -> bytes:
        if self.meshopt_library is None:
            return super().meshopt(data, count, stride, mode, filter_name)
        output, sizes = (
            ctypes.create_string_buffer(count * stride),
            (c_size_t(count), c_size_t(stride)),
        )
        if self.meshopt_library[_MESHOPT_CODECS[mode]](output, *sizes, data, c_size_t(len(data))):
            raise FormatError("Its meshopt data is damaged")
        if filter_name != "NONE":
            self.meshopt_library[_MESHOPT_FILTERS[filter_name]](output, *sizes)
        return output.raw

    def channels(self, data: bytes, letters: str) -> NDArray[np.uint8]:
        import bpy  # the command imports this module where there is no Blender too

        from .read.materials.texels import read_texels

        image = bpy.data.images.new("Vertex AO", 1, 1, is_data=True)
        try:
            image.pack(data=data, data_len=len(data))
            image.source = "FILE"
            if not image.size[0]:
                raise FormatError("It is damaged, or of a kind such as KTX2")
            weights = (tuple(float(letter == each) for each in "RGBA") for letter in letters)
            return np.dstack([read_texels(image, each)[::-1] for each in weights])
        finally:
            bpy.data.images.remove(image)


def _library(homes: tuple[tuple[str, ...], ...]) -> ctypes.CDLL | None:
    for module, *arguments in homes:
        try:
            path = importlib.import_module(f"io_scene_gltf2.io.com.{module}").dll_path(*arguments)
            return ctypes.CDLL(str(path))
        except (ImportError, OSError):
            continue
    return None


def decode_draco(library: ctypes.CDLL, data: bytes, accessors: Mapping[int, Json]) -> DracoMesh:
    library.decoderCreate.restype = c_void_p
    library.decoderGetVertexCount.restype = library.decoderGetIndexCount.restype = c_uint32
    library.decoderGetAttributeByteLength.restype = c_size_t
    for name in ("decoderDecode", "decoderReadIndices", "decoderReadAttribute"):
        getattr(library, name).restype = c_bool

    def require(succeeded: bool) -> None:
        if not succeeded:
            raise FormatError("Its Draco data is damaged")

    decoder = c_void_p(library.decoderCreate())
    try:
        require(library.decoderDecode(decoder, data, c_size_t(len(data))))
        require(library.decoderReadIndices(decoder, c_size_t(_UNSIGNED_INT)))
        mesh = DracoMesh(np.empty(library.decoderGetIndexCount(decoder), np.uint32), {})
        library.decoderCopyIndices(decoder, mesh.indices.ctypes)
        for key, accessor in accessors.items():
            component, kind = accessor["componentType"], accessor["type"]
            shape = library.decoderGetVertexCount(decoder), WIDTHS[kind]
            values = mesh.attributes[key] = np.empty(shape, COMPONENTS[component])
            require(library.decoderReadAttribute(decoder, key, c_size_t(component), kind.encode()))
            require(library.decoderGetAttributeByteLength(decoder, key) == values.nbytes)
            library.decoderCopyAttribute(decoder, key, values.ctypes)
        return mesh
    finally:
        library.decoderRelease(decoder)
