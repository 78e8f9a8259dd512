"""The two operator calls that are compared. Both bake the selection."""

from typing import Any

import bpy

import vertex_ao

from . import scenes

ATTRIBUTE = "AO"
CYCLES_SAMPLES = 64


def start() -> None:
    """Register the add-on, and get its imports and first-call costs out of the way."""
    vertex_ao.register()
    scenes.terrain(8)
    ours()


def _require_finished(outcome: set[str]) -> None:
    if outcome != {"FINISHED"}:
        raise RuntimeError(f"the bake ended with {outcome}")


def ours(**settings: Any) -> None:
    _require_finished(bpy.ops.object.bake_vertex_ao(attribute=ATTRIBUTE, **settings))


def set_up_cycles(distance: float) -> None:
    scene = bpy.context.scene
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.light_settings.distance = distance
    scene.render.engine = "CYCLES"
    scene.cycles.use_denoising = False
    scene.cycles.samples = CYCLES_SAMPLES
    for obj in bpy.context.selected_objects:
        layers = obj.data.color_attributes
        layers.active_color = layers.new(ATTRIBUTE, "FLOAT_COLOR", "CORNER")
    bpy.context.view_layer.update()


def cycles() -> None:
    _require_finished(bpy.ops.object.bake(type="AO", target="VERTEX_COLORS"))
