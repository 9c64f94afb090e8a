"""The one judgement of a run, which the window, the command line and Python all show."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from annviz.analysis.findings import Finding
from annviz.analysis.findings.symptoms import Symptoms
from annviz.errors import count
from annviz.training.trainer import Trainer


class Verdict(NamedTuple):
    """A word for programs, and a sentence that gives people the reason."""

    word: Literal["healthy", "faulty", "unknown"]
    sentence: str


def judge(trainer: Trainer, findings: Sequence[Finding]) -> Verdict:
    """Judges a run as it stands, given its findings.

    It is faulty if there is a finding, and healthy if it clearly beats guessing on the test rows.
    """
    if findings:
        return Verdict("faulty", findings[0].message)
    run = Symptoms(trainer)
    if not run.has_learnt:
        return Verdict("unknown", "It is too early to tell: the network has not been trained.")
    if not len(run.setup.dataset.test):
        return Verdict("unknown", "There are no test rows, so nothing shows how it does on unseen ones.")
    gain = run.test_gain
    figures = f"on {count(gain.rows, 'test row')}, {gain.words}"
    if gain.is_clear:
        return Verdict("healthy", f"Training looks healthy: {figures}.")
    if not trainer.finished:
        return Verdict("unknown", "It is too early to tell: so far it does not clearly beat guessing.")
    return Verdict(
        "unknown", f"There are too few test rows ({gain.rows:,}) to tell whether it beats guessing."
    )
