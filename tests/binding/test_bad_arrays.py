"""Bad input is refused by name, and unusual but valid input works."""

from dataclasses import replace

import numpy as np
import pytest
from solids import RAY_METHODS, Shape, bake, baked, box, lumpy_ball, mesh, plane, transform

from vertex_ao import occlusion
from vertex_ao.model.geometry import Alpha, Material, Materials, Mesh, Placement

POINTS, FACES = box()
IMAGE = np.full((2, 3), 255, np.uint8)
MATERIALS = Materials(
    (Material(Alpha(image=IMAGE)),), np.zeros(12, np.uint32), np.zeros((36, 2), np.float32)
)
GOOD = baked(box(), materials=MATERIALS)


def changed(name, change):
    """The good placement, with one field changed at whatever depth it lies."""

    def within(owner):
        return replace(owner, **{name: change(getattr(owner, name))})

    if hasattr(GOOD, name):
        return within(GOOD)
    if hasattr(GOOD.mesh, name):
        return replace(GOOD, mesh=within(GOOD.mesh))
    if hasattr(MATERIALS, name):
        return baked(box(), materials=within(MATERIALS))
    return baked(
        box(), materials=replace(MATERIALS, slots=(Material(within(MATERIALS.slots[0].alpha)),))
    )


def ending_in(value):
    def change(array):
        array = array.copy()
        array.flat[-1] = value
        return array

    return change


ARRAYS = "positions corner_vertices triangles normals triangle_slots uvs image matrix"
SPOILERS = {
    "a list": (TypeError, lambda array: array.tolist()),
    "half floats": (TypeError, lambda array: array.astype(np.float16)),
    "signed": (TypeError, lambda array: array.astype(np.int32)),
    "objects": (TypeError, lambda array: array.astype(object)),
    "another axis": (ValueError, lambda array: array[..., None]),
    "no axis": (ValueError, lambda array: np.array(array.flat[0])),
}


@pytest.mark.parametrize("spoiler", SPOILERS)
@pytest.mark.parametrize("name", ARRAYS.split())
def test_a_wrong_type_or_shape_names_the_array(name, spoiler):
    error, change = SPOILERS[spoiler]
    with pytest.raises(error, match=name):
        bake(changed(name, change))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        *((name, lambda array: array[:-1]) for name in ("normals", "uvs", "triangle_slots")),
        *((name, lambda array: array[:, :-1]) for name in ("positions", "triangles", "matrix")),
        *((name, lambda _: None) for name in ("positions", "uvs", "matrix", "wrap")),
        ("positions", ending_in(np.nan)),
        ("positions", ending_in(-np.inf)),
        ("positions", lambda array: array.astype(array.dtype.newbyteorder())),
        ("corner_vertices", ending_in(8)),
        ("triangles", ending_in(36)),
        ("triangles", ending_in(2**32 - 1)),
        ("triangle_slots", ending_in(1)),
        ("image", lambda array: array[:0]),
        ("matrix", lambda array: array * np.nan),
        ("matrix", lambda array: array * 1e300),
        *(("factor", lambda _, bad=bad: bad) for bad in (-1, np.nan, "half")),
        *(("wrap", lambda _, bad=bad: bad) for bad in ((0, 4), (-1, 0), (0,))),
        *(("owner", lambda _, bad=bad: bad) for bad in (1, -1, 0.5, 2**40, None)),
        *(("family", lambda _, bad=bad: bad) for bad in (-1, 2**30)),
        ("casts", lambda _: 3),
        ("baked", lambda _: "yes"),
    ],
)
def test_a_wrong_value_names_its_field(name, change):
    with pytest.raises((TypeError, ValueError), match=name):
        bake(changed(name, change))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("positions", POINTS[:, :2]),
        ("positions", POINTS.ravel()),
        ("positions", POINTS.astype(complex)),
        ("positions", POINTS * np.nan),
        ("positions", POINTS * 1e60),
        ("positions", [[0, 0, 0], [1, 1]]),
        ("positions", "a cube"),
        ("positions", None),
        ("triangles", FACES.astype(float)),
        ("triangles", FACES - 1),
        ("triangles", FACES + 1),
        ("triangles", FACES + 2**32),
        ("triangles", FACES.reshape(-1, 4)),
        ("normals", POINTS[:-1]),
        ("normals", POINTS * np.inf),
        ("distance", -1),
        ("distance", np.nan),
        ("spread", 0),
        ("rays", 65537),
        ("threads", 1025),
        ("seed", 0.5),
        ("method", "MAGIC"),
        ("no_such_setting", 1),
    ],
)
def test_occlusion_names_what_is_wrong(name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        occlusion(**{"positions": POINTS, "triangles": FACES, name: value})


def misaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@pytest.mark.parametrize("layout", [np.asfortranarray, misaligned, lambda a: a.repeat(2, 0)[::2]])
def test_any_layout_in_memory_gives_the_same_values(layout):
    usual = baked(lumpy_ball(3), matrix=transform(turn=(1, 2, 3)), smooth=True)
    arrays = (getattr(usual.mesh, name) for name in ARRAYS.split()[:4])
    unusual = Placement(Mesh(*map(layout, arrays)), layout(usual.matrix), baked=True)
    assert np.array_equal(bake(unusual, ground=True), bake(usual, ground=True))


def test_occlusion_takes_lists_and_any_real_type():
    points, faces = box(2).flipped()
    expected = occlusion(points, faces, distance=1, sides="FRONT")
    assert expected.dtype == np.float32 and expected.shape == (8,) and expected.max() < 0.9
    for same in ((points.tolist(), faces.tolist()), (np.int8(points), np.uint64(faces))):
        assert np.array_equal(occlusion(*same, distance=1, sides="FRONT"), expected)


def test_occlusion_of_no_vertices_is_empty():
    assert occlusion(np.empty((0, 3)), np.empty((0, 3), int)).shape == (0,)
    assert occlusion([], []).shape == (0,)
    assert occlusion([(0, 0, 0)], []).tolist() == [1]


def test_too_many_triangles_are_refused():
    shared = mesh(plane(1, 250))
    copies = [Placement(shared, transform(shift=(0, 0, z))) for z in range(1601)]
    # Flattened placements cannot be instanced, so each would be stored in full.
    flattened = [replace(one, matrix=one.matrix * (1, 1, 0, 1)) for one in copies]
    assert bake(baked(box()), *copies, distance=1e30, quality="DRAFT").min() < 0.9
    with pytest.raises(ValueError, match=r"triangles.*limit is 200000000"):
        bake(baked(box()), *flattened, distance=1e30)


@pytest.mark.parametrize("method", RAY_METHODS)
def test_too_many_rays_are_refused(method):
    count = 30_000 if method == "SURFACE" else 300_000
    points = np.random.default_rng(0).random((count, 3))
    shared = mesh(Shape(points, np.arange(count).reshape(-1, 3)))
    copies = [Placement(shared, transform(shift=(2 * x, 0, 0)), baked=True) for x in range(11)]
    with pytest.raises(ValueError, match=r"rays.*limit is 2e\+11"):
        bake(*copies, method=method, rays=65536, quality="HIGH")
