from threading import Thread
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

import annviz
from annviz.analysis.summary import summarize
from annviz.core.methods import METHODS
from annviz.core.rules import RULES
from annviz.experiment.changes import changed
from annviz.experiment.descent import choose_descent
from annviz.experiment.settings import DEFAULTS
from annviz.stepping.trace import trace_update
from annviz.training import blas
from annviz.training.history import LOSS, SPANS, UPDATES, Curve, thin
from tests.helpers import history, start, state, trained

RUNS = st.fixed_dictionaries(
    {
        "data": st.sampled_from(["moons", "wave", "blobs"]),
        "classes": st.sampled_from([2, 9]),
        "samples": st.just(50),
        "method": st.sampled_from(list(METHODS)),
        "optimizer": st.sampled_from(list(RULES)),
        "batch_size": st.integers(1, 45),
        "schedule": st.sampled_from(["auto", "cosine", "exponential"]),
        "l2": st.sampled_from([0, 0.01]),
        "precision": st.sampled_from(["float32", "float64"]),
        "seed": st.integers(0, 5),
    }
)


def batches_of_an_epoch(trainer):
    epoch, batches = trainer.progress.epoch, []
    while trainer.progress.epoch == epoch:
        batches.append(trace_update(trainer.learner).batch.rows.tolist())
        trainer.advance(1)
    return batches


@given(RUNS, st.lists(st.integers(1, 40), min_size=1, max_size=8))
def test_pace_never_changes_weights_or_history(settings, stretches):
    paced = start(**settings)
    for updates in stretches:
        trace_update(paced.learner)
        paced.advance(updates)
    at_once = trained(updates=sum(stretches), **settings)
    assert state(paced) == state(at_once)
    assert history(paced) == history(at_once)


@given(RUNS, st.integers(0, 60))
def test_the_traced_update_is_the_real_one(settings, updates):
    trainer = trained(updates=updates, **settings)
    trace = trace_update(trainer.learner)
    trainer.advance(1)
    assert trace.after.network.parameters.tobytes() == trainer.learner.network.parameters.tobytes()
    assert trace.loss == trainer.history["batch"].points[-1, LOSS]


@given(RUNS, RUNS, st.lists(st.integers(0, 90), min_size=1, max_size=5))
def test_seeking_replays_edits_exactly(settings, other, stops):
    trainer, states = start(**settings), []
    for update in range(91):
        if update == 20:
            trainer.edit(
                changed(trainer.settings, {key: other[key] for key in ("method", "optimizer", "batch_size")})
            )
        if update == 50:
            trainer.edit(parameter=(3, 0.25))
        states.append(state(trainer))
        trainer.advance(1)
    recorded = history(trainer)
    for stop in stops:
        trainer.seek(stop)
        assert state(trainer) == states[stop]
    assert history(trainer) == recorded


def test_the_number_of_blas_threads_never_changes_the_weights():
    states = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            states.append(state(trained("digits", 3, hidden=[500, 300], batch_size=333)))
    assert states[0] == states[1]


def test_a_thread_limits_blas_although_another_has_set_it():
    def train():
        states.append(state(trained("digits", 3, hidden=[500, 300], batch_size=333)))

    states = []
    with threadpool_limits(1):
        train()
    with threadpool_limits(2):
        thread = Thread(target=train)
        thread.start()
        thread.join()
        assert {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"} == {2}
    assert states[0] == states[1]


def test_accelerate_is_switched_to_one_thread_and_back(monkeypatch):
    modes = [0]
    apple = SimpleNamespace(BLASGetThreading=lambda: modes[-1], BLASSetThreading=modes.append)
    monkeypatch.setattr(blas, "_accelerate", lambda: apple)
    with blas.one_thread, blas.one_thread:
        assert modes == [0, 1]
    assert modes == [0, 1, 0]


def test_an_automatic_batch_size_leaves_no_short_last_batch():
    for rows in [*range(1, 3_200), *range(9_900, 10_300), 45_000]:
        size = choose_descent(DEFAULTS, rows).batch_size
        assert rows % size == 0 or rows % size >= 0.75 * size, rows


def test_large_data_gets_adam_and_a_falling_step_unless_plain_descent_is_meant():
    def rule(**settings):
        descent = choose_descent(changed(DEFAULTS, settings), 45_000)
        return descent.optimizer, descent.schedule

    assert rule() == rule(batch_size=64) == ("adam", "inverse-time")
    assert rule(step_size=0.1) == rule(method="batch") == rule(optimizer="plain") == ("plain", "constant")


def test_training_on_equals_a_longer_run_under_the_automatic_schedule():
    longer = annviz.train(annviz.train(samples=54_000, epochs=1), epochs=2)
    assert np.array_equal(longer.weights[0], annviz.train(samples=54_000, epochs=2).weights[0])


def test_the_defaults_fit_a_table_of_middling_size():
    assert trained("spiral", samples=5_000).fits()[1].score > 0.99


def test_typed_xor_is_solved():
    rows = {"inputs": [[0, 0], [0, 1], [1, 0], [1, 1]], "targets": [0, 1, 1, 0]}
    assert sum(trained(seed=seed, **rows).fits()[0].score == 1 for seed in range(20)) >= 19


@pytest.mark.parametrize(
    ("settings", "is_in_order"),
    [({}, True), ({"shuffle": True}, False), ({"method": "stochastic"}, False)],
)
def test_typed_rows_are_taken_in_the_order_typed(settings, is_in_order):
    trainer = start(inputs=list(range(9)), targets=[0.5] * 9, batch_size=1, **settings)
    assert (batches_of_an_epoch(trainer) == [[row] for row in range(9)]) == is_in_order


def test_minibatches_use_each_row_once_and_the_remainder_is_a_batch():
    trainer = start(samples=23, test_share=0, batch_size=10)
    first, second = batches_of_an_epoch(trainer), batches_of_an_epoch(trainer)
    assert [len(batch) for batch in first] == [10, 10, 3]
    assert sorted(np.concatenate(first)) == sorted(np.concatenate(second)) == list(range(23))
    assert first != second


def test_a_short_batch_is_averaged_over_its_own_size():
    run = annviz.Run(trained(updates=2, samples=23, test_share=0, batch_size=10))
    trace = run.trace()
    singles = [run.trace([row])["layers"][0]["grad_w"] for row in trace["rows"]]
    np.testing.assert_allclose(trace["layers"][0]["grad_w"], np.sum(singles, axis=0) / 3, atol=1e-15)


def test_stochastic_descent_draws_with_replacement():
    batches = batches_of_an_epoch(start(samples=200, test_share=0, method="stochastic"))
    assert [len(batch) for batch in batches] == [1] * 200
    assert len(np.unique(batches)) == pytest.approx(200 * (1 - 1 / np.e), abs=15)


@pytest.mark.parametrize("batch_size", [300, 1000])
def test_a_minibatch_of_all_rows_is_batch_descent(batch_size):
    batch = trained(method="batch", epochs=7)
    assert batch.progress.updates == 7
    assert state(trained(batch_size=batch_size, epochs=7)) == state(batch)


def test_the_optimizer_changes_neither_the_data_nor_the_start():
    one, other = start(), start(optimizer="adam", method="stochastic")
    assert np.array_equal(one.setup.dataset.train.x, other.setup.dataset.train.x)
    assert np.array_equal(one.setup.start.parameters, other.setup.start.parameters)
    assert not np.array_equal(one.setup.start.parameters, start(seed=1).setup.start.parameters)


@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize("step_size", [0.8, 1e6, 1e200])
def test_a_diverging_run_stops_at_once_with_finite_weights(step_size, precision):
    settings = {"data": "plane", "hidden": [], "step_size": step_size, "precision": precision}
    trainer, stepped = trained(**settings), start(**settings)
    while not stepped.diverged:
        stepped.advance(1)
    summary = summarize(trainer)
    assert (summary["status"], summary["findings"][0]["kind"]) == ("diverged", "diverged")
    assert "step size" in summary["findings"][0]["message"]
    assert np.isfinite(trainer.learner.network.parameters).all()
    assert state(trainer) == state(stepped)
    assert trainer.progress.updates < 100


def test_unscaled_inputs_are_named_as_the_cause_of_a_divergence():
    with pytest.warns(RuntimeWarning, match="scaling"):
        annviz.train("auto-mpg", scale="none", hidden=[])


@given(st.lists(st.integers(1, 30_000), min_size=1, max_size=5))
def test_history_is_bounded_keeps_spikes_and_does_not_depend_on_when_it_is_read(lengths):
    total = sum(lengths)
    points = np.zeros((total, 5))
    points[:, UPDATES], points[:, LOSS] = np.arange(1, total + 1), np.random.default_rng(0).random(total)
    points[total // 3, LOSS] = 99
    curve = Curve(points[:0])
    for piece in np.split(points, np.cumsum(lengths)[:-1]):
        curve.add(piece)
        assert len(curve.points) <= 2 * SPANS + 1
    assert np.array_equal(curve.points, thin(points, SPANS))
    assert curve.points[:, LOSS].max() == 99


@pytest.mark.parametrize(
    ("data", "figure", "least"),
    [
        ("circle", "test_accuracy", 0.95),
        ("moons", "test_accuracy", 0.95),
        ("digits", "test_accuracy", 0.94),
        ("breast-cancer", "test_accuracy", 0.94),
        ("penguins", "test_accuracy", 0.96),
        ("auto-mpg", "test_r2", 0.8),
    ],
)
def test_the_defaults_simply_learn(data, figure, least):
    assert min(annviz.train(data, seed=seed).summary[figure] for seed in range(3)) >= least


@pytest.mark.parametrize("data", ["circle", "xor", "moons", "spiral", "blobs", "plane", "bumps", "wave"])
def test_the_defaults_do_not_overfit_generated_data(data):
    losses = trained(data).history["test"].points[:, LOSS]
    assert losses[-1] < losses[0] / 3
    smooth = np.convolve(losses, np.ones(10) / 10, "valid")  # single epochs are noisy
    assert smooth[-1] < smooth.min() + 0.01 * losses[0]
