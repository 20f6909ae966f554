"""Describe how each of a study's links stands with Prolific, from what is stored. It makes no call."""

from dataclasses import dataclass, field

from sqlalchemy import func, select

from facematch.store.database import Database
from facematch.store.schema import sittings
from facematch.studies.prolific import drafts, listings
from facematch.studies.prolific.listings import Listing, Slot
from facematch.studies.study import Study


@dataclass(frozen=True)
class LinkStatus:
    slot: Slot
    listing: Listing | None = None
    has_token: bool = False  # its owner's, on this server
    differences: list[str] = field(default_factory=list)
    has_other_codes: bool = False
    quota: int | None = None
    checks: dict[str, int] = field(default_factory=dict)  # sittings, by how their check stands


def describe_links(database: Database, study: Study, public_address: str) -> list[LinkStatus]:
    """Return the study's links, and then any that it has dropped since their drafts were made."""
    known = listings.get_listings(database, study)
    return [
        LinkStatus(
            slot,
            listing,
            listings.owner_of(database, study, listing) is not None,
            drafts.differences(study, listing, public_address),
            bool(drafts.unknown_codes(study, listing)),
            drafts.quota_of(study, slot),
            _count_checks(database, study, slot),
        )
        if (listing := known.get(slot))
        else LinkStatus(slot)
        for slot in dict.fromkeys([*listings.slots_of(study), *known])
    ]


def _count_checks(database: Database, study: Study, slot: Slot) -> dict[str, int]:
    """Count the sittings begun by a link, by how the check of their submission stands."""
    state = sittings.c.submission_check
    query = select(state, func.count()).where(listings.came_by(study, slot), state.is_not(None))
    with database.read() as connection:
        return dict(connection.execute(query.group_by(state)).all())
