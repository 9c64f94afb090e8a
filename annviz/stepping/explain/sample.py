"""The stages in the per-sample notation: h, z and δ of the followed row."""

from collections.abc import Callable

import numpy as np

from annviz.core.activations import Softmax
from annviz.data.encoding import Number
from annviz.experiment.locations import BIAS, Location
from annviz.stepping.explain.equation import Equation, Explanation, Quantity, Total, as_numpy
from annviz.stepping.explain.losses import loss_formula, mean_loss
from annviz.stepping.explain.maths import Atom, derivative, letters
from annviz.stepping.explain.symbols import Index, TraceSymbols
from annviz.stepping.stages import Phase, Stage

NO_SLOPE = "That leaves out the slope σ′."
WRONG_SIGN = "That has the wrong sign."
NO_MEAN = "That is the sum over the batch: it lacks the 1/m."
UPDATED = "That uses weights that are already updated. The whole backward pass needs the old ones."


def inputs(symbols: TraceSymbols, stage: Stage) -> Explanation:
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
    number = int(symbols.row.part.rows[0])
    if number not in symbols.trace.batch.rows:
        kind = "a test row" if number in symbols.setup.dataset.test.rows else "not in this batch"
        role = f", although it is {kind} and has no part in the update"
    else:
        role = f", as one of this batch's {symbols.rows:,} rows" if symbols.rows > 1 else ""
    return Explanation(f"Row {number:,} enters the network{role}.", equations, ["h[0] = x"])


def forward(symbols: TraceSymbols, stage: Stage) -> Explanation:
    layer, network = stage.layer, symbols.trace.network
    activation, neurons = network.activations[layer - 1], symbols.neurons(stage)
    sums, outputs = [], []
    for j in neurons:
        z, bias = symbols.z(layer, j), symbols.parameter(layer, j, BIAS)

        def weighted(i: Index, j: int = j) -> dict[str, Quantity]:
            return {"W": symbols.parameter(layer, j, i), "h": symbols.h(layer - 1, i)}

        terms = network.weights[layer - 1][j] * symbols.row.h[layer - 1][0]
        names: dict[str, Quantity | Total] = {"S": symbols.total("i", "W * h", weighted, terms), "b": bias}
        sums.append(
            Equation(z, "S + b", names, common_mistakes={"That leaves out the bias.": float(terms.sum())})
        )
        names = {"z": z}
        if isinstance(activation, Softmax):
            with np.errstate(over="ignore"):
                powers = np.exp(symbols.row.z[layer][0].astype(float))
            names["powers"] = symbols.total("k", "exp(z)", lambda k: {"z": symbols.z(layer, k)}, powers)
        common_mistakes = {"That is the sum z, before the activation.": float(symbols.row.z[layer][0, j])}
        outputs.append(
            Equation(symbols.h(layer, j), activation.formula, names, common_mistakes=common_mistakes)
        )

    who = _who(symbols, stage)
    what = "weighs the inputs" if layer == 1 else "weighs the outputs of the layer before"
    code = [f"z[{layer}] = W[{layer - 1}] @ h[{layer - 1}] + b[{layer - 1}]"]
    if isinstance(activation, Softmax):
        code.append(f"h[{layer}] = np.exp(z[{layer}] - np.logaddexp.reduce(z[{layer}]))")
        sentence = f"{who} {what} and adds its bias; softmax then turns the layer's sums into shares of 1."
        return Explanation(sentence, sums + outputs, code)
    code.append(f"h[{layer}] = {as_numpy(activation.formula, z=f'z[{layer}]')}")
    then = (
        "keeps the sum as it is"
        if activation.formula == "z"
        else f"passes the sum through {activation.label}"
    )
    curve = (activation, float(symbols.row.z[layer][0, neurons[0]]))
    return Explanation(f"{who} {what}, adds its bias, and {then}.", sums + outputs, code, curve)


def loss(symbols: TraceSymbols, stage: Stage) -> Explanation:
    last, row = symbols.last, symbols.row
    form = loss_formula(symbols.setup.design, row.h[last])

    def names(k: Index) -> dict[str, Quantity]:
        return {"h": symbols.h(last, k), "z": symbols.z(last, k), "y": symbols.y(k)}

    with np.errstate(all="ignore"):
        z, h, y = (values[0].astype(float) for values in (row.z[last], row.h[last], row.part.y))
        totals = {
            name: symbols.total("k", term, names, values(z, h, y))
            for name, (term, values) in form.sums.items()
        }
    q = float(row.losses[0])
    common_mistakes = (
        {"That leaves out the ½.": 2 * q} if symbols.setup.design.loss == "squared" else {WRONG_SIGN: -q}
    )
    equations = [Equation(Quantity(letters("Q"), q), form.formula, totals, common_mistakes=common_mistakes)]
    sentence = f"The loss Q is {form.words}"
    if symbols.rows > 1 and not symbols.is_exhaustive:
        equations.append(mean_loss(symbols, {NO_MEAN: symbols.rows * symbols.trace.loss}))
        sentence += ", and the batch's loss is the mean over its rows"
    return Explanation(
        f"{sentence}.{symbols.outsider}",
        equations,
        ["Q = " + form.code.format(z=f"z[{last}]", h=f"h[{last}]", y="y")],
    )


def backward(symbols: TraceSymbols, stage: Stage) -> Explanation:
    layer, neurons = stage.layer, symbols.neurons(stage)
    activation = symbols.trace.network.activations[layer - 1]
    slope = as_numpy(activation.slope_formula, z=f"z[{layer}]", h=f"h[{layer}]")
    has_slope = layer < symbols.last or not (symbols.setup.loss.cancels or isinstance(activation, Softmax))
    if layer < symbols.last:
        does = "collects the errors of the neurons that it feeds, and scales them by its own slope"
        code = f"({slope}) * (W[{layer}].T @ delta[{layer + 1}])"
    elif has_slope:
        does = "scales its miss by its slope, which gives its error δ: how the loss changes with its sum"
        code = f"(h[{layer}] - y) * ({slope})"
    elif symbols.setup.loss.cancels:
        does = f"has its miss as its error δ, since the slopes of cross-entropy and {activation.label} cancel"
        code = f"h[{layer}] - y"
    else:
        does = "moves every output through softmax, so its error δ takes in the misses of all"
        code = f"h[{layer}] * (h[{layer}] - y - (h[{layer}] - y) @ h[{layer}])"

    equations, parameter = [], None
    for j in neurons:
        if has_slope:
            names = {"z": symbols.z(layer, j), "h": symbols.h(layer, j)}
            equations.append(Equation(symbols.slope(layer, j), activation.slope_formula, names))
        error = (
            _hidden_error(symbols, layer, j) if layer < symbols.last else _output_error(symbols, j, has_slope)
        )
        weights = [Location(layer, j, i) for i in symbols.sources(layer, j)]
        equations += [
            error,
            *(_row_gradient(symbols, location, error) for location in (*weights, Location(layer, j, BIAS))),
        ]
        bias = Location(layer, j, BIAS)
        parameter = bias if symbols.focus == bias else weights[0]
        if symbols.rows > 1 and not symbols.is_exhaustive:
            equations.append(mean_gradient(symbols, parameter))
    lines = [
        f"delta[{layer}] = {code}",
        f"dW[{layer - 1}] = np.outer(delta[{layer}], h[{layer - 1}])",
        f"db[{layer - 1}] = delta[{layer}]",
    ]
    curve = (activation, float(symbols.row.z[layer][0, neurons[0]])) if has_slope else None
    return Explanation(
        f"{_who(symbols, stage)} {does}.{symbols.outsider}", equations, lines, curve, parameter
    )


def mean_gradient(symbols: TraceSymbols, location: Location) -> Equation:
    """How the rows' gradients average into the batch's."""
    layer, j, i = location
    each = symbols.batch.delta[layer][:, j] * (1 if i == BIAS else symbols.batch.h[layer - 1][:, i])
    symbol, mean = symbols.parameter(layer, j, i or 0).symbol, location.value(symbols.trace.gradient)
    total = symbols.mean_over_rows(lambda r: derivative(letters("Q", r), symbol), each, mean)
    common_mistakes = {NO_MEAN: symbols.rows * mean, WRONG_SIGN: -mean}
    return Equation(
        symbols.gradient(location), "S // m", {"m": symbols.m, "S": total}, common_mistakes=common_mistakes
    )


def _who(symbols: TraceSymbols, stage: Stage) -> str:
    neuron = "Each neuron" if symbols.is_exhaustive else f"Neuron {symbols.neurons(stage)[0] + 1}"
    return f"{neuron} of {symbols.layer_name(stage.layer)}"


def _hidden_error(symbols: TraceSymbols, layer: int, j: int) -> Equation:
    later, delta = symbols.row.delta[layer + 1][0], float(symbols.row.delta[layer][0, j])
    terms = symbols.trace.network.weights[layer][:, j] * later

    def fed(k: Index) -> dict[str, Quantity]:
        return {"W": symbols.parameter(layer + 1, k, j), "delta": symbols.delta(layer + 1, k)}

    slope = symbols.slope(layer, j)
    assert isinstance(slope.value, float)
    updated = slope.value * float(symbols.trace.after.network.weights[layer][:, j] @ later)
    common_mistakes = {NO_SLOPE: float(terms.sum()), WRONG_SIGN: -delta, UPDATED: updated}
    names: dict[str, Quantity | Total] = {"slope": slope, "S": symbols.total("k", "W * delta", fed, terms)}
    return Equation(symbols.delta(layer, j), "slope * S", names, common_mistakes=common_mistakes)


def _output_error(symbols: TraceSymbols, j: int, has_slope: bool) -> Equation:
    last = symbols.last
    h, delta = symbols.row.h[last][0], symbols.delta(last, j)
    misses = h - symbols.row.part.y[0]
    names: dict[str, Quantity | Total] = {"h": symbols.h(last, j), "y": symbols.y(j)}
    common_mistakes = {WRONG_SIGN: -float(symbols.row.delta[last][0, j]), NO_SLOPE: float(misses[j])}
    if has_slope:
        return Equation(
            delta,
            "(h - y) * slope",
            names | {"slope": symbols.slope(last, j)},
            common_mistakes=common_mistakes,
        )
    if symbols.setup.loss.cancels:
        return Equation(delta, "h - y", names, common_mistakes=common_mistakes)
    total = symbols.total(
        "k", "(h - y) * h", lambda k: {"h": symbols.h(last, k), "y": symbols.y(k)}, misses * h
    )
    return Equation(delta, "h * (h - y - S)", names | {"S": total}, common_mistakes=common_mistakes)


def _row_gradient(symbols: TraceSymbols, location: Location, error: Equation) -> Equation:
    layer, j, i = location
    assert i is not None
    factor = 1.0 if i == BIAS else float(symbols.row.h[layer - 1][0, i])
    symbol = derivative(letters("Q"), symbols.parameter(layer, j, i).symbol)
    result = Quantity(symbol, factor * float(symbols.row.delta[layer][0, j]), location, is_backward=True)
    if i == BIAS:
        return Equation(result, "delta", {"delta": error.result})
    common_mistakes = {mistake: factor * value for mistake, value in (error.common_mistakes or {}).items()}
    return Equation(
        result,
        "delta * h",
        {"delta": error.result, "h": symbols.h(layer - 1, i)},
        common_mistakes=common_mistakes,
    )


STAGES: dict[Phase, Callable[[TraceSymbols, Stage], Explanation]] = {
    Phase.INPUT: inputs,
    Phase.FORWARD: forward,
    Phase.LOSS: loss,
    Phase.BACKWARD: backward,
}
