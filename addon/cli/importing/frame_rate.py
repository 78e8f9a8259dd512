"""The frame rate that a glTF file's clips were made at.

glTF counts in seconds, and Blender's exporters sample whole frames. At the wrong rate they would
blur a clip and cut its end off.
"""

from __future__ import annotations

from pathlib import Path

from ...hosts.gltf.container import Container

_USUAL = (24, 30, 25, 60, 50, 120)
_FALLBACK = 60
_SLACK = 0.02  # frames


def frame_rate(path: Path) -> int:
    """The first likely rate that is as dense as the keys, and ends every clip on a whole frame."""
    try:
        tracks = _tracks(path)
    except (ValueError, LookupError, TypeError, AttributeError):
        return _FALLBACK  # the importer will say what is wrong with the file
    densest = max(
        ((keys - 1) / (end - start) for start, end, keys in tracks if end > start), default=0
    )
    for rate in (round(densest), *_USUAL):
        whole = all(abs(end * rate - round(end * rate)) < _SLACK for _, end, _ in tracks)
        if whole and max(min(_USUAL), round(densest)) <= rate <= max(_USUAL):
            return rate
    return _FALLBACK


def _tracks(path: Path) -> set[tuple[float, float, int]]:
    """The first time, last time and number of keys of each animated value."""
    tree = Container.parse(path.read_bytes()).tree
    times = [
        tree["accessors"][sampler["input"]]
        for clip in tree.get("animations", ())
        for sampler in clip["samplers"]
    ]
    return {(each["min"][0], each["max"][0], each["count"]) for each in times}
