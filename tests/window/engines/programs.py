"""Has Blender's preview, Godot and three.js draw shots. A picture is RGB bytes, top row first."""

import http.server
import json
import math
import shutil
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

HERE = Path(__file__).parent
PATIENCE = 900  # seconds; only a failure waits this long
MARGIN = 16  # pixels round the viewport, where Blender draws the arrows of hidden regions
NEAR, FAR = 0.1, 500
Y_UP = np.array([(1, 0, 0, 0), (0, 0, 1, 0), (0, -1, 0, 0), (0, 0, 0, 1)])
SHOW_THE_PREVIEW_ALONE = f"""
view, gradients = space(), C.preferences.themes[0].view_3d.space.gradients
gradients.background_type, gradients.high_gradient = 'SINGLE_COLOR', (0, 0, 0)
view.overlay.show_overlays = view.show_gizmo = False
view.show_region_ui = view.show_region_header = view.show_region_toolbar = False
view.clip_start, view.clip_end = {NEAR}, {FAR}
C.scene.vertex_ao_display.look = 'UNLIT'
C.window_manager.vertex_ao.preview = True
"""


class Shot(NamedTuple):
    model: str  # the name of a GLB
    camera: str
    matrix: list[float]  # the camera's, by columns, with Y up
    fov: float  # vertical, in degrees
    near: float = NEAR

    @property
    def picture(self):
        return f"{Path(self.model).stem}-{self.camera}.png"


def preview(window, blend):
    """Each camera's shot, with the screen's picture of it."""
    window(f"later(bpy.ops.wm.open_mainfile, filepath={str(blend)!r}, load_ui=False)")
    window.until(f"bpy.data.filepath == {str(blend)!r}")
    window(SHOW_THE_PREVIEW_ALONE)
    pictures = []
    for name in window("sorted(each.name for each in C.scene.objects if each.type == 'CAMERA')"):
        # The viewport's sensor is twice as wide as a camera's.
        window(f"camera = C.scene.objects[{name!r}]; view.lens = 2 * camera.data.lens")
        window("view.region_3d.view_matrix = camera.matrix_world.inverted(); area().tag_redraw()")
        whole = window.region("WINDOW")[::-1]
        picture = whole[MARGIN:-MARGIN, MARGIN:-MARGIN]
        slope = len(picture) / len(whole) / window("view.region_3d.window_matrix[1][1]")
        matrix = Y_UP @ window("np.array(camera.matrix_world).tolist()")
        fov = math.degrees(2 * math.atan(slope))
        pictures.append((Shot(f"{blend.stem}.glb", name, matrix.T.ravel().tolist(), fov), picture))
    return pictures


def _job(shots, size, **more):
    listed = [each._asdict() | {"picture": each.picture, "far": FAR} for each in shots]
    return json.dumps({"size": size, "shots": listed, **more})


def _run(*command):
    """Godot goes on after an error in a script or a shader, and only prints it."""
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=PATIENCE
    )
    failed = done.returncode or "SCRIPT ERROR" in done.stdout or "SHADER ERROR" in done.stdout
    assert not failed, done.stdout
    return done.stdout


class Godot:
    """A new project, into which the editor imports the models with its default settings."""

    def __init__(self, command, project, models, files):
        """`files` are further ones for the project, as text by their names."""
        self._command, self._project = [*command, "--path", project], project
        for each in (*models, HERE / "draw.gd"):
            shutil.copy(each, project)
        for name, text in {"project.godot": "config_version=5\n", **files}.items():
            (project / name).write_text(text)
        _run(*self._command, "--headless", "--import")

    def draw(self, shots, size, renderer):
        (self._project / "shots.json").write_text(_job(shots, size))
        options = ["--rendering-method", renderer, "--resolution", "64x64", "--script", "draw.gd"]
        printed = _run(
            "xvfb-run", "--auto-servernum", *self._command, *options, "--audio-driver", "Dummy"
        )
        assert f"Drawn by {renderer}" in printed, printed
        return [np.array(Image.open(self._project / each.picture)) for each in shots]


def three_js(chromium, library, models, shots, size, recipe, scratch):
    """`library`, `models` and `scratch` are folders. `recipe` is run on the loaded `gltf`."""
    posted = {}
    pages = {"/": (HERE / "draw.html").read_text(), "/shots.json": _job(shots, size, recipe=recipe)}
    folders = {"three": library, "models": models}

    class Handler(http.server.SimpleHTTPRequestHandler):
        def translate_path(self, path):
            _, folder, rest = f"{path}/".split("/", 2)
            self.directory = str(folders.get(folder, models))
            return super().translate_path(rest.rstrip("/"))

        def do_GET(self):
            if self.path in pages:
                self._answer(pages[self.path])
            else:
                super().do_GET()

        def do_POST(self):
            posted[Path(self.path).name] = self.rfile.read(int(self.headers["Content-Length"]))
            self._answer("")

        def _answer(self, text):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    options = ["--headless", "--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
    options += ["--disable-background-networking", f"--user-data-dir={scratch / 'profile'}"]
    with (
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
        (scratch / "log.txt").open("w") as log,
    ):
        page = f"http://127.0.0.1:{server.server_port}/"
        browser = subprocess.Popen([*chromium, *options, page], stdout=log, stderr=log)
        server.timeout, deadline = 0.2, time.monotonic() + PATIENCE
        try:
            while "finished" not in posted:
                is_running = browser.poll() is None and time.monotonic() < deadline
                assert is_running, (scratch / "log.txt").read_text()
                server.handle_request()
        finally:
            browser.terminate()
            browser.wait()
    assert not posted["finished"], posted["finished"].decode()
    rows = (np.frombuffer(posted[each.picture], np.uint8) for each in shots)
    return [each.reshape(size[1], size[0], 4)[::-1, :, :3] for each in rows]
