"""The one table reader: CSV, TSV, XLSX, XLS and ODS, as rows of text."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TypeVar

from facematch.errors import UserError
from facematch.materials import delimited, workbooks
from facematch.materials.cells import CellError, quoted
from facematch.materials.decoding import WESTERN

T = TypeVar("T")

MAX_FILE_BYTES = 2_000_000_000
HEADER_SEARCH_ROWS = 50

_SPACING = re.compile(r"[\s_.\-\ufeff\u200b]+")
_NEEDLESS_GAP = re.compile(r"(?<!\d)_|_(?!\d)")


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """A name without case or spacing. A gap between digits stays, since Q1_11 is not Q11_1."""
    return _NEEDLESS_GAP.sub("", _SPACING.sub("_", unicodedata.normalize("NFKC", name).casefold()))


class Columns:
    """A header row. `"Zone Type" in columns` ignores case, spacing and underscores."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = [name.strip() for name in names]
        self._places: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            if key := column_key(name):
                self._places.setdefault(key, []).append(place)

    def __contains__(self, name: str) -> bool:
        return column_key(name) in self._places

    def places(self, name: str) -> list[int]:
        return self._places.get(column_key(name), [])

    def first_of(self, names: Iterable[str]) -> str:
        """The first of these names to be a column, as the file spells it; empty if none is."""
        return next((self.names[self.places(name)[0]] for name in names if name in self), "")


class Table:
    """The rows under a header. They are read as they are asked for, once."""

    def __init__(
        self,
        name: str,
        columns: Columns,
        header_row: int,
        records: Iterator[list[str]],
        notes: Sequence[str] = (),
    ) -> None:
        self.name = name
        self.columns = columns
        self.header_row = header_row
        self.notes = notes  # on how the file was read
        self._records = records
        self._indexes: dict[str, int | None] = {}

    def index(self, column: str) -> int | None:
        """The column's place in `Row.cells`. A repeated name is an error only if it is asked for."""
        if column not in self._indexes:  # asked for every cell that is read
            places = self.columns.places(column)
            if len(places) > 1:
                raise UserError(
                    f"{self.name}, row {self.header_row}: {len(places)} columns are named {column}; keep one"
                )
            self._indexes[column] = places[0] if places else None
        return self._indexes[column]

    def require(self, *columns: str) -> None:
        missing = [column for column in columns if self.index(column) is None]
        if missing:
            raise UserError(f"{self.name}, row {self.header_row}: no column named {', '.join(missing)}")

    def __iter__(self) -> Iterator["Row"]:
        return self.rows()

    def rows(
        self, problems: list[str] | None = None, skip: tuple[str, Collection[str]] = ("", ())
    ) -> Iterator["Row"]:
        """Each row with content. One with surplus cells raises, or is skipped and added to `problems`.

        `skip` is a column and values in it whose rows are of no use; passing them over early saves time.
        """
        marker, useless = self.index(skip[0]), skip[1]
        header = self.columns.names
        width = len(header)
        for number, record in enumerate(self._records, self.header_row + 1):
            if marker is not None and len(record) == width and record[marker] in useless:
                continue
            cells = list(map(str.strip, record))
            if not any(cells) or cells == header:  # joined files repeat their header
                continue
            if len(cells) != width:
                if any(cells[width:]):
                    problem = (
                        f"{self.name}, row {number}: {len(cells)} cells under {width} column names; "
                        "put quotes around any value that holds the separator"
                    )
                    if problems is None:
                        raise UserError(problem)
                    problems.append(problem)
                    continue
                cells = cells[:width] + [""] * (width - len(cells))
            yield Row(self, number, cells)


@dataclass(slots=True)
class Row:
    table: Table
    number: int  # as a spreadsheet shows it
    cells: list[str]  # trimmed, one for each column

    @property
    def where(self) -> str:
        return f"{self.table.name}, row {self.number}"

    def __getitem__(self, column: str) -> str:
        """The cell's text; empty if the table has no such column."""
        index = self.table.index(column)
        return "" if index is None else self.cells[index]

    def parse(self, column: str, parser: Callable[[str], T]) -> T:
        try:
            return parser(self[column])
        except CellError as error:
            raise CellError(f"{self.where}, column {column}: {error}") from None


def read_table(
    path: Path,
    header: Sequence[str] | Callable[[Columns], bool],
    *,
    expected: str = "",
    name: str | None = None,
) -> Table:
    """Open the table whose header is the first row to have the columns `header`, or to satisfy it.

    `expected` describes a predicate's header in the message for a file without one; `name` stands for the
    file in all messages.
    """
    name = name or path.name
    seen: list[Columns] = []
    unreadable: UserError | None = None
    readings, notes = _readings(path, name)
    for records in readings:
        try:
            for number, record in enumerate(islice(records, HEADER_SEARCH_ROWS), 1):
                columns = Columns(record)
                if header(columns) if callable(header) else all(column in columns for column in header):
                    return Table(name, columns, number, records, notes)
                seen.append(columns)
        except UserError as error:  # perhaps only because this is the wrong separator
            unreadable = unreadable or error
    if unreadable:
        raise unreadable
    raise UserError(_no_header(name, seen, () if callable(header) else header, expected))


def _readings(path: Path, name: str) -> tuple[Iterator[Iterator[list[str]]], list[str]]:
    try:
        if not path.is_file():
            raise UserError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"{name} is larger than {MAX_FILE_BYTES // 10**9} GB; split it")
        with path.open("rb") as file:
            is_workbook = file.read(4) in workbooks.SIGNATURES
    except OSError as error:
        raise UserError(f"{name} cannot be opened: {error.strerror}") from None
    if is_workbook:
        return workbooks.readings(path, name), []
    encoding = delimited.encoding_of(path, name)
    assumed = (
        f"{name} is not UTF-8, so its accents were read as Western European. "
        "If they are not, save it as CSV UTF-8."
    )
    return delimited.readings(path, name, encoding), [assumed] if encoding == WESTERN else []


def _no_header(name: str, seen: list[Columns], wanted: Sequence[str], expected: str) -> str:
    filled = [columns for columns in seen if any(columns.names)]
    if not filled:
        return f"{name} is empty"
    nearest = max(filled, key=lambda row: (sum(column in row for column in wanted), len(row.names)))
    missing = ", ".join(column for column in wanted if column not in nearest)
    lacking = expected or (f"a column named {missing}" if missing else "the expected columns")
    return f"{name} has no header with {lacking}; the nearest row reads {quoted(', '.join(nearest.names))}"
