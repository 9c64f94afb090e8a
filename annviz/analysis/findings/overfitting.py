"""A network that learns its training rows by heart."""

import numpy as np

from annviz.analysis.findings.finding import Finding
from annviz.analysis.findings.symptoms import Symptoms, rounded
from annviz.core.rules import RULES
from annviz.training.history import EPOCHS, LOSS, UPDATES


def overfitting(run: Symptoms) -> Finding | None:
    """Finds that the test loss has risen well above its best, while the training loss fell."""
    train, test = run.curve("train"), run.curve("test")
    if len(test) < 15 or len(run.setup.dataset.test) < 5:
        return None
    best = test[np.nan_to_num(test[:, LOSS], nan=np.inf).argmin()]
    train_then = np.interp(best[UPDATES], train[:, UPDATES], train[:, LOSS])
    # The lowest of the last few, since noisy steps make spikes that pass.
    few = max(5, len(test) // 20)
    test_now, train_now = test[-few:, LOSS].min(), np.median(train[-few:, LOSS])
    has_risen = test_now > max(1.5 * best[LOSS], best[LOSS] + 0.25 * run.guessing_loss)
    if not (has_risen and train_now < min(train_then, test_now / 3, run.guessing_loss / 2)):
        return None
    l2 = rounded(max(_usual_penalty(run), 3 * run.settings.l2))
    return Finding(
        "overfitting",
        "The network is learning its training rows by heart and getting worse on new ones: "
        f"try an L2 penalty of {l2:g}.",
        f"Restart with L2 penalty {l2:g}",
        {"l2": l2},
        f"Since epoch {best[EPOCHS]:,.0f} the test loss has risen from {best[LOSS]:.3g} to {test[-1, LOSS]:.3g}, "
        f"while the training loss has gone from {train_then:.3g} to {run.loss:.3g}.",
    )


def _usual_penalty(run: Symptoms) -> float:
    """Returns an L2 penalty that is strong enough to show."""
    descent = run.trainer.learner.descent
    if RULES[descent.optimizer].is_decoupled:
        return 1.0  # it bypasses the gradient, and is multiplied by the step size alone
    if run.setup.objective.is_summed:
        return 0.01 * descent.batch_size  # it stands against the gradients of that many rows
    return 0.01
