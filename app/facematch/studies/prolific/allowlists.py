"""Keep a later wave's allow-list on Prolific to the people who may take that wave now."""

import time
from collections.abc import Sequence

from facematch.store.database import Database
from facematch.studies.prolific import listings
from facematch.studies.prolific.api import NotFoundError, Prolific, RefusedError, batches
from facematch.studies.prolific.listings import Listing
from facematch.studies.review.statuses import load_statuses
from facematch.studies.study import Study


def sync_allowlist(database: Database, study: Study, listing: Listing, api: Prolific, always: bool) -> None:
    """Add those who have fallen due and remove everyone else: `always`, or only after a change here."""
    if not listing.allowlist_id:
        return
    wanted = _invited(database, study, listing)
    digest = study.key(f"allowlist/{' '.join(sorted(wanted))}")
    if digest == listing.allowlist_hash and not always:
        return
    listings.change(database, listing, allowlist_hash="")  # If this stops halfway, no list is known to hold.
    present = api.members(listing.allowlist_id)
    for people in batches(sorted(present - wanted)):
        api.remove_members(listing.allowlist_id, people)
    refused = sum(_add(api, listing.allowlist_id, people) for people in batches(sorted(wanted - present)))
    size = len(wanted) - refused
    listings.change(database, listing, allowlist_hash=digest, allowlist_size=size, allowlist_refused=refused)


def _invited(database: Database, study: Study, listing: Listing) -> set[str]:
    """Return the Prolific ids of those whose window for the wave is open, or who have begun it."""
    wave, now = listing.wave, time.time()
    if wave not in study.file.wave_numbers:
        return set()
    with database.read() as connection:
        rows = load_statuses(connection, study, "live", now).rows
    begun = {row.participant: row for row in rows if row.wave == wave}
    invited = set()
    for row in rows:
        if row.wave != wave - 1 or not row.finished or row.withdrawn or not row.recruiter_id:
            continue
        opens, closes = study.window(wave, row.ended_at or 0)
        is_skipped = listing.skips_excluded and row.inclusion.status == "excluded"
        is_due = row.participant not in begun and opens <= now <= closes and not is_skipped
        if is_due or (row.participant in begun and not begun[row.participant].withdrawn):
            invited.add(row.recruiter_id)
    return invited


def _add(api: Prolific, group: str, people: Sequence[str]) -> int:
    """Add people, and return how many Prolific refused. One id that it does not know fails a whole call."""
    try:
        api.add_members(group, people)
    except NotFoundError:
        raise
    except RefusedError:
        half = len(people) // 2
        return _add(api, group, people[:half]) + _add(api, group, people[half:]) if half else 1
    return 0
