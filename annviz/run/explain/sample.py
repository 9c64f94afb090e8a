"""The stages in the per-sample notation: h, z and δ of the followed row."""

from collections.abc import Callable

import numpy as np

from annviz.core.activations import Softmax
from annviz.data.encoding import Number
from annviz.run.explain.equation import Equation, Explanation, Quantity, Total, as_numpy
from annviz.run.explain.losses import loss_formula, mean_loss
from annviz.run.explain.maths import Atom, derivative, letters
from annviz.run.explain.reader import Index, Reader
from annviz.run.spots import BIAS, Spot
from annviz.run.stages import Phase, Stage

NO_SLOPE = "That leaves out the slope σ′."
WRONG_SIGN = "That has the wrong sign."
NO_MEAN = "That is the sum over the batch: it lacks the 1/m."
UPDATED = "That uses weights that are already updated. The whole backward pass needs the old ones."


def inputs(reader: Reader, stage: Stage) -> Explanation:
    x, features = reader.row.h[0][0], reader.setup.dataset.inputs.features
    codes = [feature for feature in features for _ in feature.names]
    shown = list(range(len(x)))
    if not reader.is_exhaustive and len(x) > 6:
        first = reader.focus.neuron if reader.focus and reader.focus.layer == 0 else int((x != 0).argmax())
        shown = shown[min(first, len(x) - 6) :][:6]
    equations = []
    for i in shown:
        h, code = reader.h(0, i), codes[i] if i < len(codes) else None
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
            equations.append(Equation(h, "x", {"x": Quantity(letters("x", i + 1), h.value, h.spot)}))
    number = int(reader.row.part.rows[0])
    if number not in reader.trace.batch.rows:
        kind = "a test row" if number in reader.setup.dataset.test.rows else "not in this batch"
        role = f", although it is {kind} and has no part in the update"
    else:
        role = f", as one of this batch's {reader.rows:,} rows" if reader.rows > 1 else ""
    return Explanation(f"Row {number:,} enters the network{role}.", equations, ["h[0] = x"])


def forward(reader: Reader, stage: Stage) -> Explanation:
    layer, network = stage.layer, reader.trace.network
    activation, neurons = network.activations[layer - 1], reader.neurons(stage)
    sums, outputs = [], []
    for j in neurons:
        z, bias = reader.z(layer, j), reader.parameter(layer, j, BIAS)

        def weighted(i: Index, j: int = j) -> dict[str, Quantity]:
            return {"W": reader.parameter(layer, j, i), "h": reader.h(layer - 1, i)}

        terms = network.weights[layer - 1][j] * reader.row.h[layer - 1][0]
        names: dict[str, Quantity | Total] = {"S": reader.total("i", "W * h", weighted, terms), "b": bias}
        sums.append(Equation(z, "S + b", names, slips={"That leaves out the bias.": float(terms.sum())}))
        names = {"z": z}
        if isinstance(activation, Softmax):
            with np.errstate(over="ignore"):
                powers = np.exp(reader.row.z[layer][0].astype(float))
            names["powers"] = reader.total("k", "exp(z)", lambda k: {"z": reader.z(layer, k)}, powers)
        slips = {"That is the sum z, before the activation.": float(reader.row.z[layer][0, j])}
        outputs.append(Equation(reader.h(layer, j), activation.formula, names, slips=slips))

    who = _who(reader, stage)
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
    curve = (activation, float(reader.row.z[layer][0, neurons[0]]))
    return Explanation(f"{who} {what}, adds its bias, and {then}.", sums + outputs, code, curve)


def loss(reader: Reader, stage: Stage) -> Explanation:
    last, row = reader.last, reader.row
    form = loss_formula(reader.setup.design, row.h[last])

    def names(k: Index) -> dict[str, Quantity]:
        return {"h": reader.h(last, k), "z": reader.z(last, k), "y": reader.y(k)}

    with np.errstate(all="ignore"):
        z, h, y = (values[0].astype(float) for values in (row.z[last], row.h[last], row.part.y))
        totals = {
            name: reader.total("k", term, names, values(z, h, y))
            for name, (term, values) in form.sums.items()
        }
    q = float(row.losses[0])
    slips = {"That leaves out the ½.": 2 * q} if reader.setup.design.loss == "squared" else {WRONG_SIGN: -q}
    equations = [Equation(Quantity(letters("Q"), q), form.formula, totals, slips=slips)]
    sentence = f"The loss Q is {form.words}"
    if reader.rows > 1 and not reader.is_exhaustive:
        equations.append(mean_loss(reader, {NO_MEAN: reader.rows * reader.trace.loss}))
        sentence += ", and the batch's loss is the mean over its rows"
    return Explanation(
        f"{sentence}.{reader.outsider}",
        equations,
        ["Q = " + form.code.format(z=f"z[{last}]", h=f"h[{last}]", y="y")],
    )


def backward(reader: Reader, stage: Stage) -> Explanation:
    layer, neurons = stage.layer, reader.neurons(stage)
    activation = reader.trace.network.activations[layer - 1]
    slope = as_numpy(activation.slope_formula, z=f"z[{layer}]", h=f"h[{layer}]")
    has_slope = layer < reader.last or not (reader.setup.loss.cancels or isinstance(activation, Softmax))
    if layer < reader.last:
        does = "collects the errors of the neurons that it feeds, and scales them by its own slope"
        code = f"({slope}) * (W[{layer}].T @ delta[{layer + 1}])"
    elif has_slope:
        does = "scales its miss by its slope, which gives its error δ: how the loss changes with its sum"
        code = f"(h[{layer}] - y) * ({slope})"
    elif reader.setup.loss.cancels:
        does = f"has its miss as its error δ, since the slopes of cross-entropy and {activation.label} cancel"
        code = f"h[{layer}] - y"
    else:
        does = "moves every output through softmax, so its error δ takes in the misses of all"
        code = f"h[{layer}] * (h[{layer}] - y - (h[{layer}] - y) @ h[{layer}])"

    equations, parameter = [], None
    for j in neurons:
        if has_slope:
            names = {"z": reader.z(layer, j), "h": reader.h(layer, j)}
            equations.append(Equation(reader.slope(layer, j), activation.slope_formula, names))
        error = (
            _hidden_error(reader, layer, j) if layer < reader.last else _output_error(reader, j, has_slope)
        )
        weights = [Spot(layer, j, i) for i in reader.sources(layer, j)]
        equations += [
            error,
            *(_row_gradient(reader, spot, error) for spot in (*weights, Spot(layer, j, BIAS))),
        ]
        bias = Spot(layer, j, BIAS)
        parameter = bias if reader.focus == bias else weights[0]
        if reader.rows > 1 and not reader.is_exhaustive:
            equations.append(mean_gradient(reader, parameter))
    lines = [
        f"delta[{layer}] = {code}",
        f"dW[{layer - 1}] = np.outer(delta[{layer}], h[{layer - 1}])",
        f"db[{layer - 1}] = delta[{layer}]",
    ]
    curve = (activation, float(reader.row.z[layer][0, neurons[0]])) if has_slope else None
    return Explanation(f"{_who(reader, stage)} {does}.{reader.outsider}", equations, lines, curve, parameter)


def mean_gradient(reader: Reader, spot: Spot) -> Equation:
    """How the rows' gradients average into the batch's."""
    layer, j, i = spot
    each = reader.batch.delta[layer][:, j] * (1 if i == BIAS else reader.batch.h[layer - 1][:, i])
    symbol, mean = reader.parameter(layer, j, i or 0).symbol, spot.value(reader.trace.gradient)
    total = reader.mean_over_rows(lambda r: derivative(letters("Q", r), symbol), each, mean)
    slips = {NO_MEAN: reader.rows * mean, WRONG_SIGN: -mean}
    return Equation(reader.gradient(spot), "S // m", {"m": reader.m, "S": total}, slips=slips)


def _who(reader: Reader, stage: Stage) -> str:
    neuron = "Each neuron" if reader.is_exhaustive else f"Neuron {reader.neurons(stage)[0] + 1}"
    return f"{neuron} of {reader.layer_name(stage.layer)}"


def _hidden_error(reader: Reader, layer: int, j: int) -> Equation:
    later, delta = reader.row.delta[layer + 1][0], float(reader.row.delta[layer][0, j])
    terms = reader.trace.network.weights[layer][:, j] * later

    def fed(k: Index) -> dict[str, Quantity]:
        return {"W": reader.parameter(layer + 1, k, j), "delta": reader.delta(layer + 1, k)}

    slope = reader.slope(layer, j)
    assert isinstance(slope.value, float)
    updated = slope.value * float(reader.trace.after.network.weights[layer][:, j] @ later)
    slips = {NO_SLOPE: float(terms.sum()), WRONG_SIGN: -delta, UPDATED: updated}
    names: dict[str, Quantity | Total] = {"slope": slope, "S": reader.total("k", "W * delta", fed, terms)}
    return Equation(reader.delta(layer, j), "slope * S", names, slips=slips)


def _output_error(reader: Reader, j: int, has_slope: bool) -> Equation:
    last = reader.last
    h, delta = reader.row.h[last][0], reader.delta(last, j)
    misses = h - reader.row.part.y[0]
    names: dict[str, Quantity | Total] = {"h": reader.h(last, j), "y": reader.y(j)}
    slips = {WRONG_SIGN: -float(reader.row.delta[last][0, j]), NO_SLOPE: float(misses[j])}
    if has_slope:
        return Equation(delta, "(h - y) * slope", names | {"slope": reader.slope(last, j)}, slips=slips)
    if reader.setup.loss.cancels:
        return Equation(delta, "h - y", names, slips=slips)
    total = reader.total("k", "(h - y) * h", lambda k: {"h": reader.h(last, k), "y": reader.y(k)}, misses * h)
    return Equation(delta, "h * (h - y - S)", names | {"S": total}, slips=slips)


def _row_gradient(reader: Reader, spot: Spot, error: Equation) -> Equation:
    layer, j, i = spot
    assert i is not None
    factor = 1.0 if i == BIAS else float(reader.row.h[layer - 1][0, i])
    symbol = derivative(letters("Q"), reader.parameter(layer, j, i).symbol)
    result = Quantity(symbol, factor * float(reader.row.delta[layer][0, j]), spot, is_backward=True)
    if i == BIAS:
        return Equation(result, "delta", {"delta": error.result})
    slips = {slip: factor * value for slip, value in (error.slips or {}).items()}
    return Equation(result, "delta * h", {"delta": error.result, "h": reader.h(layer - 1, i)}, slips=slips)


STAGES: dict[Phase, Callable[[Reader, Stage], Explanation]] = {
    Phase.INPUT: inputs,
    Phase.FORWARD: forward,
    Phase.LOSS: loss,
    Phase.BACKWARD: backward,
}
