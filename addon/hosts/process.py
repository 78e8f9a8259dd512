"""Starts a second process of the program that we run in."""

from __future__ import annotations

import json
import sys
from pathlib import Path


def command_for(module: str, *arguments: str) -> list[str]:
    """It loads this very copy of the package under its name, and calls the module's `serve`."""
    package = __name__.removesuffix(".hosts.process")
    here = Path(__file__).absolute()
    script = str(here.with_name("process_start.py"))
    call = json.dumps([package, str(here.parents[1]), sys.dont_write_bytecode, module, arguments])
    bpy = sys.modules.get("bpy")
    if bpy and bpy.app.binary_path:
        start = ("--background", "--factory-startup", "--disable-crash-handler")
        return [bpy.app.binary_path, *start, "--python", script, "--", call]
    return [sys.executable, "-P", script, call]
