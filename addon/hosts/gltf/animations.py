"""The nodes of a file as its animations move them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...baking.moments import moments, most_distinct
from ...model.geometry import Doubles
from . import accessors
from .container import Json
from .document import Document
from .transforms import AT_REST

_Target = tuple[int, str]  # a node and one of its properties


class _Curve(NamedTuple):
    times: Doubles
    values: Doubles  # (keys, width)
    interpolation: str
    tangents: Doubles | None = None  # (keys, 2, width): in and out

    def at(self, times: Doubles) -> Doubles:
        """Quaternions come back unnormalised, which bends only the timing between two keys."""
        places = np.interp(times, self.times, np.arange(len(self.times)))
        before = places.astype(int)
        after, t = np.minimum(before + 1, len(self.times) - 1), (places - before)[:, None]
        first, second = self.values[before], self.values[after]
        if self.interpolation == "STEP":
            return first
        if self.tangents is None:
            return first + t * (second - first)
        span = (self.times[after] - self.times[before])[:, None]
        bulge = (1 - t) * self.tangents[before, 1] - t * self.tangents[after, 0]
        curved: Doubles = (
            first + t * t * (3 - 2 * t) * (second - first) + span * t * (1 - t) * bulge
        )
        return curved


def animated_nodes(document: Document) -> set[int]:
    animations = document.tree.get("animations", ())
    return {node for each in animations for (node, _), _ in _channels(each)}


def posed_nodes(document: Document, quality: str) -> list[list[Json]]:
    """All the nodes, once for each of the moments that differ most. Empty with no animation."""
    clips = [dict(_curves(document, each)) for each in document.tree.get("animations", ())]
    clips = [clip for clip in clips if clip]
    if not clips:
        return []
    widths = {target: curve.values.shape[1] for clip in clips for target, curve in clip.items()}
    stored = {target: _stored(document, target, width) for target, width in widths.items()}
    curve_count = sum(widths.values()) * len(clips)
    poses = np.vstack([_sampled(clip, stored, curve_count) for clip in clips])
    is_length = np.repeat([path == "translation" for _, path in widths], list(widths.values()))
    ends = np.cumsum(list(widths.values()))
    found = []
    for pose in poses[most_distinct(poses, is_length, quality)]:
        nodes = list(document.tree["nodes"])
        for (node, path), values in zip(widths, np.split(pose, ends[:-1]), strict=True):
            nodes[node] = nodes[node] | {path: values.tolist()}
        found.append(nodes)
    return found


def _channels(animation: Json) -> Iterator[tuple[_Target, int]]:
    """Those that move a node or morph its mesh, with their samplers."""
    for channel in animation.get("channels", ()):
        target = channel.get("target", {})
        if "node" in target and target.get("path") in (*AT_REST, "weights"):
            yield (target["node"], target["path"]), channel["sampler"]


def _curves(document: Document, animation: Json) -> Iterator[tuple[_Target, _Curve]]:
    for target, index in _channels(animation):
        sampler = animation["samplers"][index]
        times = accessors.read_floats(document, sampler["input"]).ravel().astype(float)
        values = accessors.read_floats(document, sampler["output"]).astype(float)
        interpolation = sampler.get("interpolation", "LINEAR")
        if not len(times):
            continue
        if interpolation == "CUBICSPLINE":
            values = values.reshape(len(times), 3, -1)
            yield target, _Curve(times, values[:, 1], interpolation, values[:, ::2])
            continue
        values = values.reshape(len(times), -1)
        if target[1] == "rotation":  # a quaternion and its negative are one turn: go the short way
            flips = np.cumsum((values[1:] * values[:-1]).sum(axis=1) < 0) % 2
            values[1:] *= (1 - 2 * flips)[:, None]
        yield target, _Curve(times, values, interpolation)


def _stored(document: Document, target: _Target, width: int) -> Doubles:
    node, path = document.entry("nodes", target[0]), target[1]
    mesh = document.entry("meshes", node["mesh"]) if "mesh" in node else {}
    return np.resize(np.array(node.get(path, AT_REST.get(path, mesh.get(path, 0))), float), width)


def _sampled(
    clip: dict[_Target, _Curve], stored: dict[_Target, Doubles], curve_count: int
) -> Doubles:
    times = moments(np.concatenate([curve.times for curve in clip.values()]), curve_count)
    return np.hstack(
        [
            clip[target].at(times) if target in clip else np.tile(values, (len(times), 1))
            for target, values in stored.items()
        ]
    )
