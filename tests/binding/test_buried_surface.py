"""Method SURFACE: what lies inside other geometry does not count, and other back faces do."""

import brute_force
import numpy as np
import pytest
from solids import (
    bake,
    baked,
    ball,
    box,
    caster,
    joined,
    lathed,
    plane,
    rms,
    shadings,
    transform,
    wall,
)

from vertex_ao.model.geometry import Alpha, Material, Materials


def best_fit(floor, scene, distance, shows):
    """The least-squares values at the corners of a square floor, over the part that shows.

    It is fitted as one bilinear patch, since a fit to its two triangles would show their diagonal.
    """
    generator = np.random.default_rng(0)
    faces = floor.faces[generator.integers(len(floor.faces), size=6000)]
    shares = generator.dirichlet((1, 1, 1), len(faces))
    spots = np.einsum("sk,skx->sx", shares, floor.points[faces])
    basis = np.zeros((len(faces), len(floor.points)))
    np.put_along_axis(basis, faces, shares, axis=1)
    basis, spots = basis[shows(spots)], spots[shows(spots)]
    up = np.tile((0.0, 0, 1), (len(spots), 1))
    truth = brute_force.true_values(scene, spots, up, distance, side=4)
    patch = ((1 + spots[:, None, :2] * floor.points[:, :2]) / 2).prod(axis=2)
    matrix, load, best = patch.T @ patch, patch.T @ truth, np.ones(4)
    for corner in np.tile(range(4), 200):  # coordinate descent, which can keep within 0 to 1
        step = (load[corner] - matrix[corner] @ best) / matrix[corner, corner]
        best[corner] = np.clip(best[corner] + step, 0, 1)
    return basis, best


def smear(floor, values, cover, width, centre, distance):
    """How much darker the floor that shows is than its best fit, at the worst spot."""
    basis, best = best_fit(
        floor, cover, distance, lambda spots: abs(spots - centre)[:, :2].max(axis=1) > width / 2
    )
    by_vertex = np.empty(len(floor.points))
    by_vertex[floor.faces.ravel()] = values
    return (basis @ (best - by_vertex)).max()


@pytest.mark.parametrize("distance", [0.02, 0.28, 1, 10])
@pytest.mark.parametrize(
    ("width", "centre"), [(0.3, (0, 0, 0)), (1, (0, 0, 0)), (1.6, (0, 0, 0)), (1, (0.8, 0.8, 0))]
)
def test_a_bottomless_box_leaves_no_smear(width, centre, distance):
    floor = plane()
    cover = box(width, bottom=False).moved(*centre[:2], width / 2)
    values = bake(baked(floor), baked(cover), distance=distance)
    assert smear(floor, values, cover, width, centre, distance) < 0.04


@pytest.mark.parametrize("distance", [0.28, 1])
@pytest.mark.parametrize("sunk", [0.1, 0], ids=["sunk", "resting"])
def test_a_closed_box_leaves_no_smear(sunk, distance):
    floor, cover = plane(), box().moved(z=0.5 - sunk)
    values = bake(baked(floor), baked(cover), distance=distance)
    assert smear(floor, values, cover, 1, (0, 0, 0), distance) < 0.04


def test_one_vertex_under_a_sill_does_not_blacken_the_wall():
    scene = baked(plane()), caster(box(0.1).moved(1, 1, 0.02))
    assert bake(*scene, method="VERTEX").min() == 0
    assert bake(*scene).min() > 0.95


@pytest.mark.parametrize(
    ("width", "height"), [(0.5, 0.03), (0.5, 0.15), (0.5, 0.6), (1.4, 0.15), (1.4, 0.6), (6, 0.3)]
)
def test_a_one_sided_roof_shades_as_a_two_sided_one(width, height):
    # A fine grid: its cells are at most half the roof's height.
    floor, roof = baked(plane(min(2, 20 * height), 40)), plane(width).moved(z=height)
    two_sided = joined(roof.flipped(), roof.moved(z=1e-3))
    # At lower qualities the noise alone reaches the tolerance at the worst of these vertices.
    one, two = (bake(floor, caster(top), distance=1, quality="HIGH") for top in (roof, two_sided))
    assert two.min() < 0.9
    assert abs(one - two).max() <= 0.03


@pytest.mark.parametrize("cuts", [1, 2, 4])
@pytest.mark.parametrize("height", [0.1, 0.3])
def test_a_one_sided_roof_shades_a_coarse_floor_too(height, cuts):
    floor, roof = baked(plane(4, cuts)), plane(2.4).moved(1, 0, height)
    one, two = (bake(floor, caster(top), distance=0.6) for top in (roof, roof.flipped()))
    assert two.min() < 0.7
    assert abs(one - two).max() <= 0.03


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("showing", [0.02, 0.1])
def test_the_tip_of_a_mostly_buried_face_is_not_black(showing, seed):
    spike = lathed([(0.3, -3), (0, 3 * showing)], 4)
    values = bake(baked(spike), caster(box(8).moved(z=-4)), distance=1, seed=seed)
    assert values[spike.corners[:, 2] > 0].min() > 0.4


ROOM = box(4).moved(z=2)
PROPS = {
    "floating": [ball(0.4, 3).moved(z=0.6), box(0.5, 3).moved(0.8, 0, 0.6)],
    "in a corner": [box(1, 2).moved(1.4, 1.4, 0.55)],
    "intersecting": [box(1).moved(z=0.6), box(0.7).moved(0.5, 0.4, 1), ball(0.4).moved(-0.5, 0, 1)],
    "on a table": [plane(2).moved(z=0.7), box(0.8, bottom=False).moved(0.5, 0.5, 1.1)],
    "from floor to ceiling": [box(1).scaled(1, 1, 4.1).moved(z=2)],
    "sunk in the floor": [box(1).moved(z=0.48)],
}
THROUGH_A_WALL = pytest.param(
    [box(1).moved(1.6, 0, 0.6)],
    id="through a wall",
    marks=pytest.mark.xfail(strict=True, reason="is taken for a box that sticks out of a solid"),
)


@pytest.mark.parametrize("distance", [0.3, 1, 3])
@pytest.mark.parametrize(
    "shapes", [*(pytest.param(shapes, id=name) for name, shapes in PROPS.items()), THROUGH_A_WALL]
)
def test_props_bake_alike_whichever_way_the_room_faces(shapes, distance):
    props = [baked(shape) for shape in shapes]
    inward = shadings(*props, caster(ROOM.flipped()), distance=distance, quality="HIGH")
    outward = shadings(*props, caster(ROOM), distance=distance, quality="HIGH")
    for one, other in zip(inward, outward, strict=True):
        shows = one.exposure.repeat(3) > 0.1
        assert rms((one.values - other.values)[shows]) <= 0.03


def leaf_cards(count=60):
    generator = np.random.default_rng(3)
    places = zip(
        generator.normal(0, 0.4, (count, 3)), generator.normal(0, 2, (count, 3)), strict=True
    )
    return joined(*(plane(0.5).transformed(transform(1, *place)) for place in places))


@pytest.mark.parametrize("doubled", [False, True], ids=["single", "back to back"])
def test_leaf_cards_shade_one_another_without_going_black(doubled):
    leaves = leaf_cards()
    values = bake(
        baked(joined(leaves, leaves.flipped()) if doubled else leaves), distance=0.6, sides="FRONT"
    )
    shares = np.random.default_rng(0).dirichlet((1, 1, 1), (len(leaves.faces), 4))
    spots = (shares @ leaves.points[leaves.faces]).reshape(-1, 3)
    normals = (leaves.area_normals / 0.125).repeat(4, axis=0)
    truth = brute_force.true_values(leaves, spots, normals, 0.6, side=6)
    found = (shares @ values[: leaves.faces.size].reshape(-1, 3, 1)).ravel()
    assert truth.mean() < 0.8
    assert found.mean() == pytest.approx(truth.mean(), abs=0.03)
    assert (truth - found).reshape(-1, 8).mean(axis=1).max() < 0.15


def test_hidden_vertices_are_dark_where_all_round_them_is():
    floor = plane(2, 10)
    values = bake(baked(floor), caster(box(1, bottom=False).moved(z=0.5)), distance=2)
    assert values[abs(floor.corners).max(axis=1) < 0.3].max() < 0.1


@pytest.mark.parametrize("method", ["SURFACE", "VERTEX"])
@pytest.mark.parametrize(("distance", "expected"), [(0.1, 1), (5, 0)])
def test_a_sealed_box_is_reported_and_gets_its_true_values(distance, expected, method):
    inner, outer = shadings(baked(box(0.3, 4)), baked(box(2)), distance=distance, method=method)
    assert inner.hidden and not outer.hidden
    assert inner.values == pytest.approx(expected, abs=0.02)


def test_exposure_tells_buried_triangles_from_those_that_show():
    floor = plane(2, 8)
    [shading] = shadings(baked(floor), caster(box(1).moved(z=0.2)), distance=1)
    buried = abs(floor.points[floor.faces].mean(axis=1)).max(axis=1) < 0.5
    assert shading.exposure[buried].max() < 0.05 and shading.exposure[~buried].min() > 0.95


def test_escape_looks_through_other_meshes():
    shell = joined(ball(1, 2), ball(0.9, 2).flipped())
    [shading] = shadings(baked(shell, probed=True), caster(box(3)))
    assert list(shading.escape) == [1] * 48 + [0] * 48


def test_escape_takes_the_meshs_own_clear_faces_as_opaque():
    shell = joined(ball(1, 2), ball(0.9, 2).flipped())
    clear = Materials((Material(Alpha(0)),), np.zeros(96, np.uint32))
    [shading] = shadings(baked(shell, probed=True, materials=clear))
    assert list(shading.escape) == [1] * 48 + [0] * 48


def test_a_wall_half_sunk_in_a_solid_is_not_smeared():
    upright = wall(2)
    values = bake(baked(upright), caster(box(20).moved(z=-10)), distance=0.1)
    shares = np.linspace(0.5, 1, 6)[:, None]
    low, high = (values[upright.corners[:, 2] == end].mean() for end in (-1, 1))
    assert ((1 - shares) * low + shares * high).min() > 0.9


@pytest.mark.parametrize("method", ["SURFACE", "VERTEX"])
def test_a_floor_under_a_one_sided_roof_is_not_hidden(method):
    [floor] = shadings(baked(plane()), caster(plane(200).moved(z=0.5)), distance=1, method=method)
    assert not floor.hidden


@pytest.mark.parametrize(
    "enclosure", [ROOM, ball(50)], ids=["a room that faces out", "a sky dome that faces out"]
)
def test_a_prop_in_plain_view_is_not_hidden(enclosure):
    [prop] = shadings(baked(ball(0.5).moved(z=0.5)), caster(enclosure))
    assert not prop.hidden


def test_a_prop_that_is_nearly_all_buried_is_not_hidden():
    [prop] = shadings(baked(ball(1, 8)), caster(box(4).moved(z=-1.1)))
    assert not prop.hidden
