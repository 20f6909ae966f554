"""A study's tables, all from one snapshot of the database."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import func, select

from facematch.output.events import events_sheet
from facematch.output.participants import participants_sheet, recruiter_ids_sheet
from facematch.output.sheets import Sheet, iso_time
from facematch.output.trials import answers_sheet, trials_sheet
from facematch.store.database import Database
from facematch.store.schema import participants, sittings
from facematch.studies.loading import load_study
from facematch.studies.review.statuses import Results
from facematch.studies.study import Source
from facematch.tasks.contract import Column

_CODEBOOK = [Column(name, "text", "", "") for name in ("file", "column", "type", "unit", "description")]


@dataclass(frozen=True)
class Export:
    results: Results
    sheets: list[Sheet]
    notes: list[str]


@contextmanager
def open_export(
    database: Database, name: str, source: Source, recruiter_ids: bool = False
) -> Iterator[Export]:
    now = time.time()
    with database.read() as connection:
        results = Results(database, connection, load_study(database, connection, name), source, now)
        sheets = [
            participants_sheet(results, results.read()),
            trials_sheet(results, results.read()),
            answers_sheet(results, results.read()),
            events_sheet(results),
        ]
        if recruiter_ids:
            sheets.append(recruiter_ids_sheet(results))
        yield Export(results, [*sheets, codebook(sheets)], _notes(results, now))


def codebook(sheets: list[Sheet]) -> Sheet:
    return Sheet("codebook", _CODEBOOK, [(f"{s.name}.csv", *column) for s in sheets for column in s.columns])


def _notes(results: Results, now: float) -> list[str]:
    study = results.study
    counting = select(func.count()).select_from(sittings.join(participants)).where(study.has(results.source))
    count = results.connection.scalar(counting)
    return [
        f"{study.name}, version {study.version.number}: {count:,} {results.source} sittings "
        f"at {iso_time(now)}.",
        *results.caveats,
        *([f"{study.refusals:,} declined to consent."] if results.source == "live" else []),
        *results.notes,
    ]
