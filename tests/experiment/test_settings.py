import numpy as np
import pytest

import annviz
from annviz.experiment.changes import adapted, changed
from annviz.experiment.settings import DEFAULTS
from tests.helpers import start


@pytest.mark.parametrize(
    ("key", "written", "value"),
    [
        ("step_size", "1e-3", 0.001),
        ("step_size", "0,001", 0.001),
        ("step_size", ".5", 0.5),
        ("step_size", "auto", None),
        ("step_size", np.float32(0.5), 0.5),
        ("test_share", "30%", 0.3),
        ("hidden", "8, 4", (8, 4)),
        ("hidden", "none", ()),
        ("hidden", 8, (8,)),
        ("hidden", np.array([3, 2]), (3, 2)),
        ("activation", "ReLU,tanh", ("relu", "tanh")),
        ("header", "false", False),
        ("epochs", "1e3", 1000),
        ("inputs", "[[1, 2]]", ((1.0, 2.0),)),
        ("extra_inputs", "sin(x1)", ("sin(x1)",)),
        ("extra_inputs", "(x1^2, sin(x2))", ("x1^2", "sin(x2)")),
    ],
)
def test_values_are_read_as_people_write_them(key, written, value):
    assert getattr(changed(DEFAULTS, {key: written}), key) == value


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"optimiser": "adam"}, "Did you mean 'optimizer'"),
        ({"optimizer": "adma"}, "Did you mean 'adam'"),
        ({"optimizer": "sgd"}, "Did you mean 'plain'"),
        ({"data": "wave", "task": "classification"}, "no classes to learn"),
        ({"data": "pengiuns"}, "Did you mean 'penguins'"),
        ({"step_size": 0}, "step_size must be a number above 0"),
        ({"step_size": float("nan")}, "step_size must be"),
        ({"l2": "inf"}, "l2 must be"),
        ({"batch_size": 2.5}, "batch_size must be a whole number"),
        ({"epochs": True}, "epochs must be"),
        ({"seed": object()}, "seed must be"),
        ({"test_share": 0.95}, "0 to 0.9"),
        ({"hidden": [4097]}, "4,096"),
        ({"hidden": [1] * 65}, "64 layers"),
        ({"hidden": [4096] * 3}, "limit of 20,000,000"),
        ({"samples": 10**6 + 1}, "limit of 1,000,000"),
        ({"data": "blobs", "classes": 1001}, "limit of 1,000"),
        ({"hidden": [3], "activation": ["relu", "tanh"]}, "2 activations for 1 hidden"),
        ({"output": "tanh", "loss": "cross-entropy"}, "needs a sigmoid or softmax output"),
        ({"data": "wave", "loss": "cross-entropy"}, "is for classes"),
        ({"data": "iris", "extra_inputs": ["x1^2"]}, "exactly two number columns"),
        ({"inputs": [[1]]}, "both inputs and targets"),
        ({"inputs": [[1], [2, 3]], "targets": [0, 1]}, "Row 1 of inputs has 2"),
        ({"inputs": [[1]], "targets": [0, 1]}, "1 rows but targets has 2"),
        ({"inputs": [[1]], "targets": [3], "loss": "cross-entropy"}, "targets from 0 to 1"),
        ({"inputs": [[1]], "targets": [0], "data": "iris"}, "not both"),
        ({"weights": [[[1, 2, 3]]]}, r"weights\[0\] must be 1 × 2 numbers"),
        ({"hidden": [2], "biases": [[0]]}, "biases has 1 layers"),
    ],
)
def test_a_bad_setting_gets_a_message_that_names_it(settings, message):
    with pytest.raises(annviz.InputError, match=message):
        start(**settings)


@pytest.mark.parametrize(
    ("settings", "sizes", "output", "loss", "precision"),
    [
        ({"hidden": []}, (2, 1), "sigmoid", "cross-entropy", "float64"),
        ({"hidden": [], "output": "softmax"}, (2, 2), "softmax", "cross-entropy", "float64"),
        ({"hidden": [], "output": "tanh"}, (2, 1), "tanh", "squared", "float64"),
        ({"hidden": [], "data": "iris"}, (4, 3), "softmax", "cross-entropy", "float64"),
        ({"hidden": [200, 100], "data": "wave"}, (1, 200, 100, 1), "linear", "squared", "float32"),
    ],
)
def test_auto_resolves_for_the_data(settings, sizes, output, loss, precision):
    design = start(**settings).setup.design
    assert (design.sizes, design.output, design.loss, design.precision) == (sizes, output, loss, precision)


def test_a_change_withdraws_what_it_outdates():
    typed = changed(DEFAULTS, {"inputs": [[1]], "targets": [2], "weights": [[[3]]], "output": "tanh"})
    assert adapted(typed, {"data": "iris"}) == changed(DEFAULTS, {"data": "iris"})
    assert adapted(typed, {"step_size": 1}).weights == typed.weights
    mixed = changed(DEFAULTS, {"hidden": [2, 2], "activation": ["relu", "elu"]})
    assert adapted(mixed, {"hidden": [2, 2, 2]}).activation == ("relu", "elu", "elu")


def test_a_setting_that_the_data_has_no_use_for_is_reported():
    assert annviz.train("circle", classes=3, epochs=0).notes == ["Not used with this data: classes."]
