"""Which of the attributes that a material names a mesh has, and which of those hold a bake."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from .....model.maps import is_intrinsic, letters_of, traits_of
from .....model.settings import Settings
from ...data import attributes, destinations, records, shader_group
from .graph import Socket


class Layers(NamedTuple):
    """Names of attributes. The empty one stands for the colour attribute that renders."""

    colors: frozenset[str] = frozenset()
    others: frozenset[str] = frozenset()  # of another type
    alphas: frozenset[str] = frozenset()  # their alpha is painted: not baked, and not all 1
    bakes: frozenset[str] = frozenset()  # their colour is baked shade or light, or soon will be

    def constant(self, output: Socket, bake: float) -> float | None:
        """What an attribute node gives everywhere, or None if that varies."""
        name = layer_name(output.node)
        if output.socket.identifier == "Alpha":
            return None if name in self.alphas else 1.0
        return None if name in self.colors | self.others else bake * (name in self.bakes)


NO_LAYERS = Layers()


def layer_name(node: Any) -> str | None:
    """The attribute of the mesh that a node reads, if it reads one."""
    if node.type == "ATTRIBUTE" and node.attribute_type == "GEOMETRY":
        return str(node.attribute_name)
    return str(node.layer_name) if node.type == "VERTEX_COLOR" else None


def named_layers(tree: Any) -> Iterator[tuple[str, bool]]:
    """Each attribute that a tree reads, and whether it reads the alpha.

    The light that Use in Material shows does not count, since no reader follows it.
    """
    waiting, seen = [tree], {None, tree}
    while waiting:
        for node in waiting.pop().nodes:
            if (name := layer_name(node)) is not None:
                yield name, node.outputs["Alpha"].is_linked
            elif node.type == "GROUP" and node.node_tree not in seen:
                seen.add(node.node_tree)
                waiting += [] if shader_group.is_unlit(node.node_tree) else [node.node_tree]


def layers_of(
    mesh: Any, stored: Any, named: Collection[tuple[str, bool]], writing: Settings | None
) -> Layers:
    """`stored` is the mesh that has the records. `writing` is a bake that may have none yet."""
    if not named:
        return NO_LAYERS
    bakes = [(each.attribute, each.settings) for each in records.records_of(stored)]
    bakes += [(destinations.target(mesh, writing).name, writing)] if writing else []
    found: dict[str, set[str]] = {field: set() for field in Layers._fields}
    for name, with_alpha in named:
        meant = name or mesh.color_attributes.default_color_name
        its_bakes = [settings for attribute, settings in bakes if attribute == meant]
        is_color = meant in mesh.color_attributes
        # The first colour attribute that a mesh gets, as from a bake, is the one that renders.
        if any(_feeds_back(each, writing) for each in its_bakes) or not (name or is_color):
            found["bakes"].add(name)
        elif meant in mesh.attributes:
            found["colors" if is_color else "others"].add(name)
        is_painted = is_color and not any("A" in letters_of(each) for each in its_bakes)
        if with_alpha and is_painted and (attributes.read(mesh, meant)[:, 3] < 1).any():
            found["alphas"].add(name)
    return Layers(*map(frozenset, found.values()))


def _feeds_back(bake: Settings, writing: Settings | None) -> bool:
    """Shade is never part of a material's colour. A baked colour is, but for that bake itself."""
    if bake is writing and is_intrinsic(bake):
        return True
    return letters_of(bake) == "RGB" and all(each.is_shade for each in traits_of(bake))
