"""Check that an arrival's submission is that person's, in a Prolific study that leads to this link.

Only Prolific's definite no shuts anyone out. Without an answer they come in, and are checked later.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from urllib.parse import parse_qs, urlsplit

from sqlalchemy import func, select, update

from facematch.store.database import Database
from facematch.store.schema import participants, prolific_listings, sittings
from facematch.studies.access.audit import log
from facematch.studies.participation.arrival import Arrival, IdNeededError, TurnedAwayError, welcome
from facematch.studies.participation.consent import SubmissionCheck
from facematch.studies.prolific import listings
from facematch.studies.prolific.api import NotFoundError, Prolific, ProlificError, RefusedError
from facematch.studies.prolific.listings import Listing, Slot
from facematch.studies.recruiters import normal_id
from facematch.studies.study import Study

WAIT_S = 1.5  # which leaves time to store the consent within 2 s
# A timeout alone does not bound looking up a host's name, or a reply that trickles in.
_CALLERS = ThreadPoolExecutor(32, thread_name_prefix="prolific-check")


def check_arrival(database: Database, arrival: Arrival) -> SubmissionCheck | None:
    """Return how the check of a consenting arrival stands, or None if none applies. Raises if it fails."""
    study, person = arrival.study, arrival.recruiter_id
    if study.file.recruiter.kind != "prolific" or study.is_pretend(arrival.source) or not person:
        return None
    known = listings.get_listings(database, study)
    listing = known.get(Slot(1, arrival.group) if arrival.wave == 1 else Slot(arrival.wave))
    if listing is None or not listing.prolific_ids:
        return None
    owner = listings.owner_of(database, study, listing)
    if owner is None or not _would_start(database, arrival):
        return "pending"
    checker = _Checker(database, Prolific(owner.token, WAIT_S), listing, known)
    answer = _CALLERS.submit(checker.is_theirs, person, arrival.params.get("SESSION_ID", ""))
    try:
        if answer.result(WAIT_S):
            return "passed"
    except (ProlificError, TimeoutError):
        answer.cancel()
        return "pending"
    listings.change(database, listing, turned_away=prolific_listings.c.turned_away + 1)
    raise TurnedAwayError("unconfirmed")


def _would_start(database: Database, arrival: Arrival) -> bool:
    try:
        return not welcome(database, arrival, time.time())
    except (TurnedAwayError, IdNeededError):
        return False


def check_pending(database: Database, study: Study, listing: Listing, api: Prolific) -> None:
    """Check those who came in unchecked, and withdraw each who fails. An experimenter can undo that."""
    known = listings.get_listings(database, study)
    others = [slot.group for slot in known if slot.wave == listing.wave and slot != listing.slot]
    query = (
        select(*sittings.c["id", "recruiter_params"], participants.c.code)
        .join_from(participants, sittings)
        .where(study.has("live"), sittings.c.wave == listing.wave, sittings.c.submission_check == "pending")
        .where(participants.c.group_name.not_in(others))
        .order_by(func.random())  # One that Prolific always fails on must not hold up the rest.
    )
    with database.read() as connection:
        waiting = connection.execute(query).all()
    checker = _Checker(database, api, listing, known)
    for sitting in waiting:
        params = sitting.recruiter_params
        passed = checker.is_theirs(normal_id(params["PROLIFIC_PID"]), params.get("SESSION_ID", ""))
        failure = {
            "submission_check": "failed",
            "withdrawn_at": func.coalesce(sittings.c.withdrawn_at, time.time()),
        }
        unchecked = update(sittings).where(
            sittings.c.id == sitting.id, sittings.c.submission_check == "pending"
        )
        with database.write() as connection:
            if passed:
                connection.execute(unchecked.values(submission_check="passed"))
            elif connection.execute(unchecked.values(failure)).rowcount:
                action = f"marked {sitting.code}, wave {listing.wave}, as withdrawn: no such submission"
                log(connection, "study", study.name, action, by="the Prolific check")


class _Checker:
    """Asks Prolific about the submissions of those who came by one link."""

    def __init__(
        self, database: Database, api: Prolific, listing: Listing, known: dict[Slot, Listing]
    ) -> None:
        self.database, self.api, self.listing = database, api, listing
        # Someone's group can be changed before they are checked, so any study of the wave will do.
        self.study_ids = {
            key for each in known.values() if each.wave == listing.wave for key in each.prolific_ids
        }

    def is_theirs(self, person: str, submission_id: str) -> bool:
        if not submission_id:
            return person in self._people
        try:
            submission = self.api.submission(submission_id)
        except RefusedError:
            self.api.study(self.listing.prolific_ids[0])  # A token that cannot see the study proves nothing.
            return False
        if normal_id(submission.participant) != person:
            return False
        study_id = submission.parent_study_id or submission.study_id
        return study_id in self.study_ids or self._is_copy(study_id)

    @cached_property
    def _people(self) -> set[str]:
        rows = (row for key in self.listing.prolific_ids for row in self.api.submissions(key))
        return {normal_id(row.participant_id) for row in rows}

    def _is_copy(self, study_id: str) -> bool:
        """Tell whether another study leads to the same link, as a duplicate does, and if so record it."""
        try:
            address = self.api.study(study_id).external_study_url
        except NotFoundError:
            return False
        if not self.listing.seen or _target(address) != _target(self.listing.seen.external_study_url):
            return False
        with self.database.write() as connection:
            copies = connection.scalar(
                select(prolific_listings.c.copies).where(self.listing.row).with_for_update()
            )
            added = sorted({*(copies or []), study_id})
            connection.execute(update(prolific_listings).where(self.listing.row).values(copies=added))
        self.study_ids.add(study_id)
        return True


def _target(address: str | None) -> tuple[object, ...]:
    parts = urlsplit(address or "")
    query = parse_qs(parts.query)
    return parts.hostname, parts.path.rstrip("/"), query.get("wave"), query.get("group")
