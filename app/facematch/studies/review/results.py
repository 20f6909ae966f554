"""Each sitting in full: every score, with its standing under the exclusion rules."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from facematch.rules.exclusions import Verdict
from facematch.store.database import AnyRow, Database
from facematch.store.schema import participants, parts, sittings
from facematch.studies.configured_tests import load_configured_test
from facematch.studies.library import ConfiguredTest
from facematch.studies.participation.summaries import ASKED_IF_ADULT
from facematch.studies.review.standings import Referee
from facematch.studies.study import PeopleFilter, Source, Study, of_sittings
from facematch.tasks.contract import Column, Scores

PEOPLE_AT_ONCE = 250


@dataclass
class Result:
    sitting: AnyRow  # with its participant's code, group_name and recruiter_id
    tests: list[ConfiguredTest] = field(default_factory=list)  # in the order given
    scores: Scores = field(default_factory=dict)  # by export column
    verdict: Verdict = field(default=Verdict("pending", ()))
    override_note: str = ""
    flags: str = ""  # separated by semicolons


@dataclass
class Cohort:
    """What holds for all of a study's sittings from one source."""

    study: Study
    source: Source
    setups: list[ConfiguredTest]  # the study's, then any that previews or simulations took before it changed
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


@dataclass
class Results(Cohort):
    rows: list[Result]


class ResultReader(Cohort):
    """Reads a few people at a time, so that memory does not grow with the study."""

    def __init__(
        self, database: Database, connection: Connection, study: Study, source: Source, now: float
    ) -> None:
        self.connection = connection
        ids = select(participants.c.id).where(study.has(source)).order_by(participants.c.id)
        self.people = array("q", connection.scalars(ids))  # in order of entry
        self._referee = Referee(connection, study, source, now)
        self._controls = self._referee.controls(map(participants.c.id.in_, _batches(self.people)))
        self._setups = {setup.hash: setup for setup in study.setups}
        earlier = of_sittings(parts, study.has(source), "setup_hash").where(
            parts.c.setup_hash.not_in(list(self._setups))
        )
        for _, digest in connection.execute(earlier.order_by(parts.c.sitting_id, parts.c.number)):
            self._setups[digest] = load_configured_test(database, connection, digest)
        notes = self._referee.notes(self._controls)
        super().__init__(study, source, list(self._setups.values()), self._referee.attached, notes)

    def read(self, people: Sequence[int] | None = None) -> Iterator[Result]:
        """Everyone's sittings, or those of `people` in their order. A person's come wave by wave."""
        for batch in _batches(self.people if people is None else people):
            places = {person: place for place, person in enumerate(batch)}
            results = self._load(participants.c.id.in_(batch))
            yield from sorted(results, key=lambda r: (places[r.sitting.participant_id], r.sitting.wave))

    def _load(self, who: PeopleFilter) -> list[Result]:
        query = select(sittings, *participants.c["code", "group_name", "recruiter_id"]).join(participants)
        results = {row.id: Result(row) for row in self.connection.execute(query.where(who))}
        taken = of_sittings(parts, who, "setup_hash", "scores").order_by(parts.c.number)
        for sitting_id, digest, scores in self.connection.execute(taken).all():
            setup, result = self._setups[digest], results[sitting_id]
            result.tests.append(setup)
            result.scores.update((setup.test.column(name), value) for name, value in (scores or {}).items())
        for row in self._referee.judge(who, self._controls).rows:
            result = results[row.sitting_id]
            result.scores.update(item for item in row.scores.items() if item[0] != ASKED_IF_ADULT)
            result.verdict, result.override_note, result.flags = row.verdict, row.override_note, row.flags
        return list(results.values())


def _batches(people: Sequence[int]) -> Iterator[list[int]]:
    return (list(people[at : at + PEOPLE_AT_ONCE]) for at in range(0, len(people), PEOPLE_AT_ONCE))


def load_results(
    database: Database, connection: Connection, study: Study, source: Source, now: float
) -> Results:
    reader = ResultReader(database, connection, study, source, now)
    return Results(study, source, reader.setups, reader.attached, reader.notes, list(reader.read()))
