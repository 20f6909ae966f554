"""Erasing a participant, with a receipt."""

from flask import Blueprint, abort, g, render_template

from facematch.errors import UserError
from facematch.studies.review.finding import find_sittings
from facematch.studies.upkeep.erasure import erase
from facematch.web.context import database

blueprint = Blueprint("erasure", __name__, url_prefix="/studies/<study>/participants/<code>/erase")


@blueprint.get("")
def confirm(study: str, code: str) -> str:
    try:
        with database().read() as connection:
            sittings = list(find_sittings(connection, g.study, code).values())
    except UserError:
        abort(404)
    return render_template("console/erase.html", sittings=sittings)


@blueprint.post("")
def carry_out(study: str, code: str) -> str:
    return render_template("console/erased.html", receipt=erase(database(), study, code))
