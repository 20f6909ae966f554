"""Experimenters' accounts and logins. The database holds only hashes of passwords and tokens."""

import hashlib
import re
import secrets
import time
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update
from werkzeug.security import check_password_hash, generate_password_hash

from facematch.errors import UserError
from facematch.phrases import some
from facematch.store.database import Database, insert_missing
from facematch.store.schema import (
    audit_log,
    logins,
    prolific_accounts,
    server_secrets,
    sign_in_attempts,
    users,
)
from facematch.store.token_files import delete_unused_token_files
from facematch.studies.access.audit import actor, log
from facematch.studies.access.membership import grant_everything, held_alone, names_of, revoke_previews

DEMO_USER = "demo"
SHORTEST_PASSWORD = 10
LOGIN_S = 12 * 3600
LINK_S = 24 * 3600
MOST_FAILURES, FAILURE_WINDOW_S = 10, 15 * 60
_REMOVED = "removed the account"
# Stands for the hash until an invited user chooses a password. Null marks an account that needs none.
_INVITED = "invited"


class ThrottledError(UserError):
    pass


class Login(NamedTuple):
    user: str
    by_link: bool
    is_admin: bool


class Account(NamedTuple):
    name: str
    is_admin: bool
    is_invited: bool  # and has yet to choose a password


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _hashed(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= 1000:
        raise UserError(f"A password needs at least {SHORTEST_PASSWORD} characters, and at most 1,000.")
    return generate_password_hash(password)


def list_users(database: Database) -> list[str]:
    with database.read() as connection:
        return list(connection.scalars(select(users.c.name).order_by(users.c.name)))


def list_accounts(database: Database) -> list[Account]:
    with database.read() as connection:
        rows = connection.execute(select(users).order_by(users.c.name))
        return [Account(row.name, bool(row.is_admin), row.password_hash == _INVITED) for row in rows]


def valid_name(name: str) -> str:
    """Return an account's name as it is stored, or refuse it."""
    name = name.strip().lower()
    if not re.fullmatch(r"[\w.@+-]{1,100}", name):
        raise UserError("A user's name holds only letters, digits and . @ + - _")
    return name


def add_user(database: Database, name: str, password: str | None) -> str:
    """Create an account, and return its name as stored. With no password, only a link signs it in."""
    return _create(database, name, None if password is None else _hashed(password))


def invite(database: Database, name: str) -> str:
    """Create an account, and return the one-time path at which its user chooses a password."""
    if valid_name(name) == DEMO_USER:
        raise UserError(f"The name {DEMO_USER} is kept for the demo. Choose another.")
    return one_time_link(database, _create(database, name, _INVITED))


def _create(database: Database, name: str, password_hash: str | None) -> str:
    """Store an account. The first real one runs the installation, and joins all that was made before it."""
    name = valid_name(name)
    with database.write() as connection:
        if connection.scalar(select(users.c.name).where(users.c.name == name)):
            raise UserError(f"There is a user called {name} already.")
        is_first = password_hash is not None and not _has_had_accounts(connection)
        is_admin = is_first and name != DEMO_USER
        connection.execute(
            insert(users), {"name": name, "password_hash": password_hash, "is_admin": is_admin}
        )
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


def set_admin(database: Database, name: str, is_admin: bool) -> None:
    """Let an account run the installation, or stop it from doing so."""
    with database.write() as connection:
        name = _existing(connection, name)
        if is_admin and name == DEMO_USER:
            raise UserError("The demo's account cannot be an administrator.")
        connection.execute(update(users).where(users.c.name == name).values(is_admin=is_admin))
        log(connection, "user", name, "made an administrator" if is_admin else "made an ordinary account")


def reset_password(database: Database, name: str) -> str:
    """End a user's password, logins and links, and return the one-time path at which they choose anew."""
    with database.write() as connection:
        name = _existing(connection, name)
        _replace_password(connection, name, _INVITED)
        # Whoever holds the new link could spend with the token.
        connection.execute(delete(prolific_accounts).where(prolific_accounts.c.user_name == name))
        log(connection, "user", name, "reset the password")
    delete_unused_token_files(database)
    return one_time_link(database, name)


def remove_user(database: Database, name: str) -> None:
    """Delete an account. From the console, refuse if that would leave something with no member."""
    with database.write() as connection:
        name = _existing(connection, name)
        if actor.get() and (orphans := held_alone(connection, name)):
            raise UserError(
                f"{name} is the only member of {some(orphans)}, and must first add another. "
                "To shut them out now, reset their password and keep the link."
            )
        for study in names_of(connection, "study", name):
            revoke_previews(connection, study)
        connection.execute(delete(users).where(users.c.name == name))
        log(connection, "user", name, _REMOVED)
    delete_unused_token_files(database)


def set_password(database: Database, name: str, password: str) -> str:
    """Set a user's password, end every login of theirs, and return a new one's token."""
    password_hash = _hashed(password)
    with database.write() as connection:
        _replace_password(connection, name, password_hash)
        log(connection, "user", name, "changed the password")
        return _new_token(connection, name, "password", LOGIN_S)


def _replace_password(connection: Connection, name: str, password_hash: str) -> None:
    connection.execute(update(users).where(users.c.name == name).values(password_hash=password_hash))
    connection.execute(delete(logins).where(logins.c.user_name == name))
    connection.execute(delete(sign_in_attempts).where(sign_in_attempts.c.name_hash == _digest(name)))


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
                "Too many tries. Wait 15 minutes, or ask whoever runs this server for a link."
            )
        connection.execute(insert(sign_in_attempts), {"name_hash": _digest(name), "made_at": now})
        stored = name.isprintable() and connection.scalar(
            select(users.c.password_hash).where(users.c.name == name)
        )
    if not stored or stored == _INVITED:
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


def _unused_link(token: str) -> ColumnElement[bool]:
    return (
        (logins.c.token_hash == _digest(token))
        & (logins.c.kind == "link")
        & (logins.c.expires_at > time.time())
    )


def _use_link(connection: Connection, token: str) -> str:
    """Spend a one-time link, and return its user."""
    user: str | None = connection.scalar(
        select(logins.c.user_name).where(_unused_link(token)).with_for_update()
    )
    if user is None:
        raise UserError("That link has been used or has expired. Whoever runs this server can make another.")
    connection.execute(delete(logins).where(logins.c.token_hash == _digest(token)))
    return user


def find_invited(database: Database, token: str) -> str | None:
    """Return a link's user if they have yet to choose a password. The link stays unused."""
    query = select(users.c.name).join(logins).where(_unused_link(token), users.c.password_hash == _INVITED)
    with database.read() as connection:
        return connection.execute(query).scalar_one_or_none()


def accept_invitation(database: Database, token: str, password: str) -> str:
    """Spend a link on choosing a password, and return a login's token."""
    password_hash = _hashed(password)
    with database.write() as connection:
        user = _use_link(connection, token)
        _replace_password(connection, user, password_hash)
        log(connection, "user", user, "chose a password by a one-time link", by=user)
        return _new_token(connection, user, "password", LOGIN_S)


def follow_link(database: Database, token: str) -> str:
    """Spend a link on signing in, and return a login's token."""
    with database.write() as connection:
        user = _use_link(connection, token)
        log(connection, "user", user, "signed in by a one-time link", by=user)
        return _new_token(connection, user, "followed_link", LOGIN_S)


def find_login(database: Database, token: str) -> Login | None:
    query = (
        select(logins, users.c.is_admin)
        .join_from(logins, users)
        .where(
            logins.c.token_hash == _digest(token), logins.c.kind != "link", logins.c.expires_at > time.time()
        )
    )
    with database.read() as connection:
        row = connection.execute(query).first()
    return Login(row.user_name, row.kind == "followed_link", bool(row.is_admin)) if row else None


def sign_out(database: Database, token: str) -> None:
    with database.write() as connection:
        connection.execute(delete(logins).where(logins.c.token_hash == _digest(token)))


def cookie_key(database: Database) -> str:
    with database.write() as connection:
        insert_missing(connection, server_secrets, [{"name": "cookies", "value": secrets.token_hex()}])
        key = select(server_secrets.c.value).where(server_secrets.c.name == "cookies")
        return str(connection.execute(key).scalar_one())
