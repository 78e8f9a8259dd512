"""Makes small glTF files, bakes them, and reads the results with pygltflib."""

import base64
import io
import json
import sys
from pathlib import Path

import numpy as np
import pygltflib
import pytest

from vertex_ao.cli.tasks import Task
from vertex_ao.cli.work import Work
from vertex_ao.cli.worker_loop import attempt

COMPONENTS = {5120: "i1", 5121: "u1", 5122: "i2", 5123: "u2", 5125: "u4", 5126: "f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
QUAD = np.uint16([0, 1, 2, 0, 2, 3])
# Under a wide roof at height h, and with a distance of 1, the open share is h squared.
UNDER_ROOF = 0.25


def near(value, tolerance=0.03):
    return pytest.approx(value, abs=tolerance)


def square(half, height):
    """Four corners, counter-clockwise from above."""
    return np.float32([(-1, 0, 1), (1, 0, 1), (1, 0, -1), (-1, 0, -1)]) * half + np.float32(
        [0, height, 0]
    )


def png(alpha):
    file = io.BytesIO()
    pixels = np.repeat(np.uint8(alpha)[:, :, None], 4, axis=2)
    pytest.importorskip("PIL.Image").fromarray(pixels).save(file, "PNG")
    return file.getvalue()


def inline(data, kind="application/octet-stream"):
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


class Model:
    def __init__(self):
        self.tree = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}
        self.data = b""

    def add(self, kind, **entry):
        self.tree.setdefault(kind, []).append(entry)
        return len(self.tree[kind]) - 1

    def view(self, data, **more):
        start, self.data = len(self.data), self.data + data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **more)

    def accessor(self, values, **more):
        rows = values.reshape(len(values), -1)
        return self.add(
            "accessors",
            bufferView=self.view(rows.tobytes()),
            count=len(rows),
            componentType=next(code for code, kind in COMPONENTS.items() if rows.dtype == kind),
            type=next(name for name, width in WIDTHS.items() if width == rows.shape[1]),
            min=rows.min(axis=0).tolist(),
            max=rows.max(axis=0).tolist(),
            **more,
        )

    def primitive(self, positions, indices=QUAD, **more):
        """Keys in capitals are attributes, as arrays or accessors."""
        given = {"POSITION": positions} | {k: more.pop(k) for k in list(more) if k.isupper()}
        stored = {k: v if isinstance(v, int) else self.accessor(v) for k, v in given.items()}
        indexed = {} if indices is None else {"indices": self.accessor(indices)}
        return {"attributes": stored, **indexed, **more}

    def mesh(self, positions, indices=QUAD, **more):
        return self.add("meshes", primitives=[self.primitive(positions, indices, **more)])

    def node(self, name, scene=0, **entry):
        index = self.add("nodes", name=name, **entry)
        if scene is not None:
            self.tree["scenes"][scene]["nodes"].append(index)
        return index

    def floor(self, name="Floor", **more):
        return self.node(name, mesh=self.mesh(square(0.1, 0), **more))

    def roof(self, name="Roof", height=0.5, **more):
        return self.node(name, mesh=self.mesh(square(5, height), **more))

    def textured(self, image, **material):
        """A material whose base colour is this image entry."""
        texture = self.add("textures", source=self.add("images", **image))
        surface = {"baseColorTexture": {"index": texture}}
        return self.add("materials", name="Leaf", pbrMetallicRoughness=surface, **material)

    def save(self, path, link=None):
        self.tree["buffers"] = [{"byteLength": len(self.data), "uri": link or inline(self.data)}]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(self.tree))
        return path


def porch(**floor):
    model = Model()
    model.floor(**floor)
    model.roof()
    return model


def run(source, output=None, *, mode="COLOR", objects=None, **settings):
    """The outcome of the command's work on one file. With no output, in place."""
    work = Work(Task(source, output or source), {"distance": 1} | settings, mode, objects)
    return attempt(work, lambda _text: None)


def bake(source, output=None, **how):
    outcome = run(source, output, **how)
    assert outcome.status == "baked", outcome.error
    return Result(output or source, outcome)


def command(*words):
    return [sys.executable, "-m", "vertex_ao", *map(str, words)]


def json_of(path):
    data = path.read_bytes()
    binary = data.startswith(b"glTF")
    return json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")] if binary else data)


class Result:
    def __init__(self, path, outcome=None):
        self.path, self.outcome, self.tree = Path(path), outcome, json_of(path)
        self.file = pygltflib.GLTF2().load(str(path))

    @property
    def warnings(self):
        return "\n".join(map(str, self.outcome.warnings))

    def view(self, index):
        view = self.file.bufferViews[index]
        uri = self.file.buffers[view.buffer].uri
        data = self.file.get_data_from_buffer_uri(uri) if uri else self.file.binary_blob()
        return bytes(data[view.byteOffset or 0 :][: view.byteLength])

    def accessor(self, index):
        accessor = self.file.accessors[index]
        values = np.frombuffer(
            self.view(accessor.bufferView)[accessor.byteOffset or 0 :],
            COMPONENTS[accessor.componentType],
        )
        values = values.reshape(accessor.count, WIDTHS[accessor.type])
        return values / np.iinfo(values.dtype).max if accessor.normalized else values

    def primitive(self, name="Floor", place=0):
        node = next(node for node in self.tree["nodes"] if node.get("name") == name)
        return self.tree["meshes"][node["mesh"]]["primitives"][place]

    def values(self, attribute="COLOR_0", name="Floor", place=0):
        return self.accessor(self.primitive(name, place)["attributes"][attribute])

    def ao(self, name="Floor", place=0):
        return self.values("COLOR_0", name, place)[:, 0]


def assert_only_colors_added(source, output):
    before, after = Result(source), Result(output)
    for key in before.tree.keys() - {"accessors", "bufferViews", "buffers", "images", "meshes"}:
        assert after.tree[key] == before.tree[key], key
    for key in ("accessors", "bufferViews"):
        assert after.tree[key][: len(before.tree[key])] == before.tree[key], key
    for index, view in enumerate(before.tree["bufferViews"]):
        # A compressed view's bytes are where its extension says.
        for file in (before, after):
            for packed in view.get("extensions", {}).values():
                stored = file.file.bufferViews[index]
                stored.buffer, stored.byteLength = packed["buffer"], packed["byteLength"]
                stored.byteOffset = packed.get("byteOffset", 0)
        assert after.view(index) == before.view(index)
    assert _without_colors(after.tree["meshes"]) == _without_colors(before.tree["meshes"])


def _without_colors(value):
    if isinstance(value, dict):
        return {k: _without_colors(v) for k, v in value.items() if not k.startswith("COLOR_")}
    return list(map(_without_colors, value)) if isinstance(value, list) else value
