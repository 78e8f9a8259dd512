"""Build the native module for one platform, audit it, and pack it into a zip in dist/."""

import argparse
import os
import sys
from pathlib import Path

from . import BUILD, ROOT, TOOLCHAIN, conda, extension, run
from .audit import audit
from .platforms import PLATFORMS, Platform, zig_options

OLDEST_PYTHON = "3.11"


def install_wheels(folder: Path, platform: Platform, *pip_arguments: str) -> Path:
    """Unpack the wheels of another platform's oldest Python, unless `folder` exists."""
    if not folder.exists():
        foreign = ("--platform", platform.wheel, "--python-version", OLDEST_PYTHON)
        options = ("--quiet", "--no-compile", "--only-binary=:all:", "--target", folder)
        run(sys.executable, "-m", "pip", "install", *options, *foreign, *pip_arguments)
    return folder


def compile_for(platform: Platform, target: str, *more_options: str) -> Path:
    """Build a CMake target, and return the folder that holds it."""
    kit = TOOLCHAIN / platform.name
    python = kit / "python"
    conda.unpack(python, f"python={OLDEST_PYTHON}", platform.conda)
    numpy = install_wheels(kit / "numpy", platform, "numpy>=2")
    headers = (next(python.glob("include/**/Python.h")).parent, numpy / "numpy/_core/include")

    folder = BUILD / platform.name
    options = [
        *zig_options(platform),
        f"-DEMBREE_INCLUDE_DIR={conda.embree_headers(TOOLCHAIN / 'embree').as_posix()}",
        f"-DVAO_PYTHON_HEADERS={';'.join(path.as_posix() for path in headers)}",
        *(f"-DVAO_PYTHON_LIBRARY={path.as_posix()}" for path in python.glob("libs/python3.lib")),
        "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON",
        *more_options,
    ]
    os.environ["ZIG_GLOBAL_CACHE_DIR"] = os.environ["ZIG_LOCAL_CACHE_DIR"] = str(TOOLCHAIN / "zig")
    run("cmake", "-S", ROOT, "-B", folder, "-GNinja", "--log-level=WARNING", *options)
    run("cmake", "--build", folder, "--target", target)
    return folder


def release(platform: Platform) -> Path:
    module = compile_for(platform, "_core") / platform.module
    if faults := audit(module, platform):
        raise SystemExit("\n".join(f"{platform.name}: the module {fault}" for fault in faults))
    return extension.pack(module, platform.name, ROOT / "dist")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("platform", choices=PLATFORMS)
    print(release(PLATFORMS[parser.parse_args().platform]))
