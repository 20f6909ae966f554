"""Read a wave's submissions from Prolific, and approve those that an experimenter has confirmed.

An approval is sent once. It is offered again only when Prolific, read afresh, still has not acted on it.
"""

import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import update

from facematch.errors import UserError
from facematch.phrases import counted
from facematch.store.database import Database
from facematch.store.schema import sittings
from facematch.studies.access.audit import log
from facematch.studies.prolific import listings
from facematch.studies.prolific.api import NotFoundError, Prolific, ProlificError, UncertainError, batches
from facematch.studies.prolific.tokens import Account
from facematch.studies.recruiters import normal_id
from facematch.studies.review.payment import Reconciliation, reconcile
from facematch.studies.review.submissions import AWAITING_REVIEW, Submission, normal_status
from facematch.studies.study import Study

HOLD_S = 10 * 60  # how long Prolific is given to act on an approval
LOOKS_AFTER_S = (0.0, 1.0, 2.0, 3.0)  # the pauses before each reading of the result


class Payee(NamedTuple):
    submission_id: str
    person: str
    code: str  # the participant's
    sitting_id: int
    reward: float
    currency: str

    @property
    def offer(self) -> str:
        """What a confirmation sends back, so that it covers only this submission at this price."""
        return f"{self.submission_id} {self.reward:g} {self.currency}".strip()


@dataclass(frozen=True)
class Bill:
    """A wave's submissions beside its sittings, and whom approving would pay."""

    wave: int
    report: Reconciliation
    payees: list[Payee]
    in_progress: list[Payee]  # whose approval was sent a moment ago
    study_ids: list[str]

    @property
    def totals(self) -> dict[str, float]:
        """The rewards, by currency."""
        currencies = sorted({payee.currency for payee in self.payees})
        return {
            each: sum(payee.reward for payee in self.payees if payee.currency == each) for each in currencies
        }


class Result(NamedTuple):
    """How the confirmed submissions stand on Prolific after an approval."""

    submissions: list[Submission]
    problem: str

    @property
    def approved(self) -> int:
        return sum(submission.status == "approved" for submission in self.submissions)


def connected_waves(database: Database, study: Study) -> list[int]:
    known = listings.get_listings(database, study).values()
    return sorted({each.wave for each in known if each.prolific_ids and each.wave in study.file.wave_numbers})


def read_bill(database: Database, study: Study, wave: int, account: Account) -> Bill:
    """Reconcile all the submissions of a wave's studies on Prolific, as an uploaded export is."""
    submissions, study_ids = [], []
    prices: dict[str, tuple[float, str]] = {}  # each submission's reward and currency
    for listing in listings.get_listings(database, study).values():
        for study_id in listing.prolific_ids if listing.wave == wave else ():
            try:
                theirs = account.api.study(study_id)
            except NotFoundError:
                raise UserError(
                    f"Your token finds no study {study_id} on Prolific. It was deleted, or you are not in "
                    "its workspace there. You can still upload its export."
                ) from None
            submissions += (rows := _submissions(account.api, [study_id]))
            prices |= {row.id: (theirs.reward, theirs.currency_code or listing.currency) for row in rows}
            study_ids.append(study_id)
    if not study_ids:
        raise UserError("No study on Prolific is connected to that wave. Upload its export instead.")
    report = reconcile(database, study.name, submissions, wave, is_file=False)
    payees: list[Payee] = []
    in_progress: list[Payee] = []
    for person, submission, sitting, _ in report.payable:
        if submission and sitting:
            is_sent = (sitting.approval_sent_at or 0) > time.time() - HOLD_S
            payee = Payee(submission.id, person, sitting.code, sitting.id, *prices[submission.id])
            (in_progress if is_sent else payees).append(payee)
    return Bill(wave, report, payees, in_progress, study_ids)


def cost_with_fees(bill: Bill, account: Account) -> float | None:
    """Return the bill with fees and VAT, where Prolific can say: it prices in the account's currency."""
    if list(bill.totals) != [account.currency]:
        return None
    rewards = Counter(payee.reward for payee in bill.payees)
    try:
        return sum(account.api.cost(reward, count) for reward, count in rewards.items())
    except ProlificError:
        return None


def approve(database: Database, study: Study, wave: int, offers: Collection[str], account: Account) -> Result:
    """Approve the confirmed submissions that are still payable at that price, and read how each stands."""
    offers = set(offers)
    bill = read_bill(database, study, wave, account)
    confirmed = {payee.submission_id: payee for payee in bill.payees if payee.offer in offers}
    sent, problem = {payee.submission_id for payee in bill.in_progress}, ""
    for batch in batches(list(confirmed)):
        claimed = _claim(database, study, [confirmed[key] for key in batch])
        try:
            if claimed:
                account.api.approve([payee.submission_id for payee in claimed])
        except UncertainError as error:
            problem = f"{error} The approval may still go through, and was not sent again."
            sent.update(batch)
            break
        except ProlificError as error:
            _release(database, study, claimed)
            problem = f"{error} Those still awaiting review were not paid."
            break
        sent.update(batch)
    asked = {offer.partition(" ")[0] for offer in offers}
    try:
        return Result(_watch(account.api, bill.study_ids, asked, sent), problem)
    except ProlificError as error:
        unread = f"The result could not be read. {error} Read the submissions again to see who was paid."
        return Result([], f"{problem} {unread}".strip())


def _submissions(api: Prolific, study_ids: Sequence[str]) -> list[Submission]:
    return [
        Submission(
            row.id.lower(), normal_id(row.participant_id), normal_status(row.status), row.study_code or ""
        )
        for study_id in study_ids
        for row in api.submissions(study_id)
    ]


def _claim(database: Database, study: Study, payees: Sequence[Payee]) -> list[Payee]:
    """Mark approvals as sent, and return those that no other click, member or server has just marked."""
    now, sent_at = time.time(), sittings.c.approval_sent_at
    unsent = (
        update(sittings).where(sent_at.is_(None) | (sent_at <= now - HOLD_S)).values(approval_sent_at=now)
    )
    with database.write() as connection:
        claimed = [
            payee
            for payee in sorted(payees)  # in one order, so that two claims cannot wait for each other
            if connection.execute(unsent.where(sittings.c.id == payee.sitting_id)).rowcount
        ]
        if claimed:
            codes = ", ".join(payee.code for payee in claimed)
            log(connection, "study", study.name, f"asked Prolific to approve {codes}")
    return claimed


def _release(database: Database, study: Study, payees: Sequence[Payee]) -> None:
    theirs = sittings.c.id.in_([payee.sitting_id for payee in payees])
    with database.write() as connection:
        connection.execute(update(sittings).where(theirs).values(approval_sent_at=None))
        log(connection, "study", study.name, f"Prolific did not take {counted(len(payees), 'approval')}")


def _watch(api: Prolific, study_ids: Sequence[str], asked: set[str], sent: set[str]) -> list[Submission]:
    """Read the submissions that were asked for, giving Prolific a few seconds to act on those sent."""
    found: list[Submission] = []
    for pause_s in LOOKS_AFTER_S:
        time.sleep(pause_s)
        found = [submission for submission in _submissions(api, study_ids) if submission.id in asked]
        if not any(each.id in sent and each.status == AWAITING_REVIEW for each in found):
            break
    return found
