"""Adding, changing, opening and closing studies."""

import re
import secrets
import time
from collections import Counter
from collections.abc import Iterator

from sqlalchemy import Connection, insert, select, update

from facematch.errors import ProblemsError, UserError
from facematch.store.database import Database, insert_returning_id
from facematch.store.schema import participants, studies, study_versions
from facematch.studies.access.audit import log
from facematch.studies.access.membership import claim, may_use
from facematch.studies.library import Setup, load_materials, load_setup, materials_hash, store_setup
from facematch.studies.study import Study, get_study, load_study, select_studies
from facematch.studies.study_file import StudyFile, TestEntry, parse_study
from facematch.studies.text import Text
from facematch.tasks.catalogue import TESTS

UNFINISHED_MARK = "REPLACE THIS"
# The strings that give a stored answer its meaning.
_MEANING = re.compile(
    r"answer_(?!needed|invalid).*|(key|gender|pi20|aq50|scale)_.*|slider_(low|high)|yes|no|ask_(?!id|lab|return).*"
)
FROZEN_DISPLAY = ("face_height_px", "calibrate", "face_height_mm")


class StaleError(UserError):
    """The study was saved by someone else after this change was begun."""


def save_study(
    database: Database,
    toml: str,
    origin: str = "The study file",
    must_be_new: bool = False,
    based_on: int | None = None,
    copy_of: Study | None = None,
) -> Study:
    """Add the study, or store a new version of the one with its name, if that is still at `based_on`."""
    file = parse_study(toml, origin)
    with database.write() as connection:
        before = select_studies(database, connection, studies.c.name == file.name, lock=True)
        if before and (must_be_new or not may_use(connection, "study", file.name)):
            raise UserError(f"The name {file.name} is taken. Choose another.")
        if before and based_on not in (None, before[0].version.number):
            raise StaleError(
                "Someone else saved this study meanwhile. Check what it holds now, and try again."
            )
        in_use = {
            entry.materials for study in ([copy_of] if copy_of else before) for entry in study.file.tests
        }
        waves = _set_up(database, connection, file, origin, in_use)
        if not before:
            row = {
                "name": file.name,
                "version": 1,
                "is_open": False,
                "refusals": 0,
                "secret": secrets.token_hex(),
            }
            study_id, version = insert_returning_id(connection, studies, row), 1
            claim(connection, "study", file.name)
        elif before[0].version.toml == toml:
            return before[0]
        else:
            _check_change(connection, before[0], file, waves)
            study_id, version = before[0].id, before[0].version.number + 1
            connection.execute(update(studies).where(studies.c.id == study_id).values(version=version))
        log(connection, "study", file.name, f"saved version {version}")
        design = [[setup.hash for setup in wave] for wave in waves]
        connection.execute(
            insert(study_versions),
            {
                "study_id": study_id,
                "version": version,
                "toml": toml,
                "design": design,
                "saved_at": time.time(),
            },
        )
    return get_study(database, file.name)


def _set_up(
    database: Database, connection: Connection, file: StudyFile, origin: str, in_use: set[str]
) -> list[list[Setup]]:
    """A study's members may go on using its materials, `in_use`, without being members of those."""
    problems: list[str] = []

    def set_up(entry: TestEntry) -> Iterator[Setup]:
        test = TESTS[entry.test]
        digest = materials_hash(connection, entry.materials) if test.task.format or entry.materials else ""
        if digest and entry.materials not in in_use and not may_use(connection, "materials", entry.materials):
            digest = None
        if digest is None:
            problems.append(f"{entry.test}: {_no_materials(entry)}")
        elif unfit := test.problems(load_materials(database, connection, digest), entry.settings):
            problems.extend(f"{entry.test}{digest and f' with {entry.materials}'}: {why}" for why in unfit)
        else:
            yield load_setup(database, connection, store_setup(connection, test, digest, entry.settings))

    waves = [[setup for entry in file.entries(wave) for setup in set_up(entry)] for wave in file.wave_numbers]
    for setups in waves:
        columns = Counter(column.name for setup in setups for column in setup.test.columns(setup.task))
        clashes = [name for name, count in columns.items() if count > 1]
        problems += [f"two tests of one wave would both fill the column {name}" for name in clashes]
    if problems:
        raise ProblemsError(f"{origin} cannot be used:", list(dict.fromkeys(problems)))
    return waves


def _no_materials(entry: TestEntry) -> str:
    missing = f"no materials are called {entry.materials!r}" if entry.materials else "`materials` is missing"
    return f"{missing}; import them first"


def _live_groups(connection: Connection, study: Study) -> set[str]:
    live = (participants.c.study_id == study.id) & (participants.c.source == "live")
    return set(connection.scalars(select(participants.c.group_name).where(live).distinct()))


def is_frozen(database: Database, study: Study) -> bool:
    with database.read() as connection:
        return bool(_live_groups(connection, study))


def _check_change(connection: Connection, study: Study, file: StudyFile, waves: list[list[Setup]]) -> None:
    if study.is_open and (problems := launch_problems(file)):
        raise ProblemsError(
            f"{study.name} is open, and this version is not ready for participants:", problems
        )
    groups = _live_groups(connection, study)
    if not groups:
        return
    if dropped := groups.difference(file.group_names):
        raise UserError(f"The group {dropped.pop()} has participants, so it must stay in the study file.")
    before, after = _frozen(study.file, study.version.waves), _frozen(file, waves)
    if changed := [f"{what} would change" for what in before if before[what] != after.get(what)]:
        raise ProblemsError(
            f"{study.name} has live data, so what participants do is frozen. To change it, add a copy "
            "under another name.",
            changed,
        )


def _frozen(file: StudyFile, waves: list[list[Setup]]) -> dict[str, object]:
    frozen: dict[str, object] = {
        "the size of the faces": [getattr(file.display, key) for key in FROZEN_DISPLAY],
        "the kind of recruiter": file.recruiter.kind,
        **{
            f"the string {key}": words
            for key, words in Text(file.text).strings.items()
            if _MEANING.fullmatch(key)
        },
    }
    for number, setups in enumerate(waves, 1):
        frozen[f"the tests or their order in wave {number}"] = [
            (e.test, e.shuffle) for e in file.entries(number)
        ]
        for setup in setups:
            frozen[f"the materials of {setup.test.name} in wave {number}"] = setup.materials_hash
            frozen[f"the settings of {setup.test.name} in wave {number}"] = setup.task.settings
    return frozen


def launch_problems(file: StudyFile) -> list[str]:
    """What would spoil the study if people entered now."""
    texts = {"consent": file.consent, "debrief": file.debrief, "contact": file.contact}
    problems = [
        f'{name} still says "{UNFINISHED_MARK}"' for name, text in texts.items() if UNFINISHED_MARK in text
    ]
    if file.recruiter.kind not in ("open", "lab") and not file.recruiter.exits.get("finished"):
        problems.append("recruiter.exits.finished is empty, so nobody could be paid or credited")
    return problems


def set_open(database: Database, name: str, is_open: bool) -> Study:
    """Closing stops new entries; those inside may still finish."""
    with database.write() as connection:
        study = load_study(database, connection, name, lock=True)
        if is_open and (problems := launch_problems(study.file)):
            raise ProblemsError(f"{name} is not ready to open:", problems)
        connection.execute(update(studies).where(studies.c.id == study.id).values(is_open=is_open))
        log(connection, "study", name, "opened entry" if is_open else "paused entry")
    return get_study(database, name)
