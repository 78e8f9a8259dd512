"""Check that a built module asks for nothing that a supported Blender may lack."""

import fnmatch
from pathlib import Path
from typing import Any

import lief

from . import ROOT
from .platforms import Platform

EMBREE_FUNCTIONS = frozenset(
    line
    for line in (ROOT / "tools/embree-functions.txt").read_text(encoding="utf-8").splitlines()
    if line.startswith("rtc")
)
NEWEST_GLIBC = (2, 28)
SYSTEM_LIBRARIES = {
    "linux": ("libc.so.6", "libm.so.6", "libpthread.so.0", "ld-linux-*"),  # the last for TLS
    "windows": ("python3.dll", "kernel32.dll", "api-ms-win-crt-*.dll"),
    "macos": ("/usr/lib/libsystem.b.dylib",),
}


def audit(module: Path, platform: Platform) -> list[str]:
    """What is wrong with `module`, each as the end of a sentence."""
    binary = read(module)
    allowed = (platform.embree, *SYSTEM_LIBRARIES[platform.name.partition("_")[0]])
    libraries = {getattr(library, "name", library).lower() for library in binary.libraries}
    libraries.discard(module.name)  # a Mach-O file lists itself
    faults = [
        f"needs {library}"
        for library in sorted(libraries)
        if not any(fnmatch.fnmatchcase(library, pattern) for pattern in allowed)
    ]
    if platform.embree not in libraries:
        faults.append(f"is not linked to {platform.embree}")
    faults += [
        f"calls {name}, which tools/embree-functions.txt does not list"
        for name in sorted(imports(binary) - EMBREE_FUNCTIONS)
        if name.startswith("rtc")
    ]
    if exports(binary) != {"PyInit__core"}:
        faults.append(f"exports {', '.join(sorted(exports(binary)))}, not PyInit__core alone")
    if isinstance(binary, lief.ELF.Binary):
        faults += _linux_faults(binary)
    elif isinstance(binary, lief.MachO.Binary):
        faults += _macos_faults(binary)
    return faults


def read(path: Path) -> Any:
    lief.logging.disable()  # it remarks on empty tables
    return lief.parse(path.read_bytes())


def imports(binary: Any) -> set[str]:
    if isinstance(binary, lief.PE.Binary):
        return _c_names(binary, binary.imported_functions)
    if isinstance(binary, lief.ELF.Binary):
        return _c_names(binary, _undefined(binary))
    return _c_names(binary, binary.imported_symbols)


def exports(binary: Any) -> set[str]:
    return _c_names(binary, binary.exported_functions) - {"__dso_handle", "_mh_dylib_header"}


def _c_names(binary: Any, symbols: Any) -> set[str]:
    prefix = "_" if isinstance(binary, lief.MachO.Binary) else ""
    return {symbol.name.removeprefix(prefix) for symbol in symbols}


def _undefined(binary: Any) -> list[Any]:
    """LIEF's own list of imports leaves out those whose type the linker never learnt."""
    return [symbol for symbol in binary.dynamic_symbols if symbol.name and not symbol.shndx]


def _linux_faults(binary: Any) -> list[str]:
    tags = lief.ELF.DynamicEntry.TAG
    faults = ["has an RPATH"] if binary.has(tags.RPATH) or binary.has(tags.RUNPATH) else []
    for symbol in _undefined(binary):
        if symbol.has_version and symbol.symbol_version.has_auxiliary_version:
            version = symbol.symbol_version.symbol_version_auxiliary.name
            if tuple(map(int, version.removeprefix("GLIBC_").split(".")[:2])) > NEWEST_GLIBC:
                faults.append(f"needs {version} for {symbol.name}")
        elif symbol.binding != lief.ELF.Symbol.BINDING.WEAK and not _is_hosts(symbol.name):
            faults.append(f"calls {symbol.name}, which nothing provides")
    return faults


def _macos_faults(binary: Any) -> list[str]:
    faults = ["has an RPATH"] if binary.has_rpath else []
    if not binary.has_code_signature:
        faults.append("is not signed, so Apple silicon will not load it")
    unbound = _c_names(binary, (s for s in binary.imported_symbols if not s.library_ordinal))
    return faults + [
        f"calls {name}, which nothing provides" for name in sorted(unbound) if not _is_hosts(name)
    ]


def _is_hosts(name: str) -> bool:
    """Whether the process that loads the module defines this symbol."""
    return name.startswith(("Py", "_Py", "rtc"))
