"""Links, codes, checks, previews, and opening a study."""

from flask import Blueprint, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from facematch.errors import UserError
from facematch.studies.design import launching, previewing
from facematch.studies.design.editing import set_open
from facematch.studies.design.saving import save_codes
from facematch.tasks.rules.exclusions import CONTROL
from facematch.web.console.choices import edited_version
from facematch.web.context import database, public_address

blueprint = Blueprint("launch", __name__, url_prefix="/studies/<study>/launch")


@blueprint.get("")
def page(study: str, error: UserError | None = None) -> str:
    waves = g.study.file.wave_numbers
    return render_template(
        "console/launch.html",
        blocking=launching.launch_problems(g.study.file),
        warnings=launching.launch_warnings(g.study, public_address()),
        minutes={wave: launching.minutes(g.study, wave) for wave in waves},
        possible={wave: launching.possible_outcomes(g.study, wave) for wave in waves},
        outcomes=launching.OUTCOMES,
        error=error,
    )


@blueprint.post("")
def codes(study: str) -> ResponseReturnValue:
    try:
        save_codes(database(), g.study, request.form, edited_version())
    except UserError as error:
        return page(study, error), 422
    flash("The codes are saved.")
    return redirect(url_for(".page", study=study), 303)


@blueprint.post("/entry")
def entry(study: str) -> ResponseReturnValue:
    changed = set_open(database(), study, request.form["entry"] == "open")
    flash("Entry is open." if changed.is_open else "Entry is paused. Those inside can still finish.")
    return redirect(url_for(".page", study=study), 303)


@blueprint.get("/preview")
def preview(study: str) -> ResponseReturnValue:
    only, wave = request.args.get("only", type=int), request.args.get("wave", 1, int)
    made = previewing.preview(g.study, wave, request.args.get("group", CONTROL), only)
    if only:
        return redirect(request.script_root + made.link, 303)
    return render_template("console/preview.html", preview=made)
