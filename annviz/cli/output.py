"""Standard output and standard error, either of which may be closed or full."""

import os
import sys
from contextlib import suppress
from typing import TextIO

from annviz.errors import InputError


class ReaderGone(Exception):
    """Whatever read the results, such as `head`, wants no more of them."""


def emit(text: str, end: str = "\n") -> None:
    """Writes a result to standard output, or raises an error that says why it cannot."""
    if sys.stdout is None:
        raise InputError("Standard output cannot be written: it is closed.")
    try:
        print(text, end=end, flush=True)
    except OSError as error:
        _discard(sys.stdout)
        if isinstance(error, BrokenPipeError):
            raise ReaderGone from error
        raise InputError(f"Standard output cannot be written: {error.strerror or error}.") from error


def say(text: str) -> None:
    """Writes a message to standard error. No work stops for want of someone to read it."""
    if sys.stderr is not None:
        try:
            print(text, file=sys.stderr, flush=True)
        except OSError:
            _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Sends what the stream still holds nowhere, or Python would try again on leaving, and complain."""
    with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), stream.fileno())
