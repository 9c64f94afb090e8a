"""Which rows a run trains on, which it tests on, and which it holds back to know when to stop."""

import numpy as np

from annviz.data.split import Rows, split
from annviz.data.table import Problem
from annviz.errors import InputError
from annviz.experiment.settings import Settings
from annviz.experiment.source import is_typed
from annviz.experiment.streams import Stream

VALIDATION_SHARE = 0.15


def choose_rows(
    settings: Settings, problem: Problem, copies: Rows, given: tuple[Rows, Rows] | None
) -> tuple[Rows, Rows, Rows]:
    """Returns the training, test and validation rows. `copies` are rows that the starting weights have learnt."""
    train, test = given or _split(settings, problem, copies)
    train, validation = _hold_back(settings, problem, train)
    return train, test, validation


def _split(settings: Settings, problem: Problem, copies: Rows) -> tuple[Rows, Rows]:
    """Chooses the training and the test rows. The test takes its share from the rows that are not copies."""
    if problem.test:
        is_test = problem.rows >= problem.test.first_row
        return np.flatnonzero(~is_test), np.setdiff1d(np.flatnonzero(is_test), copies)
    share = 0 if is_typed(settings) else settings.test_share
    rng = Stream.SPLIT.rng(settings.seed)
    if not len(copies):
        return split(problem, share, rng)
    rows = np.arange(len(problem.rows))
    groups = rows if problem.groups is None else problem.groups
    new = rows[~np.isin(groups, groups[copies])]  # a group stays on one side
    wanted = round(share * len(rows))
    test = new if wanted >= len(new) else split(problem, wanted / len(new), rng, among=new)[1]
    return np.setdiff1d(rows, test), test


def _hold_back(settings: Settings, problem: Problem, train: Rows) -> tuple[Rows, Rows]:
    """Takes validation rows out of the training rows, if the run is to stop early."""
    if not settings.patience:
        return train, train[:0]
    kept, held = split(problem, VALIDATION_SHARE, Stream.SPLIT.rng(settings.seed, 1), among=train)
    if not len(held):
        raise InputError(f"patience needs rows to hold back, and {len(train)} training rows are too few.")
    return kept, held
