"""Writes files whole or not at all."""

from __future__ import annotations

import contextlib
import errno
import hashlib
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

_PROBE_BYTES = 1 << 20
_UNFIT_IN_NAMES = re.compile(r'^\.+|[\x00-\x1f<>:"/\\|?*]')
_WINDOWS_DEVICE = re.compile(
    r"^(CON|PRN|AUX|NUL|CON(IN|OUT)\$|(COM|LPT)[0-9¹²³])(?= *(\.|$))", re.I
)
_LONGEST_STEM = 120  # bytes; leaves room for the folder within the 260 characters of Windows


def deliver(path: Path, data: bytes) -> None:
    """Make `data` the content of `path`, once it has been read back from the disk."""

    def check(partial: Path) -> None:
        if partial.read_bytes() != data:
            raise OSError(errno.EIO, "The file does not read back as it was written", str(path))

    with replacing(path, check) as partial:
        partial.write_bytes(data)


@contextlib.contextmanager
def replacing(path: Path, check: Callable[[Path], None]) -> Iterator[Path]:
    """A hidden file beside `path`, which takes its place if neither the block nor `check` raises.

    The new file has the permissions of the one that it replaces.
    """
    path = path.resolve()  # a link stays a link
    if path.exists() and not path.is_file():
        raise OSError(errno.EEXIST, "Something that is not a file has this name", str(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.touch(0o600 if path.exists() else 0o666)
        with naming_a_full_disk(path.parent):
            yield partial
            with partial.open("r+b") as file:  # a network drive reports a full disk only now
                os.fsync(file.fileno())
            check(partial)
        if path.exists():
            _copy_permissions(path, partial)
        partial.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial), str(path.parent)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


@contextlib.contextmanager
def naming_a_full_disk(folder: Path) -> Iterator[None]:
    """If the block fails and `folder` takes no more bytes, raise the system's reason instead.

    Blender's writers ignore some failed writes, and the fault then shows only as a damaged file.
    """
    try:
        yield
    except OSError:
        raise
    except Exception as error:
        probe = folder / f".{uuid.uuid4().hex}.partial"
        try:
            with probe.open("wb") as file:
                file.write(os.urandom(_PROBE_BYTES))  # which no file system can compress
                file.flush()
                os.fsync(file.fileno())
        except OSError as full:
            raise OSError(full.errno, full.strerror, str(folder)) from error
        finally:
            probe.unlink(missing_ok=True)
        raise


def _copy_permissions(source: Path, target: Path) -> None:
    if hasattr(os, "chown"):
        status = source.stat()
        # Only root may give a file away, but anybody may keep a group that they are in.
        for owner in (-1, status.st_uid):
            with contextlib.suppress(OSError):
                os.chown(target, owner, status.st_gid)
    with contextlib.suppress(OSError):  # a FAT drive has no permissions, and says so
        shutil.copystat(source, target)  # with the access lists, on Linux
        os.utime(target)


def safe_stem(name: str, prefix: str = "") -> str:
    """An object's name as the part of a file's name before the ending, valid on every system."""
    name = _UNFIT_IN_NAMES.sub("_", name)
    stem = _WINDOWS_DEVICE.sub(r"\1_", f"{prefix}_{name}" if prefix else name)
    encoded = stem.encode(errors="replace")
    if len(encoded) <= _LONGEST_STEM:
        return stem
    digest = hashlib.sha256(encoded).hexdigest()[:8]  # tells apart names that begin alike
    return f"{encoded[: _LONGEST_STEM - len(digest) - 1].decode(errors='ignore')}_{digest}"
