"""What a URI stands for: data inside it, or a file beside the model. Nothing is ever fetched."""

from __future__ import annotations

import base64
import re
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from .. import FormatError

OCTETS = "application/octet-stream"
_NOT_RELATIVE = re.compile(r"[a-z][a-z0-9+.-]*:|/", re.IGNORECASE)
_SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/webp": rb"RIFF....WEBP",
    "image/ktx2": rb"\xabKTX 20",
    "image/avif": rb"....ftypavi",
    "image/vnd-ms.dds": rb"DDS ",
}


class LinkError(FormatError):
    """A linked file is missing, or is not to be read."""


def is_link(uri: str | None) -> bool:
    return uri is not None and not uri.startswith("data:")


def data_uri(data: bytes | bytearray, media_type: str = OCTETS) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def image_type(data: bytes) -> str | None:
    return next((kind for kind, sign in _SIGNATURES.items() if re.match(sign, data, re.S)), None)


# What is read ends up in the output. So that a model cannot carry off the machine's other files,
# a link that leaves the model's folder counts only if it leads to just what the model describes.


def read_buffer(uri: str, folder: Path, length: int) -> bytes:
    if not is_link(uri):
        return _inline(uri)
    path, inside = _locate(uri, folder)
    if not inside and (path.suffix != ".bin" or not 0 <= path.stat().st_size - length < 4):
        raise LinkError(f"{uri} lies outside the model's folder, and is not its .bin file")
    return path.read_bytes()


def read_image(uri: str, folder: Path) -> bytes:
    if not is_link(uri):
        return _inline(uri)
    path, inside = _locate(uri, folder)
    with path.open("rb") as file:
        if not inside and not image_type(file.read(16)):
            raise LinkError(f"{uri} lies outside the model's folder, and is no glTF image")
    return path.read_bytes()


def _inline(uri: str) -> bytes:
    header, _, text = uri.partition(",")
    data = unquote_to_bytes(text)
    try:
        return base64.b64decode(data + b"==") if header.endswith(";base64") else data
    except ValueError as error:
        raise FormatError(f"The data inside a URI is damaged: {error}") from None


def _locate(uri: str, folder: Path) -> tuple[Path, bool]:
    """The file, and whether it is inside the folder."""
    name = unquote(uri).replace("\\", "/")
    if _NOT_RELATIVE.match(name):
        raise LinkError(f"{uri} is not read, since it is no path relative to the model")
    if not (folder / name).is_file():
        raise LinkError(f"The linked file {name} is missing")
    path = (folder / name).resolve()
    return path, path.is_relative_to(folder.resolve())
