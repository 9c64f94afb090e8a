"""Remakes the pictures in docs/pictures from the real window: python docs/make_pictures.py"""

import gc
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QWidget

import annviz
from annviz.experiment.locations import Location
from annviz.files.opening import WORKED_EXAMPLE, open_run
from annviz.session.session import Session
from annviz.stepping.explain import Notation
from annviz.stepping.stages import UPDATE, Phase, Stage
from annviz.ui.app.display import start_qt
from annviz.ui.app.window import Window
from annviz.ui.style.theme import LIGHT

FOLDER = Path(__file__).with_name("pictures")


@contextmanager
def window_on(source: object, updates: int = 0, **settings: Any) -> Iterator[Window]:
    trainer = open_run(source, settings)
    trainer.advance(updates)
    window = Window(trainer, is_kept=False)
    window.apply_theme(LIGHT)
    window.resize(1440, 900)
    window.show()
    yield window
    window.close()


def save(widget: QWidget, name: str, seconds: float = 0.7) -> None:
    loop = QEventLoop()
    QTimer.singleShot(int(1000 * seconds), loop.quit)
    loop.exec()
    widget.grab().save(str(FOLDER / f"{name}.png"))


def main() -> None:
    film = annviz.train("spiral", classes=3, epochs=80)
    film.export(FOLDER / "training.gif")
    with window_on("circle", 900, hidden=[5, 3]) as window:
        window.bench.ask(partial(Session.go_to, stage=Stage(Phase.BACKWARD, 1, 1)))
        save(window, "window")
    with window_on("plane", noise=0.3, hidden=[], step_size=0.01, epochs=20) as window:
        window.bench.set_speed(math.inf)
        window.bench.ask(partial(Session.race, name="methods"))
        window.below.open("Landscape")
        save(window.middle, "comparing", 3)
    with window_on("spiral", epochs=60) as window:
        window.bench.set_speed(math.inf)
        steps, layers = [0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0], [(4, 2), (8, 4), (16, 8), (32, 16), (64, 32)]
        window.bench.ask(partial(Session.compare, varied={"step_size": steps, "hidden": layers}))
        save(window.runs, "map", 8)
    with window_on("circle", 3_000, hidden=[2]) as window:
        window.commands["diagnose"].trigger()
        save(window.middle, "trials", 10)
    with window_on(WORKED_EXAMPLE) as window:
        window.resize(1440, 760)
        for name, stage in (
            ("forward", Stage(Phase.FORWARD, 1, 0)),
            ("backward", Stage(Phase.BACKWARD, 1, 0)),
            ("update", UPDATE),
        ):
            window.bench.ask(partial(Session.go_to, stage=stage))
            window.bench.select(Location(2, 0, 0) if stage == UPDATE else None)
            save(window.middle, name)
    with window_on("circle", 900, hidden=[5, 3]) as window:
        window.bench.study_as(notation=Notation.BATCH)
        window.bench.ask(partial(Session.go_to, stage=Stage(Phase.BACKWARD, 1)))
        save(window.below, "batch")


if __name__ == "__main__":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    start_qt()
    gc.disable()
    FOLDER.mkdir(exist_ok=True)
    main()
