"""Prolific's submissions set beside the stored sittings. Exclusion plays no part in who is paid."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import select, update

from facematch.errors import UserError
from facematch.store.database import AnyRow, Database
from facematch.store.schema import participants, sittings
from facematch.studies.access.audit import log
from facematch.studies.recruiters import Outcome, resolve_exit
from facematch.studies.review.submissions import Submission, read_submissions
from facematch.studies.study import Study, load_study


class Finding(NamedTuple):
    title: str
    advice: str


CODE_WITHOUT_DATA = Finding(
    "Code without data", "They gave the completion code, but did not finish here. Ask them before you decide."
)
DATA_WITHOUT_CODE = Finding(
    "Data without code",
    "They finished here, but gave no code or another one. Those awaiting review are on the approve list.",
)
WRONG_WAVE = Finding(
    "Another wave's code",
    "Check the link and code of this wave's study on Prolific. Those who finished this wave and await review "
    "are on the approve list.",
)
TIMED_OUT = Finding("Timed out but finished", "Their data are complete. Approve each on Prolific.")
REJECTED = Finding("Rejected but finished", "Their data are complete. Consider undoing the rejection.")
PARTIAL = Finding("Partial work", "They started and have not finished. Consider paying for their time.")
SCREENED_OUT = Finding("Screened out", "Pay them as your study's screening terms say.")
NOTHING_STORED = Finding(
    "Submitted with neither data nor code", "They may have declined, or had an unsuitable device."
)
RETURNED = Finding("Returned", "They are marked withdrawn from this wave, and left out of the analysis.")
WITHDRAWN = Finding(
    "Withdrawn here but not returned", "They stay out of the analysis until you undo the withdrawal."
)
ABSENT = Finding("Finished here but not in the file", "The export may be older, or from another study.")
FINDINGS = (
    CODE_WITHOUT_DATA,
    DATA_WITHOUT_CODE,
    WRONG_WAVE,
    TIMED_OUT,
    REJECTED,
    PARTIAL,
    SCREENED_OUT,
    NOTHING_STORED,
    RETURNED,
    WITHDRAWN,
    ABSENT,
)
_HANDED_IN = ("awaiting review", "approved", "partially approved")


class Case(NamedTuple):
    """A submission, a sitting, or the two that belong together."""

    person: str  # Prolific's id
    submission: Submission | None
    sitting: AnyRow | None  # with its participant's code

    @property
    def finished(self) -> bool:
        return self.sitting is not None and self.sitting.outcome == "finished"

    @property
    def progress(self) -> str:
        if self.sitting is None:
            return "nothing stored"
        if self.sitting.outcome:
            return str(self.sitting.outcome).replace("_", " ")
        minutes = (self.sitting.seen_at - self.sitting.started_at) / 60
        return f"{self.sitting.answered:,} answered in {minutes:.0f} min"


@dataclass(frozen=True)
class Reconciliation:
    summary: str
    approve: list[str]
    findings: dict[Finding, list[Case]]  # only those that apply to someone


def reconcile(database: Database, study_name: str, path: Path, wave: int | None = None) -> Reconciliation:
    """Also marks as withdrawn the sittings whose submission was returned."""
    submissions = read_submissions(path)
    with database.read() as connection:
        study = load_study(database, connection, study_name)
        if study.file.recruiter.kind != "prolific":
            raise UserError(f"{study.name} does not recruit through Prolific.")
        query = (
            select(sittings, *participants.c["code", "recruiter_id"])
            .join(participants)
            .where(study.has("live"), participants.c.recruiter_id.is_not(None))
        )
        stored = connection.execute(query.order_by(sittings.c.id)).all()
    wave = _wave_of(study, submissions, stored, wave)
    cases = _pair(submissions, [sitting for sitting in stored if sitting.wave == wave])
    findings = _sort(cases, study, wave)
    _withdraw(database, study, [case.sitting for case in findings.get(RETURNED, []) if case.sitting])

    count, matched = len(submissions), sum(bool(case.submission and case.sitting) for case in cases)
    summary = (
        f"Read {count:,} submission{'s' * (count != 1)}; {matched:,} matched a sitting"
        f"{f' in wave {wave}' if study.file.later_waves else ''}."
        f"{' Is this the right file?' if count and not matched else ''}"
    )
    approve = [
        c.person for c in cases if c.finished and c.submission and c.submission.status == _HANDED_IN[0]
    ]
    return Reconciliation(summary, approve, findings)


def _submission_id(sitting: AnyRow) -> str:
    return str(sitting.recruiter_params.get("SESSION_ID", "")).lower()


def _wave_of(
    study: Study, submissions: Sequence[Submission], stored: Sequence[AnyRow], chosen: int | None
) -> int:
    """Each wave is its own study on Prolific, so submission ids tell which one a file is from."""
    waves = study.file.wave_numbers
    listed = {(submission.person, submission.id) for submission in submissions if submission.id}
    seen: set[int] = {s.wave for s in stored if (s.recruiter_id, _submission_id(s)) in listed}
    if chosen is None:
        if len(possible := seen or set(waves)) > 1:
            raise UserError("The file does not show which one wave it is from. Choose the wave.")
        return min(possible)
    if chosen not in waves:
        raise UserError(f"{study.name} has no wave {chosen}.")
    if seen and chosen not in seen:
        raise UserError(f"The submissions in this file belong to wave {min(seen)}, not wave {chosen}.")
    return chosen


def _pair(submissions: Sequence[Submission], stored: Sequence[AnyRow]) -> list[Case]:
    by_person = defaultdict(list)
    for submission in submissions:
        by_person[submission.person].append(submission)
    owners = [(_owner(sitting, by_person[sitting.recruiter_id]), sitting) for sitting in stored]
    owned = dict(owners)
    return [
        *(Case(submission.person, submission, owned.get(submission)) for submission in submissions),
        *(Case(sitting.recruiter_id, None, sitting) for owner, sitting in owners if owner is None),
    ]


def _owner(sitting: AnyRow, theirs: Sequence[Submission]) -> Submission | None:
    """Which of a person's submissions the sitting belongs to. One that was handed in outranks a return."""
    own_id = _submission_id(sitting)
    possible = [s for s in theirs if s.status != "returned" or not (own_id and s.id) or s.id == own_id]
    return max(
        possible,
        key=lambda s: (s.status in _HANDED_IN, bool(own_id) and s.id == own_id, s.status != "returned"),
        default=None,
    )


def _sort(cases: Sequence[Case], study: Study, wave: int) -> dict[Finding, list[Case]]:
    def code(number: int, outcome: Outcome) -> str:
        return resolve_exit("prolific", study.file.exits(number).get(outcome, ""), "").code.casefold()

    # What each code would mean from someone with no finished sitting. Later entries win.
    claims = {code(number, "finished"): WRONG_WAVE for number in study.file.wave_numbers}
    claims |= {code(wave, "screened_out"): SCREENED_OUT, code(wave, "finished"): CODE_WITHOUT_DATA}
    claims.pop("", None)
    found = defaultdict(list)
    for case in cases:
        if case.submission is None:
            found[ABSENT if case.finished else None].append(case)
        elif case.submission.status == "returned":
            found[RETURNED if case.sitting else None].append(case)
        else:
            judge = _of_finished if case.finished else _of_unfinished
            found[judge(case, case.submission.status, claims.get(case.submission.code.casefold()))].append(
                case
            )
            if case.sitting and case.sitting.withdrawn_at:
                found[WITHDRAWN].append(case)
    return {finding: found[finding] for finding in FINDINGS if finding in found}


def _of_finished(_: Case, status: str, claim: Finding | None) -> Finding | None:
    if by_status := {"timed out": TIMED_OUT, "rejected": REJECTED}.get(status):
        return by_status
    if claim == CODE_WITHOUT_DATA:
        return None
    return WRONG_WAVE if claim == WRONG_WAVE else DATA_WITHOUT_CODE


def _of_unfinished(case: Case, status: str, claim: Finding | None) -> Finding | None:
    if status == "screened out" or (case.sitting and case.sitting.outcome == "screened_out"):
        return SCREENED_OUT
    if claim:
        return claim
    if case.sitting:
        return PARTIAL
    return NOTHING_STORED if status in _HANDED_IN else None


def _withdraw(database: Database, study: Study, returned: Sequence[AnyRow]) -> None:
    with database.write() as connection:
        for sitting in returned:
            still_in = (sittings.c.id == sitting.id) & sittings.c.withdrawn_at.is_(None)
            if connection.execute(update(sittings).where(still_in).values(withdrawn_at=time.time())).rowcount:
                action = f"marked {sitting.code}, wave {sitting.wave}, as withdrawn: returned on Prolific"
                log(connection, "study", study.name, action)
