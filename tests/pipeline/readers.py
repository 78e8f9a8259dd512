"""Reads exported files with code that is neither ours nor Blender's."""

import base64
import dataclasses
import shutil
import subprocess

import numpy as np
import pytest

pygltflib = pytest.importorskip("pygltflib")

TOLERANCE = 1 / 255
_TYPES = {5121: np.uint8, 5123: np.uint16, 5125: np.uint32, 5126: np.float32}


@dataclasses.dataclass
class Primitive:
    positions: np.ndarray  # in Blender's axes
    normals: np.ndarray
    colors: list
    uvs: list
    material: object
    source: object


class Gltf:
    def __init__(self, path):
        text = path.suffix.lower() == ".gltf"
        self.tree = (pygltflib.GLTF2.load_json if text else pygltflib.GLTF2.load_binary)(str(path))
        (buffer,) = self.tree.buffers
        self.data = base64.b64decode(buffer.uri.split(",")[1]) if text else self.tree.binary_blob()
        assert len(self.data) == buffer.byteLength
        self.names = {node.name for node in self.tree.nodes}

    def view(self, index):
        view = self.tree.bufferViews[index]
        return self.data[view.byteOffset : view.byteOffset + view.byteLength]

    def values(self, index):
        accessor = self.tree.accessors[index]
        values = np.frombuffer(self.view(accessor.bufferView), _TYPES[accessor.componentType])
        values = values.reshape(accessor.count, -1)
        return values / np.iinfo(values.dtype).max if accessor.normalized else values

    def primitives(self, name):
        (node,) = (node for node in self.tree.nodes if node.name == name)
        return [self._primitive(each) for each in self.tree.meshes[node.mesh].primitives]

    def _primitive(self, source):
        given = {key: index for key, index in vars(source.attributes).items() if index is not None}
        assert not any(key.startswith("_") for key in given)

        def sets(prefix):
            count = sum(key.startswith(prefix) for key in given)
            return [self.values(given[f"{prefix}{index}"]) for index in range(count)]

        def z_up(key):
            return self.values(given[key])[:, [0, 2, 1]] * (1, -1, 1)

        material = None if source.material is None else self.tree.materials[source.material]
        return Primitive(
            z_up("POSITION"), z_up("NORMAL"), sets("COLOR_"), sets("TEXCOORD_"), material, source
        )


def assimp(path):
    """Any file as the Open Asset Import Library reads it: positions, normals and first colours."""
    if not shutil.which("assimp"):
        pytest.skip("needs the assimp program")
    converted = path.with_name("assimp.glb")
    subprocess.run(["assimp", "export", path, converted, "-fglb2"], check=True, capture_output=True)
    return Gltf(converted)


def assert_close(found, expected):
    np.testing.assert_allclose(
        found, np.broadcast_to(expected, found.shape), rtol=0, atol=TOLERANCE
    )
