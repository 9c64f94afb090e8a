"""Settings and edits in a few words, for labels."""

from itertools import groupby
from typing import Any

from annviz.experiment.descent import choose_descent
from annviz.experiment.settings import ABOUT, differences
from annviz.training.trainer import Trainer

PLAIN_ALONE = ("method", "optimizer", "data")  # their values say which setting they are of


def in_words(key: str, value: Any, rows: int) -> str:
    """Writes a setting and its value as a label, such as 'step size 0.1'. `rows` caps a batch size."""
    about = ABOUT[key]
    if about.nested:
        return f"{'typed' if value else 'no typed'} {about.label.lower()}"
    if key == "batch_size" and isinstance(value, int):
        value = min(value, rows)
    text = value_words(key, value)
    return text if key in PLAIN_ALONE and value not in (None, "auto") else f"{about.label.lower()} {text}"


def value_words(key: str, value: Any) -> str:
    """Writes a setting's value alone, as under a heading that names the setting."""
    about = ABOUT[key]
    if about.nested:
        return "typed" if value else "none"
    if value is None or value == "auto":
        return "off" if key == "patience" else "auto"
    if isinstance(value, bool):
        return "on" if value else "off"
    parts = value if isinstance(value, tuple) else (value,)
    words = [
        format(part, "g") if isinstance(part, float) else about.choices.get(part, str(part)) for part in parts
    ]
    return ("-" if key == "hidden" else ", ").join(words) or "none"


def marks(trainer: Trainer) -> list[tuple[int, str]]:
    """Each edited update so far, and what changed there."""
    found, settings, rows = [], trainer.setup.settings, trainer.learner.rows
    for update, edits in groupby(trainer.edits[: trainer.learner.edits_made], lambda edit: edit.update):
        before, by_hand = settings, False
        for edit in edits:
            settings = edit.settings or settings
            if edit.parameter:
                by_hand = True
        old, new = (choose_descent(each, rows)._asdict() for each in (before, settings))
        words = [
            in_words(key, value, rows)
            for key, value in differences(before, settings).items()
            if key not in ("epochs", "threshold") and old[key] != new[key]
        ]
        if by_hand:
            words.append("weights edited")
        if update and words:
            found.append((update, ", ".join(words)))
    return found
