"""Packages from conda-forge, by way of py-rattler, so that pip is all that a machine needs.

Run as a program, it puts Embree's headers in FOLDER/include.
"""

import argparse
import asyncio
import atexit
import shutil
import time
from pathlib import Path

import rattler
from rattler.package_streaming import download_and_extract

CHANNEL = "conda-forge"
EMBREE = "embree=4.3.3"  # the API of the oldest supported Blender's
# What Embree needs. This release makes do with the C++ library of a system from 2022.
TBB = "tbb=2021.12"
_LIBRARIES = (
    "lib/lib{}.so.[0-9]*",
    "lib/lib{}.[0-9]*.dylib",
    "Library/bin/{}.dll",
    "Library/bin/{}12.dll",
)

# Python aborts if it shuts down while a thread of rattler is still handing over its last result.
atexit.register(time.sleep, 0.5)


def create(prefix: Path, packages: list[str], cache: Path, subdir: str | None = None) -> None:
    """Install `packages` and all that they need, for this machine or the system `subdir`."""
    platform = rattler.Subdir(subdir) if subdir else rattler.Subdir.current()

    async def work() -> None:
        records = await rattler.solve(
            [CHANNEL],
            packages,
            gateway=rattler.Gateway(cache_dir=cache / "index"),
            platforms=[platform, "noarch"],
            virtual_packages=None if subdir else rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, prefix, cache / "packages", platform=platform, show_progress=False
        )

    asyncio.run(work())


def unpack(folder: Path, package: str, subdir: str) -> None:
    """Unpack the newest match for `package` alone, for any system, unless `folder` exists."""
    partial = folder.with_suffix(".partial")

    async def work() -> None:
        gateway = rattler.Gateway(cache_dir=folder.parent / "index")
        found = await gateway.query([CHANNEL], [rattler.Subdir(subdir)], [package], recursive=False)
        newest = max(found[0], key=lambda record: (record.version, record.build_number))
        await download_and_extract(rattler.Client(), newest.url, partial, newest.sha256)

    if not folder.exists():
        asyncio.run(work())
        partial.rename(folder)


def embree_headers(folder: Path) -> Path:
    unpack(folder, EMBREE, "linux-64")  # the headers are the same on every system
    return folder / "include"


def embree_runtime(folder: Path, cache: Path) -> None:
    """Put this machine's Embree into `folder`, with TBB and the licences of both."""
    cache.mkdir(parents=True, exist_ok=True)
    for name, package in (("embree4", EMBREE), ("tbb", TBB)):
        unpack(cache / name, package, str(rattler.Subdir.current()))
        shutil.copytree(
            cache / name / "info/licenses", folder / "licenses" / name, dirs_exist_ok=True
        )
        # Of a library's names, the shortest is the one that programs ask for.
        found = (
            file for pattern in _LIBRARIES for file in (cache / name).glob(pattern.format(name))
        )
        shutil.copy(min(found, key=lambda file: len(file.name)), folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    embree_headers(parser.parse_args().folder)
