"""All that is known of one person, to answer "it froze"."""

from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from facematch.store.database import AnyRow, Database
from facematch.store.schema import events, participants, parts, trials
from facematch.studies.configured_tests import load_configured_test
from facematch.studies.library import ConfiguredTest
from facematch.studies.participation.progress import responses_from
from facematch.studies.participation.summaries import tally_bins
from facematch.studies.review.search import find_sittings
from facematch.studies.review.standings import Standing, load_standings
from facematch.studies.study import Source, Study
from facematch.tasks.contract import Scores, Tally
from facematch.tasks.matching.staircase import OPENING_BINS, Staircase

SHOWN_REPORTS = 50


@dataclass(frozen=True)
class Part:
    setup: ConfiguredTest
    answered: int
    planned: int
    scores: Scores | None
    path: dict[int, Tally]  # a staircase's bins, in the order taken


@dataclass(frozen=True)
class Visit:
    sitting: AnyRow
    standing: Standing
    parts: list[Part]
    attached: Scores
    reports: list[AnyRow]  # the newest errors and answers set aside


def load_person(database: Database, study: Study, code: str, now: float) -> tuple[Source, list[Visit]]:
    with database.read() as connection:
        theirs = {sitting.id: sitting for sitting in find_sittings(connection, study, code).values()}
        them = participants.c.id == next(iter(theirs.values())).participant_id
        source = connection.execute(select(participants.c.source).where(them)).scalar_one()
        # Everyone is judged, since the CFMT rule depends on the others.
        standings = load_standings(connection, study, source, now)
        return source, [
            Visit(
                theirs[row.sitting_id],
                row,
                _parts(database, connection, theirs[row.sitting_id]),
                {name: row.scores[name] for name in standings.attached if name in row.scores},
                _reports(connection, row.sitting_id),
            )
            for row in standings.rows
            if row.sitting_id in theirs
        ]


def _parts(database: Database, connection: Connection, sitting: AnyRow) -> list[Part]:
    counting = select(trials.c.part, func.count()).where(trials.c.sitting_id == sitting.id)
    counts = dict(connection.execute(counting.group_by(trials.c.part)).all())
    query = select(parts).where(parts.c.sitting_id == sitting.id).order_by(parts.c.number)
    found = []
    for part in connection.execute(query).all():
        setup, planned = (
            load_configured_test(database, connection, part.setup_hash),
            counts.get(part.number, 0),
        )
        answered = planned and min(planned, sitting.answered - part.first_position)
        path = {}
        if answered and isinstance(setup.task, Staircase):
            taken = tally_bins(responses_from(connection, setup, sitting.id, part.first_position, answered))
            path = {n: taken[n] for n in OPENING_BINS if n in taken} | taken
        found.append(Part(setup, answered, planned, part.scores, path))
    return found


def _reports(connection: Connection, sitting_id: int) -> list[AnyRow]:
    query = select(events).where(events.c.sitting_id == sitting_id, events.c.kind != "look")
    return list(connection.execute(query.order_by(events.c.id.desc()).limit(SHOWN_REPORTS)))
