"""Every sitting's verdict, from the summaries alone. Exports and the console both take theirs from here."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pydantic_core import from_json
from sqlalchemy import Connection, func, select

from facematch.rules.exclusions import LEAST_SHARE_OF_DISPLAYS, Verdict
from facematch.rules.judging import Controls, Override, Record, WavesJudged, judge_waves
from facematch.store.schema import attached_scores, overrides, participants, sittings, summaries
from facematch.studies.participation.summaries import ASKED_IF_ADULT
from facematch.studies.study import PeopleFilter, Source, Study, of_sittings
from facematch.tasks.forms.screening import ADULT_AGE

CLOCK_STEP_S = 1  # Less than this is only the difference between several servers' clocks.
# A clock that was set back has hidden some of the time, so it cannot accuse anyone.
_TOO_FAST = (
    (sittings.c.outcome == "finished")
    & (sittings.c.displays_s > 0)
    & (sittings.c.clock_set_back_s < CLOCK_STEP_S)
    & (sittings.c.ended_at - sittings.c.started_at < LEAST_SHARE_OF_DISPLAYS * sittings.c.displays_s)
)


@dataclass(slots=True)
class Standing(Record):
    """One sitting. `participant` is the code; `scores` has only headlines, attached scores and the rules'."""

    sitting_id: int = 0
    recruiter_id: str | None = None
    outcome: str | None = None
    seen_at: float = 0
    ended_at: float | None = None
    flags: str = ""  # separated by semicolons
    verdict: Verdict = Verdict("pending", ())  # noqa: RUF009
    override_note: str = ""

    @property
    def stage(self) -> str:
        unfinished = "stopped" if self.abandoned or self.withdrawn else "under way"
        return (self.outcome or unfinished).replace("_", " ")


@dataclass(frozen=True)
class Standings:
    rows: list[Standing]  # in order of entry
    attached: list[str]  # the names of scores from elsewhere
    notes: list[str]


def collected_columns(study: Study, wave: int) -> set[str]:
    """The scores that the study itself gives in that wave."""
    names = set()
    for setup in study.version.waves[wave - 1]:
        for column in setup.task.columns():
            names.add(setup.test.column(column.name))
            if column.name == "attention_errors":
                names.add(column.name)
    return names


class Proposal(NamedTuple):
    """Scores that are not attached yet."""

    wave: int
    scores: Mapping[int, Mapping[str, float | None]]  # by the sitting's id


def load_standings(
    connection: Connection, study: Study, source: Source, now: float, proposal: Proposal | None = None
) -> Standings:
    """Judge everyone, as they stand or as they would with the `proposal` attached."""
    return Referee(connection, study, source, now, proposal).judge(study.has(source))


class Referee:
    """Judges a study's people, all at once or a few at a time."""

    def __init__(
        self,
        connection: Connection,
        study: Study,
        source: Source,
        now: float,
        proposal: Proposal | None = None,
    ) -> None:
        self._connection, self._file, self._now = connection, study.file, now
        self._collected = {wave: collected_columns(study, wave) for wave in study.file.wave_numbers}
        named = of_sittings(attached_scores, study.has(source)).with_only_columns(
            sittings.c.wave, attached_scores.c.name
        )
        attached = {(wave, name) for wave, name in connection.execute(named.distinct())}
        self._proposed = []
        if proposal:
            self._proposed = [(key, *score) for key, own in proposal.scores.items() for score in own.items()]
            attached |= {(proposal.wave, name) for _, name, _ in self._proposed}
        self.attached = sorted({name for _, name in attached})
        for wave, name in attached:
            self._collected.get(wave, set()).add(name)

    def controls(self, batches: Iterable[PeopleFilter]) -> Controls:
        """All that one person's verdict takes from the others."""
        everyones: dict[int, Counter[float]] = {wave: Counter() for wave in self._collected}
        for who in batches:
            for wave, totals in self._apply_rules(self._load(who), None).controls.items():
                everyones.setdefault(wave, Counter()).update(totals)
        return everyones

    def judge(self, who: PeopleFilter, controls: Controls | None = None) -> Standings:
        """Without `controls`, these people must be everyone."""
        found = self._load(who)
        judged = self._apply_rules(found, controls)
        for row, verdict, note in zip(found.values(), judged.verdicts, judged.override_notes, strict=True):
            row.verdict, row.override_note = verdict, note
        return Standings(list(found.values()), self.attached, judged.notes)

    def notes(self, controls: Controls) -> list[str]:
        """How the rules stand, which takes nobody's rows once the controls are known."""
        return self._apply_rules({}, controls).notes

    def _apply_rules(self, found: dict[int, Standing], controls: Controls | None) -> WavesJudged:
        file = self._file
        return judge_waves(list(found.values()), file.rules, self._collected, file.exempt_groups, controls)

    def _load(self, who: PeopleFilter) -> dict[int, Standing]:
        found = _summarised(self._connection, who, self._file.rules.idle_before(self._now))
        if self.attached:
            attached = self._connection.execute(of_sittings(attached_scores, who, "name", "value"))
            for sitting_id, name, value in (*attached.all(), *self._proposed):
                row = found[sitting_id]
                row.scores = {
                    **row.scores,
                    name: int(value) if value is not None and value.is_integer() else value,
                }
        rulings = of_sittings(overrides, who, "status", "note").order_by(overrides.c.id)
        for sitting_id, status, note in self._connection.execute(rulings).all():
            found[sitting_id].override = Override(status, note) if status else None
        _disqualify_minors(found.values())
        return found


def _summarised(connection: Connection, who: PeopleFilter, idle_before: float) -> dict[int, Standing]:
    query = (
        select(
            *sittings.c["id", "wave", "outcome", "seen_at", "ended_at", "withdrawn_at", "attention_errors"],
            _TOO_FAST,
            *participants.c["code", "group_name", "recruiter_id"],
            func.coalesce(summaries.c.scores, "{}"),
            func.coalesce(summaries.c.flags, ""),
            sittings.c.device["automated"].as_boolean(),
        )
        .select_from(participants.join(sittings).outerjoin(summaries))
        .where(who)
        .order_by(participants.c.id, sittings.c.wave)
    )
    found = {}
    for row in connection.execute(query).all():
        key, wave, outcome, seen, ended, withdrawn, errors, fast, code, group, person, kept, flags, bot = row
        scores = from_json(kept)
        if errors is not None:
            scores["attention_errors"] = errors
        if bot:
            flags = f"automated;{flags}".rstrip(";")
        state = (
            outcome == "finished",
            outcome is None and seen < idle_before,
            withdrawn is not None,
            bool(fast),
        )
        found[key] = Standing(
            code, scores, wave, group, *state, None, key, person, outcome, seen, ended, flags
        )
    return found


def _disqualify_minors(rows: Iterable[Standing]) -> None:
    """Someone who said they were an adult and then gave a lower age."""
    for row in rows:
        age = row.scores.get("age")
        if isinstance(age, int) and age < ADULT_AGE and ASKED_IF_ADULT in row.scores:
            row.scores = {**row.scores, "eligible": False}
