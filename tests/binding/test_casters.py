"""Who shades whom: owners, families, instances and transparency."""

import numpy as np
import pytest
from solids import (
    RAY_METHODS,
    bake,
    bake_all,
    baked,
    ball,
    box,
    caster,
    joined,
    mesh,
    plane,
    rms,
    shadings,
    transform,
)

from vertex_ao.model.geometry import Alpha, Casts, Material, Materials, Placement, Wrap

pytestmark = pytest.mark.parametrize("method", RAY_METHODS)

FLOOR = plane(1, 2)
CEILING = plane(50).moved(z=0.5).flipped()
SHADED = 0.25  # the floor under that ceiling, at distance 1


def floor_value(*placements, **settings):
    values = bake(*placements, distance=1, **settings)
    assert np.ptp(values) < 0.04
    return pytest.approx(values.mean(), abs=0.02)


@pytest.mark.parametrize("also_baked", [False, True], ids=["caster", "baked"])
@pytest.mark.parametrize(
    ("casts", "owner", "family", "expected"),
    [
        (Casts.EVERYBODY, 1, 0, SHADED),
        (Casts.NOBODY, 0, 0, 1),
        (Casts.OWNER, 0, 0, SHADED),
        (Casts.OWNER, 1, 0, 1),
        (Casts.EVERYBODY, 1, 7, 1),
        (Casts.EVERYBODY, 0, 7, SHADED),
        (Casts.EVERYBODY, 1, 8, SHADED),
    ],
)
def test_whom_a_placement_shades(casts, owner, family, expected, also_baked, method):
    ceiling = caster(CEILING, casts=casts, owner=owner, family=family, baked=also_baked)
    floor = baked(FLOOR, family=7 if family else 0)
    assert floor_value(floor, ceiling, method=method, rays=64) == expected


@pytest.mark.parametrize("casts", Casts)
def test_a_placement_shades_itself_unless_it_casts_on_nobody(casts, method):
    values = bake(baked(box().flipped(), casts=casts), distance=2, method=method, sides="FRONT")
    assert values == pytest.approx(1 if casts == Casts.NOBODY else 0, abs=0.02)


def test_rays_pass_a_sibling_level_and_meet_what_is_behind_it(method):
    sibling = caster(CEILING.moved(z=-0.3), owner=1, family=1)
    scene = baked(FLOOR, family=1), sibling, caster(CEILING, owner=2)
    assert floor_value(*scene, method=method) == SHADED


def test_coincident_owners_keep_their_own_values(method):
    floors = [baked(FLOOR, casts=Casts.OWNER, owner=owner) for owner in (0, 1)]
    ceiling = caster(CEILING, casts=Casts.OWNER, owner=1)
    first, second = bake_all(*floors, ceiling, distance=1, method=method)
    assert first.min() == 1 and second == pytest.approx(SHADED, abs=0.02)


def test_a_caster_just_within_reach_is_kept(method):
    ceiling = caster(plane(50).moved(z=0.97))
    assert floor_value(baked(FLOOR), ceiling, method=method) == 0.97**2


def test_a_caster_flattened_by_its_matrix_still_shades(method):
    pancake = caster(box(), matrix=transform((50, 50, 0), (0, 0, 0.5)))
    assert floor_value(baked(FLOOR), pancake, method=method) == SHADED


@pytest.mark.parametrize("mirror", [1, -1], ids=["plain", "mirrored"])
def test_instances_shade_and_bury_as_copies_do(mirror, method):
    rock = joined(ball(0.2, 20), box(0.1).moved(0.3, 0, 0))
    generator = np.random.default_rng(4)
    matrices = [
        transform(
            generator.uniform(0.6, 1.4, 3) * (mirror, 1, 1), (x, y, 0.05), generator.normal(size=3)
        )
        for x in np.linspace(-2, 2, 5)
        for y in np.linspace(-2, 2, 5)
    ]
    assert len(matrices) * len(rock.faces) > 100_000  # fewer would be copied by the core
    shared, floor = mesh(rock), baked(plane(5, 16), probed=True)
    settings = {"distance": 0.6, "method": method}
    [instances] = shadings(floor, *(Placement(shared, matrix) for matrix in matrices), **settings)
    [copies] = shadings(floor, *(caster(rock.transformed(m)) for m in matrices), **settings)
    assert copies.values.min() < 0.7 and copies.exposure.min() < 0.5
    assert rms(instances.values - copies.values) < 0.005
    assert rms(instances.exposure - copies.exposure) < 0.005


def test_baked_users_of_one_mesh_each_get_their_own_values(method):
    shared = mesh(FLOOR)
    users = [Placement(shared, transform(shift=(x, 0, 0)), baked=True) for x in (0, 100)]
    covered, clear = bake_all(*users, caster(CEILING), distance=1, method=method)
    assert covered == pytest.approx(SHADED, abs=0.02) and clear.min() == 1


def see_through(shape, *alphas, triangle_alphas=None, uvs=None, **fields):
    chosen = np.zeros(len(shape.faces)) if triangle_alphas is None else triangle_alphas
    uvs = None if uvs is None else np.broadcast_to(np.float32(uvs), (shape.faces.size, 2))
    return caster(
        shape, materials=Materials(tuple(map(Material, alphas)), np.uint32(chosen), uvs), **fields
    )


def behind(opacity):
    return 1 - opacity * (1 - SHADED)


@pytest.mark.parametrize("opacity", [0, 0.3, 1])
def test_a_constant_alpha_lets_its_share_through(opacity, method):
    scene = baked(FLOOR), see_through(CEILING, Alpha(opacity))
    assert floor_value(*scene, method=method) == behind(opacity)


def test_layers_multiply_and_a_doubled_card_counts_once(method):
    layers = see_through(joined(CEILING, CEILING.moved(z=0.001)), Alpha(0.5))
    doubled = see_through(joined(CEILING, CEILING.flipped()), Alpha(0.5))
    assert floor_value(baked(FLOOR), layers, method=method) == behind(0.75)
    assert floor_value(baked(FLOOR), doubled, method=method) == behind(0.5)


def test_each_triangle_has_its_own_alpha(method):
    both = joined(CEILING.moved(z=-0.2), CEILING)
    cover = see_through(both, Alpha(1), Alpha(0), triangle_alphas=[1, 1, 0, 0])
    assert floor_value(baked(FLOOR), cover, method=method) == SHADED


@pytest.mark.parametrize(
    ("uv", "wrap", "texel"),
    [
        ((0.1, 0.25), (Wrap.REPEAT, Wrap.REPEAT), 30),
        ((0.9, 0.75), (Wrap.CLIP, Wrap.CLIP), 250),
        ((1.1, -0.25), (Wrap.REPEAT, Wrap.REPEAT), 160),
        ((1.1, -0.25), (Wrap.EXTEND, Wrap.EXTEND), 120),
        ((1.5, -0.75), (Wrap.MIRROR, Wrap.MIRROR), 200),
        ((-0.1, 1.25), (Wrap.MIRROR, Wrap.REPEAT), 30),
        ((1.1, 0.75), (Wrap.CLIP, Wrap.REPEAT), 0),
        ((1.1, 0.75), (Wrap.REPEAT, Wrap.CLIP), 160),
    ],
)
def test_an_image_is_read_at_the_wrapped_uv(uv, wrap, texel, method):
    alpha = Alpha(0.9, np.uint8([[30, 70, 120], [160, 200, 250]]), wrap)
    scene = baked(FLOOR), see_through(CEILING, alpha, uvs=uv)
    assert floor_value(*scene, method=method) == behind(0.9 * texel / 255)


@pytest.mark.parametrize("copies", [1, 30], ids=["copied", "instanced"])
@pytest.mark.parametrize("mirror", [1, -1], ids=["plain", "mirrored"])
def test_a_cut_out_casts_the_shape_of_its_opaque_texels(mirror, copies, method):
    card, matrix = plane(2, 2).flipped(), transform((mirror, 1, 1), (0, 0, 0.2))
    weighty = joined(card, plane(2, 42).moved(z=50))  # enough triangles to be instanced
    alpha = Alpha(image=np.uint8([[0, 0, 0, 0]] * 3 + [[0, 255, 0, 0]]))
    leaf = see_through(weighty, alpha, uvs=weighty.corners[:, :2] / 2 + 0.5).mesh
    others = [Placement(leaf, transform(shift=(0, 0, -20 - n))) for n in range(copies - 1)]
    floor, settings = baked(plane(2, 8)), {"distance": 1, "method": method}
    values = bake(floor, Placement(leaf, matrix), *others, **settings)
    solid = caster(plane(0.5).moved(-0.25, 0.75).flipped(), matrix=matrix)
    expected = bake(floor, solid, **settings)
    assert expected.min() < 0.5
    assert rms(values - expected) < 0.01


def test_the_ground_is_opaque_behind_a_see_through(method):
    downward = baked(FLOOR.flipped().moved(z=0.5))
    lowest = baked(plane(0.01).moved(x=9))
    between = see_through(plane(50).moved(z=0.49), Alpha(0.01))
    assert floor_value(downward, lowest, between, ground=True, method=method) == SHADED
