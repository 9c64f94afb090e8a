"""The threshold changes answers, and nothing about the training."""

import runpy

import numpy as np
import pytest

import annviz
from annviz.analysis.wording import marks
from annviz.errors import InputError
from annviz.session.measuring import take_snapshot
from annviz.session.session import Session
from tests.helpers import start, state, trained


def test_dragging_it_leaves_the_run_alone_and_is_undone_at_once():
    session = Session(trained("moons", epochs=4, patience=9))
    furthest = session.trainer.history.furthest
    session.rewind(20)
    before, first = state(session.trainer), take_snapshot(session)
    for threshold in (0.4, 0.2, 0):
        session.change({"threshold": threshold}, continued=True)
    snapshot = take_snapshot(session, first)
    assert (state(session.trainer), session.trainer.edits, list(session.pins)) == (before, (), [])
    assert (snapshot.furthest, snapshot.settings.threshold) == (furthest, 0)
    assert snapshot.setup is first.setup
    assert snapshot.measured.test.predicted.all()
    session.undo()
    assert session.trainer.settings.threshold == 0.5
    session.redo()
    session.change({"step_size": 0.5})
    assert marks(session.trainer) == [(20, "step size 0.5")]
    session.rewind(3)
    session.restart()
    assert session.trainer.settings.threshold == 0
    session.change({"data": "iris"})
    assert session.trainer.settings.threshold == 0.5


@pytest.mark.parametrize("output", ["sigmoid", "softmax", "tanh"])
def test_predictions_saved_runs_and_exports_follow_it(output, tmp_path):
    even = annviz.train("moons", epochs=2, output=output)
    even.save(tmp_path / "r.annviz")
    run, x = annviz.train(even, threshold=0.3), np.random.default_rng(0).normal(size=(200, 2))
    expected = (even.probabilities(x)[:, 1] > 0.3).astype(int)
    assert (expected != even.predict(x)).any()
    run.save(tmp_path / "r.annviz")
    for suffix in ("py", "onnx", "toml"):
        run.export(tmp_path / f"r.{suffix}")
    np.testing.assert_array_equal(runpy.run_path(tmp_path / "r.py")["predict"](x), expected)
    for again in (
        run,
        annviz.load(tmp_path / "r.annviz"),
        annviz.train(tmp_path / "r.toml"),
        annviz.train(tmp_path / "r.onnx", data="moons", epochs=0),
    ):
        np.testing.assert_array_equal(again.predict(x), expected)
    session = pytest.importorskip("onnxruntime").InferenceSession(tmp_path / "r.onnx")
    np.testing.assert_array_equal(session.run(["label"], {"input": x.astype(np.float32)})[0], expected)


@pytest.mark.parametrize("data", ["iris", "wave"])
def test_it_needs_two_classes(data):
    with pytest.raises(InputError, match="two classes"):
        start(data, threshold=0.3)
    with pytest.raises(InputError, match="two classes"):
        Session(start(data)).change({"threshold": 0.3})
