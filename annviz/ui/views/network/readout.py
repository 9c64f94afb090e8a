"""What the graph says of the weight, bias or neuron under the pointer."""

from annviz.experiment.locations import BIAS, Location
from annviz.ui.bridge.workbench import Workbench
from annviz.ui.style.text import neuron_name, number
from annviz.ui.views.network.portraits import caption, shows_weights


def describe(location: Location, bench: Workbench) -> list[str]:
    setup, network, (layer, neuron, source) = bench.snapshot.setup, bench.network, location
    name = neuron_name(setup, layer, neuron)
    if source is not None and bench.quantity != "weight":
        return [
            f"{bench.quantity.capitalize()} {number(location.value(bench.shown_values), 4)}",
            *_parameter(location, bench),
        ]
    if source is not None:
        return _parameter(location, bench)
    lines = [name]
    if layer:
        lines.append(f"bias {number(network.biases[layer - 1][neuron], 4)}")
    if bench.snapshot.walk:
        return lines + neuron_numbers(location, bench)
    if layer == 0 and setup.dataset.problem.image_side:
        return [*lines, f"value {number(setup.dataset.train.x[0, neuron], 4)}"]
    return [*lines, f"shows {'its weights' if shows_weights(setup, layer) else caption(setup)}"]


def _parameter(location: Location, bench: Workbench) -> list[str]:
    setup, value = bench.snapshot.setup, number(location.value(bench.network), 4)
    name = neuron_name(setup, location.layer, location.neuron)
    if location.source == BIAS:
        return [f"Bias {value}", name]
    return [
        f"Weight {value}",
        f"from {neuron_name(setup, location.layer - 1, location.source or 0)}",
        f"to {name}",
    ]


def neuron_numbers(location: Location, bench: Workbench) -> list[str]:
    """Those of the followed row that stepping has reached, in the notation in use."""
    walk, study, (layer, neuron, _) = bench.snapshot.walk, bench.study, location
    if walk is None:
        return []
    stage, size, lines = study.shown_stage(walk), walk.trace.network.sizes[layer], []
    z, h = ("Z", "A") if study.in_batch_notation else ("z", "h")
    if neuron < stage.activations_known(layer, size):
        lines += [f"sum {z} = {number(walk.row.z[layer][0, neuron], 4)}"] * (layer > 0)
        lines.append(f"activation {h} = {number(walk.row.h[layer][0, neuron], 4)}")
    if neuron < stage.deltas_known(layer, size):
        letter, errors = study.error(walk, layer)
        lines.append(f"error {letter} = {number(errors[neuron], 4)}")
    return lines
