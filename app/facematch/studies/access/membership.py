"""Who may see each study and set of materials in the console."""

from typing import Literal

from sqlalchemy import Connection, delete, select

from facematch.errors import UserError
from facematch.store.database import Database, insert_missing
from facematch.store.schema import materials, members, studies, users
from facematch.studies.access.audit import actor, log

Owned = Literal["study", "materials"]
_NAMES = {"study": studies.c.name, "materials": materials.c.name}


def may_use(connection: Connection, kind: Owned, name: str) -> bool:
    user = actor.get()
    return user is None or user in _members(connection, kind, name)


def names_of(database: Database, kind: Owned, user: str | None) -> set[str]:
    theirs = select(members.c.name).where(members.c.kind == kind, members.c.user_name == user)
    with database.read() as connection:
        return set(connection.scalars(theirs))


def visible_names(database: Database, kind: Owned) -> set[str]:
    """What the signed-in user may see."""
    return names_of(database, kind, actor.get())


def _members(connection: Connection, kind: Owned, name: str) -> list[str]:
    query = select(members.c.user_name).where(members.c.kind == kind, members.c.name == name)
    return list(connection.scalars(query.order_by(members.c.user_name)))


def list_members(database: Database, kind: Owned, name: str) -> list[str]:
    with database.read() as connection:
        return _members(connection, kind, name)


def claim(connection: Connection, kind: Owned, name: str) -> None:
    """Give something new to its maker; from the command line, to the only user, if there is just one."""
    owner = actor.get()
    if owner is None:
        everyone = connection.execute(select(users)).all()
        candidates = [user for user in everyone if user.password_hash] or everyone
        owner = candidates[0].name if len(candidates) == 1 else None
    if owner:
        insert_missing(connection, members, [{"user_name": owner, "kind": kind, "name": name}])


def grant_everything(connection: Connection, user: str) -> None:
    for kind, column in _NAMES.items():
        rows = [
            {"user_name": user, "kind": kind, "name": name} for name in connection.scalars(select(column))
        ]
        insert_missing(connection, members, rows)


def add_member(database: Database, kind: Owned, name: str, user: str) -> None:
    user = user.strip().lower()
    with database.write() as connection:
        if not user.isprintable() or not connection.scalar(select(users.c.name).where(users.c.name == user)):
            raise UserError(f"There is no user called {user!r}. Accounts are made with `facematch user add`.")
        if not connection.scalar(select(_NAMES[kind]).where(_NAMES[kind] == name)):
            raise UserError(f"No {kind} has the name {name!r}.")
        insert_missing(connection, members, [{"user_name": user, "kind": kind, "name": name}])
        log(connection, kind, name, f"added the member {user}")


def remove_member(database: Database, kind: Owned, name: str, user: str) -> None:
    with database.write() as connection:
        present = _members(connection, kind, name)
        if user not in present or len(present) == 1:
            raise UserError("Only a member can be removed, and never the last one.")
        theirs = (members.c.kind == kind) & (members.c.name == name) & (members.c.user_name == user)
        connection.execute(delete(members).where(theirs))
        log(connection, kind, name, f"removed the member {user}")
