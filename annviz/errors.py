"""The one error that users are meant to see, and the wording of messages."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A bad setting or file. The message names the cause and, where there is one, the cure."""


def count(amount: int, thing: str) -> str:
    """Writes an amount with its noun: '1 row', or '1,200 rows'."""
    return f"{amount:,} {thing}{'' if amount == 1 else 's'}"


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice closest to a misspelt word, or else lists the choices."""
    names = {name.casefold(): name for name in choices}
    if close := get_close_matches(word.casefold(), names, n=1):
        return f"Did you mean '{names[close[0]]}'?"
    listed = list(names.values())
    more = f" and {len(listed) - 40} more" if len(listed) > 40 else ""
    return f"Choose from: {', '.join(listed[:40])}{more}."
