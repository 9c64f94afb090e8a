"""The stages in the batch notation: matrices A, Z and Δ, with a row for each of the batch's.

Δ is the gradient of the batch's mean loss by A, and G is that by Z. So a row of G is δ/m.
"""

from collections.abc import Callable

import numpy as np

from annviz.core.activations import Softmax
from annviz.experiment.locations import Location
from annviz.stepping.explain.equation import Equation, Explanation, Quantity, as_numpy
from annviz.stepping.explain.losses import loss_formula, mean_loss
from annviz.stepping.explain.maths import Atom, Grid, bracketed, derivative, letters
from annviz.stepping.explain.symbols import LOSS, TraceSymbols, transposed
from annviz.stepping.stages import Phase, Stage


def activations(symbols: TraceSymbols, i: int) -> Quantity:
    return symbols.of_rows(letters("A", i), symbols.batch.h[i], i)


def sums(symbols: TraceSymbols, i: int) -> Quantity:
    return symbols.of_rows(letters("Z", i), symbols.batch.z[i + 1], i + 1)


def errors(symbols: TraceSymbols, i: int) -> Quantity:
    return symbols.of_rows(letters("Δ", i), symbols.batch.grad_h[i] / symbols.rows, i, is_backward=True)


def sum_errors(symbols: TraceSymbols, i: int) -> Quantity:
    return symbols.of_rows(
        letters("G", i), symbols.batch.delta[i + 1] / symbols.rows, i + 1, is_backward=True
    )


def parameters(symbols: TraceSymbols, i: int, is_bias: bool = False) -> Quantity:
    return symbols.of_layer(letters("b" if is_bias else "W", i), symbols.trace.network, i + 1, is_bias)


def gradients(symbols: TraceSymbols, i: int, is_bias: bool = False) -> Quantity:
    symbol = derivative(LOSS, parameters(symbols, i, is_bias).symbol)
    return symbols.of_layer(symbol, symbols.trace.gradient, i + 1, is_bias, is_backward=True)


def targets(symbols: TraceSymbols) -> Quantity:
    return symbols.of_rows(letters("Y"), symbols.batch.part.y, symbols.last)


def ones(symbols: TraceSymbols) -> Quantity:
    return symbols.of_rows(Atom("1"), np.ones((len(symbols.batch.part), 1)), None)


def inputs(symbols: TraceSymbols, stage: Stage) -> Explanation:
    x = symbols.of_rows(letters("X"), symbols.batch.h[0], 0)
    sentence = f"The batch enters as one matrix, with a row for each of its m = {symbols.rows:,} samples."
    return Explanation(sentence, [Equation(activations(symbols, 0), "X", {"X": x})], ["A[0] = X"])


def forward(symbols: TraceSymbols, stage: Stage) -> Explanation:
    layer, i = stage.layer, stage.layer - 1
    activation, z = symbols.trace.network.activations[i], sums(symbols, i)
    names = {
        "A": activations(symbols, i),
        "W": transposed(parameters(symbols, i)),
        "one": ones(symbols),
        "b": transposed(parameters(symbols, i, is_bias=True)),
    }
    equations = [
        Equation(z, "A @ W + one @ b", names),
        Equation(activations(symbols, layer), "g(Z)", {"Z": z}),
    ]
    if isinstance(activation, Softmax):
        apply, where = f"np.exp(Z[{i}] - np.logaddexp.reduce(Z[{i}], axis=1, keepdims=True))", "row"
    else:
        apply, where = as_numpy(activation.formula, z=f"Z[{i}]"), "entry"
    sentence = f"One product gives all sums of {symbols.layer_name(layer)}, and then "
    sentence += f"g, here {activation.label}, acts on each {where}."
    return Explanation(sentence, equations, [f"Z[{i}] = A[{i}] @ W[{i}].T + b[{i}]", f"A[{layer}] = {apply}"])


def loss(symbols: TraceSymbols, stage: Stage) -> Explanation:
    last = symbols.last
    form = loss_formula(symbols.setup.design, symbols.batch.h[last])
    equations = [Equation(activations(symbols, last)), Equation(targets(symbols)), mean_loss(symbols)]
    code = form.code.format(z=f"Z[{last - 1}]", h=f"A[{last}]", y="Y")
    return Explanation(
        f"The loss is the mean of the rows' Q, which is {form.words}.", equations, [f"loss = ({code}) / m"]
    )


def backward(symbols: TraceSymbols, stage: Stage) -> Explanation:
    layer, i = stage.layer, stage.layer - 1
    activation, design = symbols.trace.network.activations[i], symbols.setup.design
    a, error, g = activations(symbols, layer), errors(symbols, layer), sum_errors(symbols, i)
    names = {"A": a, "Y": targets(symbols), "m": symbols.m, "Delta": error}
    if layer < symbols.last:
        first, code = "G @ W", f"G[{layer}] @ W[{layer}]"
        names |= {"G": sum_errors(symbols, layer), "W": parameters(symbols, layer)}
    else:
        first = "(A - Y) / m" if design.loss == "squared" else "-Y / A / m"
        if (design.loss, design.output) == ("cross-entropy", "sigmoid"):
            first = "((1 - Y) / (1 - A) - Y / A) / m"
        code = as_numpy(first, A=f"A[{layer}]")

    if layer == symbols.last and symbols.setup.loss.cancels:
        second, second_code = "(A - Y) / m", f"(A[{layer}] - Y) / m"
    elif isinstance(activation, Softmax):
        second = "A & (Delta - (Delta & A) @ J)"
        second_code = (
            f"A[{layer}] * (Delta[{layer}] - np.sum(Delta[{layer}] * A[{layer}], axis=1, keepdims=True))"
        )
        symbol, size = (Atom("1"), letters("1", "", "T")), symbols.sizes[layer]
        names["J"] = Quantity(symbol, Grid(np.ones((size, size)), (size, size), symbol))
    else:
        slope = as_numpy(activation.slope_formula, z=f"Z[{i}]", h=f"A[{layer}]")
        second, second_code = "slope & Delta", f"({slope}) * Delta[{layer}]"
        slopes = activation.slope(symbols.batch.z[layer], symbols.batch.h[layer])
        names["slope"] = symbols.of_rows((letters("g′"), bracketed(letters("Z", i))), slopes, layer)

    equations = [
        Equation(error, first, names),
        Equation(g, second, names),
        Equation(gradients(symbols, i), "G @ A", {"G": transposed(g), "A": activations(symbols, i)}),
        Equation(gradients(symbols, i, is_bias=True), "G @ one", {"G": transposed(g), "one": ones(symbols)}),
    ]
    lines = [
        f"Delta[{layer}] = {code}",
        f"G[{i}] = {second_code}",
        f"dW[{i}] = G[{i}].T @ A[{i}]",
        f"db[{i}] = G[{i}].sum(axis=0)",
    ]
    sentence = (
        f"Δ is the mean loss's gradient by the outputs of {symbols.layer_name(layer)}, and G that by its sums; "
        "the last two products add up the rows."
    )
    j = symbols.neurons(stage)[0]
    return Explanation(sentence, equations, lines, parameter=Location(layer, j, symbols.sources(layer, j)[0]))


STAGES: dict[Phase, Callable[[TraceSymbols, Stage], Explanation]] = {
    Phase.INPUT: inputs,
    Phase.FORWARD: forward,
    Phase.LOSS: loss,
    Phase.BACKWARD: backward,
}
