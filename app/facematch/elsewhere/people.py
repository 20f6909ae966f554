"""Which rows of a file are data, and whose they are."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from facematch.errors import UserError
from facematch.materials import cells
from facematch.materials.tables import Columns, Row, Table

# In order of preference. Gorilla's public id reads BLIND unless the export was unblinded.
ID_COLUMNS = (
    "participant",
    "participant id",
    "Participant Private ID",
    "PROLIFIC_PID",
    "prolific id",
    "subject",
    "subject id",
    "subj",
    "ppt",
    "pid",
    "id",
    "sona id",
    "worker id",
    "Participant Public ID",
    "ResponseId",
)

# pandas writes Gorilla's ids so, since the END OF FILE line leaves a gap in their column.
_FLOATED_ID = re.compile(r"([1-9]\d{3,14})\.0")

Person = tuple[str, int]  # an id and a wave


def first_of(columns: Columns, names: Iterable[str]) -> str | None:
    """The first of these names to be a column, as the file spells it."""
    return next((columns.names[columns.places(name)[0]] for name in names if name in columns), None)


def some(names: Sequence[object], most: int = 8) -> str:
    """A list short enough for a message."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest


def is_qualtrics(columns: Columns) -> bool:
    return "ResponseId" in columns or "StartDate" in columns


def data_rows(table: Table, rows: Iterator[Row] | None = None) -> Iterator[Row]:
    """The rows without Qualtrics's further header rows or Gorilla's last line."""
    rows = rows or table.rows()
    opening = list(islice(rows, 2))
    for at, row in reversed(list(enumerate(opening))):
        # Qualtrics's workbooks have the row of question texts but no ImportId row.
        is_texts = row["ResponseId"].casefold() == "response id" or row["StartDate"] == "Start Date"
        if is_texts or any(cell.startswith('{"ImportId"') for cell in row.cells):
            del opening[: at + 1]
            break
    for part in (opening, rows):
        for row in part:
            if "END OF FILE" not in row.cells:
                yield row


class People:
    """Reads each row's id and wave. Without an id column, rows are numbered from 1."""

    def __init__(self, table: Table, id_column: str | None, *, required: bool = False) -> None:
        self.table = table
        if id_column:
            table.require(id_column)
        self.column = id_column or first_of(table.columns, ID_COLUMNS)
        if required and not self.column:
            raise UserError(
                f"{table.name}, row {table.header_row}: no column is named participant or id; "
                "name the column of ids with --id"
            )
        self._id = table.index(self.column) if self.column else None
        self._wave = table.index("wave")
        self._known: dict[tuple[str, str], Person] = {}
        self._rows: dict[Person, int] = {}

    @property
    def note(self) -> str:
        if self.column:
            return f"Ids are from the column {self.column}."
        return "There is no id column, so participant counts the rows that hold data. --id names one."

    def of(self, row: Row) -> Person:
        """For files with many rows to a person."""
        assert self._id is not None
        texts = row.cells[self._id], "" if self._wave is None else row.cells[self._wave]
        if texts not in self._known:
            self._known[texts] = self._read(row)
        return self._known[texts]

    def once(self, row: Row) -> Person:
        """For files with one row to a person."""
        person = self._read(row)
        if (first := self._rows.setdefault(person, row.number)) != row.number:
            raise UserError(
                f"{row.where}: the id {cells.quoted(person[0])} in column {self.column} is also in row "
                f"{first}; keep one row for each person, or name another column with --id"
            )
        return person

    def _read(self, row: Row) -> Person:
        name = row.parse(self.column, _present_id) if self.column else str(len(self._rows) + 1)
        return name, 1 if self._wave is None else row.parse("wave", _wave)


def _present_id(text: str) -> str:
    if (name := cells.identifier(text)) is None:
        raise cells.CellError(
            "the id is missing; fill it in, delete the row or name another column with --id"
        )
    return match[1] if (match := _FLOATED_ID.fullmatch(name)) else name


def _wave(text: str) -> int:
    wave = cells.integer(text)
    if wave is None or wave < 1:
        raise cells.CellError(f"{cells.quoted(text)} is not a wave; waves are numbered from 1")
    return wave
