"""What the graph says of the weight, bias or neuron under the pointer."""

from annviz.run.spots import BIAS, Spot
from annviz.ui.text import neuron_name, number
from annviz.ui.views.network.portraits import Portraits, caption
from annviz.ui.workbench import Workbench


def describe(spot: Spot, bench: Workbench, portraits: Portraits) -> list[str]:
    setup, network, (layer, neuron, source) = bench.snapshot.setup, bench.network, spot
    name = neuron_name(setup, layer, neuron)
    if source == BIAS:
        return [f"Bias {number(spot.value(network), 4)}", name]
    if source is not None:
        return [
            f"Weight {number(spot.value(network), 4)}",
            f"from {neuron_name(setup, layer - 1, source)}",
            f"to {name}",
        ]
    lines = [name]
    if layer:
        lines.append(f"bias {number(network.biases[layer - 1][neuron], 4)}")
    if bench.snapshot.walk:
        return lines + neuron_numbers(spot, bench)
    if layer == 0 and setup.dataset.problem.image_side:
        return [*lines, f"value {number(setup.dataset.train.x[0, neuron], 4)}"]
    return [*lines, f"shows {'its weights' if portraits.shows_weights(layer) else caption(setup)}"]


def neuron_numbers(spot: Spot, bench: Workbench) -> list[str]:
    """Those of the followed row that stepping has reached, in the notation in use."""
    walk, study, (layer, neuron, _) = bench.snapshot.walk, bench.study, spot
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
