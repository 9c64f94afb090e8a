"""A run's losses as a CSV table, in which estimates have columns of their own."""

import csv
import io

from annviz.analysis.summary import summarize
from annviz.training.history import AXES, LOSS, UPDATES
from annviz.training.trainer import Trainer

WHEN = ("update", "epoch", "samples", "seconds")
COLUMNS = (*WHEN, "train_loss", "test_loss", "batch_loss")
# Each is there only if the run calls for it.
EXTRA_COLUMNS = (
    "train_loss_estimate",
    "train_estimate_rows",
    "test_loss_estimate",
    "test_estimate_rows",
    "updates_left_out",
)
Row = dict[str, float | None]


def history_csv(trainer: Trainer) -> str:
    """Makes a row for each update with a loss on record. The last row has the summary's figures."""
    rows = _recorded_rows(trainer)
    summary, progress = summarize(trainer), trainer.progress
    when = (progress.updates, trainer.learner.epochs_done, progress.samples, summary["seconds"])
    last = rows.setdefault(progress.updates, {})
    last |= dict(zip(WHEN, when, strict=True)) | {name: summary[name] for name in ("train_loss", "test_loss")}
    updates = sorted(rows)
    if len(updates) <= progress.updates:  # a long history has been thinned
        for before, update in zip([-1, *updates], updates, strict=False):
            rows[update]["updates_left_out"] = update - before - 1

    used = {name for row in rows.values() for name in row}
    text = io.StringIO()
    extras = [name for name in EXTRA_COLUMNS if name in used]
    writer = csv.DictWriter(text, [*COLUMNS, *extras], lineterminator="\n")
    writer.writeheader()
    for update in updates:
        writer.writerow({name: _cell(value) for name, value in rows[update].items()})
    return text.getvalue()


def _recorded_rows(trainer: Trainer) -> dict[int, Row]:
    dataset = trainer.setup.dataset
    watched = {name: len(part) for name, part in trainer.watched.parts.items()}
    sampled = {name: rows for name, rows in watched.items() if rows < len(getattr(dataset, name))}
    rows: dict[int, Row] = {}
    for name in ("train", "test", "batch"):
        for point in trainer.history[name].until(trainer.progress.updates).tolist():
            row = rows.setdefault(int(point[UPDATES]), dict(zip(WHEN, point[: len(AXES)], strict=True)))
            if name in sampled:
                row[f"{name}_loss_estimate"] = point[LOSS]
                row[f"{name}_estimate_rows"] = sampled[name]
            else:
                row[f"{name}_loss"] = point[LOSS]
    return rows


def _cell(number: float | None) -> str:
    return "" if number is None else repr(float(number)).removesuffix(".0")
