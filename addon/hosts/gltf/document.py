"""A glTF file in memory: its entries, the bytes that they point to, and room to append more."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path

from ...model.remarks import Remark
from .. import FormatError
from . import links
from .container import Container, Json
from .decoders import Decoders

_MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
# The strides that each mode and filter allow. The meshopt library does not check them.
_MESHOPT_STRIDES = {
    ("TRIANGLES", "NONE"): (2, 4),
    ("INDICES", "NONE"): (2, 4),
    ("ATTRIBUTES", "NONE"): range(4, 257, 4),
    ("ATTRIBUTES", "EXPONENTIAL"): range(4, 257, 4),
    ("ATTRIBUTES", "OCTAHEDRAL"): (4, 8),
    ("ATTRIBUTES", "COLOR"): (4, 8),
    ("ATTRIBUTES", "QUATERNION"): (8,),
}
_BEST_MESHOPT_RATIO = 1100  # a run of equal vertices shrinks 1,024 times


def extension(entry: Json, *names: str) -> Json:
    """The first of these extensions that the entry has, or an empty one."""
    present = entry.get("extensions") or {}
    return next((present[name] for name in names if name in present), {})


def whole_number(entry: Json, key: str, default: int | None = None) -> int:
    value = entry[key] if default is None else entry.get(key, default)
    if not isinstance(value, int | float) or not 0 <= value < 2**53 or value % 1 != 0:
        raise FormatError(f'"{key}" must be a whole number, not {value!r:.40}')
    return int(value)


def _uris(value: object) -> Iterator[str]:
    pending = [value]
    for each in pending:
        if isinstance(each, list):
            pending += each
        elif isinstance(each, dict):
            pending += each.values()
            if isinstance(each.get("uri"), str):
                yield each["uri"]


@contextlib.contextmanager
def reading(what: str) -> Iterator[None]:
    """Blames JSON of the wrong shape on the entry that is being read."""
    try:
        yield
    except FormatError:
        raise
    except KeyError as error:
        raise FormatError(f"The file is damaged: {what} lacks {error}") from error
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
        raise FormatError(f"The file is damaged: {what} holds a wrong value ({error})") from error


class Document:
    def __init__(self, path: Path, decoders: Decoders, *, binary: bool, keep_links: bool) -> None:
        """`binary` and `keep_links` say how it will be written, and so where new data goes."""
        self._container = Container.parse(path.read_bytes())
        self._folder, self._binary, self._keep_links = path.parent, binary, keep_links
        self.tree, self.decoders = self._container.tree, decoders
        self.warnings: list[Remark] = []
        self._buffers: dict[int, bytearray] = {}
        self._changed: set[int] = set()
        self._decoded: dict[int, bytes] = {}
        self._chunk_holds_first = False
        with reading("the first buffer"):
            if self.tree.get("buffers"):
                self._place_first_buffer()
        # This buffer takes new data. It is the one that is or was a GLB's chunk, or else a new one.
        self._tail = 0 if self._chunk_holds_first or self._buffers else None

    def _place_first_buffer(self) -> None:
        """Only the first buffer can be a GLB's chunk."""
        uri, chunk = self.entry("buffers", 0).get("uri"), self._container.chunk
        if uri is None and chunk is not None:
            self._buffers[0] = chunk
            self._changed.add(0)
            self._chunk_holds_first = self._binary
        elif uri is not None and not self._keep_links and not chunk:
            self._chunk_holds_first = self._binary

    def entry(self, kind: str, index: object) -> Json:
        entries = self.tree.get(kind, ())
        if not isinstance(index, int | float) or not 0 <= index < len(entries) or index % 1:
            raise FormatError(f'The file refers to entry {index!r:.40} of "{kind}", which it lacks')
        return entries[int(index)]

    def view(self, index: int) -> memoryview:
        """A buffer view's bytes, decompressed."""
        view = self.entry("bufferViews", index)
        if not (packed := extension(view, *_MESHOPT)):
            return self._span(view)
        if index not in self._decoded:
            data = bytes(self._span(packed))
            count, stride = whole_number(packed, "count"), whole_number(packed, "byteStride")
            filter_name = packed.get("filter", "NONE")
            if stride not in _MESHOPT_STRIDES.get((packed["mode"], filter_name), ()) or (
                packed["mode"] == "TRIANGLES" and count % 3
            ):
                raise FormatError(f"Buffer view {index} has a layout that meshopt does not allow")
            if count * stride > _BEST_MESHOPT_RATIO * len(data):
                raise FormatError(f"Buffer view {index} claims {count:,} items, more than it holds")
            self._decoded[index] = self.decoders.meshopt(
                data, count, stride, packed["mode"], filter_name
            )
        return memoryview(self._decoded[index])

    @property
    def buffer_bytes(self) -> int:
        return sum(whole_number(each, "byteLength") for each in self.tree.get("buffers", ()))

    def image(self, index: int) -> bytes:
        image = self.entry("images", index)
        if "bufferView" in image:
            return bytes(self.view(image["bufferView"]))
        return links.read_image(image["uri"], self._folder)

    def _span(self, view: Json) -> memoryview:
        start, length = whole_number(view, "byteOffset", 0), whole_number(view, "byteLength")
        data = self._buffer(whole_number(view, "buffer"))
        if start + length > len(data):
            raise FormatError(
                f"Buffer {view['buffer']} is cut off: it has {len(data):,} bytes, "
                f"and a view ends at {start + length:,}"
            )
        return memoryview(data)[start : start + length]

    def _buffer(self, index: int) -> bytearray:
        if index not in self._buffers:
            buffer = self.entry("buffers", index)
            if "uri" not in buffer:
                raise FormatError(f"Buffer {index} has no data")
            length = whole_number(buffer, "byteLength")
            self._buffers[index] = bytearray(links.read_buffer(buffer["uri"], self._folder, length))
        return self._buffers[index]

    def add(self, kind: str, entry: Json) -> int:
        """Append to one of the top-level lists, and return the index."""
        self.tree.setdefault(kind, []).append(entry)
        return len(self.tree[kind]) - 1

    def add_view(self, data: bytes) -> int:
        if self._tail is None:
            self._tail = self.add("buffers", {"byteLength": 0})
            self._buffers[self._tail] = bytearray()
        buffer = self._buffer(self._tail)
        buffer += bytes(-len(buffer) % 4)
        view = {"buffer": self._tail, "byteOffset": len(buffer), "byteLength": len(data)}
        buffer += data + bytes(-len(data) % 4)
        self.entry("buffers", self._tail)["byteLength"] = len(buffer)
        self._changed.add(self._tail)
        return self.add("bufferViews", view)

    def overwrite_view(self, index: int, data: bytes) -> bool:
        """False, with nothing changed, unless the view is as long, plain and in this very file."""
        view = self.entry("bufferViews", index)
        if view["byteLength"] != len(data) or not self._is_writable(view):
            return False
        self._span(view)[:] = data
        self._changed.add(view["buffer"])
        return True

    def _is_writable(self, view: Json) -> bool:
        linked = links.is_link(self.entry("buffers", view["buffer"]).get("uri"))
        return "extensions" not in view and not (linked and self._keep_links)

    def _spans(self) -> Iterator[tuple[int, list[tuple[int, int, Json]]]]:
        """For each buffer, the start, the index and the entry of what lies in it, in that order."""
        views = self.tree.get("bufferViews", ())
        spans = [
            (whole_number(span, "buffer"), whole_number(span, "byteOffset", 0), index, span)
            for index, view in enumerate(views)
            for span in filter(None, (view, extension(view, *_MESHOPT)))
        ]
        spans.sort(key=lambda each: each[:3])
        for buffer, group in itertools.groupby(spans, lambda each: each[0]):
            yield buffer, [each[1:] for each in group]

    def replaceable_views(self) -> set[int]:
        """Those that are plain, in this very file, and overlap no other."""
        found = set()
        for _, spans in self._spans():
            reached, following = 0, [start for start, _, _ in spans[1:]]
            for (start, index, span), limit in zip(spans, [*following, 2**53], strict=True):
                end = start + whole_number(span, "byteLength")
                is_alone = reached <= start and end <= limit
                if is_alone and self._is_writable(self.entry("bufferViews", index)):
                    found.add(index)
                reached = max(reached, end)
        return found

    def replace_views(self, contents: Mapping[int, bytes]) -> None:
        """Give replaceable views new data of any length. What follows them moves along."""
        for buffer, spans in self._spans():
            if not any(index in contents for _, index, _ in spans):
                continue
            old, new, copied = self._buffer(buffer), bytearray(), 0
            for start, index, span in spans:
                if index in contents:
                    new += old[copied:start]
                    new += bytes(-len(new) % 4)
                    copied = start + whole_number(span, "byteLength")
                    span.update(byteOffset=len(new), byteLength=len(contents[index]))
                    new += contents[index]
                    new += bytes((copied - len(new)) % 4)  # what follows keeps its alignment
                elif len(new) != copied:
                    span["byteOffset"] = start + len(new) - copied
            self._buffers[buffer] = new + old[copied:]
            self.entry("buffers", buffer)["byteLength"] = len(self._buffers[buffer])
            self._changed.add(buffer)

    def to_bytes(self) -> bytes:
        """The finished file. The document is of no further use."""
        if not self._keep_links:
            self._embed_links()
        for index in self._changed - ({0} if self._chunk_holds_first else set()):
            self.entry("buffers", index)["uri"] = links.data_uri(self._buffers[index])
        if self._chunk_holds_first:
            self._container.chunk = self._buffer(0)
            self.entry("buffers", 0).pop("uri", None)
        if self._binary:
            return self._container.as_binary()
        if self._container.other_chunks:
            raise FormatError("It has chunks of an extension, which only a .glb file can keep")
        return self._container.as_text()

    def _embed_links(self) -> None:
        for kind, embed in (("buffers", self._embed_buffer), ("images", self._embed_image)):
            for index, entry in enumerate(self.tree.get(kind, ())):
                with reading(f'entry {index} of "{kind}"'):
                    try:
                        if links.is_link(entry.get("uri")):
                            embed(index)
                    except links.LinkError as error:
                        self.warnings.append(
                            Remark("link_kept", str(error), "The output keeps the link")
                        )
        for uri in filter(links.is_link, _uris(self.tree.get("extensions"))):
            text = f"An extension links {uri}, which must be copied beside the output"
            self.warnings.append(Remark("link_kept", text))

    def _embed_buffer(self, index: int) -> None:
        self._buffer(index)
        self._changed.add(index)

    def _embed_image(self, index: int) -> None:
        image, data = self.entry("images", index), self.image(index)
        kind = links.image_type(data) or image.get("mimeType", links.OCTETS)
        if self._chunk_holds_first and data:
            del image["uri"]
            image.setdefault("mimeType", kind)
            image["bufferView"] = self.add_view(data)
        else:
            image["uri"] = links.data_uri(data, kind)
