"""Every study at a glance."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import func, select

from facematch.store.database import Database
from facematch.store.schema import participants, sittings
from facematch.studies.study import Source, Study, all_studies


@dataclass(frozen=True)
class Summary:
    study: Study
    entered: int  # live sittings
    finished: int
    simulated: int


def list_studies(database: Database) -> list[Summary]:
    keys = (participants.c.study_id, participants.c.source, sittings.c.outcome)
    entered: Counter[tuple[int, str]] = Counter()
    finished: Counter[tuple[int, str]] = Counter()
    with database.read() as connection:
        query = select(*keys, func.count()).join_from(sittings, participants).group_by(*keys)
        for study_id, source, outcome, count in connection.execute(query):
            entered[study_id, source] += count
            finished[study_id, source] += count * (outcome == "finished")
        return [
            Summary(
                study, entered[study.id, "live"], finished[study.id, "live"], entered[study.id, "simulated"]
            )
            for study in all_studies(database, connection)
        ]


def count_sittings(database: Database, study: Study) -> dict[Source, int]:
    query = select(participants.c.source, func.count()).join_from(sittings, participants)
    with database.read() as connection:
        rows = connection.execute(
            query.where(participants.c.study_id == study.id).group_by(participants.c.source)
        )
        return {row[0]: row[1] for row in rows}
