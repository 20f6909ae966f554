"""The list of studies, and each study's overview."""

import time

from flask import Blueprint, g, render_template

from facematch.catalogue import catalogue
from facematch.studies.access.membership import visible_names
from facematch.studies.review.monitoring import list_studies, watch
from facematch.web.console import charts
from facematch.web.console.choices import chosen_source, chosen_wave
from facematch.web.context import database

blueprint = Blueprint("monitoring", __name__)


@blueprint.get("/studies/<study>")
def overview(study: str) -> str:
    source, wave, now = chosen_source(), chosen_wave(), time.time()
    seen = watch(database(), g.study, source, wave, now)
    return render_template(
        "console/overview.html", source=source, wave=wave, now=now, seen=seen, charts=charts
    )


@blueprint.get("/")
def studies() -> str:
    mine = visible_names(database(), "study")
    return render_template(
        "console/studies.html",
        summaries=[summary for summary in list_studies(database()) if summary.study.name in mine],
        plugin_problems=catalogue().problems,
        has_materials=bool(visible_names(database(), "materials")),
    )
