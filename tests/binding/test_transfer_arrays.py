"""`carry_back` on plain arrays, wrong and random ones included."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from vertex_ao.core import job
from vertex_ao.model.geometry import Mesh, Origin, Placement, Shading
from vertex_ao.model.settings import Settings

SQUARE = np.float32([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])


def carry_back(origin, placement, shading):
    values, copies = job.carry_back(
        replace(placement, origin=origin, baked=True), shading, Settings()
    )
    return SimpleNamespace(values=values[:, 0], copies=copies)


def shading_of(values, exposure, escape):
    return Shading(values[:, None], exposure, np.zeros_like(exposure), escape)


def polygons(positions, sizes, corner_vertices=None):
    """A mesh of triangle fans, and where its faces start."""
    starts = np.cumsum([0, *sizes]).astype(np.uint32)
    fans = [
        (s, s + i, s + i + 1) for s, n in zip(starts, sizes, strict=False) for i in range(1, n - 1)
    ]
    corners = np.arange(starts[-1]) if corner_vertices is None else corner_vertices
    normals = np.tile(np.float32((0, 0, 1)), (starts[-1], 1))
    return Mesh(positions, np.uint32(corners), np.uint32(fans).reshape(-1, 3), normals), starts


def two_copies(exposure=(1, 1), escape=(1, 1)):
    """A square that shows once with the value 0.2, and once with 0.8."""
    shown, _ = polygons(np.vstack([SQUARE, SQUARE + 5]), [4, 4])
    origin = Origin(*polygons(SQUARE, [4]), np.zeros(8, np.int32), np.vstack([SQUARE, SQUARE]))
    by_copy = (((0.2, 0.8), 4), (exposure, 2), (escape, 2))
    shading = shading_of(*(np.float32(pair).repeat(count) for pair, count in by_copy))
    return origin, Placement(shown, baked=True), shading


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ({}, 0.5),
        ({"exposure": (0.5, 1)}, 0.6),
        ({"exposure": (0, 1)}, 0.8),
        ({"exposure": (0, 0)}, 0.5),
        ({"escape": (0.2, 1)}, 0.5),
        ({"escape": (1, 0)}, 0.2),
        ({"escape": (0, 0)}, 0.5),
        ({"exposure": (0, 1), "escape": (1, 0)}, 0.2),
    ],
)
def test_how_much_each_copy_counts(weights, expected):
    carried = carry_back(*two_copies(**weights))
    assert carried.values == pytest.approx([expected] * 4, abs=0.001)
    assert carried.copies


def test_channels_are_carried_as_each_would_be_alone():
    origin, placement, shading = two_copies(exposure=(0.5, 1))
    colors = np.random.default_rng(0).random((8, 3), np.float32)
    together, _ = job.carry_back(
        replace(placement, origin=origin),
        replace(shading, values=colors),
        Settings(map="BENT_NORMAL"),
    )
    for channel in range(3):
        alone = carry_back(origin, placement, replace(shading, values=colors[:, [channel]]))
        assert np.array_equal(together[:, channel], alone.values)


def test_a_source_that_does_not_show_is_open():
    origin, placement, shading = two_copies()
    carried = carry_back(replace(origin, faces=np.full(8, -1, np.int32)), placement, shading)
    assert carried.values.tolist() == [1] * 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"face_starts": np.uint32([])}, "face_starts does not match"),
        ({"face_starts": np.uint32([0, 2, 4])}, "face_starts does not match"),
        ({"face_starts": np.uint32([1, 4])}, "face_starts does not match"),
        ({"faces": np.zeros(7, np.int32)}, "faces must have 8 rows"),
        ({"rest": None}, "must be given together"),
        ({"rest": np.zeros((8, 3))}, "rest must be a numpy array of float32"),
        ({"source": polygons(SQUARE, [4], [0, 1, 2, 4])[0]}, "holds the index 4"),
    ],
)
def test_a_wrong_origin_is_refused_by_name(change, message):
    origin, placement, shading = two_copies()
    with pytest.raises((TypeError, ValueError), match=message):
        carry_back(replace(origin, **change), placement, shading)


def test_a_shading_of_another_mesh_is_refused():
    origin, placement, shading = two_copies()
    with pytest.raises(ValueError, match="escape must have 4 rows"):
        carry_back(origin, placement, replace(shading, escape=shading.escape[:3]))


def random_mesh(random):
    sizes = random.choice([3, 3, 4, 4, 7, 64, 70], random.integers(0, 9))
    count = random.integers(1, 40)
    positions = random.normal(size=(count, 3)).round(random.integers(0, 3))
    positions *= random.choice([0, 1e-30, 1, 1, 1, 1e30], 3 if random.random() < 0.3 else 1)
    return polygons(np.float32(positions), sizes, random.integers(0, count, sizes.sum()))


def spoiled(random, array):
    array = np.float32(array)
    broken = random.random(array.shape) < random.choice([0, 0.1])
    array[broken] = random.choice([np.nan, np.inf, -np.inf, -3, 3e38, 1e-44], broken.sum())
    return array


@pytest.mark.parametrize("seed", range(8))
def test_random_input_gives_values_from_0_to_1(seed):
    random = np.random.default_rng(seed)
    for _ in range(40):
        source, starts = random_mesh(random)
        shown, _ = (source, starts) if random.random() < 0.4 else random_mesh(random)
        corners, triangles = len(shown.corner_vertices), len(shown.triangles)
        origin = Origin(source, starts)
        if random.random() < 0.7:
            faces = np.searchsorted(starts, np.arange(corners), "right") - random.integers(0, 3)
            rest = spoiled(random, shown.positions[shown.corner_vertices])
            origin = replace(origin, faces=np.int32(faces), rest=rest)
        placement = Placement(
            replace(shown, normals=spoiled(random, shown.normals)),
            random.normal(size=(4, 4)) * random.choice([0, 1e-30, 1, 1, 1e30]),
            per_vertex=random.random() < 0.5,
        )
        counts = corners, triangles, triangles
        shading = shading_of(*(spoiled(random, random.random(count)) for count in counts))
        carried = carry_back(origin, placement, shading)
        both = [replace(placement, baked=True, origin=own) for own in (origin, None)]
        in_a_job, _ = job.Job(both, Settings(method="VERTEX", rays=1)).result()
        for values in (carried.values, in_a_job.values[:, 0]):
            assert values.shape == source.corner_vertices.shape
            assert ((values >= 0) & (values <= 1)).all()
