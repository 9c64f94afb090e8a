"""One update as plain lists and numbers, in the batch notation."""

from typing import Any

import numpy as np

from annviz.analysis.summary import finite
from annviz.core.arrays import Array
from annviz.stepping.gradient_check import Checker
from annviz.stepping.trace import Trace


def trace_as_json(trace: Trace) -> dict[str, Any]:
    """Lists an update's values, gradients and new parameters, layer by layer."""
    flow = trace.flow()
    gradient, new = trace.total_gradient, trace.after.network
    layers = [
        {
            "z": flow.z[i + 1],
            "a": flow.h[i + 1],
            "grad_a": flow.grad_h[i + 1] * trace.share,
            "grad_z": flow.delta[i + 1] * trace.share,
            "grad_w": gradient.weights[i],
            "grad_b": gradient.biases[i],
            "new_w": new.weights[i],
            "new_b": new.biases[i],
        }
        for i in range(len(new.weights))
    ]
    for layer, mask in zip(layers, flow.masks[1:], strict=True):
        if mask is not None:
            layer["mask"] = mask
    return {
        "rows": trace.batch.rows.tolist(),
        "step_size": trace.step_size,
        "loss": finite(trace.loss),
        "gradient_error": finite(Checker(trace).largest_error()),
        "layers": [{name: _lists(array) for name, array in layer.items()} for layer in layers],
    }


def _lists(array: Array) -> list[Any]:
    """Returns an array as nested lists, with None for the numbers that JSON cannot hold."""
    return np.where(np.isfinite(array), array.astype(object), np.array(None)).tolist()
