"""The platforms that get a zip, and what each toolchain and index calls them."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from . import ROOT


class Platform(NamedTuple):
    name: str
    zig: str  # with the oldest system that Blender 4.2 runs on
    conda: str
    wheel: str
    module: str
    embree: str  # the name under which Blender has it loaded


# fmt: off
PLATFORMS = {platform.name: platform for platform in (
    Platform("linux_x64", "x86_64-linux-gnu.2.28", "linux-64", "manylinux_2_28_x86_64",
             "_core.abi3.so", "libembree4.so.4"),
    Platform("linux_arm64", "aarch64-linux-gnu.2.28", "linux-aarch64", "manylinux_2_28_aarch64",
             "_core.abi3.so", "libembree4.so.4"),
    Platform("windows_x64", "x86_64-windows-gnu", "win-64", "win_amd64",
             "_core.pyd", "embree4.dll"),
    Platform("macos_arm64", "aarch64-macos.11.2", "osx-arm64", "macosx_11_0_arm64",
             "_core.abi3.so", "@rpath/libembree4.dylib"),
)}
# fmt: on


def zig_options(platform: Platform) -> list[str]:
    """What makes CMake build for `platform` with the compiler of the ziglang package."""
    package = find_spec("ziglang")
    if not package or not package.origin:
        raise SystemExit("Building for a release needs the ziglang package.")
    zig = Path(package.origin).with_name("zig.exe" if os.name == "nt" else "zig")
    return [
        f"--toolchain={(ROOT / 'tools/cmake/zig.cmake').as_posix()}",
        f"-DZIG={zig.as_posix()}",
        f"-DZIG_TARGET={platform.zig}",
    ]
