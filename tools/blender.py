"""Run a module as `python -m` does, inside the Blender that the variable BLENDER names."""

import os
import shlex
import sys
import sysconfig
from pathlib import Path

from . import BUILD, ROOT, run


def command(line: str) -> list[str]:
    """The words of a path, or of a command with arguments, fit to run from any folder."""
    program, *arguments = [line] if Path(line).is_file() else shlex.split(line)
    return [str(Path(program).absolute()) if Path(program).is_file() else program, *arguments]


def environment() -> dict[str, str]:
    """Ours without our Python, whose library Debian's Blender would find on PATH and crash in."""
    ours = Path(sys.prefix) if sys.prefix != "/usr" else None
    folders = [folder for folder in os.get_exec_path() if Path(folder).parent != ours]
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return inherited | {"PATH": os.pathsep.join(folders)}


def module_command(blender: str, module: str, *arguments: str) -> list[str]:
    # Our own packages come last: Blender lacks pytest, but its numpy is the one to test.
    code = f"""
import bpy, os, runpy, sys
os.environ["VERTEX_AO_BLENDERS"] = bpy.app.binary_path  # for the tests that start another
sys.path = {[str(ROOT), str(BUILD / "site")]!a} + sys.path + [{sysconfig.get_path("purelib")!a}]
sys.argv = {[module, *arguments]!a}
runpy.run_module({module!a}, run_name="__main__", alter_sys=True)
"""
    start = ("--background", "--factory-startup", "--python-exit-code", "1")
    return [*command(blender), *start, "--python-expr", code]


def run_inside(blender: str, module: str, *arguments: str) -> None:
    run(*module_command(blender, module, *arguments), env=environment())


if __name__ == "__main__":
    run_inside(os.environ["BLENDER"], *sys.argv[1:])
