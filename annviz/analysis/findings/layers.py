"""Faults that sit in the hidden layers."""

import numpy as np
from numpy.typing import NDArray

from annviz.analysis.findings.cures import (
    Cure,
    automatic_weights,
    finding_with,
    has_inflated_start,
    has_raw_inputs,
    step_size_of,
    swapped,
)
from annviz.analysis.findings.descent import has_large_steps
from annviz.analysis.findings.finding import Finding
from annviz.analysis.findings.symptoms import Symptoms
from annviz.core.arrays import Array
from annviz.core.network import Network
from annviz.experiment.locations import Location
from annviz.stepping.trace import Flow


def symmetry(run: Symptoms) -> Finding | None:
    """Finds layers whose neurons started equal and still are."""
    layers = [i for i in run.hidden_layers if _are_twins(run.setup.start, i) and _are_twins(run.network, i)]
    if not layers:
        return None
    locations = run.neurons_of(layers)
    return finding_with(
        "symmetry",
        "The neurons of a layer started equal, so they get equal updates and do the work of one",
        Cure("random start weights", automatic_weights(run).fix),
        f"In {_named(layers)}, every neuron has the same weights in and out: "
        f"{len(locations):,} neurons act as {len(layers)}.",
        locations,
    )


def tiny_weights(run: Symptoms) -> Finding | None:
    """Finds weights that started so near zero that the network never left the flat ground there."""
    if not run.is_over or run.updates < 20 or not run.hidden_layers or not run.loss > 0.9 * run.guessing_loss:
        return None
    at_start, now = _passed_on(run.setup.start), _passed_on(run.network)
    if not (at_start < 0.2 and now < 0.5):
        return None
    return finding_with(
        "tiny-weights",
        "The weights started so near zero that almost no signal or gradient gets through the layers",
        automatic_weights(run),
        f"The starting weights were about {at_start:.2g} times the usual size, and are now {now:.2g} times. "
        + run.against_guessing,
        run.neurons_of(run.hidden_layers),
    )


def _passed_on(network: Network) -> float:
    """The factor by which a typical layer's weights scale a signal. The usual starts make it about 1."""
    factors = [np.sqrt((weights.astype(float) ** 2).sum() / len(weights)) for weights in network.weights]
    return float(np.exp(np.log(factors).mean()))


def dead_neurons(run: Symptoms) -> Finding | None:
    """Finds ReLU layers in which too many neurons give 0 for every row."""
    names = run.setup.design.activation
    layers = [i for i in run.hidden_layers if names[i - 1] == "relu"]
    if not layers or not run.loss > 0.25 * run.guessing_loss:
        return None
    dead = {i: _dead(run.now, i) for i in layers}
    # Some ReLUs are idle in any network, so short of a whole layer it takes steps that have killed many.
    is_cut = any(flags.all() for flags in dead.values())
    were_killed = has_large_steps(run) and any(
        flags.mean() >= 0.75 and flags.mean() - _dead(run.at_start, i).mean() >= 0.5
        for i, flags in dead.items()
    )
    if not (is_cut or (were_killed and run.loss > 0.5 * run.guessing_loss)):
        return None
    if has_inflated_start(run):
        cure = automatic_weights(run)
    elif has_large_steps(run) and run.updates:
        cure = step_size_of(run.usual_step_size)
    elif has_raw_inputs(run):
        cure = Cure("scaling", {"scale": "standard"})
    else:
        cure = Cure("leaky ReLU", {"activation": swapped(run, "relu", "leaky-relu")})
    locations = tuple(
        Location(i, int(neuron)) for i, flags in dead.items() for neuron in np.flatnonzero(flags)
    )
    return finding_with(
        "dead-neurons",
        "Too many ReLU neurons give 0 for every row, so no gradient reaches them and they cannot learn",
        cure,
        f"{len(locations):,} of {sum(map(len, dead.values())):,} ReLU neurons give 0 on every training row tried. "
        + run.against_guessing,
        locations,
    )


def saturation(run: Symptoms) -> Finding | None:
    """Finds layers that have sat at the flat ends of their activation since the start.

    Later saturation is no fault: training drives neurons to their ends as a network grows sure.
    """
    bounded = [i for i in run.hidden_layers if run.network.activations[i - 1].span]
    if not bounded or not run.loss > 0.25 * run.guessing_loss:
        return None
    layers = [
        i for i in bounded if _flat_share(run, run.at_start, i) > 0.75 and _flat_share(run, run.now, i) > 0.75
    ]
    if not layers:
        return None
    largest = np.abs(run.now.part.x).max()
    if has_raw_inputs(run):
        cause, cure = "Unscaled inputs", Cure("scaling", {"scale": "standard"})
    elif largest <= 10 or layers[0] > 1:
        cause, cure = "Large starting weights", automatic_weights(run)
    else:
        # Inputs that cannot be scaled need neurons without ends, and steps that ignore the gradient's size.
        cause = "Large inputs"
        cure = Cure("ELU and Adam", {"activation": "elu", "optimizer": "adam", "step_size": None})
    return finding_with(
        "saturation",
        f"{cause} push neurons to the flat ends of their activation, where they hardly learn",
        cure,
        f"In layer {layers[0]}, {_flat_share(run, run.now, layers[0]):.0%} of the activations have almost no "
        f"slope, and inputs reach {largest:.4g}. {run.against_guessing}",
        run.neurons_of(layers),
    )


def vanishing_gradients(run: Symptoms) -> Finding | None:
    """Finds that hardly any gradient reaches the first layers of a deep network."""
    has_had_time = run.updates >= 300 or (run.updates >= 20 and run.trainer.finished)
    if len(run.hidden_layers) < 3 or not has_had_time or not run.loss > 0.9 * run.guessing_loss:
        return None
    shares = _gradient_shares(run.now)
    if not (shares[0] < 0.005 and _gradient_shares(run.at_start)[0] < 0.02):
        return None
    return finding_with(
        "vanishing-gradients",
        "The gradient shrinks at each layer on its way back, so the first layers hardly learn",
        _cure_for_depth(run),
        f"The gradient at layer 1 is {shares[0]:.1e} times that at the output. {run.against_guessing}",
        run.neurons_of(i for i in run.hidden_layers if shares[i - 1] < 0.005),
    )


def _cure_for_depth(run: Symptoms) -> Cure:
    """Chooses the smallest change that lets the gradient reach the first layers."""
    design = run.setup.design
    has_sigmoid = "sigmoid" in design.activation
    if len(design.hidden) <= 12:
        if has_sigmoid:
            return Cure("tanh", {"activation": swapped(run, "sigmoid", "tanh"), **automatic_weights(run).fix})
        if run.settings.init != "auto" or run.settings.init_scale != 1:
            return automatic_weights(run)
    if has_sigmoid:
        return Cure("two tanh layers", {"hidden": design.hidden[:2], "activation": "tanh"})
    return Cure("two hidden layers", {"hidden": design.hidden[:2], "activation": design.activation[:2]})


def _named(layers: list[int]) -> str:
    *others, last = map(str, layers)
    return f"layers {', '.join(others)} and {last}" if others else f"layer {last}"


def _are_twins(network: Network, layer: int) -> bool:
    """Whether all of a layer's neurons have the same weights in and out.

    Neurons that differ only in their weights out get different gradients, and soon part.
    """
    sides = (network.matrices[layer - 1], network.weights[layer].T)
    # The first pair settles it for nearly every network, at no cost.
    return network.sizes[layer] > 1 and all(
        np.ptp(rows[:count], axis=0).max() <= 1e-4 * np.abs(rows[0]).max()
        for count in (2, None)
        for rows in sides
    )


def _dead(flow: Flow, layer: int) -> NDArray[np.bool_]:
    """Tells for each neuron of a ReLU layer whether it gives 0 for every row."""
    return flow.z[layer].max(axis=0) <= 0


def _flat_share(run: Symptoms, flow: Flow, layer: int) -> float:
    """The share of a layer's activations whose slope is under a twentieth of the steepest, which is at 0."""
    activation, zero = run.network.activations[layer - 1], np.zeros(1)
    steepest = activation.slope(zero, activation(zero))
    return float((activation.slope(flow.z[layer], flow.h[layer]) < steepest / 20).mean())


def _gradient_shares(flow: Flow) -> Array:
    """The size of each layer's δ, as a share of the output's."""
    sizes = np.array([np.linalg.norm(delta.astype(float)) for delta in flow.delta[1:]])
    return sizes / sizes[-1]
