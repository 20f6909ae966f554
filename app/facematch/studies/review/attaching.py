"""Attaching scores from elsewhere to a study's participants."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import bindparam, delete, insert, select

from facematch.elsewhere.attached import ScoreFile
from facematch.errors import ProblemsError, UserError
from facematch.phrases import counted, some
from facematch.store.database import Database
from facematch.store.schema import attached_scores, participants, sittings
from facematch.studies.access.audit import log
from facematch.studies.recruiters import normal_id
from facematch.studies.review.finding import sitting_recruiter_id
from facematch.studies.review.standings import collected_columns
from facematch.studies.study import Source, load_study


@dataclass(frozen=True)
class Attachment:
    names: list[str]
    matched: int
    unknown_ids: list[str]  # in the file, but not in this wave of the study
    without_scores: int  # sittings that the file does not mention

    @property
    def summary(self) -> str:
        return f"Attached {_some(self.names)} to {counted(self.matched, 'participant')}."

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.unknown_ids:
            notes.append(f"{len(self.unknown_ids):,} ids matched nobody: {_some(self.unknown_ids)}")
        if self.without_scores:
            notes.append(f"Participants who are not in the file: {self.without_scores:,}.")
        return notes


def _some(names: list[str]) -> str:
    """Short enough for the cookie in which the console carries its messages."""
    return some([name[:60] for name in names])


def attach_scores(
    database: Database, study_name: str, file: ScoreFile, wave: int, source: Source, reserved: Collection[str]
) -> Attachment:
    """Replaces what was attached before under the same name, for the people in the file."""
    with database.write() as connection:
        study = load_study(database, connection, study_name)
        study.require_wave(wave)
        if others := sorted(file.waves - {wave}):
            raise UserError(
                f"The file has rows of wave {others[0]}, but they would go to wave {wave}. Choose that wave."
            )
        if taken := sorted({*reserved, *collected_columns(study, wave)}.intersection(file.names)):
            raise UserError(
                f"{study_name} fills {', '.join(taken)} itself. Choose other columns, or rename them."
            )
        query = select(
            sittings.c.id, participants.c.code, participants.c.recruiter_id, sitting_recruiter_id(study)
        ).join(participants)
        people = connection.execute(query.where(study.has(source), sittings.c.wave == wave)).all()
        sitting_ids = {name.lower(): row.id for row in people for name in row[1:] if name}

        first_row: dict[int, int] = {}
        scores, unknown, problems = [], [], []
        for number, person, values in file.rows:
            if (sitting_id := sitting_ids.get(normal_id(person))) is None:
                unknown.append(person)
            elif first_row.setdefault(sitting_id, number) != number:
                problems.append(
                    f"row {number}: {person} is the same person as in row {first_row[sitting_id]}"
                )
            else:
                scores += [{"sitting_id": sitting_id, "name": name, "value": v} for name, v in values.items()]
        if problems:
            raise ProblemsError("Nothing was attached:", problems)
        if not scores:
            raise UserError(
                f"No id in column {file.id_column} is that of a {source} participant in wave {wave}."
            )
        same_score = [attached_scores.c[name] == bindparam(name) for name in ("sitting_id", "name")]
        connection.execute(delete(attached_scores).where(*same_score), scores)
        connection.execute(insert(attached_scores), scores)
        log(
            connection,
            "study",
            study_name,
            f"attached {', '.join(file.names)} to {len(first_row)} participants",
        )
    return Attachment(list(file.names), len(first_row), unknown, len(people) - len(first_row))
