"""Every sitting's verdict, from the summaries alone. Exports and the console both take theirs from here."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json
from sqlalchemy import ColumnElement, Connection, Select, Table, func, select

from facematch.store.database import AnyRow
from facematch.store.schema import attached_scores, overrides, participants, sittings, summaries
from facematch.studies.study import Source, Study
from facematch.studies.taking.summaries import ASKED_IF_ADULT
from facematch.tasks.forms.screening import ADULT_AGE
from facematch.tasks.rules.exclusions import Verdict
from facematch.tasks.rules.judging import Record, judge_waves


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
        return (self.outcome or ("stopped" if self.abandoned else "under way")).replace("_", " ")


@dataclass(frozen=True)
class Standings:
    rows: list[Standing]  # in order of entry
    attached: list[str]  # the names of scores from elsewhere
    notes: list[str]


def in_study(study: Study, source: Source) -> ColumnElement[bool]:
    return (participants.c.study_id == study.id) & (participants.c.source == source)


def of_sittings(study: Study, source: Source, table: Table, *names: str) -> Select[*tuple[Any, ...]]:
    joined = table.join(sittings).join(participants)
    return select(*table.c[("sitting_id", *names)]).select_from(joined).where(in_study(study, source))


def collected_columns(study: Study, wave: int) -> set[str]:
    """The scores that the study itself gives in that wave."""
    names = set()
    for setup in study.version.waves[wave - 1]:
        for column in setup.task.columns():
            names.add(setup.test.column(column.name))
            if column.name == "attention_errors":
                names.add(column.name)
    return names


def load_standings(connection: Connection, study: Study, source: Source, now: float) -> Standings:
    found = _load(connection, study, source, study.file.rules.idle_before(now))
    attached: dict[int, set[str]] = defaultdict(set)
    query = of_sittings(study, source, attached_scores, "name", "value")
    for sitting_id, name, value in connection.execute(query).all():
        row = found[sitting_id]
        row.scores = {**row.scores, name: int(value) if value is not None and value.is_integer() else value}
        attached[row.wave].add(name)

    rows = list(found.values())
    _disqualify_minors(rows)
    collected = {wave: collected_columns(study, wave) | attached[wave] for wave in study.file.wave_numbers}
    judgement = judge_waves(rows, study.file.rules, collected, study.file.exempt_groups)
    for row, verdict in zip(rows, judgement.verdicts, strict=True):
        row.verdict = verdict

    # Rulings are few, so they are read first and matched here.
    rulings = connection.execute(select(overrides).order_by(overrides.c.id))
    for ruling in {ruling.sitting_id: ruling for ruling in rulings if ruling.sitting_id in found}.values():
        _overrule(found[ruling.sitting_id], ruling)
    return Standings(rows, sorted(set().union(*attached.values())), judgement.notes)


def _load(connection: Connection, study: Study, source: Source, idle_before: float) -> dict[int, Standing]:
    query = (
        select(
            *sittings.c["id", "wave", "outcome", "seen_at", "ended_at", "withdrawn_at", "attention_errors"],
            *participants.c["code", "group_name", "recruiter_id"],
            func.coalesce(summaries.c.scores, "{}"),
            func.coalesce(summaries.c.flags, ""),
            sittings.c.device["automated"].as_boolean(),
        )
        .select_from(participants.join(sittings).outerjoin(summaries))
        .where(in_study(study, source))
        .order_by(participants.c.id, sittings.c.wave)
    )
    found = {}
    for row in connection.execute(query).all():
        key, wave, outcome, seen, ended, withdrawn, errors, code, group, recruiter_id, kept, flags, bot = row
        scores = from_json(kept)
        if errors is not None:
            scores["attention_errors"] = errors
        if bot:
            flags = f"automated;{flags}".rstrip(";")
        state = outcome == "finished", outcome is None and seen < idle_before, withdrawn is not None
        found[key] = Standing(
            code, scores, wave, group, *state, key, recruiter_id, outcome, seen, ended, flags
        )
    return found


def _disqualify_minors(rows: list[Standing]) -> None:
    """Someone who said they were an adult and then gave a lower age."""
    for row in rows:
        age = row.scores.get("age")
        if isinstance(age, int) and age < ADULT_AGE and ASKED_IF_ADULT in row.scores:
            row.scores = {**row.scores, "eligible": False}


def _overrule(row: Standing, ruling: AnyRow) -> None:
    """The rules' reasons stay listed, and nothing overrules a withdrawal."""
    reasons = row.verdict.reasons
    if ruling.status == "excluded":
        row.verdict, row.override_note = Verdict("excluded", (*reasons, "manual")), ruling.note
    elif ruling.status == "included" and "withdrawn" not in reasons:
        row.verdict, row.override_note = Verdict("included", reasons), ruling.note
