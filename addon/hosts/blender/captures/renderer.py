"""Draws the views of a capture plan and adds up their votes, all on the GPU."""

from __future__ import annotations

import dataclasses
import functools
import time
from collections.abc import Iterator
from contextlib import contextmanager

import gpu
import numpy as np

from ....core.views import CaptureLayer, CapturePlan
from ....model.geometry import Floats
from .shaders import ROW, capture_shader, vote_shader
from .uploads import Casters, Draw, blank_texture, list_texture, triangles

_SLICE_SECONDS = 0.03
# Drawing only queues work, so each slice gets as much as the GPU was seen to finish in that time.
_LEAST_SLICE_TRIANGLES = 1_000_000
_MOST_SLICE_GROWTH = 8
_TEXELS_A_TRIANGLE = 16  # that take as long
_EMPTY_TEXEL = (-1e30, 0.0, 0.0, 0.0)
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)], np.float32)


@dataclasses.dataclass(frozen=True)
class _View:
    axis: int
    right: list[float]
    up: list[float]
    toward: list[float]

    def bind(self, shader: gpu.types.GPUShader) -> None:
        shader.bind()
        shader.uniform_float("right", self.right)
        shader.uniform_float("up", self.up)
        shader.uniform_float("toward", self.toward)


@contextmanager
def _state_kept() -> Iterator[None]:
    state = gpu.state
    blend, test, mask = state.blend_get(), state.depth_test_get(), state.depth_mask_get()
    try:
        yield
    finally:
        state.blend_set(blend)
        state.depth_test_set(test)
        state.depth_mask_set(mask)
        # If ours were freed while bound, Blender would take the next shader at that address to be
        # bound already, and lose its first draw. `gpu.shader.unbind` does nothing in a release.
        gpu.shader.from_builtin("UNIFORM_COLOR").bind()


def _frame(layer: CaptureLayer, draws: list[Draw]) -> tuple[float, ...]:
    """A texel of no size tells the vote that there is no capture to read."""
    return (*layer.centre, layer.texel if draws else 0.0)


class Renderer:
    """Goes through the layers of each view in turn, and may stop after any of them."""

    def __init__(self, plan: CapturePlan) -> None:
        self._plan = plan
        self._casters = Casters(plan)
        self._capture_shader = functools.cache(capture_shader)
        self._vote_shader = vote_shader()
        self._square = triangles(corner=_SQUARE)
        self._views = [
            _View(number, right.tolist(), up.tolist(), (side * toward).tolist())
            for number, (right, up, toward) in enumerate(plan.axes)
            for side in (1, -1)
        ]
        self._steps_done = 0
        self._slice_triangles: float = _LEAST_SLICE_TRIANGLES

        side = (plan.resolution, plan.resolution)
        self._depth = blank_texture(*side, "DEPTH_COMPONENT32F")
        nearest = blank_texture(*side, "RG32F")
        self._textures = {
            "positions": list_texture(plan.points[:, [0, 1, 2, 9]]),
            "normals": list_texture(plan.points[:, 3:6]),
            "insets": list_texture(plan.points[:, 6:9]),
            "nearest": nearest,
        }
        for name, used in ("second_nearest", plan.families), ("own", any(self._casters.draws[1:])):
            self._textures[name] = blank_texture(*side, "RG32F") if used else nearest
        # Every GPU blends half floats, and they count exactly up to 2,048.
        positions = self._textures["positions"]
        self._tallies = blank_texture(positions.width, positions.height, "RGBA16F")
        self._tallies.clear(format="FLOAT", value=(0.0, 0.0, 0.0, 0.0))

    def draw_slice(self) -> float:
        """Draw for a moment, and wait for the GPU. Return the share of all that is now drawn."""
        layer_count = len(self._plan.layers)
        step_count = len(self._views) * layer_count
        # A frame buffer belongs to one window's context, and the next slice may run in another's.
        targets = {
            name: gpu.types.GPUFrameBuffer(depth_slot=self._depth, color_slots=self._textures[name])
            for name in ("nearest", "second_nearest", "own")
        }
        targets["tallies"] = gpu.types.GPUFrameBuffer(color_slots=self._tallies)
        started, work = time.perf_counter(), 0
        with _state_kept():
            while self._steps_done < step_count:
                view, number = divmod(self._steps_done, layer_count)
                work += self._step(self._views[view], number, targets)
                self._steps_done += 1
                if work > self._slice_triangles or time.perf_counter() > started + _SLICE_SECONDS:
                    break
        self._read_tallies(1, 1)
        growth = _SLICE_SECONDS / (time.perf_counter() - started)
        self._slice_triangles = max(work * min(growth, _MOST_SLICE_GROWTH), _LEAST_SLICE_TRIANGLES)
        return self._steps_done / step_count

    def fractions(self) -> Floats:
        tallies = self._read_tallies(self._tallies.width, self._tallies.height)
        seen, votes = tallies[: len(self._plan.points), :2].T
        return np.divide(seen, votes, out=np.ones(len(seen), np.float32), where=votes > 0)

    def _read_tallies(self, width: int, height: int) -> Floats:
        """Reading waits for the GPU, which the `gpu` module has no other way to do."""
        tallies = np.empty(width * height * 4, np.float32)
        source = gpu.types.GPUFrameBuffer(color_slots=self._tallies)
        with source.bind():
            data = gpu.types.Buffer("FLOAT", tallies.size, tallies)
            source.read_color(0, 0, width, height, 4, 0, "FLOAT", data=data)
        return tallies.reshape(-1, 4)

    def _step(self, view: _View, number: int, targets: dict[str, gpu.types.GPUFrameBuffer]) -> int:
        """Capture one layer, and take the vote of its points. Return the work, in triangles."""
        plan, work = self._plan, 0
        layer, draws = plan.layers[number], self._casters.draws[number]
        if not layer.point_count:
            return work
        if draws and not (plan.ground and view.toward[2] < 0):
            names = ["own"] if number else ["nearest"] + ["second_nearest"] * plan.families
            for name in names:
                with targets[name].bind():
                    targets[name].clear(color=_EMPTY_TEXEL, depth=1.0)
                    self._capture(view, layer, draws, peeled=name == "second_nearest")
                work += sum(draw.size for draw in draws)
                work += plan.resolution**2 // _TEXELS_A_TRIANGLE
        if number:
            with targets["tallies"].bind():
                self._vote(view, layer, draws)
            work += (layer.point_count + ROW) // _TEXELS_A_TRIANGLE
        return work

    def _capture(
        self, view: _View, layer: CaptureLayer, draws: list[Draw], *, peeled: bool
    ) -> None:
        gpu.state.blend_set("NONE")
        gpu.state.depth_test_set("LESS")
        gpu.state.depth_mask_set(True)
        for draw in draws:
            shader = self._capture_shader(alpha_test=draw.alpha is not None, peeled=peeled)
            view.bind(shader)
            shader.uniform_float("frame", _frame(layer, draws))
            shader.uniform_float("half_side", self._plan.resolution / 2)
            shader.uniform_int("first_instance", draw.first_instance)
            shader.uniform_sampler("instances", self._casters.instances)
            if peeled:
                shader.uniform_sampler("nearest", self._textures["nearest"])
            if draw.alpha:
                shader.uniform_int("axis", view.axis)
                shader.uniform_int("wraps", draw.alpha.wrap)
                shader.uniform_float("factor", draw.alpha.factor)
                shader.uniform_sampler("thresholds", self._casters.thresholds)
                shader.uniform_sampler("alpha_image", draw.image)
            for beyond in range(1 + draw.reaches_beyond):
                shader.uniform_int("beyond", beyond)
                draw.triangles.draw_instanced(shader, instance_count=draw.instance_count)

    def _vote(self, view: _View, layer: CaptureLayer, draws: list[Draw]) -> None:
        gpu.state.blend_set("ADDITIVE_PREMULT")
        gpu.state.depth_test_set("NONE")
        shader, common = self._vote_shader, self._plan.layers[0]
        view.bind(shader)
        shader.uniform_float("common_frame", _frame(common, self._casters.draws[0]))
        shader.uniform_float("own_frame", _frame(layer, draws))
        shader.uniform_float("least_lifts", (common.lift, layer.lift))
        shader.uniform_int("points", (layer.first_point, layer.first_point + layer.point_count))
        shader.uniform_float("min_cosine", self._plan.min_cosine)
        shader.uniform_int("ground", int(self._plan.ground))
        for name, texture in self._textures.items():
            shader.uniform_sampler(name, texture)
        self._square.draw(shader)
