"""Faults of a table that no training can mend."""

from weakref import WeakKeyDictionary

import numpy as np

from annviz.analysis.findings.finding import Finding
from annviz.analysis.findings.gain import FEWEST_ROWS
from annviz.analysis.findings.symptoms import Symptoms
from annviz.data.missing import find_outliers
from annviz.data.table import Problem
from annviz.errors import count
from annviz.experiment.settings import DEFAULTS
from annviz.experiment.source import BUILT_IN, is_generated, is_typed

_known: WeakKeyDictionary[Problem, Finding | None] = WeakKeyDictionary()


def too_few_rows(run: Symptoms) -> Finding | None:
    """Finds a table that is too short to spare enough rows for a test."""
    settings, dataset = run.settings, run.setup.dataset
    if is_typed(settings) or settings.data in BUILT_IN or not settings.test_share:
        return None  # the user did not ask for a test, or has no more rows to give
    rows, tested = len(dataset.problem.rows), len(dataset.test)
    if tested >= FEWEST_ROWS or round(rows * DEFAULTS.test_share) >= FEWEST_ROWS:
        return None
    return Finding(
        "too-few-rows",
        f"With {count(rows, 'row')}, the table is too short to test the network on unseen ones. "
        "Unless these are all the cases that there are, it needs more rows.",
        "",
        {},
        f"It trains on {count(len(dataset.train), 'row')} and tests on {tested or 'none'}; "
        f"a score needs at least {FEWEST_ROWS} test rows.",
    )


def missing_code(run: Symptoms) -> Finding | None:
    """Finds a value such as 999 that reading kept, though it may stand for a missing one."""
    settings, problem = run.settings, run.setup.dataset.problem
    if is_typed(settings) or is_generated(settings) or problem.image_side:
        return None
    if settings.missing is not None:  # the user has settled what is missing
        return None
    if problem not in _known:
        _known[problem] = _suspect_code(problem)
    return _known[problem]


def _suspect_code(problem: Problem) -> Finding | None:
    columns = problem.features + problem.targets
    suspects = [(column, each) for column in columns for each in find_outliers(column) if each.is_suspect]
    if not suspects:
        return None
    column, code = max(suspects, key=lambda suspect: suspect[1].rows)
    question = (
        f"In '{column.name}', does {code.value:g} mean that a value is missing? It is read as a number."
    )
    evidence = (
        f"It is in {count(code.rows, 'row')}, and the column's other values run from {code.low:z.6g} to "
        f"{code.high:z.6g}. If it is a true value, set missing to none."
    )
    # The setting holds for every column, so it must not take true values from another.
    holders = {each for each, outlier in suspects if outlier.value == code.value}
    if any(code.value in each.values for each in columns if each.levels is None and each not in holders):
        return Finding("missing-code", f"{question} If it does, empty those cells.", "", {}, evidence)
    codes = np.unique([code.value, *(known for each in columns for known in each.missing)])
    return Finding(
        "missing-code",
        f"{question} If it does, try reading it as missing.",
        f"Restart with {code.value:g} as missing",
        {"missing": tuple(map(float, codes))},
        evidence,
    )
