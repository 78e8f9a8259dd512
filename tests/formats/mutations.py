"""Sound files that use much of their format, and seeded ways to damage them."""

import base64
import json
import re
import struct

import numpy as np
from gltf_files import QUAD, Model, inline, png, square

from vertex_ao.hosts.fbx.records import FbxFile, FbxRecord

NUMBERS = [0, 1, 2, 3, -1, 7, 255, 65535, 2**20, 2**31 - 1, 2**32, 2**63, 10**400, 0.5, 1.0, 1e30]
JSON_VALUES = [*NUMBERS, float("nan"), float("inf"), None, True, "", "x", "\0", [], [0], [[]], {}]
PLY_WORDS = b"list uchar char int uint float double int64 vertex face tristrips x red nan inf 1e99"
FBX_VALUES = [0, -1, 2**31 - 1, b"", b"\xff\0", np.arange(5), np.full(8, np.nan), np.zeros(0)]
_WORDS = [struct.pack("<I", n) for n in (0, 1, 2**31 - 1, 2**31, 2**32 - 1, 0x7FC00000, 0x7F7FFFFF)]


def rich_gltf(path):
    model = Model()
    up, paint = np.tile(np.float32([0, 1, 0]), (4, 1)), np.full((4, 4), 200, np.uint8)
    leaf = model.textured({"uri": inline(png([[0, 255]]))}, alphaMode="MASK", alphaCutoff=0.4)
    model.tree["materials"][leaf] |= {
        "emissiveFactor": [1, 0, 0],
        "extensions": {"KHR_materials_transmission": {"transmissionFactor": 0.5}},
    }
    lower = model.node("Far", scene=None, mesh=model.mesh(square(1, 0), mode=5))
    floor = model.floor(NORMAL=up, COLOR_0=model.accessor(paint, normalized=True))
    model.tree["nodes"][floor]["extensions"] = {"MSFT_lod": {"ids": [lower]}}
    roof = model.roof(TEXCOORD_0=square(1, 0)[:, ::2].copy(), material=leaf)
    places = {"attributes": {"TRANSLATION": model.accessor(up[:2])}}
    model.tree["nodes"][roof]["extensions"] = {"EXT_mesh_gpu_instancing": places}

    changed = {"bufferView": model.view(QUAD[:1].tobytes()), "componentType": 5123}
    sparse = {"count": 1, "indices": changed, "values": {"bufferView": model.view(up.tobytes())}}
    target = model.add("accessors", count=4, type="VEC3", componentType=5126, sparse=sparse)
    weights = {"JOINTS_0": np.zeros((4, 4), np.uint8), "WEIGHTS_0": np.full((4, 4), 0.25, "f4")}
    body = model.mesh(square(1, 0.2), targets=[{"POSITION": target}], **weights)
    bone = model.node("Bone", scene=None, rotation=[0, 0, 0, 1], scale=[1, 2, 1])
    model.node("Rig", children=[bone], matrix=np.eye(4).ravel().tolist())
    binding = model.accessor(np.eye(4, dtype="f4").reshape(1, 16))
    skin = model.add("skins", joints=[bone], inverseBindMatrices=binding)
    model.node("Body", mesh=body, skin=skin, weights=[0.1], extras={"vertex_ao_role": "AUTO"})
    keys = {"input": model.accessor(np.float32([0, 1])), "output": model.accessor(up[:2])}
    moved = {"sampler": 0, "target": {"node": bone, "path": "translation"}}
    model.add("animations", samplers=[keys], channels=[moved])
    lamp = {"type": "spot", "intensity": 900, "spot": {"outerConeAngle": 1}}
    model.tree["extensions"] = {"KHR_lights_punctual": {"lights": [lamp]}}
    model.node("Lamp", translation=[0, 0.4, 1], extensions={"KHR_lights_punctual": {"light": 0}})
    return model.save(path)


def rich_ply(form):
    header = (
        f"ply\nformat {form} 1.0\ncomment made by us\nelement vertex 8\n"
        + "".join(f"property float {name}\n" for name in ("x", "y", "z", "nx", "ny", "nz"))
        + "".join(f"property uchar {name}\n" for name in ("red", "green", "blue"))
        + "element face 2\nproperty list uchar int vertex_indices\n"
        + "element tristrips 1\nproperty list uchar int vertex_indices\nend_header\n"
    )
    points = np.vstack([square(1, 0), square(2, 0.5)]).tolist()
    rows = [("6f3B", (*each, 0, 1, 0, 200, 100, 50)) for each in points]
    rows += [(f"B{len(f)}i", (len(f), *f)) for f in ((0, 1, 2, 3), (4, 5, 6), (4, 7, 6, -1, 5))]
    if form == "ascii":
        return (header + "".join(" ".join(map(str, row)) + "\n" for _, row in rows)).encode()
    order = ">" if "big" in form else "<"
    return header.encode() + b"".join(struct.pack(order + kinds, *row) for kinds, row in rows)


def damaged(data, ending, random):
    """Most changes follow the format's structure, since raw ones seldom pass its first check."""
    if random.random() < 0.3 or ending == ".glb":
        return _raw(data, random)
    return {".gltf": _json, ".ply": _ply, ".fbx": _fbx}[ending](data, random)


def _raw(data, random):
    place, size = random.randrange(len(data)), random.randint(1, 16)
    head, tail = data[:place], data[place:]
    return random.choice(
        [
            head,
            head + tail[size:],
            head + random.randbytes(size) + tail,
            head + random.randbytes(1) + tail[1:],
            head + random.choice(_WORDS) + tail[4:],
            data[: place // 4 * 4] + random.choice(_WORDS) + data[place // 4 * 4 + 4 :],
        ]
    )


def _json(data, random):
    tree = json.loads(data)
    if random.random() < 0.2:
        buffer = random.choice(tree["buffers"])
        stored = base64.b64decode(buffer["uri"].partition(",")[2])
        buffer["uri"] = inline(_raw(stored, random).ljust(len(stored), b"\0"))
        return json.dumps(tree).encode()
    places, pending = [], [tree]
    for each in pending:
        keys = list(each) if isinstance(each, dict) else range(len(each))
        places += [(each, key) for key in keys if key not in ("min", "max")]
        pending += [
            each[k] for k in keys if isinstance(each[k], dict | list) and k not in ("min", "max")
        ]
    parent, key = random.choice(places)
    if random.random() < 0.15:
        del parent[key]
    else:
        other, its_key = random.choice([each for each in places if each[1] == key])
        borrowed = json.loads(json.dumps(other[its_key]))
        parent[key] = borrowed if random.random() < 0.2 else random.choice(JSON_VALUES)
    return json.dumps(tree).encode()


def _ply(data, random):
    end = len(data) if b"ascii" in data else data.index(b"end_header")
    if random.random() < 0.2:
        lines = data[:end].splitlines(keepends=True)
        lines[random.randrange(len(lines))] = random.choice([b"", random.choice(lines)])
        return b"".join(lines) + data[end:]
    word = random.choice([*re.finditer(rb"\S+", data[:end])])
    new = random.choice([*PLY_WORDS.split(), *(str(each).encode() for each in NUMBERS)])
    return data[: word.start()] + new + data[word.end() :]


def _fbx(data, random):
    file = FbxFile(data)
    places, pending = [], [*file.root.all(b"Objects"), *file.root.all(b"FBXHeaderExtension")]
    for parent in pending:
        places += [(parent, index) for index in range(len(parent.children))]
        pending += [each for each in parent.children if each.name != b"Properties70"]
    parent, index = random.choice(places)
    old = parent.children[index]
    values = random.choices(FBX_VALUES, k=random.choice([0, 1, 1, 1, 3]))
    changed = FbxRecord.of(old.name, *values, children=old.children)
    garbled = FbxRecord(old.name, old.count, _raw(bytes(old.properties) or b"I", random))
    parent.children[index : index + 1] = random.choice(
        [[], [old, old], [changed], [changed], [garbled]]
    )
    return file.to_bytes()
