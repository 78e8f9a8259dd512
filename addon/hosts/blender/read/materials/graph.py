"""Follows links upstream through reroutes, muted nodes, node groups and our own wiring."""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy

from ...data import wiring


def tree_of(block: Any) -> Any:
    """The nodes of a material, a world or a lamp, if they count."""
    return block.node_tree if bpy.app.version >= (5, 0) or block.use_nodes else None


class Socket(NamedTuple):
    """A socket, and the use of the node tree that it is in."""

    scope: TreeUse
    socket: Any

    @property
    def node(self) -> Any:
        return self.socket.node

    def input(self, key: int | str) -> Socket:
        """An input of the same node."""
        return Socket(self.scope, self.node.inputs[key])

    def origin(self) -> Socket:
        """The output that feeds this input, or else the input whose own value counts."""
        current = self
        while output := current.scope.feeds.get(current.socket):
            upstream = current.scope.behind(output)
            if upstream is None:
                return current if output.node.mute else Socket(current.scope, output)
            current = upstream
        return current


class TreeUse:
    """A material's node tree, or a group's tree as one group node uses it."""

    def __init__(self, tree: Any, caller: Socket | None = None) -> None:
        self.caller = caller
        self._groups: dict[Any, TreeUse] = {}
        # `NodeSocket.links` scans the whole tree each time.
        self.feeds = {
            link.to_socket: link.from_socket
            for link in tree.links
            if link.is_valid and not link.is_muted
        }

    def behind(self, output: Any) -> Socket | None:
        """The input that an output merely passes on, if there is one."""
        node = output.node
        if node.mute:
            passed = (link.from_socket for link in node.internal_links if link.to_socket == output)
            return next((Socket(self, socket) for socket in passed), None)
        if wiring.shades(node):
            mixed = (s for s in node.inputs if s.enabled and s.type in {"RGBA", "SHADER"})
            return Socket(self, next(mixed))
        if node.type == "REROUTE":
            return Socket(self, node.inputs[0])
        if node.type == "GROUP_INPUT" and self.caller:
            return _matching_input(output, self.caller.scope, self.caller.node)
        if node.type == "GROUP" and node.node_tree:
            for inner in node.node_tree.nodes:
                if inner.type == "GROUP_OUTPUT" and inner.is_active_output:
                    if node not in self._groups:
                        self._groups[node] = TreeUse(node.node_tree, Socket(self, output))
                    return _matching_input(output, self._groups[node], inner)
        return None


def _matching_input(output: Any, scope: TreeUse, node: Any) -> Socket | None:
    """The input of `node` on the other side of a group's boundary."""
    matches = (socket for socket in node.inputs if socket.identifier == output.identifier)
    return next((Socket(scope, socket) for socket in matches), None)
