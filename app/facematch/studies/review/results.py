"""Each sitting in full: every score, with its standing under the exclusion rules."""

from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from facematch.store.database import AnyRow, Database
from facematch.store.schema import participants, parts, sittings
from facematch.studies.library import Setup, load_setup
from facematch.studies.review.standings import collected_columns, in_study, load_standings, of_sittings
from facematch.studies.study import Source, Study
from facematch.studies.taking.summaries import ASKED_IF_ADULT
from facematch.tasks.contract import Column, Scores
from facematch.tasks.rules.exclusions import Verdict

__all__ = ["Result", "Results", "collected_columns", "in_study", "load_results"]


@dataclass
class Result:
    sitting: AnyRow  # with its participant's code, group_name and recruiter_id
    tests: list[Setup] = field(default_factory=list)  # in the order given
    scores: Scores = field(default_factory=dict)  # by export column
    verdict: Verdict = field(default=Verdict("pending", ()))
    override_note: str = ""
    flags: str = ""  # separated by semicolons


@dataclass
class Results:
    study: Study
    source: Source
    rows: list[Result]
    setups: list[Setup]  # the study's, then any that previews or simulations took before it changed
    attached: list[str]  # the names of scores from elsewhere
    notes: list[str]

    @property
    def is_demo(self) -> bool:
        return any(setup.task.materials.status == "demo" for setup in self.setups)

    @property
    def score_columns(self) -> list[Column]:
        attached = [Column(name, "number", "", "Attached from elsewhere.") for name in self.attached]
        own = [column for setup in self.setups for column in setup.test.columns(setup.task)]
        by_name: dict[str, Column] = {}
        for column in own + attached:
            by_name.setdefault(column.name, column)
        return list(by_name.values())


def load_results(
    database: Database, connection: Connection, study: Study, source: Source, now: float
) -> Results:
    people = participants.c["code", "group_name", "recruiter_id"]
    query = select(sittings, *people).join(participants).where(in_study(study, source))
    results = {
        row.id: Result(row) for row in connection.execute(query.order_by(participants.c.id, sittings.c.wave))
    }

    setups = {setup.hash: setup for setup in study.setups}
    taken = of_sittings(study, source, parts, "setup_hash", "scores").order_by(
        parts.c.sitting_id, parts.c.number
    )
    for part in connection.execute(taken):
        if part.setup_hash not in setups:
            setups[part.setup_hash] = load_setup(database, connection, part.setup_hash)
        setup, result = setups[part.setup_hash], results[part.sitting_id]
        result.tests.append(setup)
        result.scores.update((setup.test.column(name), value) for name, value in (part.scores or {}).items())

    standings = load_standings(connection, study, source, now)
    for row in standings.rows:
        result = results[row.sitting_id]
        result.scores.update(item for item in row.scores.items() if item[0] != ASKED_IF_ADULT)
        result.verdict, result.override_note, result.flags = row.verdict, row.override_note, row.flags
    rows = list(results.values())
    return Results(study, source, rows, list(setups.values()), standings.attached, standings.notes)
