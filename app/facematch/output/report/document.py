"""The parts of a report, and the formatting of its numbers and tables. Nothing here knows of studies."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ParamSpec, TypeVar

import numpy as np

from facematch.stats.estimates import Estimate, InsufficientDataError
from facematch.tables.delimited import format_csv

_Arguments = ParamSpec("_Arguments")
_Made = TypeVar("_Made")
BLANK = "\N{EM DASH}"
_ESTIMATE_PARTS = {"95% low": "low", "95% high": "high", "n": "n"}


class PValue(float):
    """A p value, which a table formats as one."""


@dataclass(frozen=True)
class Missing:
    """A cell that the data cannot fill. Its table gives the reason underneath."""

    reason: str


Cell = str | int | float | Estimate | Missing | None


@dataclass(frozen=True)
class Table:
    """A table. On the page an Estimate is one cell with its n; in the CSV it is four, at full precision."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    digits: int = 2
    shown: int | None = None  # print only the first rows; the CSV has them all


@dataclass(frozen=True)
class Figure:
    title: str
    svg: str
    note: str = ""


Block = str | Table | Figure  # a string is a paragraph of plain text


@dataclass(frozen=True)
class Section:
    """A titled part of the report. One with no blocks is left out."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    warnings: Sequence[str]  # at the top of every page, and in every figure and CSV file
    sections: Sequence[Section]


def attempt(
    subject: str,
    make: Callable[_Arguments, Block | Iterable[Block]],
    *args: _Arguments.args,
    **kwargs: _Arguments.kwargs,
) -> list[Block]:
    """Return the blocks that `make` returns or yields. Where the data run out, a sentence ends them."""
    blocks: list[Block] = []
    try:
        made = make(*args, **kwargs)
        for block in [made] if isinstance(made, str | Table | Figure) else made:
            blocks.append(block)
    except InsufficientDataError as error:
        blocks.append(f"{subject}: not reported. {error}")
    return blocks


def cell(
    compute: Callable[_Arguments, _Made], *args: _Arguments.args, **kwargs: _Arguments.kwargs
) -> _Made | Missing:
    """Compute a table's cell, or return Missing with the reason where the data are too few."""
    try:
        return compute(*args, **kwargs)
    except InsufficientDataError as error:
        return Missing(str(error))


def cells(
    count: int,
    compute: Callable[_Arguments, Sequence[Cell]],
    *args: _Arguments.args,
    **kwargs: _Arguments.kwargs,
) -> Sequence[Cell]:
    """Compute `count` cells of a row, which are all Missing where the data are too few."""
    found = cell(compute, *args, **kwargs)
    return [found] * count if isinstance(found, Missing) else found


def plain(value: Cell) -> Cell:
    """Convert a NumPy number to Python's own."""
    return value.item() if isinstance(value, np.generic) else value


def table_csv(table: Table, labels: Sequence[str] = ()) -> str:
    """Format a table as CSV, at full precision.

    A column with estimates becomes four. `labels` are cautions, repeated in every row.
    """
    columns: list[list[Cell]] = []  # each with its heading first
    for at, name in enumerate(table.columns):
        values = [row[at] for row in table.rows]
        columns.append([name, *(value.value if isinstance(value, Estimate) else value for value in values)])
        if any(isinstance(value, Estimate) for value in values):
            for heading, field in _ESTIMATE_PARTS.items():
                parts = (getattr(value, field) if isinstance(value, Estimate) else None for value in values)
                columns.append([f"{name}: {heading}", *parts])
    if labels:
        columns.append(["Caution", *["; ".join(labels)] * len(table.rows)])
    header, *rows = ([_csv_cell(value) for value in row] for row in zip(*columns, strict=True))
    return "".join(format_csv(header, rows))


def _csv_cell(value: Cell) -> str | float | None:
    match value := plain(value):
        case str():
            return value
        case int() | float() if math.isfinite(value):
            return value
    return None


def whole(value: float) -> int | float:
    """Return a whole number as an int, so that it is printed without decimals."""
    return int(value) if value.is_integer() else float(value)


def number(value: float, digits: int = 2) -> str:
    if not math.isfinite(value):
        return BLANK
    text = f"{value:,}" if isinstance(value, int) else f"{value:z,.{digits}f}"
    return text.replace("-", "\N{MINUS SIGN}")


def interval(estimate: Estimate, digits: int = 2) -> str:
    """Format an estimate as "0.42 [0.21, 0.59]"."""
    value, low, high = (number(float(part), digits) for part in estimate[:3])
    return f"{value} [{low}, {high}]"


def in_words(estimate: Estimate, digits: int = 2) -> str:
    """Format an estimate as "0.42, 95% CI [0.21, 0.59], n = 71"."""
    value, limits = interval(estimate, digits).split(" ", 1)
    return f"{value}, 95% CI {limits}, n = {estimate.n:,}"


def p_value(p: float) -> str:
    """Format a p value as "p = .032" or "p < .001"."""
    if p < 0.001:
        return "p < .001"
    return "p > .999" if p > 0.999 else f"p = {number(float(p), 3).lstrip('0')}"


def listed(words: Iterable[str]) -> str:
    *first, last = list(words) or [""]
    return f"{', '.join(first)} and {last}" if first else last
