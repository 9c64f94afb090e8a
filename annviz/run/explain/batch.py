"""The stages in the batch notation: matrices A, Z and Δ, with a row for each of the batch's.

Δ is the gradient of the batch's mean loss by A, and G is that by Z. So a row of G is δ/m.
"""

from collections.abc import Callable

import numpy as np

from annviz.core.activations import Softmax
from annviz.run.explain.equation import Equation, Explanation, Quantity, as_numpy
from annviz.run.explain.losses import loss_formula, mean_loss
from annviz.run.explain.maths import Atom, Grid, bracketed, derivative, letters
from annviz.run.explain.reader import LOSS, Reader, transposed
from annviz.run.spots import Spot
from annviz.run.stages import Phase, Stage


def activations(reader: Reader, i: int) -> Quantity:
    return reader.of_rows(letters("A", i), reader.batch.h[i], i)


def sums(reader: Reader, i: int) -> Quantity:
    return reader.of_rows(letters("Z", i), reader.batch.z[i + 1], i + 1)


def errors(reader: Reader, i: int) -> Quantity:
    return reader.of_rows(letters("Δ", i), reader.batch.grad_h[i] / reader.rows, i, is_backward=True)


def sum_errors(reader: Reader, i: int) -> Quantity:
    return reader.of_rows(letters("G", i), reader.batch.delta[i + 1] / reader.rows, i + 1, is_backward=True)


def parameters(reader: Reader, i: int, is_bias: bool = False) -> Quantity:
    return reader.of_layer(letters("b" if is_bias else "W", i), reader.trace.network, i + 1, is_bias)


def gradients(reader: Reader, i: int, is_bias: bool = False) -> Quantity:
    symbol = derivative(LOSS, parameters(reader, i, is_bias).symbol)
    return reader.of_layer(symbol, reader.trace.gradient, i + 1, is_bias, is_backward=True)


def targets(reader: Reader) -> Quantity:
    return reader.of_rows(letters("Y"), reader.batch.part.y, reader.last)


def ones(reader: Reader) -> Quantity:
    return reader.of_rows(Atom("1"), np.ones((len(reader.batch.part), 1)), None)


def inputs(reader: Reader, stage: Stage) -> Explanation:
    x = reader.of_rows(letters("X"), reader.batch.h[0], 0)
    sentence = f"The batch enters as one matrix, with a row for each of its m = {reader.rows:,} samples."
    return Explanation(sentence, [Equation(activations(reader, 0), "X", {"X": x})], ["A[0] = X"])


def forward(reader: Reader, stage: Stage) -> Explanation:
    layer, i = stage.layer, stage.layer - 1
    activation, z = reader.trace.network.activations[i], sums(reader, i)
    names = {
        "A": activations(reader, i),
        "W": transposed(parameters(reader, i)),
        "one": ones(reader),
        "b": transposed(parameters(reader, i, is_bias=True)),
    }
    equations = [
        Equation(z, "A @ W + one @ b", names),
        Equation(activations(reader, layer), "g(Z)", {"Z": z}),
    ]
    if isinstance(activation, Softmax):
        apply, where = f"np.exp(Z[{i}] - np.logaddexp.reduce(Z[{i}], axis=1, keepdims=True))", "row"
    else:
        apply, where = as_numpy(activation.formula, z=f"Z[{i}]"), "entry"
    sentence = f"One product gives all sums of {reader.layer_name(layer)}, and then "
    sentence += f"g, here {activation.label}, acts on each {where}."
    return Explanation(sentence, equations, [f"Z[{i}] = A[{i}] @ W[{i}].T + b[{i}]", f"A[{layer}] = {apply}"])


def loss(reader: Reader, stage: Stage) -> Explanation:
    last = reader.last
    form = loss_formula(reader.setup.design, reader.batch.h[last])
    equations = [Equation(activations(reader, last)), Equation(targets(reader)), mean_loss(reader)]
    code = form.code.format(z=f"Z[{last - 1}]", h=f"A[{last}]", y="Y")
    return Explanation(
        f"The loss is the mean of the rows' Q, which is {form.words}.", equations, [f"loss = ({code}) / m"]
    )


def backward(reader: Reader, stage: Stage) -> Explanation:
    layer, i = stage.layer, stage.layer - 1
    activation, design = reader.trace.network.activations[i], reader.setup.design
    a, error, g = activations(reader, layer), errors(reader, layer), sum_errors(reader, i)
    names = {"A": a, "Y": targets(reader), "m": reader.m, "Delta": error}
    if layer < reader.last:
        first, code = "G @ W", f"G[{layer}] @ W[{layer}]"
        names |= {"G": sum_errors(reader, layer), "W": parameters(reader, layer)}
    else:
        first = "(A - Y) / m" if design.loss == "squared" else "-Y / A / m"
        if (design.loss, design.output) == ("cross-entropy", "sigmoid"):
            first = "((1 - Y) / (1 - A) - Y / A) / m"
        code = as_numpy(first, A=f"A[{layer}]")

    if layer == reader.last and reader.setup.loss.cancels:
        second, second_code = "(A - Y) / m", f"(A[{layer}] - Y) / m"
    elif isinstance(activation, Softmax):
        second = "A & (Delta - (Delta & A) @ J)"
        second_code = (
            f"A[{layer}] * (Delta[{layer}] - np.sum(Delta[{layer}] * A[{layer}], axis=1, keepdims=True))"
        )
        symbol, size = (Atom("1"), letters("1", "", "T")), reader.sizes[layer]
        names["J"] = Quantity(symbol, Grid(np.ones((size, size)), (size, size), symbol))
    else:
        slope = as_numpy(activation.slope_formula, z=f"Z[{i}]", h=f"A[{layer}]")
        second, second_code = "slope & Delta", f"({slope}) * Delta[{layer}]"
        slopes = activation.slope(reader.batch.z[layer], reader.batch.h[layer])
        names["slope"] = reader.of_rows((letters("g′"), bracketed(letters("Z", i))), slopes, layer)

    equations = [
        Equation(error, first, names),
        Equation(g, second, names),
        Equation(gradients(reader, i), "G @ A", {"G": transposed(g), "A": activations(reader, i)}),
        Equation(gradients(reader, i, is_bias=True), "G @ one", {"G": transposed(g), "one": ones(reader)}),
    ]
    lines = [
        f"Delta[{layer}] = {code}",
        f"G[{i}] = {second_code}",
        f"dW[{i}] = G[{i}].T @ A[{i}]",
        f"db[{i}] = G[{i}].sum(axis=0)",
    ]
    sentence = (
        f"Δ is the mean loss's gradient by the outputs of {reader.layer_name(layer)}, and G that by its sums; "
        "the last two products add up the rows."
    )
    j = reader.neurons(stage)[0]
    return Explanation(sentence, equations, lines, parameter=Spot(layer, j, reader.sources(layer, j)[0]))


STAGES: dict[Phase, Callable[[Reader, Stage], Explanation]] = {
    Phase.INPUT: inputs,
    Phase.FORWARD: forward,
    Phase.LOSS: loss,
    Phase.BACKWARD: backward,
}
