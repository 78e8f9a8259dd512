"""Scenes of plain arrays for both back ends. Blender runs this too, and has no pytest."""

import dataclasses

import numpy as np

from vertex_ao.model.geometry import Alpha, Casts, Material, Materials, Mesh, Placement, Wrap


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def smooth(positions, triangles):
    positions, triangles = np.asarray(positions, float), np.asarray(triangles)
    a, b, c = positions[triangles.T]
    normals = np.zeros_like(positions)
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    corners = np.arange(len(positions), dtype=np.uint32)
    return Mesh(np.float32(positions), corners, np.uint32(triangles), np.float32(unit(normals)))


def flat(mesh):
    return smooth(
        mesh.positions[mesh.triangles.ravel()], np.arange(mesh.triangles.size).reshape(-1, 3)
    )


def inside_out(mesh):
    return smooth(mesh.positions, mesh.triangles[:, ::-1])


def joined(*meshes):
    starts = np.cumsum([0, *(len(mesh.positions) for mesh in meshes)])
    triangles = [mesh.triangles + start for mesh, start in zip(meshes, starts, strict=False)]
    return smooth(np.concatenate([mesh.positions for mesh in meshes]), np.concatenate(triangles))


def _quads(index):
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def sheet(size=2.0, cuts=8, height=0.0):
    x, y = np.meshgrid(*[np.linspace(-size / 2, size / 2, cuts + 1)] * 2, indexing="ij")
    positions = np.stack([x, y, np.full_like(x, height)], axis=-1).reshape(-1, 3)
    return smooth(positions, _quads(np.arange(x.size).reshape(x.shape)))


def box(size=2.0, cuts=1):
    """Smooth-shaded; `flat` gives it hard edges."""
    top = sheet(size, cuts, size / 2)
    sides = [
        np.roll(top.positions * [1, sign, sign], turn, 1) for sign in (1, -1) for turn in range(3)
    ]
    positions, numbers = np.unique(np.concatenate(sides).round(6) + 0, axis=0, return_inverse=True)
    return smooth(positions, numbers.reshape(6, -1)[:, top.triangles].reshape(-1, 3))


def ball(radius=1.0, cuts=8):
    cube = box(cuts=cuts)
    return smooth(radius * unit(cube.positions), cube.triangles)


def barrel(cuts=9):
    """Its quads are planar, so that unlike `ball` it is convex at every edge."""
    u, v = np.meshgrid(
        np.arange(cuts) * 2 * np.pi / cuts, np.linspace(-1.3, 1.3, cuts), indexing="ij"
    )
    positions = np.stack([np.cos(v) * np.cos(u), np.cos(v) * np.sin(u), np.sin(v)], axis=-1)
    index = np.pad(np.arange(u.size).reshape(u.shape), ((0, 1), (0, 0)), "wrap")
    return smooth(positions.reshape(-1, 3), _quads(index))


def ring(cuts=48, lumps=0.1):
    u, v = np.meshgrid(*[np.arange(cuts) * 2 * np.pi / cuts] * 2, indexing="ij")
    tube = 0.4 + lumps * np.sin(5 * u) * np.sin(3 * v)
    out = 1 + tube * np.cos(v)
    positions = np.stack([out * np.cos(u), out * np.sin(u), tube * np.sin(v)], axis=-1)
    index = np.pad(np.arange(u.size).reshape(u.shape), (0, 1), "wrap")
    return smooth(positions.reshape(-1, 3), _quads(index))


def with_alphas(mesh, *alphas, repeats=1.0):
    """The triangles take the alphas in turn. UVs run with x and y."""
    numbers = np.arange(len(mesh.triangles), dtype=np.uint32) % len(alphas)
    uvs = np.float32(mesh.positions[:, :2] * repeats + 0.5)
    return dataclasses.replace(
        mesh, materials=Materials(tuple(map(Material, alphas)), numbers, uvs)
    )


def at(x=0.0, y=0.0, z=0.0, scale=1.0, tilt=0.0):
    c, s = np.cos(tilt), np.sin(tilt)
    matrix = np.array([[c, 0, s, x], [0, 1, 0, y], [-s, 0, c, z], [0, 0, 0, 1]])
    matrix[:3, :3] *= scale
    return matrix


def baked(mesh, matrix=None, **how):
    return Placement(mesh, at() if matrix is None else matrix, baked=True, **how)


def under(*panes):
    """A small floor below other meshes."""
    return [baked(sheet(0.5, 4)), *map(Placement, panes)]


def _cut_out(wraps):
    image = np.uint8([[255, 0, 0], [255, 0, 90]])
    pane = with_alphas(sheet(3, 3), Alpha(1.0, image, wraps))
    return [baked(sheet(2, 10)), Placement(pane, at(z=0.25, scale=[-1, 1, 1]))], {}


def _open_box():
    closed = box(cuts=4)
    used, triangles = np.unique(closed.triangles[32:, ::-1], return_inverse=True)
    return smooth(closed.positions[used], triangles.reshape(-1, 3))


def _forest(mesh):
    """Enough copies that the core instances them."""
    turns = np.arange(100_000 // len(mesh.triangles) + 1)
    return [baked(sheet(4, 10))] + [
        Placement(mesh, at(turn**0.5 * np.cos(2.4 * turn), turn**0.5 * np.sin(2.4 * turn),
                           0.8 + turn % 2, scale=[0.4, 0.6 * (-1) ** turn, 0.3], tilt=turn))
        for turn in turns
    ], {}  # fmt: skip


def _levels_of_detail():
    """Two models whose levels overlap, one above the other and over a floor."""
    placements = [baked(sheet(4, 6, -0.6))]
    for family, matrix in enumerate([at(), at(0.5, 0, 1.1)], start=1):
        for mesh, casts in (ring(32), Casts.EVERYBODY), (ring(12, 0), Casts.OWNER):
            placements += [baked(mesh, matrix, casts=casts, owner=len(placements), family=family)]
    return placements, {}


def _each_alone():
    """Overlapping owners. The first has a second part, and the last casts on nobody."""
    own = {"casts": Casts.OWNER}
    return [
        baked(ring(24), **own),
        Placement(ball(0.4), **own),
        baked(ring(24), at(0.3, scale=0.5, tilt=1), owner=2, **own),
        baked(ring(16), at(z=0.2), owner=3, casts=Casts.NOBODY),
    ], {}


# Each gives placements and settings.
STAGINGS = {
    "ring": lambda: ([baked(ring())], {}),
    "narrow spread": lambda: ([baked(ring(), at(tilt=0.5))], {"spread": 0.6}),
    "ground": lambda: ([baked(ball(), at(z=3)), baked(flat(box(1)), at(2))], {"ground": True}),
    "hard corners": lambda: (
        [baked(flat(box(1, 2)), at(z=0.5)), baked(flat(box(2, 3)), at(1.5, 0, 1)),
         Placement(sheet(9, 1))], {}),
    "huge slope": lambda: (
        [baked(sheet(1, 3, 0.02), at(tilt=0.4)), baked(ball(0.3), at(z=0.5)),
         Placement(sheet(2e4, 1), at(tilt=0.4))], {}),
    "distant roof": lambda: ([baked(ball()), Placement(sheet(2e6, 1, 1e6))], {}),
    "huge pane": lambda: (under(with_alphas(sheet(50, 2, 1), Alpha(0.5))), {}),
    "smooth valleys": lambda: ([baked(_open_box())], {}),
    "mixed materials": lambda: (
        under(with_alphas(sheet(3, 9, 0.3), Alpha(1.0), Alpha(0.0), Alpha(0.3))), {}),
    "repeat and clip": lambda: _cut_out((Wrap.REPEAT, Wrap.CLIP)),
    "mirror and extend": lambda: _cut_out((Wrap.MIRROR, Wrap.EXTEND)),
    "instances": lambda: _forest(ring(48)),
    "see-through instances": lambda: _forest(with_alphas(ring(48), Alpha(0.4), Alpha(1.0))),
    "levels of detail": _levels_of_detail,
    "each alone": _each_alone,
    "no caster": lambda: ([baked(ring(8), casts=Casts.NOBODY)], {}),
}  # fmt: skip


def values(job):
    return np.concatenate([shading.values[:, 0] for shading in job.result()])


def rms(first, second):
    return float(np.sqrt(np.mean((first - second) ** 2)))
