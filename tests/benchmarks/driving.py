"""A real window at 1440×900 for the benchmarks to drive."""

import gc
import sys
from contextlib import contextmanager
from time import perf_counter

from annviz.ui.app.display import start_qt

start_qt()
sys.setswitchinterval(1e-4)  # as the application does

from PySide6.QtCore import QCoreApplication, QEventLoop, QTimer  # noqa: E402

from annviz.ui.app.window import Window  # noqa: E402


def wait(seconds):
    loop = QEventLoop()
    QTimer.singleShot(int(1000 * seconds), loop.quit)
    loop.exec()


def until_shown(window):
    """Until all that was asked for is painted."""
    while not window.bench.is_settled:
        QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    for _ in range(3):  # laying out and painting each wait for a turn of the event loop
        QCoreApplication.processEvents()


@contextmanager
def open_window(trainer, speed=None):
    """Also gives a list that gets the time and the snapshot of each painting of the graph."""
    gc.disable()
    window, frames = Window(trainer, speed, is_kept=False), []
    window.resize(1440, 900)
    window.show()
    wait(0.3)
    window.graph.canvas.painted.connect(
        lambda: frames.append((perf_counter(), window.bench.snapshot.state.progress))
    )
    try:
        yield window, frames
    finally:
        window.close()
        window.deleteLater()
        wait(0.05)
        gc.collect()
