"""Draco, meshopt and images, through the Python packages that wrap their makers' libraries."""

from __future__ import annotations

import importlib
import io
from collections.abc import Mapping
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import FormatError
from .container import Json


class DracoMesh(NamedTuple):
    indices: NDArray[Any]  # 3 for each triangle
    attributes: dict[int, NDArray[Any]]  # (vertices, width) by Draco's unique id


class Decoders:
    """Each method raises FormatError for data that it cannot decode."""

    def draco(self, data: bytes, accessors: Mapping[int, Json]) -> DracoMesh:
        """`accessors` describes the wanted attributes, by their unique ids."""
        draco = _package("DracoPy", "Draco compression")
        try:
            mesh = draco.decode(data)
        except (draco.FileTypeException, ValueError, TypeError) as error:
            raise FormatError(f"Its Draco data is damaged: {error}") from error
        attributes = {each["unique_id"]: each["data"] for each in mesh.attributes}
        return DracoMesh(np.ravel(mesh.faces), {key: attributes[key] for key in accessors})

    def meshopt(self, data: bytes, count: int, stride: int, mode: str, filter_name: str) -> bytes:
        meshopt = _package("meshopt", "meshopt compression")
        try:
            return meshopt.decode_gltf_buffer(data, count, stride, mode, filter_name).tobytes()
        except (ValueError, RuntimeError) as error:
            raise FormatError(f"Its meshopt data is damaged: {error}") from error

    def channels(self, data: bytes, letters: str) -> NDArray[np.uint8]:
        """Some of an image's RGBA as they are stored: (height, width, letters), top row first."""
        pillow = _package("PIL.Image", "an image", "pillow")
        try:
            with pillow.open(
                io.BytesIO(data), formats=("PNG", "JPEG", "WEBP", "AVIF", "DDS")
            ) as image:
                if letters == "A" and not image.has_transparency_data:
                    return np.full((1, 1, 1), 255, np.uint8)
                colors = image.convert("RGBA")
                return np.dstack([np.asarray(colors.getchannel(each)) for each in letters])
        except (OSError, ValueError, SyntaxError, pillow.DecompressionBombError) as error:
            raise FormatError("It is damaged, too large, or of a kind such as KTX2") from error


def _package(module: str, purpose: str, distribution: str = "") -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise FormatError(
            f"To read {purpose}, install the Python package {distribution or module}, "
            "or use a current Blender from blender.org"
        ) from None
