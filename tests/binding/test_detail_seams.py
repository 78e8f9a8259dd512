"""Added triangles leave no seam: not at a tile's borders, and not against pinned neighbours."""

import dataclasses

import numpy as np
import pytest
import solids
from refining import aspects, detailed, refine, value_at
from solids import Shape, baked, box, caster, joined, plane, transform

ALONG = np.linspace(-0.999, 0.999, 301)
POST = box(0.4, bottom=False).moved(0.72, 0.6, 0.2)


def top(shape, values):
    """The triangles that face up at the height 0, with their values."""
    level = (np.abs(shape.points[shape.faces][..., 2]).max(axis=1) < 1e-5) & (
        shape.area_normals[:, 2] > 0
    )
    return Shape(shape.points, shape.faces[level]), values.reshape(-1, 3)[level].ravel()


def profile(refined, x=None, y=None):
    """The values that a viewer sees on a line across the floor."""
    floor = top(*refined)
    return np.array([value_at(*floor, *((x, t) if y is None else (t, y))) for t in ALONG])


def stations(refined, axis, place):
    """Where the floor has vertices on a border."""
    points = top(*refined)[0].corners
    return np.unique(points[np.abs(points[:, axis] - place) < 1e-5, 1 - axis].round(6))


def border_vertices(shape):
    return len(stations((shape, np.zeros(shape.faces.size)), 0, 1))


def pinned(refined, **fields):
    shape, values = refined
    return baked(shape, pinned=values[:, None].copy(), **fields)


def beside_a_wall(gap):
    """A wall at this fraction of the reach hides a segment of the projected disc."""
    gap = np.minimum(gap, 1)
    return 1 - (np.arccos(gap) - gap * np.sqrt(1 - gap * gap)) / np.pi


FLOORS = {
    "quad": plane(),
    "grid": plane(cuts=3),
    "split": plane(cuts=2).split(),
    "slab": box(2).scaled(1, 1, 0.25).moved(z=-0.5 / 2),
}


@pytest.mark.parametrize("floor", FLOORS)
@pytest.mark.parametrize("per_vertex", [False, True])
def test_a_tile_has_the_same_vertices_and_values_on_opposite_borders(floor, per_vertex):
    shape = joined(FLOORS[floor], POST)
    (tile,) = refine(detailed(shape, per_vertex=per_vertex), tile=(True, True, False))
    for axis, name in enumerate("xy"):
        assert len(stations(tile, axis, 1)) > border_vertices(FLOORS[floor])
        assert stations(tile, axis, -1) == pytest.approx(stations(tile, axis, 1), abs=1e-5)
        assert profile(tile, **{name: -1}) == pytest.approx(profile(tile, **{name: 1}), abs=1e-4)
    assert profile(tile, x=-1).min() < 0.8
    assert aspects(tile[0]).min() >= 0.039


def test_a_tile_shows_the_shade_of_the_wall_in_its_repeat():
    wall = box(1).scaled(0.4, 2, 6).moved(0.7)
    (tile,) = refine(detailed(joined(plane(), wall)), tile=(True, True, False), distance=0.5)
    for gap in (0.1, 0.2, 0.35, 0.6):
        assert profile(tile, x=gap - 1.1) == pytest.approx(beside_a_wall(gap / 0.5), abs=0.04)


@pytest.mark.parametrize("matrix", [transform(2, (5, 1, 0), (0.3, 0.2, 1)), transform((-1, 1, 1))])
def test_a_tile_repeats_along_its_own_axes(matrix):
    placed = detailed(joined(plane(), POST), matrix=matrix)
    ((shape, values),) = refine(placed, tile=(True, False, False))
    back = np.linalg.inv(matrix)
    tile = Shape(shape.points @ back[:3, :3].T + back[:3, 3], shape.faces), values
    assert len(stations(tile, 0, -1)) == len(stations(tile, 0, 1)) > 4
    assert profile(tile, x=-1) == pytest.approx(profile(tile, x=1), abs=1e-4)


@pytest.mark.parametrize("east", [plane(1, 1, 3), plane(1)], ids=["other cuts", "same cuts"])
@pytest.mark.parametrize("east_takes_detail", [True, False])
def test_a_tile_of_several_objects_matches(east, east_takes_detail):
    west = detailed(plane(1).scaled(1, 2, 1).moved(-0.5))
    east = (detailed if east_takes_detail else baked)(east.scaled(1, 2, 1).moved(0.5), owner=1)
    west, east, _ = refine(west, east, baked(POST, owner=2), tile=(True, False, False))
    assert len(west[0].faces) > 2
    assert profile(west, x=-1) == pytest.approx(profile(east, x=1), abs=1e-4)


def test_opposite_borders_that_are_cut_differently_get_the_same_vertices():
    points, faces = plane(cuts=4)
    points[:, 1] += 0.11 * (points[:, 0] == 1) * (np.abs(points[:, 1]) < 1)
    (tile,) = refine(detailed(joined(Shape(points, faces), POST)), tile=(True, False, False))
    assert stations(tile, 0, -1) == pytest.approx(stations(tile, 0, 1), abs=1e-5)
    assert profile(tile, x=-1) == pytest.approx(profile(tile, x=1), abs=1e-4)
    assert profile(tile, x=-1).min() < 0.85


@pytest.mark.parametrize("budget", [0, 7, 60])
def test_a_tile_keeps_to_the_budget_at_any_thread_count(budget):
    shape = joined(plane(), POST)
    one, many = (
        refine(detailed(shape), tile=(True, True, False), budget=budget, threads=count)[0]
        for count in (1, 3)
    )
    assert 0.7 * budget - 1 <= len(one[0].faces) - len(shape.faces) <= budget
    assert all(map(np.array_equal, (*one[0], one[1]), (*many[0], many[1])))
    assert profile(one, x=-1) == pytest.approx(profile(one, x=1), abs=1e-4)


def shed(y):
    """A wall with no thickness along x. North of it, a low roof closes off all light."""
    wall = solids.wall(20).transformed(transform(turn=(0, 0, np.pi / 2)))
    return caster(joined(wall, wall.flipped(), plane(20).flipped().moved(0, 10, 0.05)).moved(y=y))


def test_no_light_leaks_where_a_thin_wall_crosses_the_border_of_a_tile():
    (tile,) = refine(detailed(plane()), shed(0.3), tile=(True, False, False), sides="FRONT")
    for x in (-1, 1):
        assert value_at(*tile, x, 0.31) < 0.03
        assert value_at(*tile, x, 0.29) == pytest.approx(0.5, abs=0.1)


BALL = caster(solids.ball(0.4).moved(0.9, 0.3, 0.45))


@pytest.mark.parametrize("floor", FLOORS)
@pytest.mark.parametrize("per_vertex", [False, True])
@pytest.mark.parametrize("budget", [None, 40])
def test_a_piece_baked_again_meets_its_refined_neighbour(floor, per_vertex, budget):
    piece = detailed(FLOORS[floor], per_vertex=per_vertex)
    other = detailed(FLOORS[floor].moved(2), per_vertex=per_vertex, owner=1)
    first, neighbour = refine(piece, other, BALL)
    kept = pinned(neighbour, per_vertex=per_vertex, owner=1)
    again, same = refine(piece, kept, BALL, seed=1, budget=budget)
    assert np.array_equal(same[1], neighbour[1])
    assert len(stations(neighbour, 0, 1)) > border_vertices(FLOORS[floor])
    assert stations(again, 0, 1) == pytest.approx(stations(neighbour, 0, 1), abs=1e-5)
    assert profile(again, x=1) == pytest.approx(profile(neighbour, x=1), abs=1e-4)
    if budget is None:
        assert aspects(again[0]).min() > 0.03
        for x in (0.3, 0.7, 0.95):
            assert solids.rms(profile(again, x=x) - profile(first, x=x)) < 0.03
    else:
        assert len(again[0].faces) <= len(FLOORS[floor].faces) + budget


@pytest.mark.parametrize("shift", [0, 0.7])
@pytest.mark.parametrize("cuts", [(1, 1), (1, 7), (5, 1), (3, 40)])
def test_a_piece_takes_whatever_values_its_neighbour_is_pinned_at(cuts, shift):
    shape = plane(cuts=cuts[1]).moved(2, shift)
    neighbour = shape, (0.6 + 0.3 * np.sin(5 * shape.corners[:, 1])).astype(np.float32)
    piece, same = refine(detailed(plane(cuts=cuts[0])), pinned(neighbour, owner=1), BALL)
    meets = shift - 1 <= ALONG
    assert np.array_equal(same[1], neighbour[1])
    assert profile(piece, x=1)[meets] == pytest.approx(profile(neighbour, x=1)[meets], abs=1e-4)


def test_a_piece_meets_the_repeat_of_its_pinned_neighbour():
    west, east = (plane(1).scaled(1, 2, 1).moved(x) for x in (-0.5, 0.5))
    tiled = {"tile": (True, False, False)}
    _, neighbour = refine(detailed(west), detailed(joined(east, POST), owner=1), **tiled)
    again, _ = refine(detailed(west), pinned(neighbour, owner=1), seed=1, **tiled)
    assert len(stations(again, 0, -1)) > 4
    assert profile(again, x=-1) == pytest.approx(profile(neighbour, x=1), abs=1e-4)


def test_no_light_leaks_where_a_thin_wall_crosses_to_a_pinned_neighbour():
    piece = detailed(plane())
    _, neighbour = refine(piece, detailed(plane().moved(2), owner=1), shed(0.3), sides="FRONT")
    again, _ = refine(piece, pinned(neighbour, owner=1), shed(0.3), sides="FRONT", seed=1)
    assert profile(again, x=1) == pytest.approx(profile(neighbour, x=1), abs=1e-4)
    assert value_at(*again, 0.95, 0.31) < 0.03


@pytest.mark.parametrize("y", np.linspace(-0.8, 0.8, 24).round(2))
def test_a_piece_meets_both_values_that_its_neighbour_has_at_a_thin_wall(y):
    piece, settings = detailed(plane()), {"sides": "FRONT", "distance": 0.3, "quality": "DRAFT"}
    _, neighbour = refine(piece, detailed(plane().moved(2), owner=1), shed(y), **settings)
    again, _ = refine(piece, pinned(neighbour, owner=1), shed(y), seed=1, **settings)
    assert profile(again, x=1) == pytest.approx(profile(neighbour, x=1), abs=1e-4)


def test_a_piece_with_detail_keeps_the_corners_that_it_pins():
    floor = plane(cuts=2)
    values = np.where(floor.corners[:, :1] <= 0, 0.25, np.nan).astype(np.float32)
    (piece,) = refine(detailed(floor, pinned=values), BALL)
    assert len(piece[0].faces) > 30
    assert (piece[1][piece[0].corners[:, 0] <= 0] == 0.25).all()


def test_a_refined_mesh_can_be_refined_again_for_another_shadow():
    ((once, _),) = refine(detailed(plane(6)), caster(box().moved(-1.5, 0, 0.5)))
    ((twice, values),) = refine(detailed(once), caster(box(20).moved(11)))
    assert len(twice.faces) < 1.5 * len(once.faces)
    assert aspects(twice).min() >= 0.3 * aspects(once).min()
    for gap in (0.03, 0.2, 0.5, 0.8, 2):
        for y in (-2, 0.3, 1.7):
            assert value_at(twice, values, 1 - gap, y) == pytest.approx(
                beside_a_wall(gap), abs=0.035
            )


@pytest.mark.parametrize("budget", [None, 0])
def test_no_light_leaks_under_a_thin_wall_when_a_refined_mesh_is_baked_again(budget):
    ((once, _),) = refine(detailed(plane()), shed(0.3), sides="FRONT")
    piece = detailed(once)
    limits = dataclasses.replace(piece.detail, creased=np.ones(len(once.points), bool))
    piece = dataclasses.replace(piece, detail=limits)
    (twice,) = refine(piece, shed(0.3), sides="FRONT", budget=budget)
    assert len(twice[0].faces) <= len(once.faces) * (1 if budget == 0 else 1.5)
    assert profile(twice, y=0.31).max() < 0.03
    assert profile(twice, y=0.29) == pytest.approx(0.5, abs=0.1)


def test_a_refined_mesh_gains_little_for_the_same_shadow():
    """At a lower quality, the second bake also gains from having more samples than the first."""
    ((once, _),) = refine(detailed(plane(6)), BALL, quality="HIGH")
    ((twice, _),) = refine(detailed(once), BALL, quality="HIGH", seed=1)
    assert len(twice.faces) < 1.2 * len(once.faces)


def test_only_the_sole_user_of_a_result_takes_detail():
    user = detailed(plane(), result_id=1)
    assert len(refine(user, BALL)[0][0].faces) > 30
    with pytest.raises(ValueError, match="neither can take detail"):
        refine(user, dataclasses.replace(user, matrix=transform(shift=(5, 0, 0)), owner=1))


@pytest.mark.parametrize("side", [-1, 1])
def test_a_tile_is_not_darkened_by_the_floor_that_a_wall_on_its_border_buries(side):
    wall = box(1).scaled(0.4, 2, 6).moved(0.8 * side)
    (tile,) = refine(detailed(joined(plane(), wall)), tile=(True, True, False), distance=0.5)
    for gap in (0.01, 0.1, 0.3):
        found = profile(tile, x=side * (gap - 1))
        assert found == pytest.approx(beside_a_wall(gap / 0.5), abs=0.05)


@pytest.mark.parametrize("detail", ["NONE", "AUTO"])
def test_the_border_of_a_tile_is_no_lighter_than_the_truth(detail):
    """A roof at half the reach leaves a quarter of the light, everywhere."""
    floor = plane(cuts=12)
    roof = caster(plane(20).flipped().moved(z=0.5))
    settings = {"tile": (True, True, False), "distance": 1, "detail": detail, "quality": "DRAFT"}
    on_border = np.abs(floor.corners).max(axis=1) == 1
    values = [solids.bake(detailed(floor), roof, seed=seed, **settings) for seed in range(8)]
    assert np.mean(values, axis=0)[on_border].mean() == pytest.approx(0.25, abs=0.002)
