"""The life of a window, from opening to closing."""

import gc
import signal
import sys
import traceback

from annviz.run.session import Session
from annviz.run.trainer import Trainer
from annviz.ui.display import start_qt


class Interrupted(KeyboardInterrupt):
    """Ctrl-C closed the window."""

    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer


def run_window(trainer: Trainer, play: bool = False, speed: float | None = None) -> Trainer:
    """Returns the run that was on show when the window closed."""
    application = start_qt()
    from pyqtgraph.util.garbage_collector import GarbageCollector
    from PySide6.QtCore import QEventLoop, QTimer

    from annviz.ui.window import Window

    # A collection that happened to start on the worker would destroy Qt objects there, and crash. The
    # collector's timer also lets Python see a Ctrl-C.
    collector = GarbageCollector(interval=0.25)
    interruptions: list[int] = []
    window = Window(trainer, speed)
    loop = QEventLoop(application)
    window.closed.connect(loop.quit)

    def interrupt(number: int, _frame: object) -> None:
        interruptions.append(number)
        QTimer.singleShot(0, window.close)

    def report(_kind: object, error: BaseException, _traceback: object) -> None:
        text = "".join(traceback.format_exception(error))
        print(text, file=sys.stderr)
        window.banner.show_failure(text)

    handler, hook, sys.excepthook = signal.signal(signal.SIGINT, interrupt), sys.excepthook, report
    try:
        window.show()
        if play:
            window.bench.ask(Session.play)
        loop.exec()
    finally:
        signal.signal(signal.SIGINT, handler)
        sys.excepthook = hook
        trainer = window.bench.close()
        collector.timer.stop()
        gc.enable()
    if interruptions:
        raise Interrupted(trainer)
    return trainer
