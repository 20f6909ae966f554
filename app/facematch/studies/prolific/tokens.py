"""Each experimenter's own Prolific token: saving, using and removing it."""

import hashlib
import re
from dataclasses import dataclass, field

from sqlalchemy import delete, select

from facematch.errors import UserError
from facematch.store.database import Database, insert_missing
from facematch.store.schema import prolific_accounts
from facematch.store.token_files import delete_unused_token_files, read_token_file, write_token_file
from facematch.studies.access.audit import log
from facematch.studies.prolific.api import Prolific


@dataclass(frozen=True)
class Account:
    """An experimenter's account on Prolific."""

    user: str
    email: str
    currency: str  # empty if Prolific did not say
    token: str = field(repr=False)

    @property
    def api(self) -> Prolific:
        return Prolific(self.token)


def save_token(database: Database, user: str, token: str) -> None:
    """Keep a token in place of the user's earlier one, once Prolific has accepted it."""
    token = token.strip().removeprefix("Token ")
    if not re.fullmatch(r"[!-~]{16,1000}", token):
        raise UserError("That is not a Prolific token. Copy the whole token from Prolific, and nothing else.")
    owner = Prolific(token).user()
    # The same on every server, so that pasting the token on a second one does not end it on the first.
    name = hashlib.sha256(f"{user} {token}".encode()).hexdigest()[:32]
    row = {"user_name": user, "token_file": name, "email": owner.email, "currency": owner.currency_code or ""}
    with database.write() as connection:
        connection.execute(delete(prolific_accounts).where(prolific_accounts.c.user_name == user))
        insert_missing(connection, prolific_accounts, [row])
        log(connection, "user", user, "saved a Prolific token")
    write_token_file(database, name, token)
    delete_unused_token_files(database)


def remove_token(database: Database, user: str) -> None:
    with database.write() as connection:
        if connection.execute(
            delete(prolific_accounts).where(prolific_accounts.c.user_name == user)
        ).rowcount:
            log(connection, "user", user, "removed the Prolific token")
    delete_unused_token_files(database)


def find_account(database: Database, user: str | None) -> Account | None:
    """Return the user's account on Prolific, if this server has their token."""
    theirs = select(prolific_accounts).where(prolific_accounts.c.user_name == user)
    with database.read() as connection:
        row = connection.execute(theirs).first()
    if row and (token := read_token_file(database, row.token_file)):
        return Account(row.user_name, row.email, row.currency, token)
    return None


def get_account(database: Database, user: str) -> Account:
    if account := find_account(database, user):
        return account
    raise UserError("You have no Prolific token here. Add yours first.")
