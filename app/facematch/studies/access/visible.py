"""The signed-in user's own studies and materials."""

from facematch.store.database import Database
from facematch.studies.access.membership import visible_names
from facematch.studies.library import get_materials
from facematch.studies.review.overview import Summary, list_studies
from facematch.tasks.items import Materials


def visible_studies(database: Database) -> list[Summary]:
    mine = visible_names(database, "study")
    return [summary for summary in list_studies(database) if summary.study.name in mine]


def visible_materials(database: Database) -> dict[str, Materials]:
    return {name: get_materials(database, name) for name in sorted(visible_names(database, "materials"))}
