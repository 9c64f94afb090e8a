"""An exported experiment trains to the run's weights, and a lesson's keys have one name each."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import annviz
from annviz.errors import InputError
from annviz.experiment.locations import BIAS, Location
from annviz.files.experiments.reading import read_lesson
from annviz.files.exports import EXPORTS
from annviz.session.session import Session
from annviz_resources import resource
from tests.helpers import start

CHANGES = [
    {"step_size": 0.3},
    {"step_size": None},
    {"step_size": 1e12},
    {"optimizer": "adam"},
    {"optimizer": "momentum", "l2": 0.01},
    {"method": "stochastic"},
    {"batch_size": 7},
    {"schedule": "cosine"},
    {"epochs": 1},
    {"epochs": 6},
]
LOCATIONS = [Location(1, 2, 1), Location(1, 0, BIAS), Location(2, 0, 2), Location(2, 0, BIAS)]
ACTIONS = st.one_of(
    st.tuples(st.just("train"), st.sampled_from([1, 4, 7, 1000])),
    st.tuples(st.just("train"), st.just(1000)),
    st.tuples(st.just("change"), st.sampled_from(CHANGES)),
    st.tuples(st.just("set"), st.sampled_from(LOCATIONS)),
    st.tuples(st.just("rewind"), st.integers(0, 20)),
)


def assert_retrains(trainer, path):
    EXPORTS[".toml"].write(trainer, path)
    again = annviz.train(path)._trainer
    assert again.progress == trainer.progress, path.read_text()
    assert again.learner.network.parameters.tobytes() == trainer.learner.network.parameters.tobytes()
    return again


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # some runs diverge
@settings(max_examples=120)
@given(st.lists(ACTIONS, min_size=1, max_size=8), st.sampled_from([None, 1, 2]), st.integers(0, 3))
def test_whatever_was_done_to_a_run_its_experiment_does_again(tmp_path_factory, actions, patience, seed):
    run = start("moons", samples=50, noise=0.5, hidden=[3], epochs=4, lr=1, patience=patience, seed=seed)
    session = Session(run)
    for action, value in actions:
        if action == "train":
            session.play()
            session.train(value)
        elif action == "change":
            session.change(value)
        elif action == "set":
            session.set_parameter(value, 0.25)
            session.set_parameter(value, -1 / 3, continued=True)
        else:
            session.rewind(value)
    if session.trainer.progress.updates:
        assert_retrains(session.trainer, tmp_path_factory.getbasetemp() / "edited.toml")


def test_edits_are_readable_and_options_override_them(tmp_path):
    session, path = Session(start("moons", hidden=[3], batch_size=10, epochs=5)), tmp_path / "run.toml"
    session.change({"l2": 0.001})
    session.train(40)
    session.change({"lr": 0.5})
    session.set_parameter(Location(2, 0, BIAS), 2)
    session.train(5)
    assert_retrains(session.trainer, path)
    assert (
        "[[edits]]\nupdate = 40\nsettings = { step_size = 0.5 }\n\n"
        '[[edits]]\nupdate = 40\nweight = { layer = 2, neuron = 0, source = "bias", value = 2.0 }\n\n'
        "[[edits]]\nupdate = 45\nuntil_epoch = 1\n"
    ) in path.read_text()
    assert path.read_text().count("[[edits]]") == 3  # a change before training is a starting setting
    other = annviz.train(path, lr=0.2, epochs=3)
    assert (other.settings.step_size, other.summary["epochs"]) == (0.2, 3)


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ("{ update = 1, settings = { hidden = [2] } }", "cannot change hidden"),
        ("{ update = 1, settings = { lr = -1 } }", "step_size must be"),
        ("{ update = 2 }, { update = 1 }", "in the order"),
        ("{ updates = 1 }", r"unknown field.*edits\[0\]"),
        ("{ update = 1, weight = { layer = 9, neuron = 0, source = 0, value = 1 } }", "does not have"),
    ],
)
def test_a_bad_edit_is_named(tmp_path, edits, message):
    (tmp_path / "bad.toml").write_text(f"edits = [{edits}]")
    with pytest.raises(InputError, match=f"bad.toml: .*{message}"):
        start(tmp_path / "bad.toml")


def test_an_imported_model_retrains_from_its_own_weights(tmp_path):
    annviz.train("iris", epochs=1).export(tmp_path / "iris.onnx")
    run = annviz.train(tmp_path / "iris.onnx", data="iris", epochs=1)
    assert_retrains(run._trainer, tmp_path / "run.toml")


def test_an_experiment_never_quietly_trains_on_other_numbers(tmp_path):
    frame, path, table = (
        pd.read_csv(resource("data", "iris.csv")),
        tmp_path / "run.toml",
        tmp_path / "rows.csv",
    )
    run = annviz.train(frame, target="species", epochs=1)
    run.export(path)
    with pytest.raises(InputError, match="set data to its path"):
        annviz.train(path)
    frame.to_csv(table, index=False)
    assert annviz.train(path, data=table).weights[0].tobytes() == run.weights[0].tobytes()
    frame[::2].to_csv(table, index=False)
    with pytest.raises(InputError, match=r"Save the run as \.annviz"):
        annviz.train(run, data=table, epochs=1).export(path)


LESSON = """
title = "Steps"
show = ["KEY", "optimizer"]
lock = ["KEY"]
experiment = { KEY = 10 }
[[steps]]
text = "Try less."
goal = { settings = { KEY = 0.1 }, ranking = [{ KEY = 0.1 }, { KEY = 10 }] }
show_me = { settings = { KEY = 0.1 } }
"""


def test_a_lesson_may_say_lr_anywhere(tmp_path):
    for key in ("lr", "step_size"):
        (tmp_path / f"{key}.toml").write_text(LESSON.replace("KEY", key))
    assert read_lesson(tmp_path / "lr.toml") == read_lesson(tmp_path / "step_size.toml")
    (tmp_path / "both.toml").write_text(
        LESSON.replace("KEY = 10 }\n", "lr = 1, KEY = 2 }\n").replace("KEY", "step_size")
    )
    with pytest.raises(InputError, match="given twice"):
        read_lesson(tmp_path / "both.toml")
