"""Changed copies of an input, for Blender to import in its place.

They lie in a scratch folder under their whole original path, so every link in them maps back.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import bpy


def place(scratch: Path, original: Path) -> Path:
    return scratch.joinpath(*Path(os.path.normpath(original.absolute())).parts[1:])


def write(scratch: Path, original: Path, content: bytes) -> None:
    copy = place(scratch, original)
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(content)


def relink_images(scratch: Path, folder: Path) -> None:
    """Point the images at the files that the original, which is in `folder`, would have found."""
    for image, path in missing_images():
        if path.is_relative_to(scratch):
            path = Path(folder.anchor, path.relative_to(scratch))
        if found := next(filter(os.path.isfile, [folder / path, folder / path.name]), None):
            # In 4.3 an importer's placeholder stays empty, whatever its path becomes.
            loaded, name = bpy.data.images.load(str(found)), image.name
            loaded.colorspace_settings.is_data = image.colorspace_settings.is_data
            image.user_remap(loaded)
            bpy.data.images.remove(image)
            loaded.name = name
        else:
            image.filepath = str(folder / path)


def linked_images() -> list[tuple[Any, Path]]:
    return [
        (image, Path(bpy.path.abspath(image.filepath, library=image.library)))
        for image in bpy.data.images
        if image.source == "FILE" and image.users and not image.packed_file
    ]


def missing_images() -> list[tuple[Any, Path]]:
    return [(image, path) for image, path in linked_images() if not os.path.exists(path)]  # noqa: PTH110
