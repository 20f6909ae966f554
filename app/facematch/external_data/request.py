"""What a user asks of a file of answers, which of its rows are data, and what comes back."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Literal, NamedTuple

from facematch.catalogue import Test
from facematch.errors import UserError
from facematch.external_data.people import ID_COLUMNS, Person
from facematch.phrases import some
from facematch.tables import cells
from facematch.tables.reader import Columns, Row, Table, column_key
from facematch.tasks.contract import Column, Value
from facematch.tasks.items import Binning, Materials


def is_qualtrics(columns: Columns) -> bool:
    return "ResponseId" in columns or "StartDate" in columns


def data_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """Yield the rows without Qualtrics's further header rows or Gorilla's last line."""
    rest = iter(rows)
    opening = list(islice(rest, 2))
    headers = max((count for count, row in enumerate(opening, 1) if _is_further_header(row)), default=0)
    return (row for row in chain(opening[headers:], rest) if "END OF FILE" not in row.cells)


def _is_further_header(row: Row) -> bool:
    # Qualtrics's workbooks have the row of question texts but no ImportId row.
    is_texts = row["ResponseId"].casefold() == "response id" or row["StartDate"] == "Start Date"
    return is_texts or any(cell.startswith('{"ImportId"') for cell in row.cells)


class Outcome(NamedTuple):
    """The table that `facematch score` prints, and its notes for the user."""

    columns: list[Column]
    rows: list[tuple[Value, ...]]
    notes: list[str]


def outcome(columns: Sequence[Column], values: Mapping[Person, Sequence[Value]], notes: list[str]) -> Outcome:
    """Put each person's id before their values, and the wave too where there are several."""
    who = [Column("participant", "text", "", "The id in the file.")]
    if len({wave for _, wave in values}) > 1:
        who.append(Column("wave", "integer", "", "The session, from 1."))
    width = len(who)
    return Outcome([*who, *columns], [(*person[:width], *row) for person, row in values.items()], notes)


@dataclass(frozen=True)
class Request:
    """A file to score, with what the user says about it."""

    test: Test
    path: Path
    items: str | None = None
    id_column: str | None = None
    answers: Sequence[str] = ()  # what the file holds for each answer, in the test's own order
    task_name: str | None = None  # which of a file's tasks to read
    binning: Binning | None = None
    slider_min: Literal[0, 1] | None = None
    materials: Materials | None = None  # for a test whose key is in them
    notes: list[str] = field(default_factory=list)  # on how the file was read, added along the way

    def has_id_column(self, columns: Columns) -> bool:
        """Tell whether a row names the column of ids that the user gave, or else a usual one."""
        return bool(columns.first_of([self.id_column] if self.id_column else ID_COLUMNS))

    def rows(self, table: Table) -> Iterator[Row]:
        """Yield the data rows that belong to this test, in a file that may hold several."""
        column = "Task Name" if self.task_name and "test" not in table.columns else "test"
        if self.task_name:
            table.require(column)
        place, wanted = table.index(column), self.task_name or self.test.name
        others: dict[str, None] = {}
        found = False
        for row in data_rows(table):
            if place is None or column_key(row.cells[place]) == column_key(wanted):
                found = True
                yield row
            else:
                others[row.cells[place]] = None
        if not found and others:
            raise UserError(
                f"{table.name} has no rows for {wanted}; its column {column} holds {some(list(others))}. "
                "--task names the one to score"
            )
        if not found:
            raise UserError(f"{table.name} has no rows under its header")


def without_total(scores: Mapping[Person, Sequence[Value]], lack: str) -> list[str]:
    """Return a note naming the people whose first score is blank, if there are any."""
    blank = [name for (name, _), values in scores.items() if values[0] is None]
    return (
        [f"No total for {len(blank):,} of {len(scores):,}, who lack {lack}: {some(blank)}."] if blank else []
    )


def spelling(text: str) -> str:
    """Return one form for all the ways of typing an answer: its case, spacing, accents or digits."""
    with suppress(cells.CellError):
        if (number := cells.integer(text)) is not None:
            return str(number)
    return " ".join(unicodedata.normalize("NFC", text).casefold().replace("_", " ").split())


def declared_answers(answers: Sequence[str], meanings: Sequence[str]) -> dict[str, int]:
    """Return the code, from 1, of each of the user's spellings."""
    codes = {spelling(text.strip()): code for code, text in enumerate(answers, 1) if text.strip()}
    if not len(codes) == len(answers) == len(meanings):
        raise UserError(
            f"--answers needs {len(meanings)} different values, for {', '.join(meanings)} in that order"
        )
    return codes


def score_file(request: Request) -> Outcome:
    """Score one test from a file, by the test's own reader."""
    test = request.test
    if not test.score_file:
        raise UserError(f"{test.name} has no scores that can be worked out from a file alone.")
    if request.items and not (test.task.asks_questions and test.task.format):
        raise UserError(f"--items names a questionnaire's items, and {test.name} is not one.")
    return test.score_file(request)
