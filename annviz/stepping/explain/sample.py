"""The stages in the per-sample notation: h, z and δ of the followed row."""

from collections.abc import Callable, Sequence

import numpy as np

from annviz.core.activations import Softmax
from annviz.data.encoding import Number
from annviz.experiment.locations import BIAS, Location
from annviz.stepping.explain.equation import Equation, Explanation, Quantity, Total, as_numpy
from annviz.stepping.explain.losses import WEIGHTED, batch_loss, loss_formula
from annviz.stepping.explain.maths import Atom, derivative, letters
from annviz.stepping.explain.symbols import Index, TraceSymbols
from annviz.stepping.stages import Phase, Stage
from annviz.stepping.trace import TableRow

NO_SLOPE = "That leaves out the slope σ′."
WRONG_SIGN = "That has the wrong sign."
UPDATED = "That uses weights that are already updated. The whole backward pass needs the old ones."


def inputs(symbols: TraceSymbols, stage: Stage) -> Explanation:
    """Explains how a row's values become the input layer."""
    x, features = symbols.row.h[0][0], symbols.setup.dataset.inputs.features
    codes = [feature for feature in features for _ in feature.names]
    shown = list(range(len(x)))
    if not symbols.is_exhaustive and len(x) > 6:
        first = symbols.focus.neuron if symbols.focus and symbols.focus.layer == 0 else int((x != 0).argmax())
        shown = shown[min(first, len(x) - 6) :][:6]
    equations = []
    for i in shown:
        h, code = symbols.h(0, i), codes[i] if i < len(codes) else None
        if isinstance(code, Number) and (code.centre, code.spread) != (0, 1):
            names = {
                "cell": Quantity(
                    Atom("value", "word"), float(f"{code.decode(x[i]):.{np.finfo(x.dtype).precision - 1}g}")
                ),
                "centre": Quantity(Atom("centre", "word"), code.centre),
                "spread": Quantity(Atom("spread", "word"), code.spread),
            }
            equations.append(Equation(h, "(cell - centre) / spread", names))
        else:
            equations.append(Equation(h, "x", {"x": Quantity(letters("x", i + 1), h.value, h.location)}))
    row = symbols.row.part
    if not symbols.trace.has_row(row):
        is_test = not isinstance(row, TableRow) and row.rows[0] in symbols.setup.dataset.test.rows
        kind = "a test row" if is_test else "not in this batch"
        role = f", although it is {kind} and has no part in the update"
    else:
        role = f", as one of this batch's {symbols.rows:,} rows" if symbols.rows > 1 else ""
    return Explanation(f"Row {symbols.row_label} enters the network{role}.", equations, ["h[0] = x"])


def forward(symbols: TraceSymbols, stage: Stage) -> Explanation:
    """Explains a layer's sums and activations for one row."""
    layer, neurons = stage.layer, symbols.neurons(stage)
    activation = symbols.trace.network.activations[layer - 1]
    equations = [_sum(symbols, layer, j) for j in neurons] + [_output(symbols, layer, j) for j in neurons]
    sources = "the inputs" if layer == 1 else "the outputs of the layer before"
    sentence = f"{_who(symbols, stage)} weighs {sources}"
    code = [f"z[{layer}] = W[{layer - 1}] @ h[{layer - 1}]"]
    if symbols.has_biases:
        code[0] += f" + b[{layer - 1}]"

    if isinstance(activation, Softmax):
        code.append(f"h[{layer}] = np.exp(z[{layer}] - np.logaddexp.reduce(z[{layer}]))")
        sentence += " and adds its bias" if symbols.has_biases else ""
        return Explanation(
            f"{sentence}; softmax then turns the layer's sums into shares of 1.", equations, code
        )

    sentence += ", adds its bias, and " if symbols.has_biases else " and "
    sentence += (
        "keeps the sum as it is."
        if activation.formula == "z"
        else f"passes the sum through {activation.label}."
    )
    applied = as_numpy(activation.formula, z=f"z[{layer}]")
    if symbols.row.masks[layer] is None:
        code.append(f"h[{layer}] = {applied}")
    else:
        equations += [_dropped(symbols, layer, j) for j in neurons]
        code += [f"a[{layer}] = {applied}", f"h[{layer}] = d[{layer}] * a[{layer}]"]
        sentence += f" {_dropout_words(symbols, layer, neurons)}"
    return Explanation(
        sentence, equations, code, curve=(activation, float(symbols.row.z[layer][0, neurons[0]]))
    )


def loss(symbols: TraceSymbols, stage: Stage) -> Explanation:
    """Explains one row's loss."""
    last, row = symbols.last, symbols.row
    form = loss_formula(symbols, row.h[last])

    def of_output(k: Index) -> dict[str, Quantity]:
        return {"h": symbols.h(last, k), "z": symbols.z(last, k), "y": symbols.y(k)}

    names: dict[str, Quantity | Total] = {"n": symbols.n, "w": symbols.w}
    z, h, y = (values[0].astype(float) for values in (row.z[last], row.h[last], row.part.y))
    with np.errstate(all="ignore"):
        for name, (term, values) in form.sums.items():
            names[name] = symbols.total("k", term, of_output, values(z, h, y))
    q = float(row.losses[0])
    mistakes = {words: multiple * q for words, multiple in symbols.objective.loss.mistakes.items()}
    result = Quantity(letters("Q"), q)
    equations = [Equation(result, symbols.weighted(form.formula), names, common_mistakes=mistakes)]
    sentence = f"The loss Q is {form.words}{WEIGHTED if symbols.is_weighted else ''}"
    if symbols.rows > 1 and not symbols.is_exhaustive:
        equations.append(batch_loss(symbols, symbols.wrong_reduction(symbols.trace.loss)))
        sentence += f", and the batch's loss is the {symbols.reduction} over its rows"
    code = symbols.weighted(form.code.format(z=f"z[{last}]", h=f"h[{last}]", y="y").replace(", axis=-1", ""))
    return Explanation(f"{sentence}.{symbols.outsider}", equations, [f"Q = {code}"])


def backward(symbols: TraceSymbols, stage: Stage) -> Explanation:
    """Explains a layer's errors δ, and the gradients that follow from them, for one row."""
    layer, neurons = stage.layer, symbols.neurons(stage)
    activation = symbols.trace.network.activations[layer - 1]
    is_hidden = layer < symbols.last
    has_slope = is_hidden or not (symbols.objective.loss.cancels or isinstance(activation, Softmax))
    equations, parameter = [], None
    for j in neurons:
        if has_slope:
            names = {"z": symbols.z(layer, j), "h": symbols.activated(layer, j)}
            equations.append(Equation(symbols.slope(layer, j), activation.slope_formula, names))
        error = _hidden_error(symbols, layer, j) if is_hidden else _output_error(symbols, j)
        locations = [Location(layer, j, i) for i in symbols.sources(layer, j)]
        if symbols.has_biases:
            locations.append(Location(layer, j, BIAS))
        equations += [error, *(_row_gradient(symbols, location, error) for location in locations)]
        parameter = symbols.focus if symbols.focus and symbols.focus in locations else locations[0]
        if symbols.rows > 1 and not symbols.is_exhaustive:
            equations.append(batch_gradient(symbols, parameter))

    does, delta = _hidden_words(symbols, layer, neurons) if is_hidden else _output_words(symbols)
    code = [f"delta[{layer}] = {delta}", f"dW[{layer - 1}] = np.outer(delta[{layer}], h[{layer - 1}])"]
    if symbols.has_biases:
        code.append(f"db[{layer - 1}] = delta[{layer}]")
    curve = (activation, float(symbols.row.z[layer][0, neurons[0]])) if has_slope else None
    return Explanation(f"{_who(symbols, stage)} {does}.{symbols.outsider}", equations, code, curve, parameter)


def batch_gradient(symbols: TraceSymbols, location: Location) -> Equation:
    """How the rows' gradients make the batch's."""
    layer, j, i = location
    each = symbols.batch.delta[layer][:, j] * (1 if i == BIAS else symbols.batch.h[layer - 1][:, i])
    symbol, value = symbols.parameter(layer, j, i or 0).symbol, location.value(symbols.trace.gradient)
    total = symbols.sum_over_rows(lambda r: derivative(letters("Q", r), symbol), each, value)
    return Equation(
        symbols.gradient(location),
        symbols.reduced("S"),
        {"m": symbols.m, "S": total},
        common_mistakes={**symbols.wrong_reduction(value), WRONG_SIGN: -value},
    )


def _who(symbols: TraceSymbols, stage: Stage) -> str:
    neuron = "Each neuron" if symbols.is_exhaustive else f"Neuron {symbols.neurons(stage)[0] + 1}"
    return f"{neuron} of {symbols.layer_name(stage.layer)}"


def _sum(symbols: TraceSymbols, layer: int, j: int) -> Equation:
    def of_source(i: Index) -> dict[str, Quantity]:
        return {"W": symbols.parameter(layer, j, i), "h": symbols.h(layer - 1, i)}

    terms = symbols.trace.network.weights[layer - 1][j] * symbols.row.h[layer - 1][0]
    z, total = symbols.z(layer, j), symbols.total("i", "W * h", of_source, terms)
    if not symbols.has_biases:
        return Equation(z, "S", {"S": total}, common_mistakes={})
    mistakes = {"That leaves out the bias.": float(terms.sum())}
    return Equation(
        z, "S + b", {"S": total, "b": symbols.parameter(layer, j, BIAS)}, common_mistakes=mistakes
    )


def _output(symbols: TraceSymbols, layer: int, j: int) -> Equation:
    activation, sums = symbols.trace.network.activations[layer - 1], symbols.row.z[layer][0]
    names: dict[str, Quantity | Total] = {"z": symbols.z(layer, j)}
    if isinstance(activation, Softmax):
        with np.errstate(over="ignore"):
            powers = np.exp(sums.astype(float))
        names["powers"] = symbols.total("k", "exp(z)", lambda k: {"z": symbols.z(layer, k)}, powers)
    mistakes = {"That is the sum z, before the activation.": float(sums[j])}
    return Equation(symbols.activated(layer, j), activation.formula, names, common_mistakes=mistakes)


def _dropped(symbols: TraceSymbols, layer: int, j: int) -> Equation:
    mask = symbols.mask(layer, j)
    assert mask
    mistakes = {"That leaves out dropout's factor d.": float(symbols.row.a[layer][0, j])}
    names = {"d": mask, "a": symbols.activated(layer, j)}
    return Equation(symbols.h(layer, j), "d * a", names, common_mistakes=mistakes)


def _is_dropped(symbols: TraceSymbols, layer: int, j: int) -> bool:
    mask = symbols.mask(layer, j)
    return mask is not None and mask.value == 0


def _dropout_words(symbols: TraceSymbols, layer: int, neurons: Sequence[int]) -> str:
    kept = f"1/(1 − {symbols.trace.before.descent.dropout:g})"
    if symbols.is_exhaustive:
        dropped = ", ".join(str(j + 1) for j in neurons if _is_dropped(symbols, layer, j))
        return f"Dropout then multiplies by d: 0 for a dropped neuron (here {dropped or 'none'}), and else {kept}."
    if _is_dropped(symbols, layer, neurons[0]):
        return "Dropout silences it for this row: d = 0."
    return f"Dropout keeps it for this row, and makes up for the others with d = {kept}."


def _hidden_words(symbols: TraceSymbols, layer: int, neurons: Sequence[int]) -> tuple[str, str]:
    """What a hidden neuron does in the backward pass, and the NumPy for its layer's δ."""
    slope_formula = symbols.trace.network.activations[layer - 1].slope_formula
    does = "collects the errors of the neurons that it feeds, and scales them by its own slope"
    collected = f"(W[{layer}].T @ delta[{layer + 1}])"
    if symbols.row.masks[layer] is None:
        return does, f"({as_numpy(slope_formula, z=f'z[{layer}]', h=f'h[{layer}]')}) * {collected}"
    if not symbols.is_exhaustive and _is_dropped(symbols, layer, neurons[0]):
        does = "was dropped for this row, so d = 0 and no error passes back through it"
    else:
        does += " and by dropout's d"
    return does, f"({as_numpy(slope_formula, z=f'z[{layer}]', h=f'a[{layer}]')}) * d[{layer}] * {collected}"


def _output_words(symbols: TraceSymbols) -> tuple[str, str]:
    """The same for an output neuron."""
    activation, loss = symbols.objective.output, symbols.objective.loss
    z, h = f"z[{symbols.last}]", f"h[{symbols.last}]"
    grad_h = as_numpy(loss.gradient_formula, h=h, n="len(y)")
    miss = "its miss times its class's weight" if symbols.is_weighted else "its miss"
    if loss.cancels:
        does = f"has {miss} as its error δ, since the slopes of cross-entropy and {activation.label} cancel"
        code = f"{h} - y"
    elif isinstance(activation, Softmax):
        does = "moves every output through softmax, so its error δ takes in the misses of all"
        code = f"{h} * ({grad_h} - ({grad_h}) @ {h})"
    else:
        does = f"scales {miss} by its slope, which gives its error δ: how the loss changes with its sum"
        code = f"({grad_h}) * ({as_numpy(activation.slope_formula, z=z, h=h)})"
    return does, symbols.weighted(code)


def _hidden_error(symbols: TraceSymbols, layer: int, j: int) -> Equation:
    def of_fed_neuron(k: Index) -> dict[str, Quantity]:
        return {"W": symbols.parameter(layer + 1, k, j), "delta": symbols.delta(layer + 1, k)}

    later, delta = symbols.row.delta[layer + 1][0], float(symbols.row.delta[layer][0, j])
    terms = symbols.trace.network.weights[layer][:, j] * later
    slope, mask = symbols.slope(layer, j), symbols.mask(layer, j)
    factor = mask.value if mask else 1.0
    assert isinstance(slope.value, float)
    assert isinstance(factor, float)
    with_new_weights = float(symbols.trace.after.network.weights[layer][:, j] @ later)
    mistakes = {
        NO_SLOPE: factor * float(terms.sum()),
        WRONG_SIGN: -delta,
        UPDATED: factor * slope.value * with_new_weights,
    }
    names: dict[str, Quantity | Total] = {
        "slope": slope,
        "S": symbols.total("k", "W * delta", of_fed_neuron, terms),
    }
    if mask:
        names["d"] = mask
        mistakes["That leaves out dropout's factor d."] = slope.value * float(terms.sum())
    formula = "slope * d * S" if mask else "slope * S"
    return Equation(symbols.delta(layer, j), formula, names, common_mistakes=mistakes)


def _output_error(symbols: TraceSymbols, j: int) -> Equation:
    def of_output(k: Index) -> dict[str, Quantity]:
        return {"h": symbols.h(last, k), "y": symbols.y(k), "n": symbols.n}

    last, row, loss = symbols.last, symbols.row, symbols.objective.loss
    names: dict[str, Quantity | Total] = {**of_output(j), "w": symbols.w}
    mistakes = {WRONG_SIGN: -float(row.delta[last][0, j])}
    if loss.cancels:
        formula = "h - y"
    else:
        mistakes[NO_SLOPE] = float(row.grad_h[last][0, j])
        if isinstance(symbols.objective.output, Softmax):
            terms = (loss.gradient(row.h[last].T, row.part.y.T) * row.h[last].T)[:, 0]
            names["S"] = symbols.total("k", f"({loss.gradient_formula}) * h", of_output, terms)
            formula = f"h * ({loss.gradient_formula} - S)"
        else:
            names["slope"] = symbols.slope(last, j)
            formula = f"({loss.gradient_formula}) * slope"
    return Equation(symbols.delta(last, j), symbols.weighted(formula), names, common_mistakes=mistakes)


def _row_gradient(symbols: TraceSymbols, location: Location, error: Equation) -> Equation:
    layer, j, i = location
    assert i is not None
    factor = 1.0 if i == BIAS else float(symbols.row.h[layer - 1][0, i])
    symbol = derivative(letters("Q"), symbols.parameter(layer, j, i).symbol)
    result = Quantity(symbol, factor * float(symbols.row.delta[layer][0, j]), location, is_backward=True)
    if i == BIAS:
        return Equation(result, "delta", {"delta": error.result})
    mistakes = {words: factor * value for words, value in (error.common_mistakes or {}).items()}
    names = {"delta": error.result, "h": symbols.h(layer - 1, i)}
    return Equation(result, "delta * h", names, common_mistakes=mistakes)


STAGES: dict[Phase, Callable[[TraceSymbols, Stage], Explanation]] = {
    Phase.INPUT: inputs,
    Phase.FORWARD: forward,
    Phase.LOSS: loss,
    Phase.BACKWARD: backward,
}
