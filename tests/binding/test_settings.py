"""The limits of the settings, and to which methods they apply."""

import math

import pytest

from vertex_ao.model.settings import DECLARATIONS, Settings

METHODS = [
    {"method": "SURFACE"},
    {"method": "VIEWPOINT"},
    *({"method": "VERTEX", "pattern": pattern} for pattern in ("COSINE", "GRID", "CUBE")),
]
NUMBERS = [name for name, each in DECLARATIONS.items() if type(each.default) in (int, float)]


@pytest.mark.parametrize("name", NUMBERS)
def test_a_value_out_of_range_is_refused_only_where_it_applies(name):
    declaration = DECLARATIONS[name]
    outside = [declaration.minimum - 1, 2 * declaration.maximum]
    for value in filter(math.isfinite, outside):
        for method in METHODS:
            if declaration.applies(Settings(**method)):
                with pytest.raises(ValueError, match=f"^{name} must be"):
                    Settings(**method, **{name: value})
            else:
                assert Settings(**method, **{name: value}) == Settings(**method)


def test_views_are_automatic_or_at_least_16():
    assert [Settings(method="VIEWPOINT", views=views).views for views in (0, 16)] == [0, 16]
    with pytest.raises(ValueError, match="views must be 0 or from 16 to 2048, not 8"):
        Settings(method="VIEWPOINT", views=8)


def test_a_wrong_type_or_name_is_refused_under_any_method():
    with pytest.raises(TypeError, match="views must be a whole number"):
        Settings(views="many")
    with pytest.raises(ValueError, match="pattern must be one of"):
        Settings(pattern="SPIRAL")
