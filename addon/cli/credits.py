"""A model's copyright and licence, as text that a conversion carries between formats."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ..hosts.fbx.records import FbxFile, FbxRecord, is_binary
from ..hosts.gltf.container import Container
from ..hosts.ply.colors import MARK
from ..hosts.ply.file import PlyFile
from ..hosts.ply.header import Header
from .tasks import GLTF

CREDIT_WORDS = re.compile(
    r"copyright|©|\(c\)|licen[cs]|author|credit|creator|\brights\b|\bCC[- ]?(BY|0)"
    r"|creative ?commons|public domain|courtesy|(made|model+ed|designed|scanned|created) by",
    re.IGNORECASE,
)
_OBJ_HEAD = re.compile(r"(\s*(#|mtllib).*)*")
_FBX_FIELDS = ("Title", "Subject", "Author", "Keywords", "Comment")
_STL_HEAD_BYTES = 80


def read_credits(data: bytes, ending: str) -> str:
    """Empty where the file says nothing of the kind."""
    lines: Iterable[str] = ()
    if ending in GLTF:
        lines = _from_gltf(Container.parse(data).tree)
    elif ending == ".fbx":
        lines = _from_fbx(data)
    elif ending == ".ply":
        lines = _if_credits([each for each in Header(data).comments if not each.startswith(MARK)])
    elif ending == ".obj" and (head := _OBJ_HEAD.match(_text(data))):
        lines = _if_credits(re.findall(r"^\s*#+(.*)", head[0], re.MULTILINE))
    elif ending == ".stl":
        lines = _if_credits([re.split(r"[\0\r\n]", _text(data[:_STL_HEAD_BYTES]))[0]])
    return "\n".join(filter(None, map(str.strip, lines)))


def with_credits(data: bytes, ending: str, credits: str) -> bytes:
    """A file that Blender exported, with the text in its format's place for it."""
    encoded = credits.encode(errors="replace")
    if ending == ".ply":
        return PlyFile(data).with_comments(encoded.splitlines())
    if ending == ".fbx":
        file = FbxFile(data)
        for record in _fbx_metadata(file):
            others = [each for each in record.children if each.name != b"Comment"]
            record.children = [*others, FbxRecord.of(b"Comment", encoded)]
        return file.to_bytes()
    container = Container.parse(data)
    container.tree["asset"]["copyright"] = credits
    return container.as_binary() if ending == ".glb" else container.as_text()


def _from_gltf(tree: dict[str, Any]) -> Iterator[str]:
    yield str(tree["asset"].get("copyright", ""))
    yield from _fields("", tree["asset"].get("extras"))
    yield from _fields("", tree.get("extensions", {}).get("KHR_xmp_json_ld"))


def _fields(name: str, value: Any) -> Iterator[str]:
    """Each string in some JSON, after the nearest name that is no keyword of JSON-LD."""
    if isinstance(value, str):
        yield f"{name}: {value}" if name else value
    elif isinstance(value, list):
        for each in value:
            yield from _fields(name, each)
    elif isinstance(value, dict):
        for key, each in value.items():
            if key not in ("@context", "@type", "@language", "@id"):
                yield from _fields(name if key.startswith(("@", "rdf:")) else key, each)


def _from_fbx(data: bytes) -> Iterator[str]:
    if is_binary(data):
        records = _fbx_metadata(FbxFile(data))
        fields = [(n, each.text_of(n.encode())) for each in records for n in _FBX_FIELDS]
    else:
        block = re.search(rb'MetaData:\s*\{(("[^"]*"|[^"}])*)', data)
        found = re.findall(rb'(\w+):\s*"([^"]*)"', block[1]) if block else []
        fields = [(name.decode(), value) for name, value in found if name.decode() in _FBX_FIELDS]
    for name, value in fields:
        if value:
            yield _text(value) if name == "Comment" else f"{name}: {_text(value)}"


def _fbx_metadata(file: FbxFile) -> list[FbxRecord]:
    parents = [*file.root.all(b"FBXHeaderExtension"), *file.root.all(b"Objects")]
    return [each for p in parents for info in p.all(b"SceneInfo") for each in info.all(b"MetaData")]


def _if_credits(comments: list[str]) -> list[str]:
    """Comments mostly name the exporter. If one is a credit, the others may continue it."""
    return comments if any(map(CREDIT_WORDS.search, comments)) else []


def _text(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace")
