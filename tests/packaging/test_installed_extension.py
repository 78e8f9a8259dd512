"""The zip, in the real application."""

import json
import tomllib
import zipfile
from pathlib import Path

from tools import ADDON, VERSION
from vertex_ao.core import loader

# The middle of a floor under a wide ceiling at half the distance reads a quarter.
BAKE_A_FLOOR = """
import bpy
bpy.ops.wm.read_homefile(use_empty=True)
bpy.ops.mesh.primitive_plane_add(size=20, location=(0, 0, 0.5))
bpy.ops.mesh.primitive_plane_add(size=1)
bpy.ops.object.bake_vertex_ao(distance=1, method="{method}")
values = [corner.color[0] for corner in bpy.context.object.data.color_attributes["AO"].data]
assert all(abs(value - 0.25) < 0.02 for value in values), values
"""


def run_code(blender, code):
    return blender.run("--background", "--python-exit-code", "1", "--python-expr", code)


def edited_copy(archive, folder, old, new):
    """A copy of the zip with one change to its manifest."""
    copy = folder / archive.name
    with zipfile.ZipFile(archive) as source, zipfile.ZipFile(copy, "w") as target:
        for name in source.namelist():
            data = source.read(name)
            if name == "blender_manifest.toml":
                data = data.replace(old.encode(), new.encode())
            target.writestr(name, data)
    return copy


def test_the_zip_holds_the_whole_addon_for_one_platform(extension_zip):
    with zipfile.ZipFile(extension_zip) as archive:
        names = set(archive.namelist())
        manifest = tomllib.loads(archive.read("blender_manifest.toml").decode())
    sources = {
        path.relative_to(ADDON).as_posix()
        for path in ADDON.rglob("*.*")
        if path.suffix not in (".pyc", ".pyi", ".so", ".pyd")
    }
    assert names == sources | {"LICENSE", f"core/{Path(loader.core().__file__).name}"}
    assert manifest["platforms"] == [loader.this_platform()]
    assert f"-{VERSION}-" in extension_zip.name


def test_blender_validates_the_zip(installed_blender, extension_zip):
    assert "Success" in installed_blender.run("-c", "extension", "validate", extension_zip).stdout


def test_the_installed_operator_matches_a_closed_form(installed_blender):
    code = "".join(BAKE_A_FLOOR.format(method=method) for method in ("SURFACE", "VERTEX"))
    run_code(installed_blender, code)


def test_every_shared_model_bakes(installed_blender, shared_folder, tmp_path):
    models = [path for path in (shared_folder / "assets").iterdir() if path.suffix != ".md"]
    output = tmp_path / "ranges.json"
    installed_blender.run_script(Path(__file__).with_name("bake_models.py"), output, *models)
    ranges = json.loads(output.read_text())
    assert sorted(ranges) == sorted(model.name for model in models)
    for name, (darkest, lightest) in ranges.items():
        assert 0 <= darkest < lightest <= 1, name


def test_an_update_in_a_running_blender_asks_for_a_restart(clean_blender, extension_zip, tmp_path):
    clean_blender.install(extension_zip)
    update = edited_copy(extension_zip, tmp_path, f'"{VERSION}"', '"99.0.0"')
    code = f"""
import bpy, importlib
def problem():
    return importlib.import_module("{clean_blender.package}.core.loader").problem()
assert problem() is None, problem()
bpy.ops.extensions.package_install_files(filepath={str(update)!a}, repo="user_default")
print(problem())
"""
    result = run_code(clean_blender, code)
    assert "Restart Blender to finish updating Vertex AO." in result.stdout
    assert "Traceback" not in result.stdout + result.stderr


def test_blender_refuses_another_platforms_zip(clean_blender, extension_zip, tmp_path):
    other = edited_copy(extension_zip, tmp_path, loader.this_platform(), "windows-arm64")
    result = clean_blender.install(other)
    assert "isn't one of (windows-arm64)" in result.stdout + result.stderr
    assert "Traceback" not in result.stdout + result.stderr


def test_a_module_that_does_not_load_gets_a_sentence(clean_blender, extension_zip):
    clean_blender.install(extension_zip)
    (module,) = clean_blender.profile.glob("extensions/user_default/vertex_ao/core/_core.*")
    module.write_bytes(b"another system's machine code")
    code = """
import bpy
try:
    bpy.ops.object.bake_vertex_ao()
except RuntimeError as error:
    print(error)
"""
    result = run_code(clean_blender, code)
    assert f"so install the one for {loader.this_platform()}." in result.stdout
    assert "Traceback" not in result.stdout + result.stderr
