"""A trained network as a Python script that needs NumPy alone.

A user's words enter the script only through repr, so that none of them can become code.
"""

from annviz.core.activations import Activation, Softmax
from annviz.core.arrays import Array
from annviz.data.encoding import Category, ClassCode, InputCode, Number, ValueCode
from annviz.files.predictions import labels
from annviz.run.explain.equation import as_numpy
from annviz.run.trainer import Trainer

SCRIPT = '''\
"""A {shape} neural network, trained with annviz.

predict(rows) takes a DataFrame, or rows with a value for each of FEATURES in that order.
"""

import numpy as np


{encoders}


FEATURES = {{
{features}
}}
{constants}


{activations}


def forward(rows):
    """The last layer's outputs, with a row for each of the rows."""
    if hasattr(rows, "columns"):
        rows = rows.rename(columns=str)[list(FEATURES)].to_numpy(dtype=object, na_value=None)
    cells = np.array(rows, dtype=object, ndmin=2)
    columns = cells.reshape(-1, 1).T if len(FEATURES) == 1 else cells.reshape(len(cells), -1).T
    h = np.column_stack([encode(column) for encode, column in zip(FEATURES.values(), columns, strict=True)])
{extras}\
    with np.errstate(over="ignore"):
        for weights, biases, activation in LAYERS:
            h = activation(h @ np.transpose(weights) + biases)
    return h


{predict}


# Each layer's weights, biases and activation. weights[j][i] runs from neuron i to neuron j.
LAYERS = [
{layers}
]
'''
NUMBER = '''\
def number(centre, spread, fill):
    """Scales a column. A missing value (None or NaN) is taken to be `fill`."""
    return lambda column: (np.nan_to_num(column.astype(float), nan=fill) - centre) / spread'''
CATEGORY = '''\
def category(levels, fill):
    """One input for each level. A missing value is taken to be `fill`; an unseen level sets no input."""

    def key(cell):
        text = f"{cell:.15g}" if isinstance(cell, float) else str(cell)
        text = fill if cell is None or text.strip() in ("", "?", "nan") else text
        alike = (level for level in levels if "".join(level.casefold().split()) == "".join(text.casefold().split()))
        return text if text in levels else next(alike, None)

    return lambda column: np.array([[found == level for level in levels] for found in map(key, column)], float)'''
CLASSIFY = '''\
def predict(rows):
    """The class of each row."""
    return np.array(CLASSES)[{choice}]


def probabilities(rows):
    """A row of probabilities, in the order of CLASSES, for each of the rows."""
    scores = np.clip({scores}, 1e-300, 1)
    return {shares}'''
ESTIMATE = '''\
def predict(rows):
    """The estimate of TARGETS for each row, in the units of the training data."""
    return {estimate}'''


def numpy_script(trainer: Trainer) -> str:
    network, dataset = trainer.learner.network, trainer.setup.dataset
    design, features = trainer.setup.design, dataset.inputs.features
    names = [name.replace("-", "_") for name in (*design.activation, design.output)]
    activations = dict(zip(names, network.activations, strict=True))
    kinds = {type(feature) for feature in features}
    constants, predict = _ending(dataset.outputs)
    return SCRIPT.format(
        shape=design.shape,
        encoders="\n\n\n".join(
            code for kind, code in ((Number, NUMBER), (Category, CATEGORY)) if kind in kinds
        ),
        features="\n".join(f"    {feature.name!r}: {_encoder(feature)}," for feature in features),
        constants=constants,
        activations="\n\n\n".join(f"def {name}(z):\n    {_body(each)}" for name, each in activations.items()),
        extras=_extras(dataset.inputs),
        predict=predict,
        layers="\n".join(map(_layer, network.weights, network.biases, names)),
    )


def _encoder(feature: Number | Category) -> str:
    if isinstance(feature, Number):
        return f"number(centre={feature.centre}, spread={feature.spread}, fill={feature.fill})"
    return f"category({list(feature.levels)!r}, fill={feature.fill!r})"


def _body(activation: Activation) -> str:
    if isinstance(activation, Softmax):
        return (
            "powers = np.exp(z - z.max(axis=1, keepdims=True))\n"
            "    return powers / powers.sum(axis=1, keepdims=True)"
        )
    # As the textbook writes it, this one overflows for a large z.
    return f"return {as_numpy(activation.formula)}".replace("np.log(1 + np.exp(z))", "np.logaddexp(0, z)")


def _extras(inputs: InputCode) -> str:
    formulas = ", ".join(as_numpy(extra.replace("^", "**")) for extra in inputs.extras)
    return f"    x1, x2 = h.T\n    h = np.column_stack([x1, x2, {formulas}])\n" if formulas else ""


def _ending(code: ClassCode | ValueCode) -> tuple[str, str]:
    if isinstance(code, ValueCode):
        spreads, centres = [t.spread for t in code.targets], [t.centre for t in code.targets]
        outputs = "forward(rows)" if len(code.targets) > 1 else "forward(rows)[:, 0]"
        constants = f"TARGETS = {code.names!r}\nSPREADS = {spreads}\nCENTRES = {centres}"
        return constants, ESTIMATE.format(estimate=f"{outputs} * SPREADS + CENTRES")
    threshold = (1 + code.off) / 2
    return f"CLASSES = {labels(code.classes)!r}", CLASSIFY.format(
        choice=f"(forward(rows)[:, 0] > {threshold}).astype(int)"
        if code.single
        else "forward(rows).argmax(axis=1)",
        scores=f"(forward(rows) + {-code.off}) / {1 - code.off}" if code.off else "forward(rows)",
        shares="np.hstack([1 - scores, scores])"
        if code.single
        else "scores / scores.sum(axis=1, keepdims=True)",
    )


def _layer(weights: Array, biases: Array, activation: str) -> str:
    rows = "".join(f"            {_numbers(row)},\n" for row in weights)
    return f"    (\n        [\n{rows}        ],\n        {_numbers(biases)},\n        {activation},\n    ),"


def _numbers(values: Array) -> str:
    """With the fewest digits that give the same floats back."""
    return f"[{', '.join(map(str, values))}]"
