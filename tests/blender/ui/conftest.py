import bpy
import pytest
import scenes


@pytest.fixture
def floor(registered):
    """A selected floor that reads 0.25 with the panel's settings."""
    floor, _ceiling = scenes.floor_and_ceiling()
    scenes.select(floor)
    bpy.context.scene.vertex_ao.distance = 1
    return floor
