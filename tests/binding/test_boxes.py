"""Sums over the boxes within reach, against a test of every pair."""

import numpy as np
import pytest

from vertex_ao.core import boxes
from vertex_ao.core.boxes import near_triangles
from vertex_ao.model.geometry import Mesh


def random_boxes(random, count, layout):
    low = {
        "even": random.uniform(0, 30, (count, 3)),
        "stacked": np.zeros((count, 3)),
        "doubling": 2.0 ** random.integers(0, 90, (count, 3)),
    }[layout]
    return np.hstack([low, low + random.exponential(2, (count, 3))])


@pytest.mark.parametrize("layout", ["even", "stacked", "doubling"])
@pytest.mark.parametrize("count", [0, 1, 5, 700])
def test_sums_match_brute_force(count, layout):
    random = np.random.default_rng(count)
    given, queries = random_boxes(random, count, layout), random_boxes(random, 200, "even")
    terms = random.integers(0, 2**64, count, np.uint64)
    distances = random.choice([0, 1, 8, 1e30], len(queries))
    gaps = np.maximum(given[:, :3] - queries[:, None, 3:], queries[:, None, :3] - given[:, 3:])
    within = np.linalg.norm(gaps.clip(0), axis=2) <= distances[:, None]
    expected = (within * terms).sum(axis=1, dtype=np.uint64)
    assert np.array_equal(boxes.sums_within(given, terms, queries, distances), expected)


def test_a_box_that_is_not_finite_is_refused():
    with pytest.raises(ValueError, match="box 0 is not finite"):
        boxes.any_within(np.full((1, 6), np.nan), np.zeros((1, 6)), 1)


def test_a_turned_box():
    quarter_turn = np.array([[[0, -1, 0, 10], [1, 0, 0, 0], [0, 0, 2, 0], [0, 0, 0, 1.0]]])
    moved = boxes.transformed(np.array([[1, 2, 3, 4, 6, 8.0]]), quarter_turn)
    assert moved.tolist() == [[4, 1, 6, 8, 4, 16]]


def test_near_triangles_are_those_whose_boxes_are_within_the_distance():
    points = np.random.default_rng(3).random((300, 3), np.float32)
    mesh = Mesh(
        points, np.arange(300, dtype=np.uint32), np.arange(300, dtype=np.uint32).reshape(-1, 3)
    )
    matrix = np.diag([2.0, 1, -1, 1])
    corners = (points * (2, 1, -1)).reshape(-1, 3, 3)
    gaps = np.maximum(corners.min(axis=1) - 0.1, -0.1 - corners.max(axis=1)).clip(0)
    expected = np.linalg.norm(gaps, axis=1) <= 0.5
    assert 10 < expected.sum() < 90
    assert (
        near_triangles(mesh, matrix, np.repeat([[-0.1, 0.1]], 3, axis=1), 0.5) == expected
    ).all()
