import pytest
from hypothesis import given
from hypothesis import strategies as st

from annviz.analysis.summary import summarize
from annviz.errors import InputError
from annviz.progress import Cancelled, listening
from annviz.session.measuring import take_snapshot
from annviz.session.pins import MOST_PINS
from annviz.session.reshaping import resize_layer
from annviz.session.session import Session
from annviz.stepping.stages import Grain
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
    assert stepped.trainer.epochs == 2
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


def test_training_on_does_not_change_what_a_restart_repeats():
    session = Session(trained(epochs=3, schedule="cosine"))
    session.play()
    session.train()
    session.change({"l2": 0})
    session.restart()
    session.train()
    assert state(session.trainer) == state(trained(epochs=3, schedule="cosine"))


def test_many_small_changes_do_not_push_a_trained_run_out_of_undo():
    session = Session(trained(updates=40))
    for _ in range(45):
        resize_layer(session, 1, +1)
    while session.undo_stack.undo_name:
        session.undo()
    assert session.trainer.progress.updates == 40


def test_a_diverged_run_stays_so_under_new_settings_and_can_be_stepped_up_to_its_update():
    session = Session(trained("plane", step_size=3))
    updates = session.trainer.progress.updates
    session.change({"step_size": 0.001})
    assert take_snapshot(session).findings[0].fix == {"step_size": 0.001}
    assert labels(session, Grain.PASS, 3) == "Loss, Backward 1, Backward 1"
    assert (session.trainer.diverged, session.trainer.progress.updates) == (True, updates)


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        (
            {
                "data": "auto-mpg",
                "hidden": [32] * 12,
                "activation": "relu",
                "init": "normal",
                "step_size": 0.01,
            },
            "init",
        ),
        ({"data": "iris", "l2": 1e6, "optimizer": "adamw"}, "l2"),
        ({"data": "plane", "step_size": 50}, "step_size"),
    ],
)
def test_a_divergence_names_its_cause_and_the_remedy_works(settings, key):
    session = Session(trained(epochs=3, **settings))
    [finding] = take_snapshot(session).findings
    session.change(finding.fix, restart=True)
    session.train()
    assert (list(finding.fix), session.trainer.finished) == ([key], True)


def play_out(session):
    session.play()
    while session.running:
        session.train()


def test_a_replay_stops_where_patience_stopped_the_run():
    session = Session(start("moons", patience=2, seed=1, noise=0.3, optimizer="adam", step_size=0.03))
    play_out(session)
    stopped = state(session.trainer)
    assert session.trainer.stopped_early
    for update in (
        0,
        session.trainer.progress.updates - 1,
        session.trainer.history.furthest - 1,
        session.trainer.history.furthest,
    ):
        session.rewind(update)
        play_out(session)
        assert (state(session.trainer), session.trainer.stopped_early) == (stopped, True)


def test_a_new_step_size_keeps_the_rule_that_auto_chose():
    session = Session(trained(samples=54_000, updates=5))
    session.change({"step_size": 0.001})
    descent = session.trainer.learner.descent
    assert (descent.optimizer, descent.schedule, descent.step_size) == ("adam", "inverse-time", 0.001)
    assert take_snapshot(session).measured.marks == [(5, "step size 0.001")]


def test_a_paused_comparison_shows_each_runs_present_score():
    session = Session(start("digits", epochs=10))
    session.race("methods")
    last = take_snapshot(session)
    session.train(440)
    session.pause()
    scores = [each.score for each in take_snapshot(session, last).pin_summaries]
    assert [run.progress.epoch for run in session.pins.compared] == [3, 3, 3]
    assert scores == [summarize(run)["test_accuracy"] for run in session.pins.compared]


def test_a_replaced_comparison_comes_back_with_undo():
    session = Session(start(epochs=2))
    session.race("methods")
    session.train()
    first = [state(run) for run in session.pins.compared]
    session.race("steps")
    session.undo()
    assert ([state(run) for run in session.pins.compared], session.running) == (first, False)
    session.redo()
    play_out(session)
    assert [run.has_ended for run in session.pins.compared] == [True] * 5


def test_a_fix_with_no_room_for_its_pin_changes_nothing():
    session = Session(trained(updates=20))
    for _ in range(MOST_PINS):
        session.pin()
    with pytest.raises(InputError, match="Remove some"):
        session.try_fix({"step_size": 0.001})
    assert state(session.trainer) == state(trained(updates=20))


def test_a_cancelled_rewind_leaves_the_run_where_it_was():
    def cancel(share):
        raise Cancelled

    session = Session(trained(updates=90))
    session.trainer.checkpoints = session.trainer.checkpoints.cut(0)
    with pytest.raises(Cancelled), listening(cancel):
        session.rewind(80)
    assert state(session.trainer) == state(trained(updates=90))
