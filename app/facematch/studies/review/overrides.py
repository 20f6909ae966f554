"""An experimenter's decisions about one person. None of them changes an answer."""

import time
from typing import Literal

from sqlalchemy import insert, update

from facematch.errors import UserError
from facematch.store.database import Database
from facematch.store.schema import overrides, participants, sittings
from facematch.studies.access.audit import log
from facematch.studies.loading import load_study
from facematch.studies.review.search import find_sitting, find_sittings

LONGEST_NOTE = 2000


def set_group(database: Database, study_name: str, person: str, group: str) -> None:
    with database.write() as connection:
        study = load_study(database, connection, study_name)
        if group not in study.file.group_names:
            known = ", ".join(study.file.group_names)
            raise UserError(f"{study_name} has the groups {known}. Add [groups.{group}] to its file first.")
        [sitting, *_] = find_sittings(connection, study, person).values()
        them = participants.c.id == sitting.participant_id
        connection.execute(update(participants).where(them).values(group_name=group))
        log(connection, "study", study_name, f"put {sitting.code} in the group {group}")


def override(
    database: Database,
    study_name: str,
    person: str,
    wave: int | None,
    status: Literal["included", "excluded"] | None,
    note: str,
) -> None:
    """Set a sitting's status by hand, or with None hand it back to the rules."""
    note = " ".join(note.replace("\0", "").split())
    if (status and not note) or len(note) > LONGEST_NOTE:
        raise UserError(f"An override needs a note that says why, of at most {LONGEST_NOTE:,} characters.")
    with database.write() as connection:
        sitting = find_sitting(connection, load_study(database, connection, study_name), person, wave)
        if status == "included" and sitting.withdrawn_at:
            raise UserError(f"{person} withdrew, so they cannot be included.")
        row = {"sitting_id": sitting.id, "status": status, "note": note, "saved_at": time.time()}
        connection.execute(insert(overrides), row)
        log(
            connection,
            "study",
            study_name,
            f"set {sitting.code}, wave {sitting.wave}, to {status or 'the rules'}",
        )


def set_withdrawn(
    database: Database, study_name: str, person: str, wave: int | None, withdrawn: bool
) -> None:
    """Withdraw a person's sitting, or undo that. Without a wave, it applies to every one of theirs."""
    with database.write() as connection:
        study = load_study(database, connection, study_name)
        rows = (
            [find_sitting(connection, study, person, wave)]
            if wave
            else find_sittings(connection, study, person).values()
        )
        theirs = sittings.c.id.in_([row.id for row in rows])
        connection.execute(
            update(sittings).where(theirs).values(withdrawn_at=time.time() if withdrawn else None)
        )
        for row in rows:
            standing = "withdrawn" if withdrawn else "not withdrawn"
            log(connection, "study", study_name, f"marked {row.code}, wave {row.wave}, as {standing}")
