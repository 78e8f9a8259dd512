"""Where the nodes stand, and how the skins are posed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.geometry import Doubles
from . import accessors
from .container import Json
from .document import Document, extension, reading

Z_UP = np.array([(1, 0, 0, 0), (0, 0, -1, 0), (0, 1, 0, 0), (0, 0, 0, 1)], np.float64)
AT_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


class Transforms:
    """Matrices in world space, with Z up.

    A skin's topmost joint stays where it stands, and carries the mesh. The other joints of a skin
    at rest go back to where they were bound, and take along what hangs from them.
    """

    def __init__(
        self,
        document: Document,
        nodes: list[Json],
        parents: dict[int, int | None],
        resting: Container[int],
    ) -> None:
        """`parents` lists each node after its parent, and `resting` holds indices of skins."""
        self._document, self._resting = document, resting
        self._nodes: dict[int | None, Doubles] = {None: Z_UP}
        self._skins: dict[int, Doubles] = {}
        self._inverses = _inverse_bind_matrices(document)
        local, bindings = _local_matrices(nodes), _bindings(document, self._inverses)
        for node, parent in parents.items():
            matrix = self._nodes[parent] @ local[node]
            for skin, inverse in bindings[node]:
                if skin in self._skins and skin in resting:
                    matrix = self._skins[skin] @ np.linalg.inv(inverse)
                    break
            for skin, inverse in bindings[node]:
                self._skins.setdefault(skin, matrix @ inverse)
            self._nodes[node] = matrix

    def of_node(self, index: int) -> Doubles:
        return self._nodes[index]

    def of_mesh(self, index: int) -> Doubles:
        """Where a node draws its mesh, as (instances, 4, 4)."""
        node = self._document.entry("nodes", index)
        if self._is_skinned(node):
            return self._skins[node["skin"]][None]
        stored = extension(node, "EXT_mesh_gpu_instancing").get("attributes", {})
        parts = {
            name: accessors.read_floats(self._document, stored[name.upper()])
            for name in AT_REST
            if name.upper() in stored
        }
        if not parts:
            return self._nodes[index][None]
        count = max(map(len, parts.values()))
        rest = {name: np.tile(value, (count, 1)) for name, value in AT_REST.items()}
        return self._nodes[index] @ _composed(**(rest | parts))

    def joints(self, index: int) -> Doubles | None:
        """What each joint does to a node's mesh, in the mesh's space. None if it is as stored."""
        node = self._document.entry("nodes", index)
        if not self._is_skinned(node) or (skin := node["skin"]) in self._resting:
            return None
        joints = self._document.entry("skins", skin)["joints"]
        moves = [self._nodes[j] @ m for j, m in zip(joints, self._inverses[skin], strict=False)]
        matrices: Doubles = np.linalg.pinv(self._skins[skin]) @ moves
        return None if np.allclose(matrices, np.eye(4), atol=1e-6) else matrices

    def _is_skinned(self, node: Json) -> bool:
        primitives = self._document.entry("meshes", node["mesh"]).get("primitives", ())
        weighted = ("JOINTS_0" in each["attributes"] for each in primitives)
        return node.get("skin") in self._skins and any(weighted)


def _local_matrices(nodes: list[Json]) -> Doubles:
    parts = {
        name: np.array([node.get(name, rest) for node in nodes], float).reshape(
            len(nodes), len(rest)
        )
        for name, rest in AT_REST.items()
    }
    matrices = _composed(**parts)
    for index, node in enumerate(nodes):
        if "matrix" in node:
            matrices[index] = np.reshape(node["matrix"], (4, 4)).T
    return matrices


def _composed(translation: NDArray[Any], rotation: NDArray[Any], scale: NDArray[Any]) -> Doubles:
    """A matrix for each row. Quaternions are x, y, z and w."""
    lengths = np.linalg.norm(rotation.astype(float), axis=1, keepdims=True)
    unit = rotation / np.where(lengths > 0, lengths, 1)
    axis, w = unit[:, None, :3], unit[:, None, 3:]
    twice = 2 * np.cross(axis, np.eye(3))
    turned_axes = np.eye(3) + w * twice + np.cross(axis, twice)
    matrices = np.tile(np.eye(4), (len(unit), 1, 1))
    matrices[:, :3, :3] = (turned_axes * scale[:, :, None]).transpose(0, 2, 1)
    matrices[:, :3, 3] = translation
    return matrices


def _inverse_bind_matrices(document: Document) -> list[Doubles]:
    found = []
    for index, skin in enumerate(document.tree.get("skins", ())):
        with reading(f"skin {index}"):
            matrices = np.tile(np.eye(4), (len(skin["joints"]), 1, 1))
            if "inverseBindMatrices" in skin:
                stored = accessors.read_floats(document, skin["inverseBindMatrices"])
                matrices = stored.reshape(-1, 4, 4).transpose(0, 2, 1).astype(float)
            found.append(matrices)
    return found


def _bindings(document: Document, inverses: list[Doubles]) -> dict[int, list[tuple[int, Doubles]]]:
    """For each joint, its skins and its matrix in each. One with no inverse says nothing."""
    found = defaultdict(list)
    for index, matrices in enumerate(inverses):
        joints, sound = (
            document.entry("skins", index)["joints"],
            np.abs(np.linalg.det(matrices)) > 0,
        )
        for joint, matrix, is_sound in zip(joints, matrices, sound, strict=False):
            if is_sound:
                found[joint].append((index, matrix))
    return found
