"""What the figures were measured on."""

import os
import platform
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import bpy
import numpy as np

from . import ROOT
from .markdown import table
from .processes import APPLICATION, fresh


def _processor() -> str:
    if sys.platform == "darwin":
        return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True)
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return model[1] if model else platform.machine()


def _versions() -> list[tuple[str, str]]:
    kind = "the application" if APPLICATION else "as a Python module"
    return [
        ("Blender", f"{bpy.app.version_string}, {kind}"),
        ("Python, numpy", f"{platform.python_version()}, {np.__version__}"),
    ]


def describe(scenes: str) -> str:
    manifest = tomllib.loads((ROOT / "addon/blender_manifest.toml").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    rows = [
        ("Processor", f"{_processor().strip()}, {os.cpu_count()} logical cores"),
        ("Memory", f"{memory / 1e9:.0f} GB"),
        ("System", f"{platform.system()} {platform.machine()}"),
        ("Load average at the start", f"{os.getloadavg()[0]:.1f}"),
        ("Vertex AO", manifest["version"]),
        *fresh(_versions),
        ("Scenes", scenes),
    ]
    return "## Setup\n\n" + table(["Item", "Value"], rows)
