"""Smoothing removes noise, and leaves creases, borders and even slopes as they are."""

import numpy as np
import pytest

from vertex_ao import occlusion
from vertex_ao.baking.tone import smoothed
from vertex_ao.model.geometry import Mesh
from vertex_ao.model.settings import Settings

SIDE = 21


def sheet(fold=0.0, split=False, spacing=1.0):
    """A grid whose half with x > 0 is turned up by `fold`, and the flat x and y of each corner."""
    steps = np.linspace(-1, 1, SIDE)
    x, y = (each.ravel() for each in np.meshgrid(np.sign(steps) * abs(steps) ** spacing, steps))
    raised = np.maximum(x, 0)
    points = np.stack([x - raised + raised * np.cos(fold), y, raised * np.sin(fold)], 1)
    first = np.arange(SIDE**2).reshape(SIDE, SIDE)[:-1, :-1].reshape(-1, 1)
    vertices = (first + np.array([0, 1, SIDE + 1, 0, SIDE + 1, SIDE])).ravel().astype(np.uint32)
    corners = np.arange(len(vertices), dtype=np.uint32)
    parts = (points[vertices], corners) if split else (points, vertices)
    mesh = Mesh(parts[0].astype(np.float32), parts[1], corners.reshape(-1, 3))
    return mesh, x[vertices], y[vertices], vertices


def blurred(mesh, values, amount=1.0):
    return smoothed(np.float32(values)[:, None], mesh, Settings(smoothing=amount))[:, 0]


@pytest.mark.parametrize("split", [False, True])
def test_noise_falls_with_the_amount_and_the_border_stays(split):
    mesh, x, y, vertices = sheet(split=split)
    noisy = np.float32(0.5 + 0.05 * np.random.default_rng(0).normal(size=SIDE**2))[vertices]
    border = np.maximum(abs(x), abs(y)) == 1
    results = [blurred(mesh, noisy, amount) for amount in (0, 0.1, 0.3, 0.6, 1)]
    spreads = [each[np.maximum(abs(x), abs(y)) < 0.75].std() for each in results]
    assert (np.diff(spreads) < 0).all()
    assert spreads[-1] < 0.2 * spreads[0]
    assert np.array_equal(results[-1][border], noisy[border])


def test_an_even_slope_stays_one_on_an_uneven_mesh():
    mesh, x, _, _ = sheet(spacing=1.5)
    assert blurred(mesh, 0.5 + 0.4 * x) == pytest.approx(0.5 + 0.4 * x, abs=0.01)


@pytest.mark.parametrize(("fold", "spared"), [(np.pi / 2, True), (-np.pi / 3, True), (0.2, False)])
def test_a_crease_stays_as_dark_as_it_was(fold, spared):
    mesh, x, y, _ = sheet(fold)
    along = blurred(mesh, np.where(x == 0, 0.2, 1))[(x == 0) & (abs(y) < 0.5)]
    assert (along == np.float32(0.2)).all() if spared else (along > 0.7).all()


def test_nothing_crosses_a_hard_edge_or_comes_from_a_corner_without_a_value():
    mesh, x, _, _ = sheet(0.2)
    right = np.repeat(x.reshape(-1, 3).mean(axis=1) > 0, 3)
    for other in (0.9, np.nan):
        values = np.where(right, other, 0.3)
        assert blurred(mesh, values) == pytest.approx(values, abs=1e-6, nan_ok=True)


def test_arrays_take_the_setting():
    mesh, _, _, vertices = sheet(np.pi / 2)
    plain, smooth = (
        occlusion(mesh.positions, vertices.reshape(-1, 3), distance=0.3, smoothing=amount)
        for amount in (0, 1)
    )
    assert smooth[vertices] == pytest.approx(blurred(mesh, plain[vertices]), abs=1e-5)
    assert abs(smooth - plain).max() > 0.02
