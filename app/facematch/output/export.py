"""A study's tables, all from one snapshot of the database."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection

from facematch.output.common_columns import caveats
from facematch.output.events import events_sheet
from facematch.output.participants import participants_sheet, recruiter_ids_sheet
from facematch.output.sheets import Sheet, iso_time
from facematch.output.trials import answers_sheet, trials_sheet
from facematch.store.database import Database
from facematch.studies.review.results import Results, load_results
from facematch.studies.study import Source, load_study
from facematch.tasks.contract import Column

_CODEBOOK = [Column(name, "text", "", "") for name in ("file", "column", "type", "unit", "description")]


@dataclass(frozen=True)
class Export:
    connection: Connection
    results: Results
    sheets: list[Sheet]
    notes: list[str]


@contextmanager
def open_export(
    database: Database, name: str, source: Source, recruiter_ids: bool = False
) -> Iterator[Export]:
    now = time.time()
    with database.read() as connection:
        results = load_results(database, connection, load_study(database, connection, name), source, now)
        sheets = [
            participants_sheet(results),
            trials_sheet(connection, results),
            answers_sheet(connection, results),
            events_sheet(connection, results),
        ]
        if recruiter_ids:
            sheets.append(recruiter_ids_sheet(results))
        yield Export(connection, results, [*sheets, codebook(sheets)], _notes(results, now))


def codebook(sheets: list[Sheet]) -> Sheet:
    return Sheet("codebook", _CODEBOOK, [(f"{s.name}.csv", *column) for s in sheets for column in s.columns])


def _notes(results: Results, now: float) -> list[str]:
    study = results.study
    return [
        f"{study.name}, version {study.version.number}: {len(results.rows):,} {results.source} sittings "
        f"at {iso_time(now)}.",
        *caveats(results),
        *([f"{study.refusals:,} declined to consent."] if results.source == "live" else []),
        *results.notes,
    ]
