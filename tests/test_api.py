import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import annviz
from annviz.files.pictures import export_in_child
from tests.helpers import trained


@pytest.fixture
def shown(monkeypatch):
    """The arguments that the window would have opened with."""
    calls = []
    monkeypatch.setattr(
        "annviz.ui.app.application.run_window", lambda *given: calls.append(given) or given[0]
    )
    return calls


def test_show_takes_max_as_a_speed(shown):
    annviz.show(data="iris", speed="max")
    annviz.show("iris", play=True, speed=np.int64(5))
    assert [given[1:3] for given in shown] == [(False, math.inf), (True, 5.0)]


@pytest.mark.parametrize("way", [{"speed": "fast"}, {"speed": 0}, {"speed": math.nan}, {"play": "no"}])
def test_show_refuses_a_bad_speed_or_play(shown, way):
    with pytest.raises(annviz.InputError, match=f"{next(iter(way))} must be"):
        annviz.show(**way)


def test_show_refuses_another_thread(shown):
    with ThreadPoolExecutor() as pool, pytest.raises(annviz.InputError, match="main thread"):
        pool.submit(annviz.show).result()


def test_data_is_the_source_or_goes_beside_one():
    frame = pd.DataFrame({"x": np.arange(20) / 7, "y": np.arange(20) / 3})
    assert annviz.train(data=frame, epochs=0).summary["targets"] == ["y"]
    run = annviz.train(data="moons", epochs=0)
    assert annviz.train(run, data="circle").settings.data == "circle"


def test_threads_export_pictures_without_qt_a_display_or_the_working_folder(tmp_path):
    (tmp_path / "PySide6.py").write_text("raise SystemExit('imported from the working folder')")
    code = """if True:
        import sys, annviz
        from concurrent.futures import ThreadPoolExecutor
        run = annviz.train(epochs=1)
        list(ThreadPoolExecutor().map(run.export, ["a.png", "b.pdf"]))
        sys.exit("PySide6" in sys.modules)"""
    stale = {"DISPLAY": "not a display", "QT_QPA_PLATFORM": "xcb"} if sys.platform == "linux" else {}
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | stale).returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["PySide6.py", "a.png", "b.pdf"]


def test_a_film_reports_its_progress_and_can_be_cancelled(tmp_path):
    def cancel_in_mid_film(share):
        if 0 < share < 1:
            raise InterruptedByUser

    class InterruptedByUser(Exception):
        pass

    with pytest.raises(InterruptedByUser):
        export_in_child(trained(epochs=5), tmp_path / "film.gif", progress=cancel_in_mid_film)
    assert not list(tmp_path.iterdir())


def test_a_control_character_in_a_name_leaves_the_svg_valid(tmp_path):
    frame = pd.DataFrame({"a\x01b\x1b": np.arange(20) / 7, "y": ["c\x08", "d\uffff"] * 10})
    annviz.train(frame, epochs=1).export(tmp_path / "all.svg")
    assert ElementTree.parse(tmp_path / "all.svg")
