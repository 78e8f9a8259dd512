"""Which meshes a bake reports as lying wholly inside others."""

from solids import baked, caster, plane, shadings


def test_a_floor_under_a_one_sided_roof_is_not_hidden(method):
    [floor] = shadings(baked(plane()), caster(plane(200).moved(z=0.5)), distance=1, method=method)
    assert not floor.hidden
