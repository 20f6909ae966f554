"""Read Prolific's export of a study's submissions, in its current layout or that of 2021."""

import re
from pathlib import Path
from typing import NamedTuple

from facematch.errors import UserError
from facematch.studies.recruiters import normal_id
from facematch.tables.cells import CellError, identifier, quoted
from facematch.tables.reader import Columns, Row, read_table

AWAITING_REVIEW = "awaiting review"
HANDED_IN = (AWAITING_REVIEW, "approved", "partially approved")
STATUSES = ("active", *HANDED_IN, "rejected", "returned", "timed out", "screened out", "reserved", "unknown")
_CODE_COLUMNS = ("Completion code", "entered_code")
_ID_COLUMNS = ("Submission id", "session_id")


class Submission(NamedTuple):
    id: str  # empty if the file has none
    person: str
    status: str
    code: str  # as it was entered


def read_submissions(path: Path) -> list[Submission]:
    table = read_table(path, _is_header, expected="Prolific's Participant id, Status and Completion code")
    code_column = next(name for name in _CODE_COLUMNS if name in table.columns)
    id_column = next((name for name in _ID_COLUMNS if name in table.columns), _ID_COLUMNS[0])
    found: dict[tuple[object, ...], tuple[Submission, Row]] = {}
    for row in table:
        submission = Submission(
            (row.parse(id_column, identifier) or "").lower(),
            row.parse("Participant id", _person),
            row.parse("Status", _status),
            row[code_column],
        )
        key = (submission.id, submission.person) if submission.id else submission
        earlier, earlier_row = found.setdefault(key, (submission, row))
        if earlier != submission:
            raise UserError(
                f"{row.where}: row {earlier_row.number} has the same submission with another status or code; "
                "use Prolific's newest export alone"
            )
    return [submission for submission, _ in found.values()]


def _is_header(columns: Columns) -> bool:
    return "Participant id" in columns and "Status" in columns and any(c in columns for c in _CODE_COLUMNS)


def _person(text: str) -> str:
    if not (person := identifier(text)):
        raise CellError("the id is missing")
    return normal_id(person)


def normal_status(text: str) -> str:
    return re.sub(r"[\s_-]+", " ", text.lower())


def _status(text: str) -> str:
    if (status := normal_status(text)) not in STATUSES:
        raise CellError(f"{quoted(text)} is not one of Prolific's statuses: {', '.join(STATUSES)}")
    return status
