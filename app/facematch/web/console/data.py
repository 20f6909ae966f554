"""Downloading a study's data."""

from functools import partial
from pathlib import PurePath
from typing import get_args

from flask import Blueprint, Response, abort, render_template

from facematch.output.downloads import FILE_NAMES, download_chunks
from facematch.studies.study import Source
from facematch.web.apart import run_apart
from facematch.web.console.choices import chosen_source
from facematch.web.context import database

_TYPES = {
    ".csv": "text/csv",
    ".zip": "application/zip",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

blueprint = Blueprint("data", __name__)


@blueprint.get("/studies/<study>/data")
def page(study: str) -> str:
    return render_template("console/data.html", source=chosen_source(), sources=get_args(Source))


@blueprint.get("/studies/<study>/data/<name>")
def download(study: str, name: str) -> Response:
    if name not in FILE_NAMES:
        abort(404)
    source = chosen_source()
    stream = run_apart(database(), partial(download_chunks, study=study, source=source, name=name))
    next(stream)  # Open and log it now, while the user is known and a failure can still be shown.
    response = Response(stream, mimetype=_TYPES.get(PurePath(name).suffix, "text/plain"))
    response.headers.set("Content-Disposition", "attachment", filename=f"{study}-{source}-{name}")
    return response
