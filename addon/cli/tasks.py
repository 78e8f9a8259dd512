"""Pairs each input with its output, and refuses a call that would lose a file or the bake."""

from __future__ import annotations

import argparse
import glob
import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

VRM = ".vrm"  # a GLB with extensions for an avatar
GLTF = (".glb", ".gltf", VRM)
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
    inputs = _inputs(options.inputs, Path(options.output) if options.output else None)
    tasks = [Task(path, _output(path, below, options, len(inputs))) for path, below in inputs]
    # An input that is no model writes nothing: it fails in its turn, and the batch goes on.
    models = [task for task in tasks if ending(task.input) in READABLE]
    _check_overwrites(models, options)
    for task in models:
        if options.update and ending(task.input) != ".blend":
            raise ValueError(f"--update needs a .blend file, and {task.input.name} stores no bakes")
        if options.mode == "OCCLUSION_MAP" and ending(task.output) not in GLTF:
            raise ValueError(f"{task.output.name} cannot hold an occlusion map; use --format glb")
    return tasks


def _inputs(names: Sequence[str], output: Path | None) -> list[tuple[Path, Path]]:
    """Each file once, with its folder as seen from the one that holds all that the call names."""
    found: dict[str, tuple[Path, Path]] = {}
    for name in names:
        for path, root in _named(name, output):
            found.setdefault(os.path.realpath(path), (path, _absolute(root)))
    # A name that leads to no model must not move the outputs of the others.
    roots = {root for path, root in found.values() if ending(path) in READABLE and path.exists()}
    levels = zip(*(root.parts for root in roots), strict=False)
    common = [parts[0] for parts in itertools.takewhile(lambda each: len(set(each)) == 1, levels)]
    is_tree = len(common) > 1  # folders that have only the drive in common are unrelated
    tops = dict.fromkeys(roots, Path(*common)) if is_tree else {}
    return [
        (path, _absolute(path.parent).relative_to(tops.get(root, root)))
        for path, root in found.values()
    ]


def _absolute(path: Path) -> Path:
    """With no "..", and with its links as they are named."""
    return Path(os.path.normpath(path.absolute()))


def _named(name: str, output: Path | None) -> Iterator[tuple[Path, Path]]:
    """The files that one argument stands for, each with the folder at which its tree starts."""
    given = Path(name)
    if given.is_dir():
        if not (models := _models_in(given, output)):
            raise ValueError(f"there is no model file in {given}")
        yield from ((each, given) for each in models)
    elif not os.path.lexists(name) and (models := _matches(name)):
        fixed = Path(*itertools.takewhile(lambda part: not {"*", "?"} & set(part), given.parts))
        for each in models:
            inside = _absolute(each).is_relative_to(_absolute(fixed))  # unless ".." leads out
            if not _is_output(each, fixed, output):
                yield each, fixed if inside else each.parent
    else:
        yield given, given.parent


def _models_in(folder: Path, output: Path | None) -> list[Path]:
    """Subfolders count only where the output mirrors them, since they often hold the backups."""
    models = []
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [each for each in subfolders if output and not each.startswith(".")]
        models += [Path(parent, each) for each in names if not each.startswith(".")]
    return sorted(p for p in models if ending(p) in READABLE and not _is_output(p, folder, output))


def _matches(pattern: str) -> list[Path]:
    """What a name with wildcards stands for, since the shells of Windows leave that to us."""
    # Brackets are no wildcards on Windows, and are common in the names of folders.
    matches = map(Path, sorted(glob.glob(pattern.replace("[", "[[]"), recursive=True)))  # noqa: PTH207
    return [path for path in matches if ending(path) in READABLE and not path.is_dir()]


def _is_output(path: Path, root: Path, output: Path | None) -> bool:
    """An output folder inside a tree of inputs holds the results of earlier runs."""
    if output is None or not output.is_dir():
        return False
    folder = output.resolve()
    return path.parent.resolve().is_relative_to(folder) and root.resolve() in folder.parents


def _check_writable(wanted: str) -> None:
    if wanted not in WRITABLE:
        fault = "cannot hold the bake" if wanted in READABLE else "cannot be written"
        raise ValueError(f"{wanted} files {fault}; choose from {', '.join(WRITABLE)}")


def _output(source: Path, below: Path, options: argparse.Namespace, input_count: int) -> Path:
    """`below` is the subfolder that the file takes in an output folder."""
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
        written = options.format or (given if given in WRITABLE else ".glb")
        return output / below / (source.stem + written)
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
