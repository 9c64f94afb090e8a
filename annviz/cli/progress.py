"""A line on the terminal that shows how a long job is getting on."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

DELAY, INTERVAL = 0.3, 0.2  # in seconds: a job that is over sooner shows nothing
TIME_ONLY = "{desc} [{elapsed}]"
WITH_SHARE = "{desc} {percentage:3.0f}%|{bar}| [{elapsed}<{remaining}{postfix}]"


class Meter:
    """What a job has told of itself. Until it tells a share, only the time is shown."""

    def __init__(self) -> None:
        self.share: float | None = None
        self.detail = ""

    def tell(self, share: float, detail: str = "") -> None:
        self.share, self.detail = share, detail


@contextmanager
def showing_progress(label: str) -> Iterator[Meter]:
    """Shows the label and the meter while the block runs, if standard error is a terminal."""
    meter, done = Meter(), Event()
    if sys.stderr is None or not sys.stderr.isatty():
        yield meter
        return
    # A thread draws the line, so that it moves even while the job is in one long call.
    painter = Thread(target=_paint, args=[label, meter, done.wait], daemon=True)
    painter.start()
    try:
        yield meter
    finally:
        done.set()
        painter.join()


def _paint(label: str, meter: Meter, has_ended_within: Callable[[float], bool]) -> None:
    if has_ended_within(DELAY):
        return
    from tqdm import tqdm

    # The terminal may be closed at any time.
    with (
        suppress(OSError),
        tqdm(desc=label, total=1, initial=meter.share or 0, bar_format=TIME_ONLY, leave=False) as bar,
    ):
        while not has_ended_within(INTERVAL):
            if meter.share is not None:
                bar.n, bar.bar_format = min(meter.share, 1), WITH_SHARE
            bar.set_postfix_str(meter.detail)
