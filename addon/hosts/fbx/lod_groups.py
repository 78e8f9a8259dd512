"""Finds the LOD groups of an FBX file, which Blender's importers turn into plain Empties."""

from __future__ import annotations

import re

from .records import FbxFile, is_binary

_IN_TEXT = re.compile(rb'Model:[^"\n]*"Model::([^"\n]*)",\s*"LodGroup"')


def lod_group_names(data: bytes) -> set[str]:
    if b"LodGroup" not in data:
        return set()
    if is_binary(data):
        lists = FbxFile(data).root.all(b"Objects")
        models = (each.values() for objects in lists for each in objects.all(b"Model"))
        texts = ([each for each in model if isinstance(each, bytes)] for model in models)
        names = [each[-2].partition(b"\0")[0] for each in texts if each[1:][-1:] == [b"LodGroup"]]
    else:
        names = _IN_TEXT.findall(data)
    return {name.decode(errors="replace") for name in names}
