import math

import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

import annviz
from annviz.core.rules import RULES
from annviz.files.opening import WORKED_EXAMPLE
from tests.helpers import start, trained

# W⁽⁰⁾₁₁, W⁽¹⁾₂₁ and b⁽¹⁾₁ of the worked example after 12 steps of torch.optim (PyTorch 2.13, float64),
# with lr=0.1, and weight_decay=0.02 on the weights.
TORCH = {
    "plain": (0.145993637341, 0.513949730444, 0.429253716987),
    "momentum": (0.132296991573, 0.558412329515, -0.180555351799),
    "nesterov": (0.130767894772, 0.561369565037, -0.261105266841),
    "adagrad": (0.013015786976, 0.583523160020, 0.049290862856),
    "rmsprop": (0.001461182967, 0.091584281289, -1.626110539327),
    "adadelta": (0.147067430947, 0.503917886924, 0.595914458117),
    "adam": (0.103715942611, 0.395628591999, -0.552430400057),
    "adamw": (0.048914849015, 1.423585494319, -0.551966422017),
}


@pytest.mark.parametrize("rule", TORCH)
def test_rules_give_pytorchs_numbers(rule):
    run = annviz.train(WORKED_EXAMPLE, optimizer=rule, step_size=0.1, l2=0.02, epochs=12)
    assert (run.weights[0][0, 0], run.weights[1][1, 0], run.biases[1][0]) == pytest.approx(
        TORCH[rule], abs=1e-11
    )


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_learns_at_its_own_step_size(rule):
    assert annviz.train("moons", optimizer=rule, epochs=60).summary["test_accuracy"] >= 0.95


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("rule", "momentum"), [("plain", 0), ("momentum", 0.9), ("nesterov", 0.9)])
def test_batch_descent_follows_scikit_learn(rule, momentum):
    trainer = start("iris", hidden=[5], method="batch", optimizer=rule, step_size=0.1, l2=0.01)
    train, network = trainer.setup.dataset.train, trainer.learner.network
    peer = MLPClassifier([5], "tanh", solver="sgd", batch_size=len(train), learning_rate_init=0.1, max_iter=1)
    peer.set_params(momentum=momentum, nesterovs_momentum=rule == "nesterov", alpha=0.01 * len(train))
    peer.fit(train.x, train.y.argmax(axis=1))
    peer.coefs_ = [weights.T.copy() for weights in network.weights]
    peer.intercepts_ = [biases.copy() for biases in network.biases]
    peer.set_params(warm_start=True, max_iter=20, n_iter_no_change=20).fit(train.x, train.y.argmax(axis=1))
    trainer.advance(20)
    for ours, theirs in zip(trainer.learner.network.weights, peer.coefs_, strict=True):
        np.testing.assert_allclose(ours, theirs.T, atol=1e-10)


@pytest.mark.parametrize(
    ("settings", "factor"),
    [
        ({}, 1),
        ({"method": "stochastic"}, 1 / (1 + 0.3 * 45 / 300)),
        ({"schedule": "inverse-time"}, 1 / (1 + 0.3 * 1.5)),
        ({"schedule": "exponential"}, math.exp(-0.3 * 1.5)),
        ({"schedule": "cosine", "epochs": 6}, (1 + math.cos(math.pi / 4)) / 2),
    ],
)
def test_schedules_count_fractions_of_an_epoch(settings, factor):
    run = annviz.Run(trained(updates=45, step_size=0.2, decay=0.3, **settings))
    trace = run.trace()
    layer = trace["layers"][0]
    assert trace["step_size"] == pytest.approx(0.2 * factor)
    np.testing.assert_allclose(
        run.weights[0] - layer["new_w"], 0.2 * factor * np.array(layer["grad_w"]), atol=1e-15
    )


@pytest.mark.parametrize(
    ("settings", "spread"),
    [
        ({}, math.sqrt(2 / 500)),
        ({"activation": "relu"}, math.sqrt(2 / 300)),
        ({"init": "normal"}, 1),
        ({"init": "uniform"}, math.sqrt(1 / 12)),
        ({"init": "zeros"}, 0),
    ],
)
def test_starting_weights_have_their_spread(settings, spread):
    assert annviz.train(hidden=[300, 200], epochs=0, **settings).weights[1].std() == pytest.approx(
        spread, rel=0.02
    )


@pytest.mark.parametrize("optimizer", ["plain", "adam"])
@pytest.mark.parametrize("method", ["minibatch", "stochastic"])
@pytest.mark.parametrize("hidden", [[6, 4], [5, 3], [9]])
def test_a_constant_start_keeps_a_layers_neurons_identical(hidden, method, optimizer):
    run = annviz.train(init="constant", hidden=hidden, method=method, optimizer=optimizer, epochs=30)
    assert not np.allclose(run.weights[0], 0.5)
    for weights in run.weights[:-1]:
        np.testing.assert_allclose(weights, weights[:1].repeat(len(weights), axis=0), atol=1e-9)
