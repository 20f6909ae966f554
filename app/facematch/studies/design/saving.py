"""Storing what was edited: a draft, pasted codes, a file or a copy."""

from collections.abc import Mapping

from facematch.errors import UserError
from facematch.store.database import Database
from facematch.studies.design.consequences import dying_links, undone_changes
from facematch.studies.design.draft import Draft, differences, draft_of, merged, to_toml
from facematch.studies.design.editing import save_study
from facematch.studies.design.freezing import get_begun
from facematch.studies.study import Study, find_study, get_version
from facematch.studies.study_file import parse_study


def save_draft(
    database: Database, study: Study, draft: Draft, based_on: int, confirmed: bool = False
) -> Study:
    if draft == draft_of(study.file):
        return study
    toml, origin = to_toml({**draft, "name": study.name}), "This design"
    unconfirmed = [] if confirmed else dying_links(study.file, parse_study(toml, origin))
    return save_study(database, toml, origin, based_on=based_on, unconfirmed=unconfirmed)


def catch_up(database: Database, study: Study, draft: Draft, based_on: int) -> tuple[Draft, list[str]]:
    """The draft with what others have saved since it was opened, and an account of that."""
    base, theirs = draft_of(get_version(database, study.name, based_on).file), draft_of(study.file)
    mine = differences(base, draft)
    return merged(base, draft, theirs), [
        f"{path}: you both changed this. The form shows yours, and saving replaces theirs."
        if path in mine
        else f"{path}: they changed this, and the form now shows their change."
        for path in differences(base, theirs)
    ]


def _all_exits(draft: Draft) -> list[dict[str, str]]:
    return [draft["recruiter"]["exits"], *(wave["exits"] for wave in draft["later_waves"])]


def save_codes(database: Database, study: Study, typed: Mapping[str, str], based_on: int) -> Study:
    """`typed` holds each code under "WAVE-OUTCOME"."""
    draft = draft_of(study.file)
    for wave, exits in enumerate(_all_exits(draft), 1):
        exits.update(
            {outcome: typed.get(f"{wave}-{outcome}", code).strip() for outcome, code in exits.items()}
        )
    return save_draft(database, study, draft, based_on)


def replace_file(
    database: Database, study: Study, toml: str, origin: str, based_on: int, confirmed: bool = False
) -> Study:
    """Store a file that was uploaded as the study's next version."""
    file = parse_study(toml, origin)
    if file.name != study.name:
        raise UserError(f"{origin} is for the study {file.name}, not {study.name}. Upload it as a new study.")
    unconfirmed = (
        [] if confirmed else [*undone_changes(database, study, file), *dying_links(study.file, file)]
    )
    return save_study(database, toml, origin, based_on=based_on, unconfirmed=unconfirmed)


def add_file(database: Database, toml: str, origin: str, confirmed: bool = False) -> tuple[Study, list[str]]:
    """Add a study, or update the one with its name. Also returns what that did to links not yet in use."""
    file = parse_study(toml, origin)
    with database.read() as connection:
        study = find_study(database, connection, file.name)
    if study is None:
        return save_study(database, toml, origin), []
    links = dying_links(study.file, file)
    in_use = study.is_open or get_begun(database, study).waves
    unconfirmed = [] if confirmed else [*undone_changes(database, study, file), *(links if in_use else [])]
    return save_study(database, toml, origin, based_on=study.version.number, unconfirmed=unconfirmed), links


def copy_study(database: Database, study: Study, name: str) -> Study:
    """Without the completion codes, which belong to the original's listing at the recruiter."""
    draft = {**draft_of(study.file), "name": name.strip()}
    for exits in _all_exits(draft):
        exits.clear()
    return save_study(database, to_toml(draft), "The copy", must_be_new=True, copy_of=study)
