"""A study's overview."""

import time

from flask import Blueprint, g, render_template

from facematch.studies.review.monitoring import watch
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
