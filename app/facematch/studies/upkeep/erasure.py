"""Erasing a person: the one exception to raw data being append-only."""

import hashlib
import os
import time
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection, delete, func, select, update

from facematch.store.copying import scrub
from facematch.store.database import Database, insert_missing
from facematch.store.schema import audit_log, erasures, participants
from facematch.studies.access.audit import log
from facematch.studies.review.finding import find_sittings
from facematch.studies.study import load_study


@dataclass(frozen=True)
class Receipt:
    study: str
    code: str
    waves: list[int]
    answers: int
    erased_at: float
    scrubbed: bool | None  # None on PostgreSQL, whose files are its own affair

    def lines(self) -> list[str]:
        when = f"{datetime.fromtimestamp(self.erased_at, UTC):%Y-%m-%d %H:%M} UTC"
        storage = {
            True: "They are gone from the database file and its journal.",
            False: "The database was busy or its disk full, so its files may still hold their bytes. "
            "Run `facematch erase --scrub` to finish.",
            None: "PostgreSQL keeps deleted rows in its files and logs until it reuses the space.",
        }
        return [
            f"Receipt {code_hash(self.code)[:12]}: {self.code} was erased from {self.study} on {when}.",
            f"Removed: {self.answers:,} answers in wave {', '.join(map(str, self.waves))}, "
            "with their scores, recruiter ids and notes.",
            storage[self.scrubbed],
            "Older backups and exports still hold them: delete or redo those yourself. "
            "Restoring a backup with facematch erases them again.",
        ]


def code_hash(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()


def ledger_file(database: Database) -> Path:
    """Erased codes, one a line. It is no part of a backup, so restoring an old one cannot turn it back."""
    return Path(os.environ.get("FACEMATCH_ERASURE_LEDGER") or database.folder / "erased-codes.txt")


def erase(database: Database, study_name: str, person: str) -> Receipt:
    """Remove them from every wave."""
    with database.write() as connection:
        found = find_sittings(connection, load_study(database, connection, study_name), person)
        code = found[min(found)].code
        # First, so that no crash leaves someone erased who is not in the ledger.
        with ledger_file(database).open("a", encoding="utf-8") as ledger:
            ledger.write(f"{code}\n")
            ledger.flush()
            os.fsync(ledger.fileno())
        _remove(connection, code)
        log(connection, "study", study_name, f"erased a participant (receipt {code_hash(code)[:12]})")
    answers = sum(sitting.answered for sitting in found.values())
    return Receipt(
        study_name, code, list(found), answers, time.time(), scrub(database) if database.is_sqlite else None
    )


def _remove(connection: Connection, code: str) -> None:
    connection.execute(delete(participants).where(participants.c.code == code))
    nameless = func.replace(audit_log.c.action, code, "an erased participant")
    connection.execute(update(audit_log).where(audit_log.c.action.contains(code)).values(action=nameless))
    insert_missing(connection, erasures, [{"code_hash": code_hash(code)}])


def erased_hashes(database: Database, ledgers: Collection[Path] = ()) -> set[str]:
    files = [*ledgers, *filter(Path.exists, [ledger_file(database)])]
    codes = [code for file in files for code in file.read_text("utf-8-sig", "replace").upper().split()]
    with database.read() as connection:
        return {*map(code_hash, codes), *connection.scalars(select(erasures.c.code_hash))}


def erase_again(connection: Connection, hashes: set[str]) -> int:
    codes = [
        code for code in connection.scalars(select(participants.c.code)).all() if code_hash(code) in hashes
    ]
    for code in codes:
        _remove(connection, code)
    insert_missing(connection, erasures, [{"code_hash": digest} for digest in hashes])
    return len(codes)
