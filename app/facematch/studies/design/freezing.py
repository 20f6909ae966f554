"""What may no longer change once a study has live data."""

import re

from sqlalchemy import Connection, select

from facematch.errors import ProblemsError, UserError
from facematch.store.database import Database
from facematch.store.schema import participants
from facematch.studies.library import Setup
from facematch.studies.study import Study
from facematch.studies.study_file import StudyFile
from facematch.studies.text import Text

FROZEN_DISPLAY = ("face_height_px", "calibrate", "face_height_mm")
# The strings that give a stored answer its meaning.
_MEANING = re.compile(
    r"answer_(?!needed|invalid).*|(key|gender|pi20|aq50|scale)_.*|slider_(low|high)|yes|no|ask_(?!id|lab|return).*"
)


def is_frozen(database: Database, study: Study) -> bool:
    with database.read() as connection:
        return bool(_live_groups(connection, study))


def check_change(connection: Connection, study: Study, file: StudyFile, waves: list[list[Setup]]) -> None:
    """Refuse a new version, `file` with its `waves`, that would alter what live participants did."""
    groups = _live_groups(connection, study)
    if not groups:
        return
    if dropped := groups.difference(file.group_names):
        raise UserError(f"The group {dropped.pop()} has participants, so it must stay in the study file.")
    before, after = _frozen_parts(study.file, study.version.waves), _frozen_parts(file, waves)
    if changed := [f"{what} would change" for what in before if before[what] != after.get(what)]:
        raise ProblemsError(
            f"{study.name} has live data, so what participants do is frozen. To change it, add a copy "
            "under another name.",
            changed,
        )


def _live_groups(connection: Connection, study: Study) -> set[str]:
    return set(connection.scalars(select(participants.c.group_name).where(study.has("live")).distinct()))


def _frozen_parts(file: StudyFile, waves: list[list[Setup]]) -> dict[str, object]:
    """Each under the words that name it in a refusal."""
    frozen: dict[str, object] = {
        "the size of the faces": [getattr(file.display, key) for key in FROZEN_DISPLAY],
        "the kind of recruiter": file.recruiter.kind,
    }
    for key, words in Text(file.text).strings.items():
        if _MEANING.fullmatch(key):
            frozen[f"the string {key}"] = words
    for wave, setups in enumerate(waves, 1):
        frozen[f"the tests or their order in wave {wave}"] = [(e.test, e.shuffle) for e in file.entries(wave)]
        for name in dict.fromkeys(setup.test.name for setup in setups):
            listed = [setup for setup in setups if setup.test.name == name]  # `questions` may come twice.
            frozen[f"the materials of {name} in wave {wave}"] = [setup.materials_hash for setup in listed]
            frozen[f"the settings of {name} in wave {wave}"] = [setup.task.settings for setup in listed]
    return frozen
