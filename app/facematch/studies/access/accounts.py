"""Experimenters' accounts and logins. The database holds only hashes of passwords and tokens."""

import hashlib
import re
import secrets
import time
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update
from werkzeug.security import check_password_hash, generate_password_hash

from facematch.errors import UserError
from facematch.store.database import Database, insert_missing
from facematch.store.schema import audit_log, logins, server_secrets, sign_in_attempts, users
from facematch.store.token_files import delete_unused_token_files
from facematch.studies.access.audit import log
from facematch.studies.access.membership import grant_everything, names_of, revoke_previews

DEMO_USER = "demo"
SHORTEST_PASSWORD = 10
LOGIN_S = 12 * 3600
LINK_S = 24 * 3600
MOST_FAILURES, FAILURE_WINDOW_S = 10, 15 * 60
_REMOVED = "removed the account"


class ThrottledError(UserError):
    pass


class Login(NamedTuple):
    user: str
    by_link: bool


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _hashed(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= 1000:
        raise UserError(f"A password needs at least {SHORTEST_PASSWORD} characters, and at most 1,000.")
    return generate_password_hash(password)


def list_users(database: Database) -> list[str]:
    with database.read() as connection:
        return list(connection.scalars(select(users.c.name).order_by(users.c.name)))


def add_user(database: Database, name: str, password: str | None) -> str:
    """Create an account. The first ever with a password joins all that the command line has made."""
    name = name.strip().lower()
    if not re.fullmatch(r"[\w.@+-]{1,100}", name):
        raise UserError("A user's name holds only letters, digits and . @ + - _")
    password_hash = None if password is None else _hashed(password)
    with database.write() as connection:
        if connection.scalar(select(users.c.name).where(users.c.name == name)):
            raise UserError(f"There is a user called {name} already.")
        is_first = password_hash is not None and not _has_had_accounts(connection)
        connection.execute(insert(users), {"name": name, "password_hash": password_hash})
        if is_first:
            grant_everything(connection, name)
        log(connection, "user", name, "created the account")
    return name


def _has_had_accounts(connection: Connection) -> bool:
    """Tell whether anyone but the demo's user has, or once had, an account."""
    removed = select(audit_log.c.id).where(audit_log.c.action == _REMOVED, audit_log.c.name != DEMO_USER)
    present = select(users.c.name).where(users.c.password_hash.is_not(None))
    return any(connection.execute(query.limit(1)).first() for query in (present, removed))


def _existing(connection: Connection, name: str) -> str:
    found: str | None = connection.scalar(select(users.c.name).where(users.c.name == name.strip().lower()))
    if found is None:
        raise UserError(f"There is no user called {name!r}.")
    return found


def remove_user(database: Database, name: str) -> None:
    with database.write() as connection:
        name = _existing(connection, name)
        for study in names_of(connection, "study", name):
            revoke_previews(connection, study)
        connection.execute(delete(users).where(users.c.name == name))
        log(connection, "user", name, _REMOVED)
    delete_unused_token_files(database)


def set_password(database: Database, name: str, password: str) -> str:
    """Set a user's password, end every login of theirs, and return a new one's token."""
    password_hash = _hashed(password)
    with database.write() as connection:
        connection.execute(update(users).where(users.c.name == name).values(password_hash=password_hash))
        connection.execute(delete(logins).where(logins.c.user_name == name))
        log(connection, "user", name, "changed the password")
        return _new_token(connection, name, "password", LOGIN_S)


def _new_token(connection: Connection, user: str, kind: str, lifetime_s: float) -> str:
    token, now = secrets.token_urlsafe(32), time.time()
    connection.execute(delete(logins).where(logins.c.expires_at < now))
    row = {"token_hash": _digest(token), "user_name": user, "kind": kind, "expires_at": now + lifetime_s}
    connection.execute(insert(logins), row)
    return token


def check_password(database: Database, name: str, password: str) -> str:
    """Check a password and return the user's name.

    Guesses are counted in the database, so every server sees them.
    """
    name, now = name.strip().lower(), time.time()
    theirs = sign_in_attempts.c.name_hash == _digest(name)
    with database.write() as connection:
        connection.execute(
            delete(sign_in_attempts).where(sign_in_attempts.c.made_at < now - FAILURE_WINDOW_S)
        )
        if connection.execute(select(func.count()).where(theirs)).scalar_one() >= MOST_FAILURES:
            raise ThrottledError(
                "Too many tries. Wait 15 minutes, or ask for a link from `facematch user link`."
            )
        connection.execute(insert(sign_in_attempts), {"name_hash": _digest(name), "made_at": now})
        stored = name.isprintable() and connection.scalar(
            select(users.c.password_hash).where(users.c.name == name)
        )
    if not stored:
        generate_password_hash(password)  # An unknown name takes as long as a wrong password.
    if not stored or not check_password_hash(stored, password):
        raise UserError("That name and password do not match.")
    with database.write() as connection:
        connection.execute(delete(sign_in_attempts).where(theirs))
    return name


def sign_in(database: Database, name: str, password: str) -> str:
    name = check_password(database, name, password)
    with database.write() as connection:
        log(connection, "user", name, "signed in", by=name)
        return _new_token(connection, name, "password", LOGIN_S)


def one_time_link(database: Database, name: str) -> str:
    """Return a path that signs the user in once, within a day."""
    with database.write() as connection:
        return f"/console/welcome/{_new_token(connection, _existing(connection, name), 'link', LINK_S)}"


def follow_link(database: Database, token: str) -> str:
    unused = (
        (logins.c.token_hash == _digest(token))
        & (logins.c.kind == "link")
        & (logins.c.expires_at > time.time())
    )
    with database.write() as connection:
        user = connection.scalar(select(logins.c.user_name).where(unused).with_for_update())
        if user is None:
            raise UserError(
                "That link has been used or has expired. `facematch user link NAME` makes another."
            )
        connection.execute(delete(logins).where(unused))
        log(connection, "user", user, "signed in by a one-time link", by=user)
        return _new_token(connection, user, "followed_link", LOGIN_S)


def find_login(database: Database, token: str) -> Login | None:
    query = select(logins).where(
        logins.c.token_hash == _digest(token), logins.c.kind != "link", logins.c.expires_at > time.time()
    )
    with database.read() as connection:
        row = connection.execute(query).first()
    return Login(row.user_name, row.kind == "followed_link") if row else None


def sign_out(database: Database, token: str) -> None:
    with database.write() as connection:
        connection.execute(delete(logins).where(logins.c.token_hash == _digest(token)))


def cookie_key(database: Database) -> str:
    with database.write() as connection:
        insert_missing(connection, server_secrets, [{"name": "cookies", "value": secrets.token_hex()}])
        key = select(server_secrets.c.value).where(server_secrets.c.name == "cookies")
        return str(connection.execute(key).scalar_one())
