"""Test the zips as released: on their own system, or as nearly as x64 Linux can."""

import argparse
import os
import shutil
import sys
import sysconfig
import zipfile
from pathlib import Path

import numpy as np

from . import BUILD, ROOT, TOOLCHAIN, audit, conda, run
from .platforms import PLATFORMS, Platform
from .release import OLDEST_PYTHON, compile_for, install_wheels, release

OLDEST_BPY = "bpy==4.2.*"
TOLERANCE = 0.005
LINUX = "linux_x64"
TESTS = ("tests/binding", "tests/blender", "tests/viewpoint")
# This path leaves out the working tree's package.
PYTEST = ("-m", "pytest", "-q", "-m", "not slow", "-o", "pythonpath=.", *TESTS)


def here() -> None:
    """The C tests and the Python tests on this machine, with the bpy wheel that is installed."""
    platform = PLATFORMS[{"win32": "windows_x64", "darwin": "macos_arm64"}.get(sys.platform, LINUX)]
    _run_c_tests(platform, environment=_with_wheels_embree())
    installed = {"PYTHONPATH": str(_unpacked_release(platform))}
    run(sys.executable, *PYTEST, env=os.environ | installed)


def windows() -> None:
    """The C tests, the Python tests and a comparison with Linux, under Wine."""
    _need("wine", package="wine")
    platform = PLATFORMS["windows_x64"]
    kit = TOOLCHAIN / platform.name
    python = kit / "runtime/python.exe"
    if not python.exists():
        conda.create(
            python.parent, [f"python={OLDEST_PYTHON}"], TOOLCHAIN / "conda", platform.conda
        )
    # numpy 1 is what Blender 4.2 ships; pytest needs colorama on Windows only.
    needed = (OLDEST_BPY, "numpy<2", "pytest", "colorama", "hypothesis")
    site = install_wheels(kit / "site", platform, *needed)
    libraries = (python.parent, python.parent / "Library/bin", site / "bpy")
    installed = _unpacked_release(platform)
    environment = os.environ | {
        "WINEPREFIX": str(kit / "wine"),
        "WINEDEBUG": "-all",
        "OPENBLAS_NUM_THREADS": "1",  # under Wine its threads take far longer to wake than to work
        "WINEPATH": ";".join(map(str, libraries)),
        "PYTHONPATH": f"{installed};{site}",
    }
    _run_c_tests(platform, "wine", environment=environment)
    _compare_with_linux("wine", python, environment=environment)
    run("wine", python, *PYTEST, env=environment)


def macos() -> None:
    """Nothing here runs macOS code, so check that the oldest Blender has what the module names."""
    platform = PLATFORMS["macos_arm64"]
    module = audit.read(_unpacked_release(platform) / "vertex_ao/core" / platform.module)
    site = install_wheels(TOOLCHAIN / platform.name / "site", platform, "--no-deps", OLDEST_BPY)
    embree = audit.read(site / "bpy/lib/libembree4.dylib")
    # A library's first entry describes itself.
    offered = embree.libraries[0]
    wanted = next(library for library in module.libraries if library.name == platform.embree)
    if offered.name != wanted.name or offered.current_version < wanted.compatibility_version:
        raise SystemExit(f"The module asks for {wanted}, and Blender has {offered}")
    if missing := audit.EMBREE_FUNCTIONS - audit.exports(embree):
        raise SystemExit(f"The Embree of {OLDEST_BPY} lacks {', '.join(sorted(missing))}")
    print(f"{offered.name} of {OLDEST_BPY} has all {len(audit.EMBREE_FUNCTIONS)} functions")


def arm64() -> None:
    """The C tests on the processor of a Mac, under qemu, with Debian 13's Embree."""
    _need("qemu-aarch64", package="qemu-user")
    platform = PLATFORMS["linux_arm64"]
    root = TOOLCHAIN / platform.name / "debian"
    if not root.exists():
        _need("mmdebstrap", package="mmdebstrap")
        root.parent.mkdir(parents=True, exist_ok=True)
        contents = ("--variant=extract", "--architectures=arm64", "--include=libembree4-4")
        run("mmdebstrap", *contents, "trixie", root)
        (root / "lib").symlink_to("usr/lib")
    _run_c_tests(platform, "qemu-aarch64", "-L", root, environment=dict(os.environ))


def without_avx2() -> None:
    """The C tests and a comparison, on the oldest kind of processor that Blender supports."""
    _need("qemu-x86_64", package="qemu-user")
    platform = PLATFORMS[LINUX]
    emulator = ("qemu-x86_64", "-cpu", "Nehalem")
    _run_c_tests(platform, *emulator, environment=_with_wheels_embree())
    environment = os.environ | {
        "PYTHONPATH": str(_unpacked_release(platform)),
        "OPENBLAS_CORETYPE": "Nehalem",  # numpy's BLAS mistakes this processor for a newer one
    }
    _compare_with_linux(*emulator, sys.executable, environment=environment)


def _need(program: str, package: str) -> None:
    if not shutil.which(program):
        raise SystemExit(f"This test needs {program}, from Debian's package {package}.")


def _with_wheels_embree() -> dict[str, str]:
    """An environment in which a program finds the Embree of the installed bpy wheel."""
    wheel = Path(sysconfig.get_path("platlib"), "bpy")
    if sys.platform == "win32":
        return os.environ | {"PATH": f"{wheel};{os.environ['PATH']}"}
    variable = "DYLD_LIBRARY_PATH" if sys.platform == "darwin" else "LD_LIBRARY_PATH"
    return os.environ | {variable: str(wheel / "lib")}


def _unpacked_release(platform: Platform) -> Path:
    """A folder from which Python imports the contents of the zip."""
    site = BUILD / platform.name / "site"
    shutil.rmtree(site, ignore_errors=True)
    with zipfile.ZipFile(release(platform)) as archive:
        archive.extractall(site / "vertex_ao")
    return site


def _run_c_tests(platform: Platform, *emulator: str | Path, environment: dict[str, str]) -> None:
    prefix = ";".join(map(str, emulator))
    folder = compile_for(platform, "all", f"-DCMAKE_CROSSCOMPILING_EMULATOR={prefix}")
    options = ["--output-on-failure", "--no-tests=error", "-j2"]
    if prefix.startswith("qemu"):  # a hundred times slower, and these two repeat whole bakes
        options += ["--exclude-regex", "test_allocation|test_threads"]
    run("ctest", *options, "--test-dir", folder, env=environment)


def _compare_with_linux(*python: str | Path, environment: dict[str, str]) -> None:
    ours, theirs = BUILD / "sample-linux.npz", BUILD / "sample-foreign.npz"
    native = os.environ | {"PYTHONPATH": str(_unpacked_release(PLATFORMS[LINUX]))}
    scene = BUILD / "sample.blend"
    scene.unlink(missing_ok=True)  # the other Blender may be the older, so it makes the scene
    run(*python, "-m", "tools.sample_bake", scene, theirs, env=environment)
    run(sys.executable, "-m", "tools.sample_bake", scene, ours, env=native)
    expected, found = np.load(ours), np.load(theirs)
    for name in expected:
        worst = np.abs(expected[name] - found[name]).max()
        print(f"{name}: {found[name].size} values, at worst {worst:.6f} from Linux's")
        if not worst <= TOLERANCE:
            raise SystemExit(f"The difference is over {TOLERANCE}.")


if __name__ == "__main__":
    checks = {
        check.__name__.replace("_", "-"): check
        for check in (here, windows, macos, arm64, without_avx2)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    os.chdir(ROOT)
    checks[parser.parse_args().check]()
