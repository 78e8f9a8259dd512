"""A baked base colour reaches a glTF once: in the vertices, and no longer in the material."""

import io

import numpy as np
import pytest
from models import run_here, save
from painted import export
from readers import Gltf
from test_light_delivery import ROUTES, UNLIT, floor, near, shown, surface

import vertex_ao
from vertex_ao.hosts import srgb

STRIPES = [(0.6, 0.1, 0, 1), (0.1, 0.5, 0.8, 0.5)]


def delivered(route, folder, obj, unlit="AUTO"):
    path = folder / "out.glb"
    if route == "export":
        vertex_ao.bake([obj], map="BASE_COLOR")
        return export(path, obj, map="BASE_COLOR", unlit=unlit)
    source = save(folder / ("in.glb" if route == "patch" else "in.blend"))
    assert run_here(source, "-o", path, "--map", "BASE_COLOR", "--unlit", unlit) == 0
    return path


def base_color(path, u):
    """The RGBA at a vertex with this U, by the glTF specification."""
    file = Gltf(path)
    (primitive,) = file.primitives("Grid")
    pbr = primitive.material.pbrMetallicRoughness
    vertex = np.abs(primitive.uvs[0] - (u, 0.5)).sum(axis=1).argmin()
    color = primitive.colors[0][vertex] * pbr.baseColorFactor
    if pbr.baseColorTexture:
        image = file.tree.images[file.tree.textures[pbr.baseColorTexture.index].source]
        opened = pytest.importorskip("PIL.Image").open(io.BytesIO(file.view(image.bufferView)))
        texel = np.array(opened.convert("RGBA"))[0, int(u * opened.width)] / 255
        color = color * (*srgb.decode(texel[:3]), texel[3])
    return color


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    "base", [STRIPES, STRIPES[:1], STRIPES[0]], ids=["alpha", "image", "plain"]
)
def test_a_lit_material_keeps_all_but_its_colour(tmp_path, route, base):
    surface(obj := floor(16), base, glow=(0, 0.25, 0, 1))
    path = delivered(route, tmp_path, obj)
    material = Gltf(path).primitives("Grid")[0].material
    assert UNLIT not in material.extensions
    assert material.emissiveFactor == near((0, 0.25, 0))
    assert material.pbrMetallicRoughness.roughnessFactor == near(0.5)
    assert base_color(path, 0.25) == near(STRIPES[0])
    assert base_color(path, 0.75) == near(STRIPES[base is STRIPES])


@pytest.mark.parametrize("route", ROUTES)
def test_an_unlit_material_adds_its_glow_to_the_colour(tmp_path, route):
    surface(obj := floor(16), STRIPES[:1], glow=(0, 0.25, 0, 1))
    assert shown(delivered(route, tmp_path, obj, "ON"), 0.25) == near((0.6, 0.35, 0, 1))


def test_another_bake_of_a_patched_file_brings_the_material_back(tmp_path):
    surface(obj := floor(16), STRIPES[:1])
    path = delivered("patch", tmp_path, obj)
    for name in ("BASE_COLOR", "AO"):
        assert run_here(path, "--in-place", "--map", name) == 0
        assert base_color(path, 0.25) == near(STRIPES[0])
