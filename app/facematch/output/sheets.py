"""A table on its way out, and its spelling as CSV."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from itertools import islice
from types import SimpleNamespace
from typing import Any

from facematch.tasks.contract import Column, Value

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")
_TWO_DIGITS, _THREE_DIGITS = ([f"{n:0{width}}" for n in range(10**width)] for width in (2, 3))
_ROWS_AT_ONCE = 2000
_csv_line = csv.writer(SimpleNamespace(write=str)).writerow


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: Sequence[Column]
    rows: Iterable[Sequence[Value]]


def iso_time(seconds: float) -> str:
    """From ready pieces, since `isoformat` is slow enough to show in an export's time."""
    ms = 1000 * int(seconds) + round(seconds % 1 * 1e6) // 1000  # rounded as `datetime` does
    return f"{_iso_minute(ms // 60_000)}:{_TWO_DIGITS[ms // 1000 % 60]}.{_THREE_DIGITS[ms % 1000]}Z"


@lru_cache(1024)
def _iso_minute(minutes: int) -> str:
    return f"{datetime.fromtimestamp(60 * minutes, UTC):%Y-%m-%dT%H:%M}"


def escape_formula(text: str) -> str:
    """Text that no spreadsheet will run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _cell(value: float | str) -> str:
    if not isinstance(value, str):
        return str(value)
    return value and _csv_line([escape_formula(value)]).removesuffix("\r\n")


_SPELLINGS: dict[str, Callable[[Any], str]] = {
    "time": iso_time,
    "boolean": {True: "true", False: "false"}.__getitem__,
}


def csv_chunks(sheet: Sheet) -> Iterator[str]:
    """Most columns hold few distinct values. Spelling each once is quicker than `csv.writer` is on rows."""
    spellings = [_SPELLINGS.get(column.type, _cell) for column in sheet.columns]
    rows = iter(sheet.rows)
    yield ",".join(_cell(column.name) for column in sheet.columns) + "\r\n"
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        columns = map(_format_column, zip(*batch, strict=True), spellings)
        yield "\r\n".join(map(",".join, zip(*columns, strict=True))) + "\r\n"


def _format_column(values: Sequence[Value], spell: Callable[[Any], str]) -> Iterable[str]:
    distinct = set(values) - {None}
    cells = dict(zip(distinct, map(spell, distinct), strict=True))
    cells[None] = ""
    return map(cells.__getitem__, values)
