"""The search for the best settings: all candidates get a first try, and only the better ones get more."""

import math
from collections.abc import Collection, Generator
from dataclasses import replace
from itertools import islice

import numpy as np

from annviz.analysis.trials.candidates import candidates
from annviz.analysis.trials.evidence import Evidence, linear_score, method_words, nothing_learns, shown
from annviz.analysis.trials.folds import make_folds
from annviz.analysis.trials.judging import Judge
from annviz.analysis.trials.measures import Measure, fair_measure
from annviz.analysis.trials.testing import AS_IT_IS, Outcome, Tester, Variant
from annviz.analysis.trials.variants import in_a_sentence
from annviz.errors import InputError
from annviz.training.sweep import Spreading, Sweep
from annviz.training.trainer import Trainer

USUAL_TRIALS, MOST_TRIALS = 20, 200
MOST_ROWS = 20_000  # beyond, the search uses a sample
FINALISTS = 3


def search(
    run: Trainer, fixed: Collection[str] = (), trials: int | None = None, spreading: Spreading | None = None
) -> Generator[Evidence, None, None]:
    """Yields the evidence as it grows. In the last, `best` is the choice, or None if the run as it is does best.

    The run need not be trained, and is not changed. The settings named in `fixed` keep the values that it has.
    """
    if trials is not None and (isinstance(trials, bool) or trials not in range(1, MOST_TRIALS + 1)):
        raise InputError(f"trials must be a whole number from 1 to {MOST_TRIALS}, not {trials!r}.")
    rows = run.learner.rows
    folds = make_folds(run.setup, MOST_ROWS, repeats=3 if rows <= 400 else 2 if rows <= 1_200 else 1)
    # Rare classes get no extra weight: a threshold can trade the classes off later, if the probabilities are good.
    measure = Measure.ACCURACY if folds.problem.classes else fair_measure(run.setup.dataset)
    tester, total = Tester(run, folds, measure), len(folds.splits)
    tried = islice(candidates(run, folds, fixed), int(trials or USUAL_TRIALS))
    going, constant = [Variant(AS_IT_IS, {}), *tried], tester.constant_answer()
    quarter, half = math.ceil(total / 4), math.ceil(total / 2)
    rounds = [range(quarter), range(quarter, half), range(half, total)]
    shares = [(0.0, 0.55), (0.55, 0.75), (0.75, 1.0)]
    outcomes: dict[str, Outcome] = {}
    with Sweep([], spreading or Spreading(worth=2), in_turn=True) as sweep:
        for splits, share in zip(rounds, shares, strict=True):
            if not splits:  # there are only two groups
                continue
            for outcome in tester.outcomes(sweep, tester.entries(going, splits), share):
                label = outcome.variant.label
                outcomes[label] = outcome.joined(outcomes[label]) if label in outcomes else outcome
                if AS_IT_IS in outcomes:
                    yield _evidence(
                        Judge(folds, measure, outcomes[AS_IT_IS], constant, len(outcomes)), outcomes
                    )
            ranked = [each.variant for each in _ranked(outcomes) if each.variant.fix]
            going = [going[0], *ranked[: max(FINALISTS, math.ceil((len(going) - 1) / 3))]]
    judge = Judge(folds, measure, outcomes[AS_IT_IS], constant, len(outcomes))
    yield _conclusion(judge, outcomes)


def _ranked(outcomes: dict[str, Outcome]) -> list[Outcome]:
    """Those that went furthest come first, and among them the ones with the smallest error.

    For classes, that is the share of wrong answers plus the squared error, which varies less by chance.
    """

    def rank(outcome: Outcome) -> tuple[bool, int, float, str]:
        scored = np.count_nonzero(~np.isnan(outcome.error))
        error = 1 - outcome.score + float(np.nanmean(outcome.error))
        return outcome.diverged, -int(scored), error, outcome.variant.label

    return sorted(outcomes.values(), key=rank)


def _evidence(judge: Judge, outcomes: dict[str, Outcome]) -> Evidence:
    trials = [judge.trial(outcome) for outcome in _ranked(outcomes) if outcome.variant.fix]
    count = len(judge.folds.splits)
    method = method_words(
        judge.folds, f"Each candidate was trained up to {count} times, as long as it did well,"
    )
    scores = judge.run.score, judge.constant.score, linear_score(trials)
    return Evidence(trials, None, "Searching for the best settings…", method, judge.measure, *scores)


def _conclusion(judge: Judge, outcomes: dict[str, Outcome]) -> Evidence:
    evidence, winner = _evidence(judge, outcomes), _ranked(outcomes)[0]
    best = evidence.trials[0] if winner.variant.fix else None
    if best:
        scores = (
            f"{shown(best.score, evidence.measure)}, against {shown(evidence.score, evidence.measure)} before"
        )
        name = in_a_sentence(best.label)
        answer = (
            f"The best of {len(evidence.trials)} candidates is {name}: held-back {evidence.measure} {scores}."
        )
    else:
        answer = f"None of {len(evidence.trials)} candidates does better than the settings as they are."
    answer = nothing_learns(judge, outcomes.values()) or answer
    if not evidence.trials:
        answer = "There was nothing to search, since every setting that the search covers has been given."
    return replace(evidence, best=best, answer=answer, is_complete=True)
