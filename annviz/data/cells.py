"""What a column of cells means: numbers or categories, and which are missing. The source does not matter."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from annviz.data import numerals
from annviz.data.table import Column, folded, place, quoted

FEW_VALUES = 10
_AMOUNT = re.compile(r"[-+<>~('≤≥$€£¥₹]{0,2} ?\d[\d,]*(\.\d+)? ?[^\d\s]{0,6}")  # 5 kg, <0.1, (3.5)


@dataclass(frozen=True, eq=False)
class Source:
    """What is known of the place that cells come from."""

    lines: NDArray[np.intp] | None = None  # None for data in memory
    decimal: str | None = None  # the user's setting
    usual_decimal: str | None = None  # the mark that the table as a whole shows


@dataclass(frozen=True, eq=False)
class _Texts:
    """A column as its distinct texts, so that each is judged once."""

    name: str
    words: list[str]
    codes: NDArray[np.intp]
    counts: NDArray[np.intp]
    source: Source

    def example(self, chosen: NDArray[np.bool_]) -> str:
        row = int(np.argmax(chosen[self.codes]))
        word = quoted([self.words[self.codes[row]]])
        return f"{word} in {place(row, self.source.lines)}"


def tidy(text: str) -> str:
    """One spelling for what looks the same on screen."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def distinct_names(names: Iterable[str]) -> list[str]:
    """Number the repeats, so that every column can be asked for by name."""
    taken: dict[str, None] = {}
    for name in names:
        candidate, copy = name, 1
        while candidate in taken:
            copy += 1
            candidate = f"{name} ({copy})"
        taken[candidate] = None
    return list(taken)


def compact(numbers: NDArray[Any]) -> NDArray[Any]:
    """A copy as float64 or, for small whole numbers such as pixels, in an eighth or a quarter of the memory."""
    if numbers.dtype == np.uint8:
        return numbers.copy()
    if numbers.dtype.kind in "iu" and len(numbers):
        low, high = numbers.min(), numbers.max()
        if low >= -(2**15) and high < 2**15:
            return numbers.astype(np.uint8 if low >= 0 and high <= 255 else np.int16)
    return numbers.astype(np.float64)


def read_column(name: str, cells: "pd.Series[Any]", source: Source) -> Column:
    """A new column from cells of any type."""
    if pd.api.types.is_any_real_numeric_dtype(cells):
        is_plain = isinstance(cells.dtype, np.dtype)  # and so has no missing value but NaN
        return Column(name, compact(cells.to_numpy() if is_plain else cells.to_numpy(float, na_value=np.nan)))
    declared = isinstance(cells.dtype, pd.CategoricalDtype)
    codes, uniques = pd.factorize(cells.astype(str).where(cells.notna(), ""))
    texts = _Texts(name, [tidy(word) for word in uniques], codes, np.bincount(codes), source)
    column = _categories(texts) if declared else _numbers_or_categories(texts)
    if column.levels is None:
        return column
    return replace(column, notes=column.notes + _merge_notes(column, list(uniques), codes))


def _numbers_or_categories(texts: _Texts) -> Column:
    name, source = texts.name, texts.source
    symbols = {symbol for word in texts.words for symbol in numerals.SYMBOLS if symbol in word}
    words = [numerals.without_symbol(word) for word in texts.words] if len(symbols) == 1 else texts.words
    votes = numerals.decimal_votes(words)
    decimal = source.decimal or (votes.most_common(1)[0][0] if votes else source.usual_decimal)
    values = np.array([numerals.number(word, decimal or ".") for word in words], dtype=np.float64)
    is_number = ~np.isnan(values)
    is_word = ~is_number & ~np.array([numerals.lacks_number(word) for word in texts.words])
    if is_word.any() or not is_number.any():
        return _judge_mixture(_categories(texts), texts, values, is_word)

    notes = [f"'{name}' is read without its {symbol} signs." for symbol in symbols]
    fault = None
    grouped = is_number & np.array([("." if decimal == "," else ",") in word for word in words])
    if grouped.any() and decimal is None:
        fault = (
            f"Column '{name}' has {texts.example(grouped)}, where the comma may mark decimals or thousands. "
            "Set decimal to ',' for decimals or to '.' for thousands."
        )
    elif grouped.any():
        notes.append(f"In '{name}', {texts.example(grouped)} is read as {values[grouped][0]:.15g}.")
    spellings = {float(word): word for word in words if numerals.is_padded(word)}
    return Column(name, values[texts.codes], notes=tuple(notes), fault=fault, spellings=spellings)


def _judge_mixture(
    column: Column, texts: _Texts, values: NDArray[np.float64], is_word: NDArray[np.bool_]
) -> Column:
    """Tell true categories (2, 4, 5more) from numbers that a few cells spoil."""
    if not is_word.any():
        return column
    is_number = ~np.isnan(values)
    numbers, words = texts.counts[is_number].sum(), texts.counts[is_word].sum()
    share = numbers / (numbers + words)
    measured = is_number.sum() > FEW_VALUES or (values[is_number] != np.rint(values[is_number])).any()
    recurring = texts.counts[is_word].max() >= max(2, 0.02 * numbers)
    if measured:
        spoilt = share > 0.8 or (is_word.sum() <= 3 and is_number.sum() > is_word.sum())
    else:
        spoilt = share > 0.5 and not recurring
    amounts = [word for word in texts.words if _AMOUNT.fullmatch(word)]
    with_units = len(amounts) >= 0.9 * (is_number | is_word).sum() and (
        len(amounts) > FEW_VALUES or sum(bool(re.search(r"\d[.,]\d", word)) for word in amounts) > 2
    )
    if numbers:
        note = f"'{texts.name}' mixes numbers with words ({texts.example(is_word)}), so all are categories."
        column = replace(column, notes=(*column.notes, note))
    other_mark = all(numerals.kind(texts.words[index]) == "number" for index in np.flatnonzero(is_word))
    if other_mark:
        cure = "Write its numbers in one way, set decimal, or leave the column out with ignore."
    elif spoilt and not measured:
        cure = "Correct the cell, set ignore or, if these are a target's classes, set task to classification."
    elif spoilt or with_units:
        cure = "Correct or empty the cell, or leave the column out with ignore."
    else:
        return column
    others = f" (one of {words:,} such cells)" if words > 1 else ""
    fault = f"Column '{texts.name}' seems to hold numbers, but {texts.example(is_word)} is not one{others}."
    return replace(column, fault=f"{fault} {cure}")


def _categories(texts: _Texts) -> Column:
    """Sorted levels, each under its commonest spelling."""
    missing = _missing_words(texts)
    letters = {word for word in texts.words if len(word) == 1}
    alphabet = sum(word.islower() and word.upper() in letters for word in letters) >= 5  # a is not A there
    keys = [None if word in missing else word if alphabet else folded(word) for word in texts.words]
    spelling: dict[str, str] = {}
    for index in np.argsort(-texts.counts, kind="stable"):
        if (key := keys[index]) is not None:
            spelling.setdefault(key, texts.words[index])
    order = sorted(spelling, key=_natural_order)
    position: dict[str | None, int] = {key: index for index, key in enumerate(order)}
    codes = np.array([position.get(key, -1) for key in keys], dtype=np.intp)[texts.codes]
    markers = sorted(missing.intersection(texts.words) - {""})
    notes = (f"In '{texts.name}', {quoted(markers)} is read as missing.",) if markers else ()
    return Column(texts.name, codes, tuple(spelling[key] for key in order), notes)


def _missing_words(texts: _Texts) -> frozenset[str]:
    if texts.source.lines is None:  # in memory there is None, so 'NA' was written on purpose
        return frozenset({"", "?", "nan"})
    others = set(texts.words) - numerals.MISSING_WORDS
    if others and all(re.fullmatch("[A-Z]{2}", word) for word in others):  # North America among EU and AS
        return numerals.MISSING_WORDS - {"NA"}
    return numerals.MISSING_WORDS


def _natural_order(word: str) -> tuple[float, list[str]]:
    """Numbers by value, then words, with 'class 2' before 'class 10'."""
    value = numerals.number(word, ".")
    parts = [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", word)]
    return np.inf if value is None else value, parts


def _merge_notes(column: Column, written: list[str], codes: NDArray[np.intp]) -> tuple[str, ...]:
    level_of = np.empty(len(written), dtype=np.intp)
    level_of[codes] = column.values
    spellings = defaultdict(list)
    for word, level in zip(written, level_of.tolist(), strict=True):
        spellings[level].append(word)
    merged = [name for level, name in enumerate(column.levels or ()) if len(spellings[level]) > 1]
    if not merged:
        return ()
    return (f"In '{column.name}', spellings that differ in case or spaces are merged: {quoted(merged)}.",)
