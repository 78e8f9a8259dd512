"""Seeded random meshes and settings: every result is in [0, 1], whatever the thread count."""

import numpy as np
import pytest
from solids import shadings, transform

from vertex_ao.model.geometry import Alpha, Casts, Material, Materials, Mesh, Placement, Wrap

ODD_NUMBERS = [0, -0.0, 1e-45, 1e-20, 1e20, 3e38, -3e38, np.inf, np.nan]


def one_of(generator, *choices):
    return choices[generator.integers(len(choices))]


def numbers(generator, shape, finite=False):
    """Scattered, or on a lattice, where points coincide and line up. Sometimes with odd ones."""
    values = generator.normal(size=shape)
    values = one_of(generator, values, values.round(), values * (generator.random(shape[-1]) < 0.6))
    if generator.random() < 0.3:
        odd = generator.choice(ODD_NUMBERS[: -2 if finite else None], shape)
        return np.where(generator.random(shape) < 0.1, odd, values).astype(np.float32)
    return (values * one_of(generator, 1, 1, 1, 1e-6, 1e6, 1e-30, 1e30)).astype(np.float32)


def random_materials(generator, corners, triangles):
    image = generator.integers(0, 256, generator.integers(1, 5, 2), np.uint8)
    wrap = one_of(generator, *Wrap), one_of(generator, *Wrap)
    alphas = Alpha(one_of(generator, 0, 0.5, 1, 7)), Alpha(one_of(generator, 1, 1e39), image, wrap)
    chosen = generator.integers(0, 2, triangles, np.uint32)
    return Materials(
        tuple(Material(alpha, generator.random() < 0.5) for alpha in alphas),
        chosen,
        numbers(generator, (corners, 2)),
    )


def random_mesh(generator):
    vertices = one_of(generator, 0, 1, 3, 8, 8, 40, 40)
    corners = vertices and one_of(generator, 0, 3, 30, 30, 100)
    triangles = corners and one_of(generator, 0, 1, 10, 17, 60)
    return Mesh(
        numbers(generator, (vertices, 3), finite=True),
        generator.integers(0, max(vertices, 1), corners, np.uint32),
        generator.integers(0, max(corners, 1), (triangles, 3), np.uint32),
        numbers(generator, (corners, 3)),
        random_materials(generator, corners, triangles) if generator.random() < 0.25 else None,
    )


def random_scene(generator):
    meshes = [random_mesh(generator) for _ in range(3)]
    count = generator.integers(1, 5)
    plain = generator.random() < 0.5
    return [
        Placement(
            one_of(generator, *meshes),
            transform(
                one_of(generator, 1, 1, -1, 0, (1, 1, 0), (1e-9, 1, 1e9), 1e-30, 1e30),
                generator.normal(size=3) * one_of(generator, 0, 0, 1, 1, 1e7, 1e30),
                generator.normal(size=3) * one_of(generator, 0, 1),
            ),
            baked=number == 0 or generator.random() < 0.5,
            per_vertex=generator.random() < 0.3,
            probed=generator.random() < 0.3,
            casts=Casts.EVERYBODY if plain else one_of(generator, *Casts),
            owner=generator.integers(count),
            family=0 if plain else generator.integers(3),
        )
        for number in range(count)
    ]


def random_settings(generator):
    choices = {
        "quality": ["DRAFT"],
        "pattern": ["COSINE", "UNIFORM", "GRID", "CUBE"],
        "distance": [0, 0, 1, 1e-40, 1e-6, 1e29, 1e30],
        "offset": [0, 0, 0, 0.01, 1e-40, 1e9],
        "falloff": [0, 0.5, 1],
        "spread": [1, 1, 0.5, 0.05],
        "rays": [0, 1, 17],
        "azimuth_rays": [1, 3, 8],
        "elevation_rays": [1, 5],
        "min_elevation": [0, 0.2, np.pi / 2],
        "cube_side": [1, 2, 3],
        "views": [16, 17],
        "resolution": [256, 257],
        "seed": [0, 1, 2**31 - 1],
        "ground": [False, True],
    }
    return {name: one_of(generator, *values) for name, values in choices.items()}


@pytest.mark.parametrize("first_seed", range(0, 120, 30))
@pytest.mark.parametrize("method", ["SURFACE", "VERTEX", "VIEWPOINT"])
def test_random_scenes_give_values_from_0_to_1(method, first_seed):
    for seed in range(first_seed, first_seed + 30):
        generator = np.random.default_rng(seed)
        scene, settings = random_scene(generator), random_settings(generator)
        alone, together = (
            np.concatenate(
                [
                    np.concatenate(
                        [shading.values.ravel(), shading.errors, shading.exposure, shading.escape]
                    )
                    for shading in shadings(*scene, method=method, threads=threads, **settings)
                ]
            )
            for threads in (1, 3)
        )
        assert ((alone >= 0) & (alone <= 1)).all(), f"seed {seed}"
        assert np.array_equal(alone, together), f"seed {seed}"
