"""Verdicts: on how many of 20 seeds a run is healthy, and on how many its first finding names the true cause."""

from collections import Counter

from annviz.analysis.findings import findings
from annviz.analysis.verdict import judge
from annviz.data.builtin.generated import GENERATED
from annviz.data.builtin.real import REAL
from tests.analysis import broken
from tests.analysis.broken import CLASSICS, Case, is_named_first, trained_on_seeds

RELU = {"activation": "relu"}
ADAM = {"optimizer": "adam"}
# Mistakes that are often behind a question of why a network does not learn.
MISTAKES = {
    "Raw columns into ReLU": Case("", broken.raw_columns, RELU | ADAM | {"scale": "none"}, "scal"),
    "Prices in full, plain descent": Case(
        "", broken.prices, RELU | {"scale": "none"}, "target is not scaled"
    ),
    "Targets near 0.0001": Case("", broken.small_amounts, ADAM | {"scale": "none"}, "target is not scaled"),
    "Sigmoid output for an amount": Case("", broken.scores, {"scale": "none", "output": "sigmoid"}, "reach"),
    "Adam with step size 1": Case("", "circle", RELU | ADAM | {"step_size": 1}, "step size"),
    "All weights zero": Case("", "moons", {"init": "zeros"}, "started equal"),
    "Weights of 0.01 in a deep network": Case(
        "", "moons", RELU | {"hidden": [16] * 4, "init_scale": 0.01}, "near zero"
    ),
    "XOR without a hidden layer": Case("", "xor", {"hidden": []}, "linear"),
    "An L2 penalty of 1": Case("", broken.two_groups, {"l2": 1}, "penalty"),
    "Dropout of 0.9": Case("", "circle", {"dropout": 0.9}, "Dropout"),
    "Sorted rows, not shuffled": Case(
        "", broken.sorted_classes, {"shuffle": False, "epochs": 30}, "shuffled"
    ),
    "Three full-batch epochs": Case("", "circle", {"method": "batch", "epochs": 3}, "more epochs"),
}


def row(name, case):
    trainers = trained_on_seeds(case)
    found = [findings(trainer) for trainer in trainers]
    healthy = sum(judge(*pair).word == "healthy" for pair in zip(trainers, found, strict=True))
    named = sum(is_named_first(case, trainer) for trainer in trainers) if case.kind or case.words else ""
    firsts = Counter(each[0].kind for each in found if each)
    return [name, str(healthy), str(named), ", ".join(f"{kind} {n}" for kind, n in firsts.most_common())]


def rows():
    yield ["Run", "Healthy", "Cause named", "First findings"]
    for name in (*GENERATED, *REAL):
        yield row(name, Case("", name, {}))
    yield row("Random labels", Case("no-better-than-guessing", broken.random_labels, {}))
    for case in CLASSICS:
        yield row(f"Classic {case.kind}", case)
    for name, case in MISTAKES.items():
        yield row(name, case)
