"""The console's search among a study's participants."""

from dataclasses import dataclass

from facematch.store.database import AnyRow, Database
from facematch.studies.review.finding import match_sittings
from facematch.studies.review.standings import Standing, load_standings
from facematch.studies.study import Source, Study


@dataclass(frozen=True)
class Search:
    """Whatever is left empty matches everyone."""

    words: str = ""  # part of a participant code or recruiter's id
    status: str = ""
    reason: str = ""
    flagged: bool = False

    def matches(self, row: Standing) -> bool:
        return (
            (self.words.upper() in row.participant or self.words.lower() in (row.recruiter_id or ""))
            and (not self.status or row.verdict.status == self.status)
            and (not self.reason or self.reason in row.verdict.reasons)
            and (not self.flagged or bool(row.flags))
        )


def search_wave(
    database: Database, study: Study, source: Source, wave: int, search: Search, now: float
) -> list[Standing]:
    """Newest first."""
    with database.read() as connection:
        rows = load_standings(connection, study, source, now).rows
    return [row for row in reversed(rows) if row.wave == wave and search.matches(row)]


def sittings_of(database: Database, study: Study, person: str) -> list[AnyRow]:
    """Of the person with exactly this code or id, if there is one."""
    with database.read() as connection:
        return list(match_sittings(connection, study, person).values())
