"""Checking Prolific's export against what was stored."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from facematch.errors import UserError
from facematch.studies.review.payment import reconcile
from facematch.studies.review.payment_findings import RETURNED
from facematch.web.console.uploads import uploaded
from facematch.web.context import database

blueprint = Blueprint("payment", __name__)


@blueprint.get("/studies/<study>/payment")
def page(study: str) -> str:
    return render_template("console/payment.html")


@blueprint.post("/studies/<study>/payment")
def check(study: str) -> ResponseReturnValue:
    try:
        with uploaded("file") as [path, *_]:
            report = reconcile(database(), study, path, request.form.get("wave", type=int))
    except UserError as error:
        return render_template("console/payment.html", error=error), 422
    return render_template("console/payment.html", report=report, returned=RETURNED)
