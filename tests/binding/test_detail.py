"""Added triangles keep the surface as it is, and go where the shade needs them."""

import dataclasses

import numpy as np
import pytest
import solids
from refining import aspects, detailed, refine, value_at
from solids import box, caster, plane, transform


def open_edges(shape, digits=12):
    """The total length of the edges that no other triangle has in reverse, once it is welded."""
    points, sites = np.unique(shape.points.round(digits) + 0, axis=0, return_inverse=True)
    faces = sites.ravel()[shape.faces]
    edges = set(
        map(tuple, np.stack([faces, np.roll(faces, 1, axis=1)], -1).reshape(-1, 2).tolist())
    )
    return sum(np.linalg.norm(points[a] - points[b]) for a, b in edges if (b, a) not in edges)


def invariants(shape):
    """Its area, its volume, and the volume's first moments, all of which a dent would change."""
    corners, normals = shape.points[shape.faces], shape.area_normals
    volumes = (corners[:, 0] * normals).sum(axis=1) / 3
    return [np.linalg.norm(normals, axis=1).sum(), volumes.sum(), *volumes @ corners.sum(axis=1)]


def random_scene(seed):
    """Solids that overlap one another and a floor: some split at every edge, some inside out."""
    random = np.random.default_rng(seed)
    scene = [detailed(plane(6, int(random.integers(1, 4))))]
    for owner in range(1, 6):
        shape = [
            box(),
            box(cuts=2),
            solids.lumpy_ball(2),
            solids.lathed([(0, -1), (1, -1), (1, 1), (0, 1)], 7),
        ][random.integers(4)]
        shape = shape.split() if random.random() < 0.5 else shape
        shape = shape.flipped() if random.random() < 0.2 else shape
        scale = random.uniform(0.3, 1.5, 3) * random.choice([-1, 1])
        turn = random.normal(size=3) * [*[random.integers(2)] * 2, 1]
        matrix = transform(scale, (*random.uniform(-1.5, 1.5, 2), 0.3), turn)
        scene.append(detailed(shape, matrix=matrix, owner=owner, smooth=random.random() < 0.5))
    return scene


@pytest.mark.parametrize("seed", range(24))
def test_random_scenes_keep_their_surface(seed):
    scene, budget = random_scene(seed), [7, 100, 900][seed % 3]
    before, after = refine(*scene, budget=0), refine(*scene, budget=budget)
    added = sum(
        len(new.faces) - len(old.faces) for (old, _), (new, _) in zip(before, after, strict=True)
    )
    assert 0.7 * budget - 1 <= added <= budget
    for placement, (old, _), (new, values) in zip(scene, before, after, strict=True):
        assert invariants(new) == pytest.approx(invariants(old), abs=2e-4)
        assert open_edges(new) == pytest.approx(open_edges(old), abs=1e-4)
        assert np.array_equal(new.points[: len(placement.mesh.positions)], old.points)
        assert aspects(new).min() >= 0.99 * min(0.04, 0.3 * aspects(old).min())
        assert ((values >= 0) & (values <= 1)).all()


def test_the_threads_do_not_matter():
    one, many = (refine(*random_scene(1), budget=500, threads=count) for count in (1, 5))
    for (shape, values), (same_shape, same_values) in zip(one, many, strict=True):
        assert all(map(np.array_equal, (*shape, values), (*same_shape, same_values)))


@pytest.mark.parametrize(
    "shape",
    [plane(5), box(3), solids.lathed([(0, -1), (1, -1), (0.5, 1), (0, 1)], 16)],
    ids=["plane", "box", "cone"],
)
@pytest.mark.parametrize("budget", [None, 1000])
def test_nothing_is_added_where_nothing_is_shaded(shape, budget):
    ((same, values),) = refine(detailed(shape), budget=budget)
    assert (len(same.faces), values.min()) == (len(shape.faces), 1)


@pytest.mark.parametrize("seed", range(4))
def test_buried_surface_gets_only_a_few_vertices_at_its_rim(seed):
    """The box covers a quarter of the floor. Those few prevent needles under it."""
    ((floor, _),) = refine(detailed(plane(6)), caster(box(3)), budget=400, seed=seed)
    depths = 1.5 - np.abs(floor.points).max(axis=1)
    assert len(floor.faces) > 300
    assert depths.max() < 0.6
    assert (depths > 0.1).mean() < 0.05


def test_the_shade_beside_a_wall_follows_its_closed_form():
    """What a wall at the share `s` of the reach hides is a segment of the projected disc."""
    ((floor, values),) = refine(detailed(plane(6)), caster(box(20).moved(11)))
    for gap in (0.03, 0.2, 0.5, 0.8, 2):
        s = min(gap, 1)
        hidden = (np.arccos(s) - s * np.sqrt(1 - s * s)) / np.pi
        for y in (-2, 0.3, 1.7):
            assert value_at(floor, values, 1 - gap, y) == pytest.approx(1 - hidden, abs=0.035)


@pytest.mark.parametrize("seed", range(8))
def test_no_light_leaks_under_a_wall_with_no_thickness(seed):
    """East of the wall, a low roof closes off all light."""
    wall = solids.wall(20).flipped()
    shed = solids.joined(wall, wall.flipped(), plane(20).flipped().moved(10, 0, 0.05))
    ((floor, values),) = refine(
        detailed(plane(6)), caster(shed.moved(0.4)), budget=60, sides="FRONT", seed=seed
    )
    for y in (-2.9, -1, 0.3, 2):
        assert value_at(floor, values, 0.41, y) < 0.03
        assert value_at(floor, values, 0.39, y) == pytest.approx(0.5, abs=0.1)


def test_a_crate_gets_edges_along_its_foot():
    ((floor, _),) = refine(detailed(plane(6)), caster(box().moved(0.3, 0.2, 0.5)))
    ends = floor.points[
        np.stack([floor.faces, np.roll(floor.faces, 1, axis=1)], -1).reshape(-1, 2)
    ] - (0.3, 0.2, 0)
    on_a_side = (np.abs(np.abs(ends[..., :2].mean(axis=1)) - 0.5) < 0.01) & (
        np.abs(ends[:, 0] - ends[:, 1])[:, :2] < 0.01
    )
    along = ends[on_a_side.any(axis=1) & (np.abs(ends).max(axis=(1, 2)) < 0.52)]
    assert np.linalg.norm(along[:, 0] - along[:, 1], axis=1).sum() / 2 > 0.95 * 4


@pytest.mark.parametrize("second_takes_detail", [True, False])
def test_objects_that_meet_get_no_junctions(second_takes_detail):
    second = detailed(plane(4), matrix=transform(1, (4, 0, 0), (0, 0, np.pi / 2)), owner=1)
    second = second if second_takes_detail else dataclasses.replace(second, detail=None)
    found = refine(detailed(plane(4)), second, caster(solids.ball(0.5).moved(2, 0.3, 0.6)))
    borders = [
        np.sort(shape.points[np.abs(shape.points[:, 0] - 2) < 1e-5, 1]) for shape, _ in found
    ]
    assert (len(borders[0]) > 2) == second_takes_detail
    assert borders[0] == pytest.approx(borders[1], abs=1e-5)
    for y in (0, 0.3, 1):
        assert value_at(*found[0], 2, y) == pytest.approx(value_at(*found[1], 2, y), abs=1e-3)


def test_no_triangle_crosses_a_seam_in_the_attributes():
    floor = plane(4)
    sides = np.repeat([[0], [1]], 3, axis=0).astype(np.float32)
    ((cut, _),) = refine(detailed(floor, sides), caster(solids.ball(0.5).moved(0, 0.3, 0.6)))
    offsets = (cut.points[:, 0] - cut.points[:, 1])[cut.faces]
    assert len(cut.faces) > 30
    assert not ((offsets.min(axis=1) < -1e-5) & (offsets.max(axis=1) > 1e-5)).any()


def test_the_automatic_cap():
    posts = [caster(box(0.2).moved(x, y, 0.1)) for x in range(-9, 10) for y in range(-9, 10)]
    ((floor, _),) = refine(detailed(plane(20)), *posts, distance=0.4, quality="DRAFT")
    assert 3900 < len(floor.faces) <= 2 + 2 + 4000


def test_detail_needs_the_surface_method():
    with pytest.raises(ValueError, match="SURFACE"):
        refine(detailed(plane()), method="VERTEX")
