"""Make a Python that can import one version of the bpy wheel, with Embree for the C tests."""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

from . import TOOLCHAIN, conda, run

# The wheel opens no window, yet it is linked to these, which a server may lack.
DESKTOP_LIBRARIES = [
    "libgl",
    "libxkbcommon",
    *(f"xorg-lib{name}" for name in ("sm", "x11", "xfixes", "xi", "xrender", "xt", "xxf86vm")),
]


def python_for(bpy: str) -> str:
    """The one version of Python that this version of bpy was built for."""
    return "3.11" if tuple(map(int, bpy.split(".")[:2])) < (5, 1) else "3.13"


def create(prefix: Path, bpy: str) -> None:
    packages = [f"python={python_for(bpy)}", "pip>=25.1", conda.EMBREE]
    conda.create(prefix, packages, TOOLCHAIN / "conda")


def add_bpy(prefix: Path, bpy: str) -> None:
    run(prefix / "bin/python", "-m", "pip", "install", "--quiet", f"bpy=={bpy}.*")
    if sys.platform == "linux":
        _lend_desktop_libraries(prefix / f"lib/python{python_for(bpy)}/site-packages/bpy")


def _lend_desktop_libraries(wheel: Path) -> None:
    """Give the wheel conda-forge's copy of each library that the system lacks."""
    desktop = TOOLCHAIN / "desktop"
    while missing := _missing_libraries(wheel / "__init__.so"):
        if not desktop.exists():
            conda.create(desktop, DESKTOP_LIBRARIES, TOOLCHAIN / "conda")
        for name in missing:
            if (wheel / "lib" / name).exists() or not (desktop / "lib" / name).exists():
                raise SystemExit(f"The bpy wheel needs {name}: install it from your distribution.")
            shutil.copy(desktop / "lib" / name, wheel / "lib")


def _missing_libraries(module: Path) -> set[str]:
    listing = subprocess.check_output(["ldd", module], text=True)
    return set(re.findall(r"(\S+) => not found", listing))


if __name__ == "__main__":
    steps = {"create": create, "add-bpy": add_bpy}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=steps)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("bpy", help="such as 5.2 or 4.2.13")
    arguments = parser.parse_args()
    steps[arguments.step](arguments.prefix.resolve(), arguments.bpy)
