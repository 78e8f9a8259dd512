"""Compares exported light in Godot and three.js with the preview. `make test-engines` runs this.

GODOT, CHROMIUM   the commands that start them
THREE             the folder of three.js that holds build/ and examples/
"""

import functools
import os
import re
import shutil
from pathlib import Path

import numpy as np
import programs
import pytest
from PIL import Image

from tools import BUILD, ROOT
from tools.blender import command
from vertex_ao.hosts import srgb

LIMIT = 0.02
LEVELS = ("dungeon", "gallery", "village")
SWATCHES = "swatches"
PICTURES = BUILD / "engines"
WINDOW = (640, 480)
FORWARD, COMPATIBILITY, THREE = "forward_plus", "gl_compatibility", "three_js"
TAKES_COLORS_FOR_SRGB = pytest.mark.xfail(
    reason="Godot's Compatibility renderer takes glTF's linear colours for sRGB",
    raises=pytest.fail.Exception,
    strict=True,
)


def from_manual(language):
    """The first recipe for baked light in that language."""
    page = (ROOT / "docs" / "engines.md").read_text(encoding="utf-8")
    return re.search(rf"## Baked light.*?```{language}\n(.*?)```", page, re.S)[1]


def error(expected, found):
    """RMS, without the pixels that are black in both, so that an empty sky does not lower it."""
    shown = expected.any(axis=2) | found.any(axis=2)
    assert shown.any(), "both pictures are black"
    return float(np.sqrt(np.mean(((expected / 255 - found / 255)[shown]) ** 2)))


def brightened(picture, factor):
    return np.rint(255 * srgb.encode((factor * srgb.decode(picture / 255)).clip(0, 1))).astype("u1")


@pytest.fixture(scope="session", autouse=True)
def commands(shared_folder):
    found = {name: command(os.environ[name]) for name in ("GODOT", "CHROMIUM")}
    found["BLENDER"] = command(os.environ["VERTEX_AO_BLENDERS"])
    missing = [name for name, words in found.items() if not shutil.which(words[0])]
    missing += [] if Path(os.environ["THREE"], "build", "three.module.js").exists() else ["THREE"]
    if missing:
        pytest.exit(f"set {', '.join(missing)}, as docs/contributing.md describes", 1)
    return found


@pytest.fixture(scope="module")
def exports(commands, shared_folder, installed_blender, tmp_path_factory):
    """A folder with LEVEL-DELIVERY.blend and .glb."""
    folder = tmp_path_factory.mktemp("exports")
    script = shutil.copy(programs.HERE / "export_level.py", folder)
    levels = [shutil.copy(shared_folder / "levels" / f"{name}.blend", folder) for name in LEVELS]
    levels.append(folder / f"{SWATCHES}.blend")
    installed_blender.run_script(shutil.copy(programs.HERE / "swatches.py", folder), levels[-1])
    for level in levels:
        installed_blender.run_script(script, level, folder, timeout=programs.PATIENCE)
    return folder


@pytest.fixture(scope="module")
def previews(exports, new_window):
    """Gives the shots of a level's delivery, each with what it should show at an exposure of 0."""

    @functools.cache
    def of(level, delivery):
        pictures = programs.preview(window, exports / f"{level}-{delivery}.blend")
        scale = 2 ** -window("C.scene.vertex_ao.exposure")
        return [(shot, brightened(picture, scale)) for shot, picture in pictures]

    with new_window(WINDOW) as window:
        yield of


@pytest.fixture
def godot(commands, exports, tmp_path_factory):
    """Gives a project with the models of some shots, imported with a recipe or other options."""

    def imported(shots, recipe="stock", options=""):
        files = {
            "script.gd": from_manual("gdscript"),
            "shader.gd": (programs.HERE / "use_shader.gd").read_text(),
            "baked_light.gdshader": from_manual("glsl"),
        }
        options += "" if recipe == "stock" else f'import_script/path="res://{recipe}.gd"'
        models = {exports / each.model for each in shots}
        if options:
            files |= {f"{each.name}.import": f"[params]\n{options}\n" for each in models}
        return programs.Godot(commands["GODOT"], tmp_path_factory.mktemp("godot"), models, files)

    return imported


@pytest.fixture(scope="module")
def table(exports):
    """The errors of each row, by their columns. It is printed at the end."""
    shutil.rmtree(PICTURES, ignore_errors=True)
    rows = {}
    yield rows
    columns = dict.fromkeys(column for row in rows.values() for column in row)
    print("\n\nRMS error, in sRGB values from 0 to 1")
    for part in (0, 1):
        print(" " * 35, *(f"{column[part]:>8}" for column in columns))
    for name, row in rows.items():
        print(f"{name:35}", *(f"{row[each]:8.4f}" if each in row else " " * 8 for each in columns))
    print(f"{PICTURES} has what was expected, what was drawn, and 8 times their difference")


@pytest.fixture
def judge(table):
    def compare(name, shots, expected, found):
        (PICTURES / name).mkdir(parents=True)
        row = table[name] = {}
        for shot, left, right in zip(shots, expected, found, strict=True):
            row[shot.model.partition("-")[0], shot.camera] = error(left, right)
            difference = (8 * np.abs(left.astype(int) - right)).clip(0, 255).astype("u1")
            Image.fromarray(np.hstack([left, right, difference])).save(
                PICTURES / name / shot.picture
            )
        if over := {column: value for column, value in row.items() if value > LIMIT}:
            pytest.fail(f"over {LIMIT}: {over}", pytrace=False)

    return compare


@pytest.mark.parametrize(
    ("delivery", "engine", "recipe"),
    [
        ("default", THREE, "stock"),
        ("default", FORWARD, "stock"),
        pytest.param("default", COMPATIBILITY, "stock", marks=TAKES_COLORS_FOR_SRGB),
        ("default", COMPATIBILITY, "shader"),
        ("fitted", THREE, "script"),
        ("fitted", FORWARD, "script"),
        ("fitted", FORWARD, "shader"),
        ("fitted", COMPATIBILITY, "shader"),
        ("colored", THREE, "stock"),
        ("colored", FORWARD, "stock"),
        ("colored", FORWARD, "shader"),
        ("colored", COMPATIBILITY, "shader"),
        ("srgb", COMPATIBILITY, "stock"),
        ("srgb_fitted", COMPATIBILITY, "script"),
    ],
)
def test_an_engine_shows_what_the_preview_does(
    delivery, engine, recipe, commands, exports, previews, godot, judge, tmp_path
):
    levels = LEVELS if recipe == "shader" else (*LEVELS, SWATCHES)  # the shader is opaque
    shots, expected = zip(
        *(each for name in levels for each in previews(name, delivery)), strict=True
    )
    size = expected[0].shape[1::-1]
    if engine == THREE:
        code = "" if recipe == "stock" else from_manual("js")
        library = os.environ["THREE"]
        found = programs.three_js(
            commands["CHROMIUM"], library, exports, shots, size, code, tmp_path
        )
    else:
        found = godot(shots, recipe).draw(shots, size, engine)
    judge(f"{delivery}-{engine}-{recipe}", shots, expected, found)


@pytest.mark.parametrize("height", [15, 40])
def test_godots_levels_of_detail_keep_the_light(height, godot, judge):
    """From above, with the near plane under the ceilings."""
    down = [1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, height, 0, 1]
    shots = [
        programs.Shot(f"{name}-default.glb", "above", down, 60, height - 2.9) for name in LEVELS
    ]
    whole, simplified = (
        godot(shots, options=options).draw(shots, (1280, 720), FORWARD)
        for options in ("meshes/generate_lods=false", "")
    )
    assert not np.array_equal(whole, simplified), "Godot drew no lower level"
    judge(f"lods-from-{height}-m", shots, whole, simplified)
