"""Writing a file whole or not at all, by way of a draft beside it."""

import glob
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from annviz.errors import InputError

FORCE = "Choose another name, or add --force (force=True in Python)."  # the end of a refusal to overwrite


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a path to write to, which takes the place of `path` only once it is complete and on the disk."""
    with _naming_failure(path):
        target = _target(path)
        _remove_dead_drafts(target)
        with _new_draft(target) as (draft, file):
            yield draft
            os.fsync(file.fileno())
            if target.is_file():
                draft.chmod(target.stat().st_mode)
            if sys.platform == "win32":  # which cannot rename an open file
                file.close()
            draft.replace(target)


def write_file(path: Path, content: bytes) -> None:
    """Writes all of the content, or raises an InputError and leaves the old file as it was."""
    with replacing(path) as draft:
        draft.write_bytes(content)


def check_writable(path: Path, spared: str | Path = "") -> None:
    """Refuses a path that cannot be written, before any work. `spared` is a source, not to be overwritten."""
    with _naming_failure(path):
        target = _target(path)
        if target.is_file() and target == Path(spared).expanduser().resolve():
            raise InputError(
                f"{path} is where the data comes from, so it is not overwritten. Choose another name."
            )
        with _new_draft(target):
            pass


@contextmanager
def _naming_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error


def _target(path: Path) -> Path:
    target = path.expanduser().resolve()
    if target.is_dir():
        raise OSError("it is a folder")
    if target.exists() and not target.is_file():  # a rename would put a file in the place of a device
        raise OSError("it is not an ordinary file")
    return target


def _draft_prefix(target: Path) -> str:
    return f"{target.name[:56]}.annviz-"  # short enough for any file system, in any script


@contextmanager
def _new_draft(target: Path) -> Iterator[tuple[Path, BinaryIO]]:
    """Gives an empty draft, which is held open as a sign that its writer lives, and removes it afterwards."""
    draft = target.with_name(f"{_draft_prefix(target)}{os.urandom(4).hex()}.draft")
    # A private file's successor is private from its first byte.
    mode = stat.S_IMODE(target.stat().st_mode) | 0o600 if target.is_file() else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            with suppress(OSError):  # some network drives have no locks
                _lock(file)
            yield draft, file
    finally:
        with suppress(OSError):
            draft.unlink()


def _remove_dead_drafts(target: Path) -> None:
    """Removes what killed writers of this file have left. A draft that is still being written is locked."""
    for draft in target.parent.glob(f"{glob.escape(_draft_prefix(target))}????????.draft"):
        with suppress(OSError):
            with draft.open("rb+") as file:
                _lock(file)
            draft.unlink()


def _lock(file: BinaryIO) -> None:
    """Raises OSError if another writer holds the file. Windows needs no lock: it cannot remove an open file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
