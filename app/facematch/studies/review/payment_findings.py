"""What a submission and a sitting, taken together, mean for paying someone."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from facematch.store.database import AnyRow
from facematch.studies.recruiters import Outcome, resolve_exit
from facematch.studies.review.submissions import HANDED_IN, Submission
from facematch.studies.study import Study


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


def sort_cases(cases: Sequence[Case], study: Study, wave: int) -> dict[Finding, list[Case]]:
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
            status, claim = case.submission.status, claims.get(case.submission.code.casefold())
            finding = _of_finished(status, claim) if case.finished else _of_unfinished(case, status, claim)
            found[finding].append(case)
            if case.sitting and case.sitting.withdrawn_at:
                found[WITHDRAWN].append(case)
    return {finding: found[finding] for finding in FINDINGS if finding in found}


def _of_finished(status: str, claim: Finding | None) -> Finding | None:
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
    return NOTHING_STORED if status in HANDED_IN else None
