"""The stages in the batch notation: matrices A, Z and Δ, with a row for each of the batch's.

Δ is the gradient of the batch's loss by A, and G is that by Z. So where that loss is a mean, a row of G is δ/m.
"""

from collections.abc import Callable

import numpy as np

from annviz.core.activations import Softmax
from annviz.experiment.locations import Location
from annviz.stepping.explain.equation import Equation, Explanation, Quantity, as_numpy
from annviz.stepping.explain.losses import WEIGHTED, batch_loss, loss_formula
from annviz.stepping.explain.maths import Atom, Grid, bracketed, derivative, letters
from annviz.stepping.explain.symbols import LOSS, TraceSymbols, transposed
from annviz.stepping.stages import Phase, Stage


def activations(symbols: TraceSymbols, i: int) -> Quantity:
    return symbols.of_rows(letters("A", i), symbols.batch.h[i], i)


def sums(symbols: TraceSymbols, i: int) -> Quantity:
    return symbols.of_rows(letters("Z", i), symbols.batch.z[i + 1], i + 1)


def errors(symbols: TraceSymbols, i: int) -> Quantity:
    return symbols.of_rows(
        letters("Δ", i), symbols.batch.grad_h[i] * symbols.trace.share, i, is_backward=True
    )


def sum_errors(symbols: TraceSymbols, i: int) -> Quantity:
    return symbols.of_rows(
        letters("G", i), symbols.batch.delta[i + 1] * symbols.trace.share, i + 1, is_backward=True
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


def masks(symbols: TraceSymbols, layer: int) -> Quantity | None:
    values = symbols.batch.masks[layer]
    return None if values is None else symbols.of_rows(letters("D", layer), values, layer)


def forward(symbols: TraceSymbols, stage: Stage) -> Explanation:
    """Explains a layer's sums and activations for the whole batch."""
    layer, i = stage.layer, stage.layer - 1
    activation, z = symbols.trace.network.activations[i], sums(symbols, i)
    names = {"A": activations(symbols, i), "W": transposed(parameters(symbols, i))}
    formula, product = "A @ W", f"A[{i}] @ W[{i}].T"
    if symbols.has_biases:
        names |= {"one": ones(symbols), "b": transposed(parameters(symbols, i, is_bias=True))}
        formula, product = f"{formula} + one @ b", f"{product} + b[{i}]"
    if isinstance(activation, Softmax):
        applied, where = f"np.exp(Z[{i}] - np.logaddexp.reduce(Z[{i}], axis=1, keepdims=True))", "row"
    else:
        applied, where = as_numpy(activation.formula, z=f"Z[{i}]"), "entry"
    sentence = (
        f"One product gives all sums of {symbols.layer_name(layer)}, and then g, here {activation.label}, "
        f"acts on each {where}."
    )
    output = Equation(activations(symbols, layer), "g(Z)", {"Z": z})
    if mask := masks(symbols, layer):
        symbol = (Atom("g", "word"), bracketed(z.symbol))
        activated = symbols.of_rows(symbol, symbols.batch.a[layer], layer)
        output = Equation(output.result, "D & activated", {"D": mask, "activated": activated})
        applied = f"D[{layer}] * ({applied})"
        sentence += (
            " Dropout's D is 0 where a neuron is dropped for a row, and elsewhere "
            f"1/(1 − {symbols.trace.before.descent.dropout:g})."
        )
    code = [f"Z[{i}] = {product}", f"A[{layer}] = {applied}"]
    return Explanation(sentence, [Equation(z, formula, names), output], code)


def loss(symbols: TraceSymbols, stage: Stage) -> Explanation:
    """Explains how the batch's outputs and targets give its loss."""
    last = symbols.last
    form = loss_formula(symbols, symbols.batch.h[last])
    equations = [Equation(activations(symbols, last)), Equation(targets(symbols)), batch_loss(symbols)]
    code = [
        f"Q = {symbols.weighted(form.code.format(z=f'Z[{last - 1}]', h=f'A[{last}]', y='Y'))}",
        f"loss = np.{symbols.reduction}(Q)",
    ]
    words = form.words + (WEIGHTED if symbols.is_weighted else "")
    return Explanation(
        f"The loss is the {symbols.reduction} of the rows' Q, and each Q is {words}.", equations, code
    )


def backward(symbols: TraceSymbols, stage: Stage) -> Explanation:
    """Explains a layer's gradients for the whole batch."""
    layer, i = stage.layer, stage.layer - 1
    by_outputs, outputs_code = _by_outputs(symbols, layer)
    by_sums, sums_code = _by_sums(symbols, layer)
    g = transposed(by_sums.result)
    equations = [
        by_outputs,
        by_sums,
        Equation(gradients(symbols, i), "G @ A", {"G": g, "A": activations(symbols, i)}),
    ]
    code = [f"Delta[{layer}] = {outputs_code}", f"G[{i}] = {sums_code}", f"dW[{i}] = G[{i}].T @ A[{i}]"]
    adding = "the last product adds"
    if symbols.has_biases:
        equations.append(
            Equation(gradients(symbols, i, is_bias=True), "G @ one", {"G": g, "one": ones(symbols)})
        )
        code.append(f"db[{i}] = G[{i}].sum(axis=0)")
        adding = "the last two products add"
    whose = "summed" if symbols.objective.is_summed else "mean"
    sentence = (
        f"Δ is the {whose} loss's gradient by the outputs of {symbols.layer_name(layer)}, and G that by its sums; "
        f"{adding} up the rows."
    )
    j = symbols.neurons(stage)[0]
    return Explanation(sentence, equations, code, parameter=Location(layer, j, symbols.sources(layer, j)[0]))


def _by_outputs(symbols: TraceSymbols, layer: int) -> tuple[Equation, str]:
    """The equation for a layer's Δ, and its NumPy."""
    error = errors(symbols, layer)
    if layer == symbols.last:
        return _from_targets(symbols, error, symbols.objective.loss.gradient_formula)
    names = {"G": sum_errors(symbols, layer), "W": parameters(symbols, layer)}
    return Equation(error, "G @ W", names), f"G[{layer}] @ W[{layer}]"


def _by_sums(symbols: TraceSymbols, layer: int) -> tuple[Equation, str]:
    """The equation for the G that leads into a layer, and its NumPy."""
    i, a, delta = layer - 1, f"A[{layer}]", f"Delta[{layer}]"
    activation, g = symbols.trace.network.activations[i], sum_errors(symbols, i)
    names = {"A": activations(symbols, layer), "Delta": errors(symbols, layer)}
    if layer == symbols.last and symbols.objective.loss.cancels:
        return _from_targets(symbols, g, "h - y")
    if isinstance(activation, Softmax):
        symbol, size = (Atom("1"), letters("1", "", "T")), symbols.sizes[layer]
        names["J"] = Quantity(symbol, Grid(np.ones((size, size)), (size, size), symbol))
        code = f"{a} * ({delta} - np.sum({delta} * {a}, axis=1, keepdims=True))"
        return Equation(g, "A & (Delta - (Delta & A) @ J)", names), code
    slopes = activation.slope(symbols.batch.z[layer], symbols.batch.a[layer])
    names["slope"] = symbols.of_rows((letters("g′"), bracketed(letters("Z", i))), slopes, layer)
    if mask := masks(symbols, layer):
        activated = f"({as_numpy(activation.formula, z=f'Z[{i}]')})"
        code = f"({as_numpy(activation.slope_formula, z=f'Z[{i}]', h=activated)}) * D[{layer}] * {delta}"
        return Equation(g, "slope & D & Delta", names | {"D": mask}), code
    return Equation(
        g, "slope & Delta", names
    ), f"({as_numpy(activation.slope_formula, z=f'Z[{i}]', h=a)}) * {delta}"


def _from_targets(symbols: TraceSymbols, result: Quantity, of_one_row: str) -> tuple[Equation, str]:
    """Turns a formula for one row's outputs h and targets y into one for the batch."""
    last, y = symbols.last, symbols.batch.part.y
    weights = np.broadcast_to(symbols.batch.weights[:, None], y.shape)
    names = {
        "h": activations(symbols, last),
        "y": targets(symbols),
        "w": symbols.of_rows(letters("w"), weights, last),
        "m": symbols.m,
        "n": symbols.n,
    }
    formula = symbols.reduced(f"w & ({of_one_row})" if symbols.is_weighted else of_one_row, "/")
    code = as_numpy(formula, h=f"A[{last}]", y="Y", w="w[:, None]", n="Y.shape[1]")
    return Equation(result, formula, names), code


STAGES: dict[Phase, Callable[[TraceSymbols, Stage], Explanation]] = {
    Phase.INPUT: inputs,
    Phase.FORWARD: forward,
    Phase.LOSS: loss,
    Phase.BACKWARD: backward,
}
