"""Nothing that took time is lost, and nothing that takes time holds the window up."""

import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import annviz
from annviz.files.saved import saved_run
from annviz.files.saved.saved_run import load_with_pins
from annviz.progress import report
from annviz.ui.app import autosave
from tests.helpers import state, trained


def kept_updates(user):
    return sorted(annviz.load(path).summary["updates"] for path in user.autosave.earlier())


def autosaved(user):
    user.autosave.timer.timeout.emit()
    user.settle()


def pretend_it_took_long(user):
    user.bench.ask(lambda session: setattr(session.trainer.history, "working_seconds", 60))
    user.settle()


def endless(_session=None):
    for turn in range(3000):
        report(turn / 3000)
        time.sleep(0.01)


def test_a_watched_run_equals_a_headless_one_under_the_users_own_blas_threads(open_window):
    settings = {"hidden": [500, 300], "batch_size": 333, "optimizer": "adam", "epochs": 1}
    with threadpool_limits(2):
        user = open_window("digits", **settings)
        user.train()
        user.window.close()
    assert user.parameters == state(trained("digits", **settings))[2][0]


def test_quitting_keeps_the_pinned_runs(open_window):
    first = open_window(updates=9)
    first.press("Ctrl+D")
    first.press("Ctrl+Shift+R")
    first.window.close()
    second = open_window()
    second.window.documents.offer_last_run()
    second.click_button("Restore it")
    assert [each.label for each in second.snapshot.pin_summaries] == ["seed 0"]
    second.bench.ask(lambda session: session.reopen(0))
    second.settle()
    assert second.parameters == state(trained(updates=9))[2][0]


def test_saving_holds_the_pins(open_window, tmp_path):
    user = open_window(updates=9)
    user.press("Ctrl+D")
    user.press("Ctrl+S")
    user.name_file(tmp_path / "run.annviz")
    assert len(load_with_pins(tmp_path / "run.annviz")[1]) == 1


def test_new_seeds_overwrite_quick_runs_but_never_a_long_one(open_window):
    user = open_window(epochs=2)
    user.train()
    pretend_it_took_long(user)
    for _ in range(3):
        user.press("Ctrl+Shift+R")
        user.press("U")
        autosaved(user)
    user.window.close()
    assert kept_updates(user) == [1, 60]


def test_many_quick_runs_do_not_push_a_long_one_off_the_disk(open_window, monkeypatch):
    monkeypatch.setattr(autosave, "KEPT", 1)
    for epochs in (3, 1, 1, 1):
        user = open_window(epochs=epochs)
        user.train()
        if epochs == 3:
            pretend_it_took_long(user)
        user.window.close()
    assert kept_updates(user) == [30, 30, 90]


def test_two_tables_of_one_name_are_both_kept(open_window, tmp_path):
    paths = [tmp_path / name / "train.csv" for name in "ab"]
    for path in paths:
        path.parent.mkdir()
        pd.DataFrame({"x": np.arange(40) * 7 % 41 / 2, "y": [0, 1] * 20}).to_csv(path, index=False)
    user = open_window(paths[0])
    user.press("U")
    user.bench.change({"data": str(paths[1])})
    user.press("U", times=2)
    user.window.close()
    assert kept_updates(user) == [1, 2]


def test_a_save_that_fails_while_quitting_keeps_the_window_open(open_window, monkeypatch, capsys):
    def full_disk(*_given, **_named):
        raise OSError(28, "No space left on device")

    user = open_window()
    user.press("U")
    monkeypatch.setattr(saved_run.np, "save", full_disk)
    user.press("Ctrl+Q")
    assert user.window.isVisible()
    assert "No space left" in user.banner_text
    user.press("U")
    assert user.shown_updates == "2"
    user.press("Ctrl+Q")
    user.window.banner.findChild(type(user.play_button)).click()
    assert not user.window.isVisible()
    assert "No space left" in capsys.readouterr().err


def test_one_window_does_not_overwrite_anothers_newer_save(open_window, tmp_path):
    user, path = open_window(updates=9), tmp_path / "run.annviz"
    user.press("Ctrl+S")
    user.name_file(path)
    user.wait_until(user.window.isActiveWindow)
    annviz.train(path, epochs=3).save(path)
    user.press("Ctrl+S")
    assert "changed elsewhere" in user.banner_text
    user.name_file(tmp_path / "mine.annviz")
    assert [annviz.load(each).summary["updates"] for each in (path, tmp_path / "mine.annviz")] == [90, 9]


def test_a_long_job_shows_its_progress_and_can_be_cancelled(open_window):
    user = open_window(updates=9)
    strip = user.window.progress
    user.bench.ask(endless)
    user.wait_until(lambda: strip.isVisible() and strip.bar.value() > 0)
    user.click_button("Cancel", strip)
    user.wait_until(strip.isHidden)
    user.press("U")
    assert user.shown_updates == "10"


def test_a_long_export_can_be_cancelled_and_writes_nothing(open_window, tmp_path):
    user, path = open_window(), tmp_path / "slow.txt"
    user.window.writer.write_from_run(path, lambda trainer: endless() or path.write_text("done"))
    user.wait_until(user.window.progress.isVisible)
    assert user.progress_text == "Writing slow.txt…"
    user.click_button("Cancel", user.window.progress)
    assert not path.exists()


def test_quitting_does_not_wait_for_a_long_job(open_window):
    user, finished = open_window(updates=9), []
    user.press("U")
    user.bench.ask(lambda session: finished.append(endless()))
    user.window.close()
    assert (finished, kept_updates(user)) == ([], [10])
