"""The one table reader: CSV, TSV, XLSX, XLS and ODS, as rows of text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from facematch.errors import UserError
from facematch.phrases import some
from facematch.tables import delimited, workbooks
from facematch.tables.cells import AmbiguousNumberError, CellError, is_spreadsheet_error, number_marks, quoted

T = TypeVar("T")
Marks = defaultdict[int | None, set[str]]  # by the place of a column

MAX_FILE_BYTES = 2_000_000_000
MAX_ROWS, MAX_COLUMNS = 20_000_000, 20_000
HEADER_SEARCH_ROWS = 50
NUMBER_SEARCH_ROWS = 5000  # that are looked through to see how the table writes numbers
_MOST_PROBLEMS = 5000
_LONGEST_NAME = 2000  # Names that differ only after this many characters count as one.

_SPACING = re.compile(r"[\s_.\-\ufeff\u200b]+")
_NEEDLESS_GAP = re.compile(r"(?<!\d)_|_(?!\d)")


class NoHeaderError(UserError):
    """A file that can be read, but is not the table that was asked for."""


def column_key(name: str) -> str:
    """Return a name without case or spacing. A gap between digits stays, since Q1_11 is not Q11_1."""
    return _column_key(name[:_LONGEST_NAME])


@lru_cache(maxsize=8192)
def _column_key(name: str) -> str:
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

    def keys(self) -> Set[str]:
        return self._places.keys()

    def places(self, name: str) -> list[int]:
        return self._places.get(column_key(name), [])

    def first_of(self, names: Iterable[str]) -> str:
        """Return the first of these names to be a column, as the file spells it; empty if none is."""
        return next((self.names[self.places(name)[0]] for name in names if name in self), "")


class Grid(NamedTuple):
    """One way to see a file as records: a sheet of a workbook, or a text file split at a separator."""

    records: Callable[[], Iterator[list[str]]]
    separator: str = ""
    sheet: str = ""


class Table:
    """The rows under a header. They are read from the file each time that they are asked for."""

    def __init__(
        self, name: str, columns: Columns, header_row: int, grid: Grid, notes: Sequence[str] = ()
    ) -> None:
        self.name = name
        self.columns = columns
        self.header_row = header_row
        self.notes = list(notes)  # on how the file was read
        self.grid = grid
        self._indexes: dict[str, int | None] = {}

    def index(self, column: str) -> int | None:
        """Return the column's place in `Row.cells`. A repeated name is an error only if it is asked for."""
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

    def rows(self, problems: list[str] | None = None) -> Iterator["Row"]:
        """Yield each row with content. One with surplus cells raises, or is added to `problems` instead."""
        header = self.columns.names
        width = len(header)
        for number, record in enumerate(self._records(), self.header_row + 1):
            if number > MAX_ROWS:
                raise UserError(f"{self.name} has more than {MAX_ROWS:,} rows; split it")
            cells = list(map(str.strip, record))
            if not any(cells) or cells == header:  # joined files repeat their header
                continue
            if len(cells) != width:
                if any(cells[width:]):
                    problem = (
                        f"{self.name}, row {number}: {len(cells)} cells under {width} column names; "
                        "put quotes around any value that holds the separator"
                    )
                    if problems is None or len(problems) >= _MOST_PROBLEMS:
                        raise UserError(problem)
                    problems.append(problem)
                    continue
                cells = cells[:width] + [""] * (width - len(cells))
            yield Row(self, number, cells)

    def _records(self) -> Iterator[list[str]]:
        return islice(self.grid.records(), self.header_row, None)

    def settle(self, column: str, number: AmbiguousNumberError) -> str:
        """Return the number as its column shows that it is meant, or else its file.

        Raises it where neither does.
        """
        decimals, thousands = self._number_marks
        place, mark = self.index(column), number.mark
        if mark in thousands[place]:
            if mark not in decimals[place]:
                return number.as_grouped
        elif decimals[place]:
            if mark in decimals[place]:
                return number.as_decimal
        elif mark != self.grid.separator and mark == self._decimal_mark:
            return number.as_decimal
        raise number

    @cached_property
    def _number_marks(self) -> tuple[Marks, Marks]:
        """The decimal marks and the thousands separators that each column's first rows show beyond doubt."""
        decimals: Marks = defaultdict(set)
        thousands: Marks = defaultdict(set)
        for record in islice(self._records(), NUMBER_SEARCH_ROWS):
            for place, text in enumerate(record[: len(self.columns.names)]):
                if "." in text or "," in text:
                    decimal, separator = number_marks(text.strip())
                    decimals[place].update(decimal)
                    thousands[place].update(separator)
        return decimals, thousands

    @cached_property
    def _decimal_mark(self) -> str:
        """The only one that a text file shows, else the usual one beside its separator."""
        shown = set().union(*self._number_marks[0].values())
        if len(shown) == 1 and self.grid.separator:
            return shown.pop()
        return "," if self.grid.separator == ";" else "."


@dataclass(slots=True)
class Row:
    table: Table
    number: int  # as a spreadsheet shows it
    cells: list[str]  # trimmed, one for each column

    @property
    def where(self) -> str:
        return f"{self.table.name}, row {self.number}"

    def __getitem__(self, column: str) -> str:
        """Return the cell's text; empty if the table has no such column."""
        index = self.table.index(column)
        text = "" if index is None else self.cells[index]
        if text.startswith(("#", "Err:")) and is_spreadsheet_error(text):
            raise CellError(
                f"{self.where}, column {column}: {text} is a spreadsheet's error; "
                "put the right value there, or empty the cell"
            )
        return text

    def parse(self, column: str, parser: Callable[[str], T]) -> T:
        text = self[column]
        try:
            try:
                return parser(text)
            except AmbiguousNumberError as number:
                return parser(self.table.settle(column, number))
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
    wanted = () if callable(header) else header
    nearest = Columns([])
    tables: list[Table] = []
    unreadable: UserError | None = None
    grids, notes = _grids(path, name)
    for grid in grids:
        try:
            for number, record in enumerate(islice(grid.records(), HEADER_SEARCH_ROWS), 1):
                if any(record[MAX_COLUMNS:]):
                    raise UserError(f"{name}, row {number}: there are more than {MAX_COLUMNS:,} columns")
                columns = Columns(record[:MAX_COLUMNS])
                if header(columns) if callable(header) else all(column in columns for column in header):
                    tables.append(Table(name, columns, number, grid, notes))
                    break
                nearest = max(nearest, columns, key=partial(_nearness, wanted))
        except UserError as error:  # perhaps only because this is the wrong separator
            unreadable = unreadable or error
        if tables and grid.separator:
            break
    if not tables:
        raise unreadable or NoHeaderError(_no_header(name, nearest, wanted, expected))
    return _first_sheet(tables)


def read_headerless(path: Path, names: Sequence[str], separator: str, name: str) -> Table:
    """Open a UTF-8 text table that has these columns and no header."""
    records = partial(delimited.read_records, path, name, "utf_8", separator)
    return Table(name, Columns(names), 0, Grid(records, separator))


def _first_sheet(tables: list[Table]) -> Table:
    """Return the first of these sheets. Raises if another goes on with its rows, which would be lost."""
    first, *others = [table for table in tables if len(tables) == 1 or any(table.rows([]))] or tables[:1]
    for other in others:
        if other.columns.keys() == first.columns.keys():
            raise UserError(
                f"{first.name}: the sheets {quoted(first.grid.sheet)} and {quoted(other.grid.sheet)} have "
                "the same header; put all the rows on one sheet, or delete or hide the other"
            )
    if others:
        unread = some([quoted(other.grid.sheet) for other in others])
        first.notes.append(f"{first.name}: the sheet {quoted(first.grid.sheet)} was read, and not {unread}.")
    return first


def _grids(path: Path, name: str) -> tuple[list[Grid], list[str]]:
    """Return the ways to read the file, with notes on what they assume."""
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
        return [
            Grid(records, sheet=sheet) for sheet, records in workbooks.read_sheets(path, name).items()
        ], []
    # Only the encoding's name is kept, so that the rows can stream from the file.
    text = delimited.decode(path, name)
    grids = [
        Grid(partial(delimited.read_records, path, name, text.encoding, separator), separator)
        for separator in delimited.possible_separators(str(text))
    ]
    return grids, delimited.encoding_notes(text, name)


def _nearness(wanted: Sequence[str], row: Columns) -> tuple[bool, int, int]:
    return any(row.names), sum(column in row for column in wanted), len(row.names)


def _no_header(name: str, nearest: Columns, wanted: Sequence[str], expected: str) -> str:
    if not any(nearest.names):
        return f"{name} is empty"
    if "\0" in "".join(nearest.names):  # Quoting a binary file's row would tell the user nothing.
        return f"{name} is not a table that facematch reads; save it as CSV UTF-8 or XLSX"
    missing = ", ".join(column for column in wanted if column not in nearest)
    lacking = expected or (f"a column named {missing}" if missing else "the expected columns")
    return f"{name} has no header with {lacking}; the nearest row reads {quoted(', '.join(nearest.names))}"
