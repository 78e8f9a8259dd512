"""Embeds the textures that an FBX file links, since its links do not hold in another folder."""

from __future__ import annotations

import os
import struct
from collections.abc import Collection
from pathlib import Path

from .records import FbxFile, FbxRecord


def embed_textures(file: FbxFile, folder: Path, images: Collection[Path]) -> None:
    """`folder` is where the file lies. Only `images` are read, whatever else it names."""
    left = {os.path.realpath(path) for path in images}
    for video in (each for objects in file.root.all(b"Objects") for each in objects.all(b"Video")):
        if video.text_of(b"Content"):
            continue
        links = [
            folder / video.text_of(name).decode(errors="replace").replace("\\", "/")
            for name in (b"RelativeFilename", b"Filename", b"FileName")
        ]
        places = [*links, *(folder / link.name for link in links)]
        found = next(map(os.path.realpath, filter(os.path.isfile, places)), None)
        if found in left:
            left.remove(found)  # a file's other users find it by its name
            data = Path(found).read_bytes()
            content = FbxRecord(b"Content", 1, struct.pack("<cI", b"R", len(data)) + data)
            video.children = [
                *(each for each in video.children if each.name != b"Content"),
                content,
            ]
