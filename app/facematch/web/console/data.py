"""Downloading a study's data."""

import logging
from contextlib import ExitStack, closing
from functools import partial
from pathlib import PurePath
from tempfile import TemporaryFile
from typing import get_args

from flask import Blueprint, Response, abort, render_template
from flask.typing import ResponseReturnValue

from facematch.errors import UserError
from facematch.output.downloads import FILE_NAMES, download_chunks, logged_export
from facematch.studies.study import Source
from facematch.web.background import ProcessDiedError, run_in_subprocess
from facematch.web.console.choices import chosen_source
from facematch.web.context import database

_TYPES = {
    ".csv": "text/csv",
    ".zip": "application/zip",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_NEXT = "Try again. If it fails again, the server's log says why; its disk may be full."

blueprint = Blueprint("data", __name__)


@blueprint.get("/studies/<study>/data")
def page(study: str, error: UserError | None = None) -> str:
    return render_template("console/data.html", source=chosen_source(), sources=get_args(Source), error=error)


@blueprint.get("/studies/<study>/data/<name>")
def download(study: str, name: str) -> ResponseReturnValue:
    """Send a file. It is whole before its first byte leaves, so a failure is a page and never half a file."""
    if name not in FILE_NAMES:
        abort(404)
    source = chosen_source()
    chunks = run_in_subprocess(database(), partial(download_chunks, study=study, source=source, name=name))
    with ExitStack() as unsent:
        try:
            file = unsent.enter_context(TemporaryFile())
            with logged_export(database(), study, source, [name]), closing(chunks):
                file.writelines(chunks)
                file.flush()
        except (ProcessDiedError, OSError):
            logging.getLogger("facematch").exception("Failed to make %s", name)
            return page(
                study, UserError(f"{name} could not be made, so nothing was downloaded. {_NEXT}")
            ), 500
        response = Response(
            iter(partial(file.read, 1 << 16), b""), mimetype=_TYPES.get(PurePath(name).suffix, "text/plain")
        )
        response.content_length = file.tell()  # by which the browser knows a transfer that is cut short
        response.headers.set("Content-Disposition", "attachment", filename=f"{study}-{source}-{name}")
        file.seek(0)
        response.call_on_close(unsent.pop_all().close)
    return response
