"""Long work tells how far it has come, and whoever is listening can cancel it there.

The listener belongs to the thread, so the work in between need not pass it along.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[float], None]  # is told the share that is done, and may raise Cancelled

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


class Cancelled(Exception):
    """The user does not want to wait for the work in hand."""


def report(share: float) -> None:
    """Tells the listener, if there is one, what share of the work is done."""
    if listener := _listener.get():
        listener(share)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Sends the reports of the work inside to that listener."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
