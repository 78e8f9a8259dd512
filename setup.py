"""A front for CMakeLists.txt, so that pip can build the package."""

import ctypes.util
import os
import sys
from pathlib import Path

from setuptools import Extension, find_namespace_packages, setup
from setuptools.command.build_ext import build_ext

sys.path.insert(0, str(Path(__file__).resolve().parent))

from tools import ROOT, VERSION, conda, run
from tools.platforms import PLATFORMS, zig_options


class BuildWithCMake(build_ext):
    def build_extension(self, extension: Extension) -> None:
        target = Path(self.get_ext_fullpath(extension.name)).resolve()
        released = os.environ.get("VERTEX_AO_MODULE")  # `make dist` gives the zip's module
        # Embree's makers publish no Python package, so ours brings the library where it is missing.
        if released or not ctypes.util.find_library("embree4"):
            conda.embree_runtime(target.parent / "embree", Path(self.build_temp, "runtime"))
        if released:
            self.mkpath(str(target.parent))
            self.copy_file(released, str(target))
            return
        # pip builds in a new environment each time, so nothing that CMake remembers holds.
        options = ["--fresh", "-GNinja", "-DVAO_TESTS=OFF", f"-DPython_EXECUTABLE={sys.executable}"]
        if sys.platform == "win32":
            options += zig_options(PLATFORMS["windows_x64"])
        run("cmake", "-S", ROOT, "-B", self.build_temp, *options)
        run("cmake", "--build", self.build_temp)
        run("cmake", "--install", self.build_temp, "--prefix", target.parent)


setup(
    version=VERSION,
    packages=["vertex_ao", *(f"vertex_ao.{name}" for name in find_namespace_packages("addon"))],
    package_dir={"vertex_ao": "addon"},
    package_data={"vertex_ao": ["blender_manifest.toml"]},
    ext_modules=[Extension("vertex_ao.core._core", sources=[], py_limited_api=True)],
    cmdclass={"build_ext": BuildWithCMake},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
