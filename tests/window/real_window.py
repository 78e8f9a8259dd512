"""Drives a real Blender window under Xvfb: runs code in it, sends it input, reads its pixels."""

import contextlib
import multiprocessing
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

INSIDE = Path(__file__).with_name("inside_blender.py")
PATIENCE = 120  # seconds; only a failure waits this long
SPOT = (0.3, 0.3, 0)  # on the floor, clear of the grid lines and the cursor


class Window:
    def __init__(self, process, connection, folder, size):
        self.process = process
        self._connection = connection
        self._folder = folder
        self._size = size
        self._buttons = {}
        self._log_start = 0

    def log(self):
        """What Blender has printed since `skip_log`."""
        return (self._folder / "log.txt").read_bytes()[self._log_start :].decode(errors="replace")

    def skip_log(self):
        self._log_start = (self._folder / "log.txt").stat().st_size

    def __call__(self, code):
        """Run code among the names of inside_blender.py, and return its last expression."""
        try:
            self._connection.send(code)
            assert self._connection.poll(PATIENCE), f"Blender hangs:\n{self.log()}"
            failed, value = self._connection.recv()
        except (EOFError, ConnectionError):
            raise AssertionError(f"Blender has gone:\n{self.log()}") from None
        assert not failed, value
        return value

    def settle(self):
        """Each call takes one turn of Blender's loop: events, then timers, then drawing."""
        self("None")
        self("None")

    def until(self, condition, patience=PATIENCE):
        """Wait for code or a function to give a true value."""
        deadline = time.monotonic() + patience
        while not (value := condition() if callable(condition) else self(condition)):
            assert time.monotonic() < deadline, f"never true: {condition}\n{self.log()}"
            assert "Traceback" not in self.log(), self.log()
            self.settle()
        return value

    def point_at(self, x, y):
        self(f"send('MOUSEMOVE', 'NOTHING', {x}, {y})")
        self.settle()

    def press(self, key, **modifiers):
        for value in ("PRESS", "RELEASE"):
            self(f"send({key!r}, {value!r}, **{modifiers!r})")
        self.settle()

    def press_in_viewport(self, key, **modifiers):
        self.point_at(*self("middle('WINDOW')"))
        self.press(key, **modifiers)

    def drag(self, start, end):
        """With the left button, between two positions in the world."""
        self.point_at(*self(f"on_screen({start!r})"))
        self("send('LEFTMOUSE', 'PRESS')")
        for position in np.linspace(start, end, 4).tolist():
            self.point_at(*self(f"on_screen({position!r})"))
        self("send('LEFTMOUSE', 'RELEASE')")

    def type(self, text):
        for letter in text:
            self(f"send('A', 'PRESS', unicode={letter!r}); send('A', 'RELEASE')")
        self.settle()

    def undo(self):
        self.press_in_viewport("Z", ctrl=True)

    def buttons(self, across=0.6, first=()):
        """Hover down the sidebar, and yield each operator or property by its identifier.

        It goes down twice, since a new window may still be laying out its regions the first time.
        """
        for _ in range(2):
            left, bottom, width, height = self("box('UI')")
            x = int(left + width * across)
            for y in [*first, *range(bottom + height - 14, bottom, -13)]:
                self.point_at(x, y)
                if button := self("hovered()"):
                    yield button, (x, y)

    def find(self, button, across=0.6):
        for name, position in self.buttons(across, first=self._buttons.get(button, ())):
            if name == button:
                self._buttons[button] = position[1:]
                return position
        raise AssertionError(f"the sidebar has no button for {button}")

    def click(self, button, across=0.6):
        self.find(button, across)
        self.press("LEFTMOUSE")

    def bake(self):
        """Click the button, and wait until the bake has been written."""
        self("session().report = None")
        self.click("object.bake_vertex_ao")
        self.until("session().report is not None")

    def toggle_sub_panel(self, place):
        """Open or close a sub-panel, counted from 0. Those above it must be closed.

        Hovering finds no header, so a button marks the end of the main panel meanwhile.
        """
        self.until_still()
        self("bpy.types.VERTEX_AO_PT_main.append(draw_marker); area().tag_redraw()")
        x, y = self.find("wm.splash")
        self.point_at(x, y - 33 - 26 * place)
        self.press("LEFTMOUSE")
        self("bpy.types.VERTEX_AO_PT_main.remove(draw_marker); area().tag_redraw()")
        self.settle()

    def until_still(self):
        """Wait until the panel has caught up with the scene."""
        self.settle()
        self.until("module('ui.summaries')._listed._fresh")
        self.settle()

    def drawn(self, panel="main"):
        """The property and the text of each item of an open panel, from the top."""
        self(f"note_next_drawing({panel!r})")
        return self.until("drawn")

    def texts(self):
        return [text for _, text in self.drawn() if text]

    def open_file(self, path):
        """With its own layout of the screen, as a user meets it."""
        self(f"later(bpy.ops.wm.open_mainfile, filepath={str(path)!r})")
        self.until(f"bpy.data.filepath == {str(path)!r}")
        self.settle()

    def screen(self):
        """What the X server shows, as RGB bytes with the bottom row first."""
        self.settle()
        lags = self("wait_for_vulkan()")  # which draws and presents on other threads
        shown = self._dump()
        for _ in range(20 * lags):
            time.sleep(0.05)
            before, shown = shown, self._dump()
            if np.array_equal(before, shown):
                break
        return shown

    def _dump(self):
        width, height = self._size
        dump = (self._folder / "Xvfb_screen0").read_bytes()[-width * height * 4 :]
        return np.frombuffer(dump, np.uint8).reshape(height, width, 4)[::-1, :, 2::-1]

    def region(self, kind):
        left, bottom, width, height = self(f"box({kind!r})")
        return self.screen()[bottom : bottom + height, left : left + width]

    def pixel(self, position):
        """The colour of the viewport at a position in the world."""
        x, y = self(f"on_screen({position!r})")
        return self.screen()[y, x].astype(int)


@contextlib.contextmanager
def _running(command, **options):
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextlib.contextmanager
def open_window(command, environment, folder, size):
    """Start Blender, with the add-on enabled in its profile, on an X server of its own."""
    ours, theirs = multiprocessing.Pipe()
    announced, announce = os.pipe()
    width, height = size
    server = [
        "Xvfb",
        "-displayfd",
        str(announce),
        "-nolisten",
        "tcp",
        "-nocursor",
        "-fbdir",
        folder,
    ]
    with (
        (folder / "log.txt").open("w") as log,
        _running([*server, "-screen", "0", f"{width}x{height}x24"], pass_fds=[announce]),
    ):
        os.close(announce)
        with os.fdopen(announced) as pipe:
            display = pipe.readline().strip()
        script = folder / INSIDE.name  # where a sandboxed Blender sees it
        script.write_bytes(INSIDE.read_bytes())
        arguments = ["--enable-event-simulate", "--window-geometry", 0, 0, width, height]
        arguments += ["--python", script, "--", theirs.fileno()]
        environment = {**environment, "DISPLAY": f":{display}", "PYTHONUNBUFFERED": "1"}
        environment.pop("WAYLAND_DISPLAY", None)
        with _running(
            [*command, *map(str, arguments)],
            env=environment,
            stdout=log,
            stderr=log,
            pass_fds=[theirs.fileno()],
        ) as process:
            theirs.close()
            window = Window(process, ours, folder, size)
            window("bpy.ops.screen.screen_full_area()")
            window.settle()
            window("space().show_region_ui = True; space().show_region_toolbar = False")
            window("space().show_region_tool_header = False")
            window.until("show_tab()")
            yield window


def show_dungeon(window, shared_folder, folder, way):
    """`folder` is one that a sandboxed Blender sees."""
    source = Path(__file__).with_name("dungeon.py").read_text(encoding="utf-8")
    window(f"{source}\nclear_scene()")
    for name, path in window("PIECES").items():
        (folder / f"{name}.glb").write_bytes((shared_folder / path).read_bytes())
    window(f"build_dungeon({str(folder)!r}, {way!r}); look_at((3, 0, 0), 24, 0.8)")
    window("space().overlay.show_overlays = False; bpy.ops.ed.undo_push()")


def displayed(*linear):
    """What the screen shows for a linear colour or grey, give or take a few levels."""
    color = np.resize(linear, 3)
    encoded = np.where(color > 0.0031308, 1.055 * color ** (1 / 2.4) - 0.055, 12.92 * color)
    return pytest.approx(255 * encoded, abs=4)
