"""Small made-up problems whose inputs lie between about −3 and 3, so that they can be drawn."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from annviz.data.table import Column, Table

Floats = NDArray[np.float64]
Labels = NDArray[np.int64]
REACH = 3.0


@dataclass(frozen=True)
class Pattern:
    """A way to make up data.

    `place` draws a point for each label. For regression it draws the inputs, and `value` gives their target.
    """

    label: str
    description: str
    place: Callable[[Generator, Labels], Floats]
    value: Callable[[Floats], Floats] | None = None
    any_classes: bool = False


def polar(radius: Floats | float, angle: Floats) -> Floats:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def circle(rng: Generator, labels: Labels) -> Floats:
    radius = np.where(labels == 1, 1.3 * np.sqrt(rng.random(len(labels))), rng.uniform(2.1, 2.8, len(labels)))
    return polar(radius, rng.uniform(0, 2 * np.pi, len(labels)))


def xor(rng: Generator, labels: Labels) -> Floats:
    side = rng.choice([-1, 1], len(labels))
    signs = np.column_stack([side, np.where(labels == 1, side, -side)])
    return signs * rng.uniform(0.3, 2.8, signs.shape)


def moons(rng: Generator, labels: Labels) -> Floats:
    upper = polar(1.85, rng.uniform(0, np.pi, len(labels))) - [0.925, 0.4]
    return np.where(labels[:, None] == 1, -upper, upper) + rng.normal(0, 0.1, upper.shape)


def spiral(rng: Generator, labels: Labels) -> Floats:
    along = rng.uniform(0.15, 1, len(labels))
    arms = labels.max() + 1
    return polar(2.85 * along, 2 * np.pi * (2.4 * along + labels) / arms)


def blobs(rng: Generator, labels: Labels) -> Floats:
    count = labels.max() + 1
    centres = polar(1.9, 2 * np.pi * (labels / count + 5 / 8))
    return centres + rng.normal(0, min(0.55, 1.8 / count), centres.shape)


def anywhere(inputs: int) -> Callable[[Generator, Labels], Floats]:
    return lambda rng, labels: rng.uniform(-REACH, REACH, (len(labels), inputs))


def bumps(x: Floats) -> Floats:
    hills = {(-1.5, 1.4): 1.5, (1.5, -1.4): 1.5, (1.5, 1.4): -1.5, (-1.3, -1.6): -1.0}
    return np.sum([top * np.exp(-((x - at) ** 2).sum(axis=1) / 1.5) for at, top in hills.items()], axis=0)


GENERATED = {
    "circle": Pattern("Circle", "A disc inside a ring: no straight line parts them.", circle),
    "xor": Pattern("XOR", "Opposite corners belong together, which takes a hidden layer.", xor),
    "moons": Pattern("Moons", "Two crescents that hook into each other.", moons),
    "spiral": Pattern(
        "Spiral", "Arms that wind round each other: the hardest here.", spiral, any_classes=True
    ),
    "blobs": Pattern("Blobs", "Clouds that straight lines can part.", blobs, any_classes=True),
    "plane": Pattern(
        "Plane", "A tilted plane: one neuron can fit it.", anywhere(2), lambda x: x @ [0.3, 0.2]
    ),
    "bumps": Pattern("Bumps", "Two hills and two hollows to fit.", anywhere(2), bumps),
    "wave": Pattern("Wave", "A curve to fit from one input.", anywhere(1), lambda x: np.sin(1.5 * x[:, 0])),
}


def generate(name: str, samples: int, noise: float, classes: int, rng: Generator) -> Table:
    """Draw a table. Noise shifts a class's points or a regression's target, and leaves the draw the same."""
    pattern = GENERATED[name]
    count = min(classes if pattern.any_classes else 2, samples)
    labels = np.arange(samples) % count
    x = pattern.place(rng, labels)
    if pattern.value:
        target = Column("y", pattern.value(x) + noise * rng.normal(size=samples))
    else:
        x += REACH * noise * rng.normal(size=x.shape)
        target = Column("y", labels, tuple(map(str, range(count))))
    inputs = [Column(f"x{i + 1}", values) for i, values in enumerate(x.T)]
    return Table(name, (*inputs, target), target=("y",))
