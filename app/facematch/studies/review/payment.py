"""Prolific's submissions set beside the stored sittings. Exclusion plays no part in who is paid."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select, update

from facematch.errors import UserError
from facematch.phrases import counted
from facematch.store.database import AnyRow, Database
from facematch.store.schema import participants, sittings
from facematch.studies.access.audit import log
from facematch.studies.review.payment_findings import RETURNED, Case, Finding, sort_cases
from facematch.studies.review.submissions import AWAITING_REVIEW, HANDED_IN, Submission, read_submissions
from facematch.studies.study import Study, load_study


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
    findings = sort_cases(cases, study, wave)
    _withdraw(database, study, [case.sitting for case in findings.get(RETURNED, []) if case.sitting])

    count, matched = len(submissions), sum(bool(case.submission and case.sitting) for case in cases)
    summary = (
        f"Read {counted(count, 'submission')}; {matched:,} matched a sitting"
        f"{f' in wave {wave}' if study.file.later_waves else ''}."
        f"{' Is this the right file?' if count and not matched else ''}"
    )
    approve = [
        c.person for c in cases if c.finished and c.submission and c.submission.status == AWAITING_REVIEW
    ]
    return Reconciliation(summary, approve, findings)


def _submission_id(sitting: AnyRow) -> str:
    return str(sitting.recruiter_params.get("SESSION_ID", "")).lower()


def _wave_of(
    study: Study, submissions: Sequence[Submission], stored: Sequence[AnyRow], chosen: int | None
) -> int:
    """Each wave is its own study on Prolific, so submission ids tell which one a file is from."""
    listed = {(submission.person, submission.id) for submission in submissions if submission.id}
    seen: set[int] = {s.wave for s in stored if (s.recruiter_id, _submission_id(s)) in listed}
    if chosen is None:
        if len(possible := seen or set(study.file.wave_numbers)) > 1:
            raise UserError("The file does not show which one wave it is from. Choose the wave.")
        return min(possible)
    study.require_wave(chosen)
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
        key=lambda s: (s.status in HANDED_IN, bool(own_id) and s.id == own_id, s.status != "returned"),
        default=None,
    )


def _withdraw(database: Database, study: Study, returned: Sequence[AnyRow]) -> None:
    with database.write() as connection:
        for sitting in returned:
            still_in = (sittings.c.id == sitting.id) & sittings.c.withdrawn_at.is_(None)
            if connection.execute(update(sittings).where(still_in).values(withdrawn_at=time.time())).rowcount:
                action = f"marked {sitting.code}, wave {sitting.wave}, as withdrawn: returned on Prolific"
                log(connection, "study", study.name, action)
