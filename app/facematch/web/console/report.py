"""A study's report, to read or to keep."""

from functools import partial

from flask import Blueprint, Response, abort, g, render_template

from facematch.store.database import Database
from facematch.studies.review.monitoring import count_sittings
from facematch.studies.study import Source
from facematch.web.background import run_in_subprocess
from facematch.web.console.choices import chosen_source
from facematch.web.context import database

blueprint = Blueprint("report", __name__)


@blueprint.get("/studies/<study>/report")
def page(study: str) -> str:
    return render_template("console/report.html", counts=count_sittings(database(), g.study))


def _write(database: Database, study: str, source: Source) -> list[bytes]:
    """The page's security policy and the page, so that the server itself loads no statistics."""
    from facematch.output.report.contents import study_report
    from facematch.output.report.page import POLICY, render

    return [POLICY.encode(), render(study_report(database, study, source)).encode()]


@blueprint.get("/studies/<study>/report/<how>")
def document(study: str, how: str) -> Response:
    if how not in ("open", "download"):
        abort(404)
    source = chosen_source()
    policy, html = run_in_subprocess(database(), partial(_write, study=study, source=source))
    response = Response(html, mimetype="text/html")
    response.headers["Content-Security-Policy"] = f"{policy.decode()}; frame-ancestors 'none'"
    if how == "download":
        response.headers.set("Content-Disposition", "attachment", filename=f"{study}-{source}-report.html")
    return response
