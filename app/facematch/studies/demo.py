"""The demo studies, on the AT&T faces."""

from facematch.builder.demo_expert_sets import demo_lineups, demo_proficiency, demo_rated, demo_recognition
from facematch.builder.demo_sets import demo_aq50, demo_matching, demo_memory, demo_pi20
from facematch.materials.orl import demo_pairs
from facematch.paths import SHIPPED
from facematch.store.database import Database
from facematch.studies.access.accounts import add_user, list_users, one_time_link
from facematch.studies.access.membership import add_member, names_of
from facematch.studies.design.editing import save_study, set_open
from facematch.studies.library import import_materials, list_materials
from facematch.studies.review.overview import list_studies
from facematch.studies.study import Study, get_study
from facematch.studies.taking.simulation import simulate

_FOLDER = SHIPPED / "stimuli" / "demo"
_MATERIALS = {
    "demo-pairs": demo_pairs,
    "demo-memory": demo_memory,
    "demo-matching": demo_matching,
    "demo-pi20": demo_pi20,
    "demo-aq50": demo_aq50,
    "demo-rated": demo_rated,
    "demo-lineups": demo_lineups,
    "demo-recognition": demo_recognition,
    "demo-proficiency": demo_proficiency,
}


DEMO_USER = "demo"
_SIMULATED = 40


def demo_console_link(database: Database, demos: list[Study]) -> str:
    """The demo's user has no password, so this one-time path is the only way in."""
    if DEMO_USER not in list_users(database):
        add_user(database, DEMO_USER, None)
    for name in {study.name for study in demos} - names_of(database, "study", DEMO_USER):
        add_member(database, "study", name, DEMO_USER)
    for name in set(_MATERIALS) - names_of(database, "materials", DEMO_USER):
        add_member(database, "materials", name, DEMO_USER)
    return one_time_link(database, DEMO_USER)


def install_demo(database: Database) -> list[Study]:
    """Add what is missing, and leave alone what the user has changed."""
    imported = {listing.name for listing in list_materials(database)}
    for name, load in _MATERIALS.items():
        if name not in imported:
            import_materials(database, name, load())
    present = {summary.study.name for summary in list_studies(database)}
    opening = (_FOLDER / "_opening.toml").read_text("utf-8")
    files = sorted(_FOLDER.glob("demo*.toml"), key=lambda file: file.stem)
    for file in files:
        if file.stem not in present:
            save_study(database, f'name = "{file.stem}"\n{opening}\n{file.read_text("utf-8")}')
            set_open(database, file.stem, True)
    return [get_study(database, file.stem) for file in files]


def simulate_demo(database: Database) -> None:
    """Give the main demo a report to show, unless it has simulated sittings or has been changed."""
    for summary in list_studies(database):
        if summary.study.name == "demo" and summary.study.version.number == 1 and not summary.simulated:
            list(simulate(database, "demo", _SIMULATED, seed=1, dropout=0.05))
