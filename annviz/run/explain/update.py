"""The update stage: from a parameter's gradient, through the rule's memory, to its new value."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from annviz.core.network import Network
from annviz.core.schedules import SCHEDULES
from annviz.run.explain import batch
from annviz.run.explain.equation import Equation, Explanation, Quantity, as_numpy
from annviz.run.explain.losses import mean_loss
from annviz.run.explain.maths import Atom, Node, letters
from annviz.run.explain.reader import Notation, Reader
from annviz.run.explain.sample import NO_MEAN, mean_gradient
from annviz.run.spots import BIAS, Spot

Read = Callable[
    [Node, Network], Quantity
]  # one parameter, or one matrix, out of a vector in the network's shape


def explain(reader: Reader) -> Explanation:
    trace, chosen = reader.trace, _chosen(reader)
    rule = trace.before.optimizer.rule
    equations = [_step_size(reader)]
    if reader.notation is Notation.BATCH:
        every = [Spot(layer, 0, source) for layer in range(1, reader.last + 1) for source in (0, BIAS)]
        for spot in every if reader.is_exhaustive else [chosen]:
            equations += _for_matrix(reader, spot.layer, spot.source == BIAS)
    elif reader.is_exhaustive:
        equations[:0] = [mean_loss(reader)] * (reader.rows > 1)
        for layer, matrix in enumerate(trace.network.matrices, start=1):
            for j, i in np.ndindex(matrix.shape):
                spot = Spot(layer, j, i if i < reader.sizes[layer - 1] else BIAS)
                equations += [mean_gradient(reader, spot)] * (reader.rows > 1) + _for_parameter(reader, spot)
    else:
        equations += _for_parameter(reader, chosen)
    moves = rule.moves if trace.before.settings.l2 or not rule.decoupled else "as in Adam, since l2 is 0"
    change = abs(chosen.value(trace.after.network) - chosen.value(trace.network))
    decimals = min(1 - math.floor(math.log10(change)), 9) if 0 < change < 1 else 0
    sentence = f"Each weight and bias moves {moves}.{reader.outsider}"
    return Explanation(sentence, equations, _code(reader, chosen), parameter=chosen, least_decimals=decimals)


def _chosen(reader: Reader) -> Spot:
    """The parameter in focus, or else the weight that changes most."""
    focus, trace = reader.focus, reader.trace
    if focus and focus.is_parameter:
        return focus
    change = trace.network.holding(np.abs(trace.after.network.parameters - trace.network.parameters)).weights
    if focus and focus.layer:
        return focus._replace(source=int(change[focus.layer - 1][focus.neuron].argmax()))
    index = int(np.argmax([weights.max() for weights in change]))
    source, neuron = divmod(int(change[index].T.argmax()), len(change[index]))
    return Spot(index + 1, neuron, source)


def _step_size(reader: Reader) -> Equation:
    learner, letter = reader.trace.before, "α" if reader.notation is Notation.BATCH else "η"
    result, formula = (
        Quantity(letters(letter), reader.trace.step_size),
        SCHEDULES[learner.descent.schedule].formula,
    )
    names = {
        "eta": Quantity(letters(letter, 0), learner.descent.step_size),
        "t": Quantity(Atom("epoch", "word"), learner.epochs_done),
        "decay": Quantity(Atom("decay", "word"), learner.descent.decay),
        "epochs": Quantity(Atom("epochs", "word"), learner.descent.epochs),
    }
    return Equation(result) if formula == "eta" else Equation(result, formula, names)


def _formulas(reader: Reader, is_bias: bool) -> list[str]:
    settings, rule = reader.trace.before.settings, reader.trace.before.optimizer.rule
    l1, l2 = (0.0, 0.0) if is_bias else (settings.l1, settings.l2)
    penalties = " + l2 * theta" * bool(l2 and not rule.decoupled) + " + l1 * sign(theta)" * bool(l1)
    old = "theta * (1 - eta * l2)" if l2 and rule.decoupled else "theta"
    return [f"g = mean{penalties}", *(formula.replace("= theta", f"= {old}") for formula in rule.formulas)]


def _equations(reader: Reader, read: Read, theta: Quantity, mean: Quantity, is_bias: bool) -> list[Equation]:
    trace, settings = reader.trace, reader.trace.before.settings
    memory = trace.before.optimizer.rule.memory
    names = {
        "theta": theta,
        "mean": mean,
        "eta": _step_size(reader).result,
        "t": Quantity(letters("t"), trace.after.optimizer.steps),
        "l1": Quantity(letters("λ", 1), settings.l1),
        "l2": Quantity(letters("λ", 2), settings.l2),
    }
    results = {
        "g": replace(read(letters("g"), trace.total_gradient), is_backward=True),
        "theta": read(theta.symbol, trace.after.network),
    }
    for name, old, new in zip(
        memory, trace.before.optimizer.memory, trace.after.optimizer.memory, strict=True
    ):
        names[name] = read(letters(name), trace.network.holding(old))
        results[name] = read(letters(name), trace.network.holding(new))
    equations = []
    for line in _formulas(reader, is_bias):
        name, formula = line.split(" = ")
        equations.append(Equation(results[name], formula, dict(names), assigns=name != "g"))
        names[name] = results[name]
    return equations


def _for_parameter(reader: Reader, spot: Spot) -> list[Equation]:
    def read(symbol: Node, network: Network) -> Quantity:
        return Quantity(symbol, spot.value(network), spot)

    trace, theta = reader.trace, reader.parameter(spot.layer, spot.neuron, spot.source or 0)
    old = spot.value(trace.network)
    change = spot.value(trace.after.network) - old
    slips = {"That has the wrong sign: a step goes against the gradient.": old - change}
    if trace.step_size:
        slips["That leaves out the step size."] = old + change / trace.step_size
    if not trace.before.optimizer.rule.memory:
        slips[NO_MEAN] = old + change - trace.step_size * (reader.rows - 1) * spot.value(trace.gradient)
    equations = _equations(reader, read, theta, reader.gradient(spot), spot.source == BIAS)
    return [
        replace(each, slips=slips, change=change) if each.result.symbol == theta.symbol else each
        for each in equations
    ]


def _for_matrix(reader: Reader, layer: int, is_bias: bool) -> list[Equation]:
    def read(symbol: Node, network: Network) -> Quantity:
        return reader.of_layer(symbol, network, layer, is_bias)

    theta, mean = batch.parameters(reader, layer - 1, is_bias), batch.gradients(reader, layer - 1, is_bias)
    return _equations(reader, read, theta, mean, is_bias)


def _code(reader: Reader, spot: Spot) -> list[str]:
    letter, settings = "b" if spot.source == BIAS else "W", reader.trace.before.settings
    theta = f"{letter}[{spot.layer - 1}]"
    is_mean = reader.notation is Notation.BATCH or reader.rows == 1
    mean = f"d{theta}" if is_mean else f"np.mean([d{theta} for d{letter} in each_rows_d{letter}], axis=0)"
    names = {"theta": theta, "mean": mean, "l1": repr(settings.l1), "l2": repr(settings.l2)}
    names["eta"] = "alpha" if reader.notation is Notation.BATCH else "eta"
    return [as_numpy(line, **names) for line in _formulas(reader, spot.source == BIAS)]
