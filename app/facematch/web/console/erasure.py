"""Erasing a participant, with a receipt."""

from flask import Blueprint, abort, g, render_template

from facematch.studies.maintenance.erasure import erase
from facematch.studies.review.search import sittings_of
from facematch.web.context import database

blueprint = Blueprint("erasure", __name__, url_prefix="/studies/<study>/participants/<code>/erase")


@blueprint.get("")
def confirm(study: str, code: str) -> str:
    sittings = sittings_of(database(), g.study, code) or abort(404)
    return render_template("console/erase.html", sittings=sittings)


@blueprint.post("")
def carry_out(study: str, code: str) -> str:
    return render_template("console/erased.html", receipt=erase(database(), study, code))
