"""The list of studies."""

from flask import Blueprint, render_template

from facematch.studies.access.membership import visible_names
from facematch.studies.access.visible import visible_studies
from facematch.web.context import database

blueprint = Blueprint("home", __name__)


@blueprint.get("/")
def studies() -> str:
    return render_template(
        "console/studies.html",
        summaries=visible_studies(database()),
        has_materials=bool(visible_names(database(), "materials")),
    )
