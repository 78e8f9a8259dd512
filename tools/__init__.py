"""What builds, checks and packs Vertex AO. Run each as `python -m tools.<name>`."""

import re
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
ADDON = ROOT / "addon"
BUILD = ROOT / "build"
TOOLCHAIN = ROOT / ".toolchain"
MANIFEST = ADDON / "blender_manifest.toml"
# Without tomllib, so that Python 3.10 can set up the toolchain.
VERSION: str = re.findall(r'^version = "(.+)"', MANIFEST.read_text(encoding="utf-8"), re.M)[0]


def run(*command: str | Path, **options: Any) -> None:
    """Run a command that prints its own errors, and stop if it fails."""
    if status := subprocess.run(command, **options).returncode:
        raise SystemExit(f"{Path(command[0]).name} failed with status {status}")
