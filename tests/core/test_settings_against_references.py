"""Each setting of the maths, against something that shares no code with annviz."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.utils.class_weight import compute_sample_weight

import annviz
from tests.helpers import trained

EXERCISE = {
    "inputs": [[0.05, 0.1], [0.9, -0.4], [-0.7, 0.3], [0.2, 0.8]],
    "targets": [[0.01, 0.99], [0.5, 0.2], [0.3, 0.7], [0.9, 0.1]],
    "weights": [[[0.15, -0.2], [0.25, 0.3]], [[0.4, 0.45], [-0.5, 0.55]]],
    "step_size": 0.1,
    "epochs": 12,
}
# W⁽⁰⁾₁₁ and W⁽¹⁾₂₁ of EXERCISE after its 12 updates in PyTorch 2.13.0, in float64.
TORCH = [
    ({"activation": "gelu"}, (0.183853047569, -0.508339905131)),
    ({"activation": "silu"}, (0.185350861906, -0.509137514089)),
    ({"output": "relu"}, (0.216812427843, -0.517686478739)),
    ({"use_bias": False}, (0.202539227277, -0.514521796595)),
    ({"loss": "mean-squared"}, (0.207531630168, -0.514966959719)),
    ({"loss": "sum-squared", "reduction": "sum"}, (0.505270236980, -0.691637316095)),
    ({"optimizer": "momentum", "momentum": 0.5}, (0.254620165363, -0.525396125818)),
    ({"optimizer": "nesterov", "momentum": 0.5}, (0.258292144988, -0.527783433105)),
    ({"optimizer": "adam", "momentum": 0.5}, (0.700407816400, -0.983122444720)),
]


@pytest.mark.parametrize(("settings", "expected"), TORCH)
def test_training_gives_pytorchs_numbers(settings, expected):
    weights = annviz.train(**EXERCISE, **settings).weights
    assert (weights[0][0, 0], weights[1][1, 0]) == pytest.approx(expected, abs=1e-11)


def test_hagans_example():
    run = annviz.train(
        inputs=[1],
        targets=[1.70710678],
        weights=[[[-0.27], [-0.41]], [[0.09, -0.17]]],
        biases=[[-0.48, -0.13], [0.48]],
        activation="sigmoid",
        loss="sum-squared",
        step_size=0.1,
        epochs=1,
    )
    found = [*run.weights[0][:, 0], *run.weights[1][0], run.biases[1][0]]
    assert found == pytest.approx([-0.265, -0.420, 0.171, -0.0772, 0.732], abs=6e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_balanced_class_weights_find_scikit_learns_logistic_regression(classes):
    rng = np.random.default_rng(0)
    y = rng.choice(classes, 200, p=[0.85, 0.15] if classes == 2 else [0.7, 0.2, 0.1])
    x = rng.normal(size=(200, 2)) + y[:, None] * [0.8, -0.5]
    settings = {"hidden": [], "test_share": 0, "method": "batch", "optimizer": "momentum", "step_size": 0.5}
    run = annviz.train((x, y), class_weights="balanced", epochs=400, **settings)
    expected = LogisticRegression(C=1e12, class_weight="balanced", tol=1e-10).fit(x, y).predict_proba(x)
    np.testing.assert_allclose(run.probabilities(x), expected, atol=1e-5)
    weights = compute_sample_weight("balanced", y)
    assert run.summary["train_loss"] == pytest.approx(log_loss(y, expected, sample_weight=weights))


def test_dropout_drops_its_share_and_its_gradient_is_that_of_the_thinned_network():
    run = annviz.train(hidden=[200], method="batch", dropout=0.3, output="linear", epochs=2)
    trace, (w0, w1), (b0, b1) = run.trace(), run.weights, run.biases
    mask = np.array(trace["layers"][0]["mask"])
    assert np.unique(mask) == pytest.approx([0, 1 / 0.7])
    assert (mask == 0).mean() == pytest.approx(0.3, abs=0.01)
    assert abs(np.corrcoef(mask[:-1].ravel(), mask[1:].ravel())[0, 1]) < 0.02
    assert not np.array_equal(mask, annviz.train(run, epochs=3).trace()["layers"][0]["mask"])
    train = trained(epochs=0).setup.dataset.train

    def loss(w0):
        return (((np.tanh(train.x @ w0.T + b0) * mask) @ w1.T + b1 - train.y) ** 2).mean() / 2

    nudge = np.zeros_like(w0)
    nudge[3, 1] = 1e-6
    assert trace["loss"] == pytest.approx(loss(w0))
    assert trace["layers"][0]["grad_w"][3][1] == pytest.approx(
        (loss(w0 + nudge) - loss(w0 - nudge)) / 2e-6, rel=1e-5
    )
    undropped = ((np.tanh(train.x @ w0.T + b0) @ w1.T + b1 - train.y) ** 2).mean() / 2
    assert run.summary["train_loss"] == pytest.approx(undropped)


def test_init_scale_multiplies_the_same_draw():
    usual, tiny = (annviz.train(epochs=0, init_scale=scale).weights[1] for scale in (1, 0.01))
    np.testing.assert_allclose(tiny, usual / 100)


def test_without_biases_none_is_ever_learnt_or_taken():
    assert not any(biases.any() for biases in annviz.train(use_bias=False, optimizer="adam", epochs=3).biases)
    with pytest.raises(annviz.InputError, match="use_bias is false"):
        annviz.train(**EXERCISE, biases=[[1, 0], [0, 0]], use_bias=False)


def test_a_relu_output_can_reach_its_targets():
    assert annviz.train("auto-mpg", output="relu", seed=1).summary["test_r2"] > 0.8
