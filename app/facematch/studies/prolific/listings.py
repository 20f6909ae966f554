"""Listings: the studies on Prolific that lead to a study's links, as facematch last saw them."""

import time
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, select, update

from facematch.errors import UserError
from facematch.rules.settings import CONTROL
from facematch.store.database import Database
from facematch.store.schema import participants, prolific_listings, sittings
from facematch.studies.access.audit import log
from facematch.studies.access.membership import names_of
from facematch.studies.prolific.api import NotFoundError, ProlificStudy
from facematch.studies.prolific.tokens import Account, find_account
from facematch.studies.study import Study

DELETED = "DELETED"  # our own status, for a study that its owner's token no longer finds


class Slot(NamedTuple):
    """One of a study's links: each group has its own in the first wave, and each later wave has one."""

    wave: int = 1
    group: str = CONTROL

    @property
    def label(self) -> str:
        if self.wave > 1:
            return f"Wave {self.wave}"
        return "Participants" if self.group == CONTROL else f"Group {self.group}"


def slots_of(study: Study) -> list[Slot]:
    if study.file.recruiter.kind != "prolific":
        return []
    return [*(Slot(1, group) for group in study.file.group_names), *map(Slot, study.file.wave_numbers[1:])]


@dataclass(frozen=True)
class Listing:
    """A row of `prolific_listings`, where each column is described."""

    study_id: int
    wave: int
    group_name: str
    user_name: str | None
    currency: str
    sent_at: float
    seen: ProlificStudy | None
    seen_at: float
    copies: list[str]
    allowlist_id: str | None
    skips_excluded: bool
    allowlist_hash: str
    allowlist_size: int
    allowlist_refused: int
    turned_away: int
    synced_at: float
    problem: str

    @property
    def slot(self) -> Slot:
        return Slot(self.wave, self.group_name)

    @property
    def is_deleted(self) -> bool:
        return self.seen is not None and self.seen.status == DELETED

    @property
    def prolific_ids(self) -> list[str]:
        """The ids of its study and of that study's copies; none while there is no such study."""
        return [self.seen.id, *self.copies] if self.seen and not self.is_deleted else []

    @property
    def row(self) -> ColumnElement[bool]:
        return row_of(self.study_id, self.slot)


def row_of(study_id: int, slot: Slot) -> ColumnElement[bool]:
    columns = prolific_listings.c
    return (columns.study_id == study_id) & (columns.wave == slot.wave) & (columns.group_name == slot.group)


def came_by(study: Study, slot: Slot) -> ColumnElement[bool]:
    """Return the SQL condition that selects the live sittings of one link."""
    people = select(participants.c.id).where(study.has("live"))
    if slot.wave == 1:
        people = people.where(participants.c.group_name == slot.group)
    return (sittings.c.wave == slot.wave) & sittings.c.participant_id.in_(people)


def load_listings(connection: Connection, study: Study) -> dict[Slot, Listing]:
    query = select(prolific_listings).where(prolific_listings.c.study_id == study.id)
    found = {}
    for row in connection.execute(query.order_by("wave", "group_name")):
        values = row._asdict()
        values["seen"] = row.seen and ProlificStudy.model_validate(row.seen)
        found[Slot(row.wave, row.group_name)] = Listing(**values)
    return found


def get_listings(database: Database, study: Study) -> dict[Slot, Listing]:
    with database.read() as connection:
        return load_listings(connection, study)


def change(database: Database, listing: Listing, **values: Any) -> None:
    with database.write() as connection:
        connection.execute(update(prolific_listings).where(listing.row).values(values))


def remember(database: Database, listing: Listing, seen: ProlificStudy, **values: Any) -> None:
    """Store what Prolific has just said of a listing's study."""
    currency = seen.currency_code or listing.currency
    change(database, listing, seen=seen.model_dump(), seen_at=time.time(), currency=currency, **values)


def owner_of(database: Database, study: Study, listing: Listing) -> Account | None:
    """Return the account whose token does a listing's unattended work, while its user is a member."""
    with database.read() as connection:
        is_member = study.name in names_of(connection, "study", listing.user_name)
    return find_account(database, listing.user_name) if is_member else None


def refresh(database: Database, listing: Listing, account: Account) -> None:
    """Read a listing's study again. Only its owner's failure to find it shows that it was deleted."""
    if listing.seen is None:
        return
    try:
        remember(database, listing, account.api.study(listing.seen.id))
    except NotFoundError:
        if account.user != listing.user_name:
            raise
        account.api.user()  # Raises if the fault lies with the token.
        if listing.copies:  # One takes the original's place, and is read in the next round.
            heir = listing.seen.model_copy(update={"id": listing.copies[0], "status": "UNKNOWN"})
            change(database, listing, seen=heir.model_dump(), seen_at=0, copies=listing.copies[1:])
        else:
            remember(database, listing, listing.seen.model_copy(update={"status": DELETED}))


def take_over(database: Database, study: Study, listing: Listing, account: Account) -> None:
    """Have this account's token do a listing's unattended work, if it can see the study."""
    if listing.seen is None:
        raise UserError("There is no draft yet.")
    remember(database, listing, account.api.study(listing.seen.id), user_name=account.user, problem="")
    with database.write() as connection:
        log(connection, "study", study.name, f"put their token to use for Prolific's study {listing.seen.id}")


def disconnect(database: Database, study: Study, slot: Slot) -> None:
    """Forget a listing, which ends its checks and its allow-list's updates. Prolific keeps the study."""
    with database.write() as connection:
        if connection.execute(delete(prolific_listings).where(row_of(study.id, slot))).rowcount:
            log(connection, "study", study.name, f"disconnected the link {slot.label} from Prolific")
