"""The page that checks Prolific's export against what was stored."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from facematch.studies.review.payment import reconcile
from facematch.studies.review.payment_findings import RETURNED
from facematch.studies.review.submissions import read_submissions
from facematch.web.console.guard import redisplay_on_error
from facematch.web.console.uploads import read_upload
from facematch.web.context import database

blueprint = Blueprint("payment", __name__)


@blueprint.get("/studies/<study>/payment")
def page(study: str) -> str:
    return render_template("console/payment.html")


@blueprint.post("/studies/<study>/payment")
@redisplay_on_error(page)
def check(study: str) -> ResponseReturnValue:
    submissions = read_upload("file", read_submissions)
    report = reconcile(database(), study, submissions, request.form.get("wave", type=int))
    return render_template("console/payment.html", report=report, returned=RETURNED)
