"""Every pair of features gives the shade of a plain bake, or is refused as the manual says."""

import functools
import itertools
import re
from pathlib import Path

import bpy
import numpy as np
import pytest
import scenes

import vertex_ao
from vertex_ao import cli
from vertex_ao.model.maps import MAPS

pytestmark = pytest.mark.usefixtures("registered")
FEATURES = [
    [*({"map": name} for name in MAPS if name != "AO"), {"pack": True}],
    [{"method": name} for name in ("VERTEX", "VIEWPOINT")],
    [{"pose": name} for name in ("CURRENT", "REST", "ANIMATED")],
    [{"shared": name} for name in ("AVERAGE", "SPLIT")],
    [{"tile": "XY"}],
    [{"detail": name} for name in ("AUTO", "BUDGET")],
    [{"join": True}],
    [{"host": name} for name in ("in place", "blend", "glb", "fbx", "ply")],
]
PAIRS = [
    first | second
    for some, others in itertools.combinations(FEATURES, 2)
    for first, second in itertools.product(some, others)
]
MEASURED = ("map", "pack", "method", "tile")  # the others must not change the shade
GRID = np.linspace(-0.9, 0.9, 7)
SPOTS = [(x + offset, y, 0) for offset in (-1, 1) for x in GRID for y in GRID]
SPOTS += [(x + offset, 0, 0.6) for offset in (-1, 1) for x in (-0.4, 0, 0.4)]


def words_of(pair):
    return {f"{name}={value}" for name, value in pair.items()}


def refused_in_the_manual():
    text = (Path(__file__).parents[3] / "docs/scripts.md").read_text(encoding="utf-8")
    text = text.partition("## What cannot be combined")[2]
    text = text.replace("A bake in place", "`host=in place`").replace("A PLY", "`host=ply`")
    rows = [line.split("|")[1:3] for line in text.splitlines() if line.startswith("| `")]
    cells = [[re.findall("`(.*?)`", cell) for cell in row] for row in rows]
    return [set(pair) for row in cells for pair in itertools.product(*row)]


def build():
    """Two users of one mesh, a floor with a slab over it, in mirror image under a keyed Empty."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    tile, slab = scenes.plane("Left", cuts=20), scenes.cube("Slab", 0.8, location=(0, 0, 0.5))
    slab.scale.z = 0.25
    cuts = slab.modifiers.new("Cuts", "SUBSURF")
    cuts.subdivision_type, cuts.levels = "SIMPLE", 4
    scenes.select(slab)
    bpy.ops.object.convert(target="MESH")
    scenes.join(tile, slab)
    tile.location.x = -1
    for shade in (0.2, 0.7):
        shader = scenes.material(tile).node_tree.nodes["Principled BSDF"]
        shader.inputs["Base Color"].default_value = (shade, 0.5, 0.4, 1)
    for face in tile.data.polygons:
        face.material_index = face.center.z > 0.1
    other = scenes.link("Right", tile.data, (1, 0, 0))
    scenes.link("Sun", bpy.data.lights.new("Sun", "SUN")).data.energy = 2
    mover = scenes.link("Mover", location=(0, 0, -5))
    for frame in (1, 5):
        mover.location.x = frame
        mover.keyframe_insert("location", frame=frame)
    bpy.context.view_layer.update()
    return [tile, other]


def settings_of(pair):
    settings = {"distance": 0.5} | {name: value for name, value in pair.items() if name != "host"}
    return settings | {"tile": (True, True, False)} if "tile" in pair else settings


def bake_file(pair, folder):
    source, output = (str(folder / f"{name}.{pair['host']}") for name in "ab")
    save, load = {
        "blend": (bpy.ops.wm.save_as_mainfile, bpy.ops.wm.open_mainfile),
        "glb": (
            functools.partial(bpy.ops.export_scene.gltf, export_lights=True),
            bpy.ops.import_scene.gltf,
        ),
        "fbx": (
            bpy.ops.export_scene.fbx,
            functools.partial(bpy.ops.import_scene.fbx, colors_type="LINEAR"),
        ),
        "ply": (bpy.ops.wm.ply_export, bpy.ops.wm.ply_import),
    }[pair["host"]]
    save(filepath=source)
    words = [source, "-o", output]
    for name, value in (settings_of(pair) | pair).items():
        words += [] if name == "host" else [f"--{name}", str(value)][: 2 - (value is True)]
    if cli.main(words, "vertex-ao"):
        raise ValueError("The command failed")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    load(filepath=output)


def shade_of(pair, folder=None):
    """At the spots, and the number of triangles."""
    objects, host = build(), pair.get("host")
    if host in {None, "in place"}:
        (vertex_ao.bake if host else vertex_ao.bake_to_copy)(objects, **settings_of(pair))
    else:
        bake_file(pair, folder)
    bpy.context.view_layer.update()
    shown = [obj for obj in bpy.context.visible_objects if obj.type == "MESH"]
    for obj in shown:
        obj.data = obj.data.copy()
    whole = shown[0]
    scenes.join(*shown)
    name = whole.data.color_attributes[0].name
    return scenes.colors_at(whole, SPOTS, name)[:, :3], len(whole.data.loop_triangles)


@functools.cache
def plain_shade(*measured):
    return shade_of(dict(measured, host="in place"))


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: " ".join(sorted(words_of(pair))))
@pytest.mark.slow
def test_a_pair(pair, tmp_path):
    if words_of(pair) in refused_in_the_manual():
        with pytest.raises(ValueError):
            shade_of(pair, tmp_path)
        return
    expected, triangles = plain_shade(*((n, pair[n]) for n in MEASURED if n in pair))
    assert np.ptp(expected) > 0.2
    found, after = shade_of(pair, tmp_path)
    if pair == {"map": "BENT_NORMAL", "host": "glb"}:  # in the file's axes, where Y is up
        expected = np.column_stack([expected[:, 0], expected[:, 2], 1 - expected[:, 1]])
    assert np.sqrt(np.mean((found - expected) ** 2)) < 0.03
    if pair.get("detail") == "BUDGET":  # a map that is linear over each face needs no triangles
        assert (after > triangles) == (pair.get("map") not in {"HEIGHT", "BASE_COLOR"})
