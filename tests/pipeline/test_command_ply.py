"""PLY files are patched as bytes. plyfile and assimp read the results."""

import numpy as np
import pytest
from models import REACH, UNDER_ROOF, entries, roofed_floor, run, run_here, save
from readers import assimp

from vertex_ao.hosts.polygons import polygon_normals, triangulate

plyfile = pytest.importorskip("plyfile")

SQUARE = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
POINTS = np.vstack([SQUARE, SQUARE * 4 + (0, 0, 0.5), [(9, 9, 9)]])  # the last is in no face
FACES = [(0, 1, 2, 3), (7, 6, 5), (7, 5, 4)]
FLOOR = slice(0, 4)
RGB = ("red", "green", "blue")
FORMS = {"text": {"text": True}, "little": {"byte_order": "<"}, "big": {"byte_order": ">"}}
TRIANGLE = """ply
format ascii 1.0
element vertex 3
property float x
property float y
property float z
element face 1
property list uchar int vertex_indices
end_header
0 0 0
1 0 0
0 1 0
3 0 1 2
"""


def decoded(values):
    return np.where(values < 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def element(name, **columns):
    """Each column is (type, values). Type "O" is a list."""
    count = len(next(iter(columns.values()))[1])
    rows = np.empty(count, [(key, kind) for key, (kind, _) in columns.items()])
    for key, (kind, values) in columns.items():
        for index, value in enumerate(values):
            rows[key][index] = np.array(value, "i4") if kind == "O" else value
    return plyfile.PlyElement.describe(rows, name)


def porch(path, form="little", offset=0, faces=None, others=(), **more):
    axes = dict(zip("xyz", (("f8", each) for each in (POINTS + offset).T), strict=True))
    faces = faces or element("face", flags=("i2", [-1, 2, 3]), vertex_indices=("O", FACES))
    elements = [*others[:1], element("vertex", **axes, **more), faces, *others[1:]]
    plyfile.PlyData(elements, comments=["CC0"], obj_info=["a scan"], **FORMS[form]).write(path)
    return path


def painted(kind="u1", white=255):
    shares = {"red": 0.8, "green": 0.4, "blue": 0.2, "alpha": 0.6}
    return {name: (kind, [share * white] * len(POINTS)) for name, share in shares.items()}


def column(path, name):
    return plyfile.PlyData.read(path, mmap=False)["vertex"][name]


def assert_kept(source, output, but=()):
    before, after = (plyfile.PlyData.read(each, mmap=False) for each in (source, output))
    assert (before.text, before.byte_order) == (after.text, after.byte_order)
    assert before.obj_info == after.obj_info and before.comments == after.comments[:-1]
    for old, new in zip(before.elements, after.elements, strict=True):
        assert (old.name, old.comments) == (new.name, new.comments)
        assert [*map(str, old.properties)] == [*map(str, new.properties[: len(old.properties)])]
        for name in set(old.data.dtype.names) - set(but):
            assert all(map(np.array_equal, old[name], new[name])), name


@pytest.mark.parametrize("form", FORMS)
def test_colors_are_added_and_all_else_stays(tmp_path, form):
    others = [element("camera", view=("f4", [1.5])), element("edge", a=("u4", [0]), b=("u4", [8]))]
    extra = {"rings": ("O", [range(n % 3) for n in range(9)]), "quality": ("f4", np.arange(9) / 7)}
    if form == "big":  # in which plyfile writes the numbers of a row with lists wrongly
        del extra["rings"]
    source = porch(tmp_path / "a.ply", form, 5_000_000.11, others=others, **extra)
    output = tmp_path / "b.ply"
    assert run(source, "-o", output, *REACH, "--report", tmp_path / "r.json") == 0
    assert_kept(source, output)
    for name in RGB:
        np.testing.assert_allclose(
            decoded(column(output, name)[FLOOR] / 255), UNDER_ROOF, atol=0.03
        )
        assert column(output, name)[-1] == 255
    assert '"blender": null' in (tmp_path / "r.json").read_text()


@pytest.mark.parametrize("form", FORMS)
def test_assimp_reads_the_bake(tmp_path, form):
    faces = element("face", vertex_indices=("O", FACES))
    source, output = porch(tmp_path / "a.ply", form, faces=faces), tmp_path / "b.ply"
    assert run_here(source, "-o", output, *REACH, "--ply-colors", "linear") == 0
    file = assimp(output)
    (primitive,) = file.tree.meshes[0].primitives
    low = file.values(primitive.attributes.POSITION)[:, 2] < 0.01
    assert low.sum() >= 4
    colors = file.values(primitive.attributes.COLOR_0)
    np.testing.assert_allclose(colors[low, :3], UNDER_ROOF, atol=0.03)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("kind", "white"), [("u1", 255), ("u2", 65535), ("f4", 1), ("f8", 1)])
def test_paint_is_shaded_and_kept_and_a_second_run_changes_nothing(tmp_path, form, kind, white):
    source = porch(tmp_path / "a.ply", form, **painted(kind, white), quality=("i1", range(9)))
    output = tmp_path / "b.ply"
    assert run_here(source, "-o", output, *REACH) == 0
    assert_kept(source, output, but=RGB)
    for name in RGB:
        paint = column(source, name) / white
        np.testing.assert_allclose(column(output, f"Col_{name[0]}"), paint, rtol=1e-7)
        shade = decoded(column(output, name) / white) / decoded(paint)
        np.testing.assert_allclose(shade[FLOOR], UNDER_ROOF, atol=0.04)

    first = output.read_bytes()
    for flags in (REACH, ("--distance", 3), ("--channel", "RGB"), REACH):
        assert run_here(output, "--in-place", *flags) == 0
        assert (output.read_bytes() == first) == (flags == REACH)


def test_an_earlier_bake_is_not_taken_for_paint_but_later_paint_is(tmp_path):
    path = porch(tmp_path / "a.ply")
    assert run_here(path, "--in-place", *REACH) == 0
    first = path.read_bytes()
    assert run_here(path, "--in-place", *REACH) == 0
    assert path.read_bytes() == first

    file = plyfile.PlyData.read(path, mmap=False)
    file["vertex"]["red"] = np.arange(9) * 20
    file.write(path)
    assert run_here(path, "--in-place", *REACH) == 0
    np.testing.assert_allclose(column(path, "Col_r") * 255, np.arange(9) * 20, atol=1e-4)


def test_a_chosen_channel_replaces_only_that_and_says_so(tmp_path, capfd):
    source, output = porch(tmp_path / "a.ply", **painted()), tmp_path / "b.ply"
    assert run_here(source, "-o", output, "--channel", "A", *REACH) == 0
    assert "replaced paint, which the file keeps as Col_a" in capfd.readouterr().err
    assert_kept(source, output, but=["alpha"])
    np.testing.assert_allclose(column(output, "alpha")[FLOOR] / 255, UNDER_ROOF, atol=0.03)
    np.testing.assert_allclose(column(output, "Col_a"), 0.6)


def test_colors_that_are_all_black_do_not_hide_the_bake(tmp_path):
    path = porch(tmp_path / "a.ply", **painted(white=0))
    for _ in range(2):
        assert run_here(path, "--in-place", *REACH, "--ply-colors", "LINEAR") == 0
        np.testing.assert_allclose(column(path, "red")[FLOOR] / 255, UNDER_ROOF, atol=0.03)


def test_triangle_strips(tmp_path):
    strips = element("tristrips", vertex_indices=("O", [(0, 1, 3, 2, -1, 7, 6, 4, 5)]))
    path = porch(tmp_path / "a.ply", faces=strips)
    assert run_here(path, "--in-place", *REACH, "--ply-colors", "LINEAR") == 0
    np.testing.assert_allclose(column(path, "red")[FLOOR] / 255, UNDER_ROOF, atol=0.03)


def test_text_keeps_its_spelling(tmp_path):
    text = TRIANGLE.replace("1 0 0\n", "\n +1.0e0\t0  0.000 \n").replace("\n", "\r\n")
    (path := tmp_path / "a.ply").write_bytes(b"\xef\xbb\xbf" + text.rstrip().encode())
    assert run_here(path, "--in-place") == 0
    header, _, body = path.read_bytes().partition(b"end_header")
    assert header.startswith(b"\xef\xbb\xbfply") and header.count(b"\r\n") == header.count(b"\n")
    assert body.replace(b" 255", b"") == text.rstrip().partition("end_header")[2].encode()
    assert body.count(b" 255 255 255") == 3


@pytest.mark.parametrize("output", ["b.ply", "b.glb"])
def test_damage_is_named(tmp_path, output):
    whole = porch(tmp_path / "whole.ply").read_bytes()
    damaged = {
        "2,000,000,000 rows": TRIANGLE.replace("vertex 3", "vertex 2000000000").encode(),
        "9,000,000,000 rows": whole.replace(b"vertex 9", b"vertex 9000000000"),
        '3 rows of "face"': whole[:-1],
        "Line 11 holds '1,5'": TRIANGLE.replace("1 0 0", "1,5 0 0").encode(),
        'Row 2 of "vertex"': TRIANGLE.replace("1 0 0", "1 0").encode(),
        'Row 1 of "face"': TRIANGLE.replace("3 0 1 2", "-3 0 1 2").encode(),
        "vertex 7 of 3": TRIANGLE.replace("0 1 2", "0 1 7").encode(),
        "no faces": TRIANGLE.replace("face 1", "face 0").encode(),
        "Line 4": TRIANGLE.replace("float x", "real x").encode(),
    }
    for message, data in damaged.items():
        (path := tmp_path / "a.ply").write_bytes(data)
        assert run_here(path, "-o", tmp_path / output, "--report", tmp_path / "r.json") == 1
        assert message in entries(tmp_path / "r.json")[0]["error"]
    assert not (tmp_path / output).exists()


def test_a_conversion_writes_either_kind_of_color(tmp_path):
    roofed_floor()
    source, output = save(tmp_path / "a.obj"), tmp_path / "b.ply"
    for flags, to_linear in (((), decoded), (("--ply-colors", "LINEAR"), np.asarray)):
        assert run(source, "-o", output, *REACH, *flags) == 0
        floor = column(output, "red")[column(output, "z") < 0.01] / 255
        np.testing.assert_allclose(to_linear(floor), [UNDER_ROOF] * 4, atol=0.03)


def test_concave_faces_are_covered_exactly():
    random = np.random.default_rng(1)
    sizes = np.array([3, 4, 4, 4, 5, 9, 9, 40, 200] * 4)
    stars = []
    for size in sizes:
        angles = np.linspace(0, 2 * np.pi, size, endpoint=False)
        flat = np.stack([np.cos(angles), np.sin(angles)], 1) * random.uniform(0.1, 1, (size, 1))
        stars.append(flat @ np.linalg.qr(random.normal(size=(3, 3)))[0][:2])
    points = np.concatenate(stars)
    triangles = triangulate(points, sizes, polygon_normals(points, sizes))
    assert len(triangles) == (sizes - 2).sum()
    a, b, c = points[triangles.T]
    faces = np.repeat(range(len(sizes)), sizes)[triangles[:, 0]]
    covered = np.bincount(faces, np.linalg.norm(np.cross(b - a, c - a), axis=1))
    exact = [np.linalg.norm(np.cross(star, np.roll(star, -1, 0)).sum(0)) for star in stars]
    np.testing.assert_allclose(covered, exact)
