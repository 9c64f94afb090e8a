"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from annviz.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a path to write to, which takes the place of `path` only once it is complete and on the disk."""
    target = path.expanduser().resolve()
    try:
        with TemporaryDirectory(prefix=".annviz-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            if target.is_file():
                draft.chmod(target.stat().st_mode)  # a private file stays private
            draft.replace(target)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error


def write_file(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def check_writable(path: Path, spared: str | Path = "") -> None:
    """To refuse before the work, and not after it. `spared` is a source, which a slip must not overwrite."""
    target = path.expanduser().resolve()
    if target.is_file() and target == Path(spared).expanduser().resolve():
        raise InputError(
            f"{path} is where the data comes from, so it is not overwritten. Choose another name."
        )
    try:
        TemporaryDirectory(prefix=".annviz-", dir=target.parent).cleanup()
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error
    if target.is_dir():
        raise InputError(f"{path} cannot be written: it is a folder.")
