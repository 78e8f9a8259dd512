"""Validate the zips in a folder, and index them as a static extension repository. Needs bpy."""

import argparse
import sys
from pathlib import Path

import bpy

from . import run

# The program behind `blender --command extension`, which the bpy wheel has too.
PROGRAM = Path(bpy.utils.system_resource("SCRIPTS"), "addons_core/bl_pkg/cli/blender_ext.py")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for archive in sorted(folder.glob("*.zip")):
        run(sys.executable, PROGRAM, "validate", archive)
    run(sys.executable, PROGRAM, "server-generate", "--html", "--repo-dir", folder)
