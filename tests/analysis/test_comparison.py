import json

import numpy as np
import pytest
from PIL import Image

import annviz
from annviz.analysis import landscape
from annviz.analysis.race import gradient_noise, reaching
from annviz.analysis.summary import summarize
from annviz.cli import main
from annviz.files.saved.saved_run import load_run, save_run
from annviz.session.lesson import Course, Goal, Lesson, Step
from annviz.session.measuring import take_snapshot
from annviz.session.session import Session
from annviz.stepping.trace import trace_update
from annviz.training.history import EPOCHS, LOSS
from tests.helpers import start, state, trained

OVERFIT = {
    "data": "moons",
    "samples": 120,
    "noise": 0.2,
    "test_share": 0.5,
    "hidden": [16, 16],
    "optimizer": "adam",
    "step_size": 0.01,
}


def compared(capsys, *words):
    assert main(["compare", *words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_each_run_equals_the_same_run_made_alone(capsys):
    words = [
        "moons",
        "--epochs",
        "4",
        "--vary",
        "optimizer=plain,adam",
        "--vary",
        "hidden=3,4-2",
        "--seeds",
        "2",
    ]
    runs = compared(capsys, *words)
    assert [(run["varied"], run["seed"]) for run in runs[:3]] == [
        ({"optimizer": "plain", "hidden": [3]}, 0),
        ({"optimizer": "plain", "hidden": [3]}, 1),
        ({"optimizer": "plain", "hidden": [4, 2]}, 0),
    ]
    for run in runs:
        alone = annviz.train("moons", epochs=4, seed=run["seed"], **run["varied"]).summary
        assert {key: run[key] for key in alone} | {"seconds": 0} == alone | {"seconds": 0}
    assert runs[0]["initial_loss"] == runs[4]["initial_loss"] != runs[1]["initial_loss"]


def test_a_run_that_diverges_does_not_stop_the_others(capsys, tmp_path):
    runs = compared(capsys, "plane", "--vary", "lr=100,0.05", "--epochs", "5")
    assert [run["status"] for run in runs] == ["diverged", "finished"]
    assert (
        main(
            [
                "compare",
                "plane",
                "--vary",
                "lr=100,0.05",
                "--epochs",
                "5",
                "--plot",
                str(tmp_path / "race.png"),
            ]
        )
        == 0
    )
    heading, diverged, _ = capsys.readouterr().out.splitlines()
    assert (heading.split()[:4], diverged.split()[:2]) == (
        ["Step", "size", "Test", "R2"],
        ["100", "diverged"],
    )
    with Image.open(tmp_path / "race.png") as picture:
        assert picture.width > 1000


@pytest.mark.parametrize(
    "vary", ["optimiser=adam", "optimizer", "optimizer=adam,sdg", "seed=" + ",".join(map(str, range(1001)))]
)
def test_a_bad_comparison_is_refused(capsys, vary):
    assert main(["compare", "--vary", vary]) == 2
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    "settings", [{"method": "stochastic"}, {"batch_size": 10}, {"batch_size": 150}, {"method": "batch"}]
)
def test_gradient_noise_is_the_spread_of_real_batches(settings):
    trainer, rng = start(**settings), np.random.default_rng(0)
    rows, size = trainer.setup.dataset.train, trainer.learner.descent.batch_size

    def gradient(batch):
        return trace_update(trainer.learner, batch).gradient.parameters

    whole = gradient(rows)
    misses = [
        np.sum((gradient(rows.take(rng.permutation(len(rows))[:size])) - whole) ** 2) for _ in range(500)
    ]
    assert gradient_noise(trainer) == pytest.approx(
        np.sqrt(np.mean(misses) / np.sum(whole**2)), rel=0.08, abs=1e-9
    )


def test_rewinding_gives_a_fresh_runs_weights_across_edits_and_after_reopening(tmp_path):
    def fresh(updates):
        session = Session(start(samples=60, epochs=10**6))
        for until, changes in ((700, {"optimizer": "adam"}), (4_000, {"batch_size": 3}), (updates, {})):
            session.train(max(0, min(until, updates) - session.trainer.progress.updates))
            if updates >= until:
                session.change(changes)
        return session

    session = fresh(12_000)
    save_run(session.trainer, tmp_path / "run.annviz")
    for each in (session, Session(load_run(tmp_path / "run.annviz"))):
        for update in (5_123, 0, 700, 3_999, 11_999):
            each.rewind(update)
            assert state(each.trainer) == state(fresh(update).trainer)


def test_a_change_after_a_rewind_is_a_branch_beside_the_old_run():
    session = Session(trained(updates=200))
    session.rewind(80)
    session.change({"step_size": 0.3})
    session.train(10)
    [old] = take_snapshot(session).pin_summaries
    assert (old.label, old.curves["train"][-1, 0] >= 180, session.trainer.history.furthest) == (
        "step size 0.05",
        True,
        90,
    )
    session.reopen(old.number)
    assert state(session.trainer) == state(trained(updates=200))


def test_patience_restores_the_best_weights_and_never_looks_at_the_test_rows(tmp_path):
    trainer = trained(patience=15, epochs=500, **OVERFIT)
    dataset, losses, summary = trainer.setup.dataset, trainer.history["validation"].points, summarize(trainer)
    best = losses[losses[:, LOSS].argmin(), EPOCHS]
    assert (summary["status"], summary["epochs"], losses[-1, EPOCHS]) == ("stopped-early", best, best + 15)
    assert state(trainer) == state(trained(patience=10**6, epochs=int(best), **OVERFIT))
    without = start(**OVERFIT).setup.dataset
    assert sorted([*dataset.train.rows, *dataset.validation.rows]) == without.train.rows.tolist()
    assert summary["test_loss"] < annviz.train(epochs=500, **OVERFIT).summary["test_loss"]
    save_run(trainer, tmp_path / "run.annviz")
    assert annviz.train(tmp_path / "run.annviz", epochs=900).summary["epochs"] == best
    session = Session(trainer)
    session.play()
    session.train(2_000)
    assert session.trainer.progress.updates == summary["updates"] + 2_000


def test_the_flow_holds_each_layers_gradient_and_update_ratio():
    run = annviz.Run(trained(updates=29, hidden=[3]))
    layers = run.trace()["layers"]
    sizes = [np.linalg.norm(np.c_[layer["grad_w"], layer["grad_b"]]) for layer in layers]
    ratios = [
        0.05 * size / np.linalg.norm(np.c_[layer["new_w"], layer["new_b"]])
        for size, layer in zip(sizes, layers, strict=True)
    ]
    assert trained(updates=30, hidden=[3]).history["flow"].points[-1, LOSS + 1 :] == pytest.approx(
        [*sizes, *ratios]
    )


def test_the_landscape_is_the_true_loss_and_the_path_lies_on_it():
    trainer = trained("wave", 40, hidden=[], method="batch", step_size=0.2)
    path = landscape.path_of(trainer, lambda: None)
    assert np.array_equal(
        path[17], trained("wave", 17, hidden=[], method="batch", step_size=0.2).learner.network.parameters
    )
    x, y = trainer.setup.dataset.train.x, trainer.setup.dataset.train.y
    for plane in (landscape.main_plane([path]), landscape.plane_of_two(path[-1], [0, 1])):
        np.testing.assert_allclose(plane.origin + plane.places(path) @ plane.directions, path, atol=1e-12)
        weight, bias = plane.origin + np.array([1, -2]) @ plane.directions
        losses = landscape.losses_over(trainer, plane, np.array([[-1, 1], [-2, 2]]), 3, lambda: None)
        assert losses[0, 2] == pytest.approx(((weight * x + bias - y) ** 2).mean() / 2)


@pytest.mark.parametrize("method", ["stochastic", "minibatch"])
def test_the_goal_is_found_to_the_update(method):
    settings = {"data": "plane", "noise": 0.3, "hidden": [], "step_size": 0.01, "method": method}
    slow = start(**settings)
    while slow.fits()[0].loss > 0.3:
        slow.advance(1)
    assert reaching(trained(updates=900, **settings), 0.3)[0] == slow.progress.updates


def test_removing_pins_is_undone_and_redone_by_itself():
    session = Session(trained(updates=200))
    session.rewind(80)
    session.change({"step_size": 0.3})
    session.rename(0, "old")
    session.unpin()
    session.pin()
    session.undo()
    assert [(pin.number, pin.name) for pin in session.pins.pins] == [(0, ""), (1, "old")]
    assert session.trainer.settings.step_size == 0.3
    session.redo()
    assert [pin.name for pin in session.pins.pins] == [""]


def test_a_failed_run_does_not_reach_the_goal_that_its_fix_sets():
    session = Session(trained(updates=300, step_size=1e-6))
    session.try_fix({"step_size": 0.1})
    session.train(1500)
    assert take_snapshot(session).pin_summaries[0].reached is None


def test_scores_of_two_kinds_are_not_called_accuracy_and_a_value_runs_once(capsys):
    assert main(["compare", "moons", "--vary", "data=moons,plane,moons", "--epochs", "1"]) == 0
    heading, *rows = capsys.readouterr().out.splitlines()
    assert "Test score" in heading
    assert len(rows) == 2


def test_python_compares_into_a_table_of_runs_that_equal_those_made_alone():
    table = annviz.compare("iris", vary={"lr": [0.01, 0.1], "hidden": [[], [3, 2]]}, seeds=2, epochs=3)
    assert table[["step_size", "hidden", "seed"]].values.tolist() == [
        [step_size, hidden, seed] for step_size in (0.01, 0.1) for hidden in ((), (3, 2)) for seed in (0, 1)
    ]
    last, alone = table.iloc[-1], annviz.train("iris", lr=0.1, hidden=[3, 2], seed=1, epochs=3)
    assert np.array_equal(last["run"].weights[0], alone.weights[0])
    assert last["test_accuracy"] == alone.summary["test_accuracy"]


@pytest.mark.parametrize(
    ("vary", "cause"),
    [
        ({}, "vary must"),
        ({"optimizer": "adam"}, "must be a list"),
        ({"lr": [1], "step_size": [2]}, "twice"),
        ({"seed": range(10**9)}, "1,000 runs"),
        ({"l2": []}, "from 1 to"),
    ],
)
def test_python_names_what_is_wrong_with_a_comparison(vary, cause):
    with pytest.raises(annviz.InputError, match=cause):
        annviz.compare(vary=vary)


def test_taking_a_snapshot_changes_nothing():
    session = Session(trained(updates=5))
    session.keep_course(Course(Lesson("One step", [Step("Train.", Goal(updates=1))])))
    before = dict(vars(session)), dict(vars(session.trainer))
    assert take_snapshot(session).course.is_reached
    assert (vars(session), vars(session.trainer)) == before
