"""A run in a stack equals the same run made alone, bit for bit."""

import multiprocessing
from time import perf_counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annviz.core.activations import ACTIVATIONS
from annviz.core.rules import RULES
from annviz.core.schedules import SCHEDULES
from annviz.stepping.trace import trace_update
from annviz.training import sweep
from annviz.training.stack import stack_key
from annviz.training.sweep import Spreading, Sweep
from tests.helpers import history, start, state

COMMON = st.fixed_dictionaries(
    {
        "data": st.sampled_from(["moons", "wave", "blobs"]),
        "classes": st.sampled_from([2, 9]),
        "samples": st.just(50),
        "hidden": st.sampled_from([[], [1], [5, 1, 3], [9, 17]]),
        "activation": st.sampled_from(list(ACTIVATIONS)),
        "optimizer": st.sampled_from(list(RULES)),
        "batch_size": st.sampled_from([1, 4, 9, 50]),
        "dropout": st.sampled_from([0, 0, 0.3]),
        "use_bias": st.booleans(),
        "reduction": st.sampled_from(["mean", "sum"]),
        "class_weights": st.sampled_from(["none", "balanced"]),
        "patience": st.sampled_from([None, 1]),
        "precision": st.sampled_from(["float32", "float64"]),
    }
)
OWN = st.fixed_dictionaries(
    {
        "seed": st.integers(0, 2),
        "step_size": st.sampled_from([0.01, 0.3, 1e3, 1e30]),
        "schedule": st.sampled_from(list(SCHEDULES)),
        "l1": st.sampled_from([0, 0.01]),
        "l2": st.sampled_from([0, 0.01]),
        "epochs": st.sampled_from([2, 5]),
    }
)


def outcome(trainer):
    return state(trainer), history(trainer), trainer.diverged, trainer.stopped_early


def alone(trainers):
    twins = [trainer.copy() for trainer in trainers]
    for twin in twins:
        twin.train()
    return [outcome(twin) for twin in twins]


@settings(max_examples=120)
@given(COMMON, st.lists(OWN, min_size=2, max_size=5))
def test_stacked_equals_alone(common, each):
    if common["data"] == "wave":
        common["class_weights"] = "none"
    trainers = [start(**common, **own) for own in each]
    assert len({stack_key(trainer.learner) for trainer in trainers}) == 1
    expected = alone(trainers)
    assert Sweep(trainers).advance()
    assert [outcome(trainer) for trainer in trainers] == expected


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_wide_networks_stack_too_and_any_run_can_be_rewound_and_stepped(precision, monkeypatch):
    stacked, train_stretch = [], sweep.train_stretch
    monkeypatch.setattr(
        sweep, "train_stretch", lambda stack, *rest: stacked.append(stack.runs) or train_stretch(stack, *rest)
    )
    trainers = [
        start("digits", hidden=[64, 33], precision=precision, seed=seed, epochs=1) for seed in range(3)
    ]
    expected = alone(trainers)
    Sweep(trainers).advance()
    assert ([outcome(trainer) for trainer in trainers], set(stacked)) == (expected, {3})
    run, end = trainers[1], trainers[1].learner
    run.seek(end.progress.updates - 1)
    assert np.array_equal(trace_update(run.learner).after.network.parameters, end.network.parameters)


def test_other_processes_give_the_same_bits_and_are_gone_afterwards(monkeypatch):
    monkeypatch.setattr("annviz.training.sweep.count_cores", lambda: 2)
    monkeypatch.setattr("annviz.training.cores.count_cores", lambda: 2)
    trainers = [
        start(hidden=hidden, step_size=step_size, activation="gelu", dropout=0.1, epochs=6)
        for hidden in ([3], [4, 4])
        for step_size in (0.01, 0.1, 1e9)
    ]
    expected = alone(trainers)
    with Sweep(trainers, Spreading(worth=0)) as spread:
        spread.advance(epoch=1)
        assert spread.advance()
        assert len(multiprocessing.active_children()) == 2
    assert multiprocessing.active_children() == []
    assert [outcome(trainer) for trainer in trainers] == expected


def test_closing_in_mid_round_leaves_whole_runs_and_no_process(monkeypatch):
    monkeypatch.setattr("annviz.training.sweep.count_cores", lambda: 2)
    trainers = [start(seed=seed, epochs=10**6) for seed in range(4)]
    with Sweep(trainers, Spreading(worth=0, round=1000)) as spread:
        assert not spread.advance(deadline=perf_counter() + 0.2)
        assert spread.is_elsewhere
    assert multiprocessing.active_children() == []
    assert [state(trainer) for trainer in trainers] == [state(start(seed=seed)) for seed in range(4)]
