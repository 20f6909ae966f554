"""The list of studies."""

from flask import Blueprint, render_template

from facematch.catalogue import catalogue
from facematch.studies.access.membership import visible_names
from facematch.studies.review.monitoring import list_studies
from facematch.web.context import database

blueprint = Blueprint("home", __name__)


@blueprint.get("/")
def studies() -> str:
    mine = visible_names(database(), "study")
    return render_template(
        "console/studies.html",
        summaries=[summary for summary in list_studies(database()) if summary.study.name in mine],
        plugin_problems=catalogue().problems,
        has_materials=bool(visible_names(database(), "materials")),
    )
