"""Loads the native module, or says in one sentence why it cannot be used."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import importlib
import platform
import sys
import tomllib
from pathlib import Path
from types import ModuleType

_MANIFEST = Path(__file__).parents[1] / "blender_manifest.toml"
# Embree's name as the native module asks for it, and its place in the bpy wheel.
_EMBREE_NAME, _EMBREE_IN_WHEEL = {
    "win32": ("embree4.dll", "bpy/embree4.dll"),
    "darwin": ("@rpath/libembree4.dylib", "bpy/lib/libembree4.dylib"),
}.get(sys.platform, ("libembree4.so.4", "bpy/lib/libembree4.so.4"))


@functools.cache
def core() -> ModuleType:
    """The native module. Raises an ImportError whose text is fit to show to an artist."""
    _load_embree()
    try:
        module = importlib.import_module("._core", __package__)
    except ImportError as error:
        raise ImportError(
            "This copy of Vertex AO is damaged or for another platform, "
            f"so install the one for {this_platform()}."
        ) from error
    # A process keeps a native module until it ends, even once the file has been replaced.
    if version() != module.VERSION:
        program = "Blender" if _in_blender() else "Python"
        raise ImportError(f"Restart {program} to finish updating Vertex AO.")
    return module


def version() -> str:
    return str(tomllib.loads(_MANIFEST.read_text(encoding="utf-8"))["version"])


def problem() -> str | None:
    """Why nothing can be baked here, or None if all is well."""
    try:
        core()
    except ImportError as error:
        return str(error)
    return None


def this_platform() -> str:
    """This machine, by the names that extension manifests use, such as "linux-x64"."""
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    machine = platform.machine().lower()
    processor = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}.get(machine, machine)
    return f"{system}-{processor}"


def _in_blender() -> bool:
    return "bpy" in sys.modules


def _load_embree() -> None:
    """Put Embree in the process, where the native module then finds it by name.

    Blender has loaded its own. Elsewhere the bpy wheel's goes before the system's, because a later
    `import bpy` would have to make do with whichever came first. The Python package has a copy of
    its own where the system had none.
    """
    wheels = [] if _in_blender() else [Path(entry, _EMBREE_IN_WHEEL) for entry in sys.path]
    bundled = Path(__file__).with_name("embree") / Path(_EMBREE_NAME).name
    copies = [str(path.resolve()) for path in wheels if path.exists()]
    for library in [*copies, _EMBREE_NAME, str(bundled)]:
        with contextlib.suppress(OSError):
            ctypes.CDLL(library)
            return
    raise ImportError(
        "This Blender was built without Embree 4, so use a build from blender.org."
        if _in_blender()
        else "Vertex AO needs Embree 4, so install the bpy package or your system's Embree 4."
    )
