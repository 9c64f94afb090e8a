import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, log_loss, r2_score
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import annviz
from annviz.analysis.summary import summarize
from annviz.data.split import split
from annviz.data.table import Column, Problem
from tests.helpers import start, trained


@given(st.lists(st.integers(1, 40), min_size=2, max_size=6), st.floats(0, 0.9), st.integers(0, 9))
def test_the_split_is_stratified_and_keeps_every_class_for_training(counts, share, seed):
    labels = np.repeat(np.arange(len(counts)), counts)
    problem = Problem("", (), (Column("y", labels, tuple("abcdef")),), np.arange(len(labels)))
    train, test = split(problem, share, np.random.default_rng(seed))
    assert sorted([*train, *test]) == list(range(len(labels)))
    assert set(labels[train]) == set(labels)
    assert np.abs(np.bincount(labels[test], minlength=len(counts)) - share * np.array(counts)).max() < 1.5


@pytest.mark.parametrize(("scale", "scaler"), [("standard", StandardScaler), ("minmax", MinMaxScaler)])
def test_scaling_is_scikit_learns_fitted_on_the_training_rows(scale, scaler):
    dataset = start("wine", scale=scale).setup.dataset
    raw = np.column_stack([column.values for column in dataset.problem.features])
    fitted = scaler().fit(raw[dataset.train.rows])
    np.testing.assert_allclose(dataset.test.x, fitted.transform(raw[dataset.test.rows]), atol=1e-12)


def test_nothing_in_the_test_rows_reaches_training():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"size": rng.normal(size=60), "kind": rng.choice(["a", "b"], 60), "y": [0, 1] * 30})
    table.loc[::7, ["size", "kind"]] = None
    first = annviz.train(table, epochs=3)
    test_rows = start(table).setup.dataset.test.rows
    table.loc[test_rows, "size"], table.loc[test_rows, "kind"] = 1000.0, "unseen"
    assert np.array_equal(annviz.train(table, epochs=3).weights[0], first.weights[0])


def test_missing_inputs_take_the_mean_or_the_commonest_value():
    table = pd.DataFrame(
        {"size": [1.5, None, 4.5, 3.0] * 3, "kind": ["b", None, "b", "a"] * 3, "y": [0, 1] * 6}
    )
    dataset = start(table, test_share=0, scale="none").setup.dataset
    assert dataset.inputs.names == ["size", "kind = a", "kind = b"]
    assert dataset.train.x[1].tolist() == [3, 0, 1]


def test_extra_inputs_are_what_their_names_say_and_make_a_circle_linear():
    trainer = trained(extra_inputs=["x1^2", "x2^2", "x1*x2", "sin(x1)", "sin(x2)"], hidden=[])
    a, b, *extras = trainer.setup.dataset.train.x.T
    np.testing.assert_array_equal(extras, [a**2, b**2, a * b, np.sin(a), np.sin(b)])
    assert summarize(trainer)["test_accuracy"] == 1


def test_typed_rows_are_used_exactly_as_typed():
    dataset = start(inputs=[[100, 0], [100, 7]], targets=[5, -9]).setup.dataset
    assert (dataset.train.x.tolist(), dataset.train.y.tolist()) == ([[100, 0], [100, 7]], [[5], [-9]])
    assert len(dataset.test) == 0


@pytest.mark.parametrize("output", ["linear", "sigmoid", "tanh"])
def test_regression_is_reported_in_the_users_units(output):
    trainer = trained("auto-mpg", output=output, epochs=40)
    fit = trainer.fits(whole=True)[1]
    true = trainer.setup.dataset.problem.targets[0].values[fit.part.rows]
    assert summarize(trainer)["test_r2"] == pytest.approx(r2_score(true, fit.predicted))
    assert fit.score > 0.8


@pytest.mark.parametrize("data", ["iris", "breast-cancer"])
def test_loss_and_accuracy_are_scikit_learns(data):
    trainer = trained(data, epochs=2)
    fit, summary = trainer.fits(whole=True)[1], summarize(trainer)
    true = trainer.setup.dataset.problem.targets[0].values[fit.part.rows]
    probabilities = trainer.setup.dataset.outputs.scores(fit.outputs)
    assert summary["test_loss"] == pytest.approx(log_loss(true, probabilities))
    assert summary["test_accuracy"] == accuracy_score(true, probabilities.argmax(axis=1))


@pytest.mark.parametrize("output", ["linear", "tanh", "softmax", "sigmoid"])
@pytest.mark.parametrize("classes", [2, 4])
def test_every_output_can_classify(output, classes):
    assert annviz.train("blobs", classes=classes, output=output, epochs=15).summary["test_accuracy"] > 0.95
