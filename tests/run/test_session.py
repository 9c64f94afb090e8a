import pytest
from hypothesis import given
from hypothesis import strategies as st

from annviz.run.session import Session
from annviz.run.snapshot import take_snapshot
from annviz.run.stages import Grain
from tests.helpers import history, start, state, trained


def labels(session, grain, count):
    seen = []
    for _ in range(count):
        session.step_on(grain)
        stage = session.walk.stage
        seen.append(stage.label + ("" if stage.neuron is None else f".{stage.neuron}"))
    return ", ".join(seen)


@pytest.mark.parametrize(
    ("grain", "expected"),
    [
        (Grain.LAYER, "Input, Forward 1, Forward 2, Loss, Backward 2, Backward 1, Update, Input"),
        (Grain.PASS, "Loss, Backward 1, Update, Loss"),
        (Grain.UPDATE, "Update, Update"),
        (
            Grain.NEURON,
            "Input, Forward 1.0, Forward 1.1, Forward 2.0, Loss, Backward 2.0, Backward 1.0, Backward 1.1, Update",
        ),
    ],
)
def test_the_order_of_stages(grain, expected):
    assert labels(Session(start(hidden=[2])), grain, expected.count(",") + 1) == expected


@given(st.sampled_from(list(Grain)[:-1]), st.integers(1, 30), st.integers(0, 12))
def test_steps_forward_and_as_many_back_restore_the_state(grain, steps, updates):
    session = Session(trained(updates=updates, hidden=[2], optimizer="adam", samples=40))
    visited = []
    for _ in range(steps):
        visited.append((state(session.trainer), session.walk and session.walk.stage))
        session.step_on(grain)
    for expected in reversed(visited):
        session.step_back(grain)
        assert (state(session.trainer), session.walk and session.walk.stage) == expected


def test_stepping_by_epoch_stops_at_the_ends_of_epochs():
    session = Session(trained(updates=7, epochs=2))
    for _ in range(3):  # pressed faster than they are done, and past the last epoch
        session.step_on(Grain.EPOCH)
    while session.running:
        session.train()
    assert state(session.trainer) == state(trained(epochs=3))
    session.step_back(Grain.EPOCH)
    assert state(session.trainer) == state(trained(epochs=2))


def test_after_the_last_epoch_the_stepped_update_is_the_one_that_training_would_make():
    stepped, played = (Session(trained(epochs=2, schedule="cosine")) for _ in range(2))
    stepped.step_on(Grain.LAYER)
    assert stepped.trainer.settings.epochs == 2
    stepped.step_on(Grain.UPDATE)
    played.play()
    played.train(1)
    assert state(stepped.trainer) == state(played.trainer)
    assert stepped.walk.trace.after.network.parameters.tobytes() == state(played.trainer)[2][0]


@pytest.mark.parametrize(
    "changes", [{"hidden": [3]}, {"step_size": 5}, {"data": "iris"}, {"optimizer": "adam"}]
)
def test_undo_brings_back_the_run_and_redo_the_other(changes):
    session = Session(trained(updates=50, optimizer="momentum"))
    before = (state(session.trainer), history(session.trainer), session.trainer.settings)
    session.change(changes)
    session.train(40)
    after = state(session.trainer)
    session.undo()
    assert (state(session.trainer), history(session.trainer), session.trainer.settings) == before
    session.redo()
    assert state(session.trainer) == after


def test_restart_keeps_the_starting_weights_and_the_latest_settings():
    session = Session(trained(updates=50))
    session.change({"step_size": 0.2})
    assert take_snapshot(session).measured.marks == [(50, "step size 0.2")]
    session.restart()
    session.train(20)
    assert state(session.trainer) == state(trained(updates=20, step_size=0.2))
    assert take_snapshot(session).measured.marks == []


def test_a_setting_changed_at_the_update_stage_applies_to_the_update_on_show():
    session = Session(start())
    session.step_on(Grain.UPDATE)
    session.change({"step_size": 0.7})
    assert session.walk.trace.step_size == 0.7
    assert state(session.trainer) == state(trained(updates=1, step_size=0.7))


def test_a_table_outlives_its_file(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("a,y\n" + "".join(f"{i * 7 % 11}.5,{i % 2}\n" for i in range(20)))
    session = Session(start(path))
    path.unlink()
    session.change({"test_share": 0.5})
    assert len(session.trainer.setup.dataset.test) == 10
