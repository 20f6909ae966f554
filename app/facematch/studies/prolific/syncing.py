"""The server's unattended work with Prolific: lost drafts, late checks and allow-lists. None of it spends."""

import logging
import threading
import time

from sqlalchemy import func, select, update

from facematch.store.database import Database
from facematch.store.schema import prolific_listings, studies
from facematch.store.token_files import delete_unused_token_files
from facematch.studies.loading import get_study
from facematch.studies.prolific import listings
from facematch.studies.prolific.allowlists import sync_allowlist
from facematch.studies.prolific.api import ProlificError
from facematch.studies.prolific.checks import check_pending
from facematch.studies.prolific.drafts import settle
from facematch.studies.prolific.listings import Listing, Slot
from facematch.studies.prolific.tokens import Account
from facematch.studies.study import Study

ROUND_S = 30
REFRESH_S = 15 * 60
_TICK_S = 5


def start_syncing(database: Database) -> None:
    """Do the rounds in a thread for as long as this process lives. Every worker may call it."""

    def loop() -> None:
        while True:
            time.sleep(_TICK_S)
            try:
                sync_all(database)
            except Exception as error:  # Its words might name a participant.
                logging.getLogger("facematch").error("A round with Prolific failed: %s", type(error).__name__)
                time.sleep(ROUND_S)

    threading.Thread(target=loop, name="prolific-sync", daemon=True).start()


def sync_all(database: Database) -> None:
    """Do a round for each listing that is due one, and whose owner's token this server has."""
    delete_unused_token_files(database)
    is_due = func.abs(prolific_listings.c.synced_at - time.time()) >= ROUND_S  # The clock may go back.
    with database.read() as connection:
        names = connection.scalars(
            select(studies.c.name).join(prolific_listings).where(is_due).distinct()
        ).all()
    for study in (get_study(database, name) for name in names):
        for listing in listings.get_listings(database, study).values():
            if not (owner := listings.owner_of(database, study, listing)):
                continue
            with database.write() as connection:
                claim = update(prolific_listings).where(listing.row, is_due).values(synced_at=time.time())
                is_ours = connection.execute(claim).rowcount
            if is_ours:
                sync(database, study, listing.slot, owner)


def sync(database: Database, study: Study, slot: Slot, owner: Account, is_urgent: bool = False) -> None:
    """Bring one listing up to date, and record for Launch whatever stopped that.

    What may have been changed on Prolific is read only now and then, unless it `is_urgent`.
    """
    if not (listing := listings.get_listings(database, study).get(slot)):
        return
    try:
        settle(database, study, listing, owner)
        if in_full := is_urgent or bool(listing.problem) or _is_stale(listing):
            listings.refresh(database, listing, owner)
        if (current := listings.get_listings(database, study).get(slot)) and current.prolific_ids:
            try:
                sync_allowlist(database, study, current, owner.api, in_full)
            finally:  # Neither job may wait on the other's failure.
                check_pending(database, study, current, owner.api)
        problem = ""
    except ProlificError as error:
        problem = error.cause
    if listing.seen and problem != listing.problem:
        listings.change(database, listing, problem=problem)


def _is_stale(listing: Listing) -> bool:
    is_over = listing.seen is not None and listing.seen.status == "COMPLETED"
    return not is_over and time.time() - listing.seen_at >= REFRESH_S
