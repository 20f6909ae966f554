"""A study's overview."""

import time
from typing import cast, get_args

from flask import Blueprint, abort, g, render_template, request

from facematch.studies.review.watching import watch
from facematch.studies.study import Source
from facematch.web.console import charts
from facematch.web.context import database

blueprint = Blueprint("watching", __name__)


def chosen_view() -> tuple[Source, int]:
    """Live participants in the first wave, unless the request names others."""
    source, wave = request.values.get("source", "live"), request.values.get("wave", 1, int)
    if source not in get_args(Source) or wave not in g.study.file.wave_numbers:
        abort(404)
    return cast(Source, source), wave


@blueprint.get("/studies/<study>")
def overview(study: str) -> str:
    (source, wave), now = chosen_view(), time.time()
    seen = watch(database(), g.study, source, wave, now)
    return render_template(
        "console/overview.html", source=source, wave=wave, now=now, seen=seen, charts=charts
    )
