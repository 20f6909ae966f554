"""Keep Prolific tokens in private files, outside the database and so outside every backup.

A file counts only while a row of `prolific_accounts` names it, and that row goes with its account.
"""

import tempfile
from pathlib import Path

from sqlalchemy import select

from facematch.store.database import Database
from facematch.store.folders import sync_to_disk
from facematch.store.schema import prolific_accounts


def _folder(database: Database) -> Path:
    return database.folder / "prolific-tokens"


def write_token_file(database: Database, name: str, token: str) -> None:
    """Write a file that only its owner can read. Commit its row first, or it may be deleted as unused."""
    folder = _folder(database)
    folder.mkdir(mode=0o700, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="ascii", dir=folder, prefix=name, delete=False) as file:
        file.write(token)
    sync_to_disk(Path(file.name).replace(folder / name))


def read_token_file(database: Database, name: str) -> str | None:
    try:
        return (_folder(database) / name).read_text("ascii")
    except FileNotFoundError:
        return None


def delete_unused_token_files(database: Database) -> None:
    """Delete the tokens that were removed or replaced, or whose account is gone."""
    if files := list(_folder(database).glob("*")):
        with database.read() as connection:
            in_use = tuple(connection.scalars(select(prolific_accounts.c.token_file)))
        for file in files:
            if not file.name.startswith(in_use):
                file.unlink(missing_ok=True)
