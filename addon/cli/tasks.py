"""Pairs each input with its output, and refuses a call that would lose a file or the bake."""

from __future__ import annotations

import argparse
import glob
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

GLTF = (".glb", ".gltf")
WRITABLE = (".blend", *GLTF, ".fbx", ".ply")
READABLE = (*WRITABLE, ".obj", ".stl")


@dataclass(frozen=True)
class Task:
    input: Path
    output: Path

    @property
    def in_place(self) -> bool:
        return self.output.exists() and self.output.samefile(self.input)


def ending(path: Path) -> str:
    return path.suffix.lower()


def plan_tasks(options: argparse.Namespace) -> list[Task]:
    """Raises a ValueError that says what is wrong with the call."""
    if options.format:
        _check_writable(options.format)
    if options.report and (ending(options.report) != ".json" or options.report.is_dir()):
        raise ValueError(f"--report takes the name of a .json file, not {options.report}")
    inputs = list({path.resolve(): path for path in _files(options.inputs)}.values())
    tasks = [Task(path, _output(path, options, len(inputs))) for path in inputs]
    # An input that is no model writes nothing: it fails in its turn, and the batch goes on.
    models = [task for task in tasks if ending(task.input) in READABLE]
    _check_overwrites(models, options)
    for task in models:
        if options.update and ending(task.input) != ".blend":
            raise ValueError(f"--update needs a .blend file, and {task.input.name} stores no bakes")
        if options.mode == "OCCLUSION_MAP" and ending(task.output) not in GLTF:
            raise ValueError(f"{task.output.name} cannot hold an occlusion map; use --format glb")
    return tasks


def _files(names: Iterable[str]) -> Iterable[Path]:
    for path in (match for name in names for match in _expanded(name)):
        if not path.is_dir():
            yield path
            continue
        visible = sorted(path.glob("[!.]*"))
        if not (models := [each for each in visible if ending(each) in READABLE]):
            raise ValueError(f"there is no model file in {path}")
        yield from models


def _expanded(name: str) -> list[Path]:
    """What a name with wildcards stands for, since the shells of Windows leave that to us."""
    if os.path.lexists(name):
        return [Path(name)]
    # Brackets are no wildcards on Windows, and are common in the names of folders.
    matches = map(Path, sorted(glob.glob(name.replace("[", "[[]"), recursive=True)))  # noqa: PTH207
    models = [path for path in matches if ending(path) in READABLE and not path.is_dir()]
    return models or [Path(name)]


def _check_writable(wanted: str) -> None:
    if wanted not in WRITABLE:
        fault = "cannot hold the bake" if wanted in READABLE else "cannot be written"
        raise ValueError(f"{wanted} files {fault}; choose from {', '.join(WRITABLE)}")


def _output(source: Path, options: argparse.Namespace, input_count: int) -> Path:
    given = ending(source)
    if not options.output:
        if not options.in_place:
            raise ValueError("give --output, or --in-place to replace the inputs")
        if (given in READABLE and given not in WRITABLE) or (options.format or given) != given:
            raise ValueError(f"{source.name} must change its format, so it needs --output")
        return source

    output = Path(options.output)
    if output.is_dir() or options.output.endswith(("/", os.sep)) or not output.suffix:
        if output.is_file():
            raise ValueError(f"{output} is a file, not a folder")
        return output / (source.stem + (options.format or (given if given in WRITABLE else ".glb")))
    if ending(output) not in READABLE:
        raise ValueError(
            f"--output must end in {', '.join(WRITABLE)}; if {output.name} is a folder, add a slash"
        )
    _check_writable(ending(output))
    if input_count > 1:
        raise ValueError(f"{input_count} inputs need a folder as --output, not one file")
    if (options.format or ending(output)) != ending(output):
        raise ValueError(f"--format {options.format} contradicts the name {output.name}")
    return output


def _check_overwrites(tasks: list[Task], options: argparse.Namespace) -> None:
    readers = {identity: task for task in tasks if (identity := _identity(task.input))}
    writers: dict[str, Task] = {}
    for task in tasks:
        # On Windows and macOS, letter case does not make another file.
        other = writers.setdefault(str(task.output.resolve()).casefold(), task)
        if other is not task:
            raise ValueError(f"{other.input} and {task.input} would both become {task.output}")
        if reader := readers.get(_identity(task.output) or ()):
            if reader is not task:
                raise ValueError(f"the output of {task.input} would replace {reader.input}")
            if not options.in_place:
                raise ValueError(f"the output would replace {task.input}; allow it with --in-place")
            if options.skip_existing:
                raise ValueError("--skip-existing would skip every file that --in-place replaces")


def _identity(path: Path) -> tuple[int, ...] | None:
    """The same for every name and link that leads to one file."""
    if not path.exists():
        return None
    status = path.stat()
    return status.st_dev, status.st_ino
