"""Starting a study."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from facematch.catalogue import all_tests
from facematch.studies.design import presets
from facematch.studies.design.versions import save_study
from facematch.studies.recruiters import RECRUITERS
from facematch.web.console.guard import shown_again_by
from facematch.web.console.uploads import uploaded_study
from facematch.web.context import database

blueprint = Blueprint("new_study", __name__, url_prefix="/new-study")


@blueprint.get("")
def form() -> str:
    suitable, wanted = presets.suitable_materials(database()), request.args.get("materials")
    fitting = (test for test, names in suitable.items() if wanted in names)
    start = request.args.get("preset") or next(fitting, presets.DEFAULT_PRESET)
    file = presets.starting_file(start)
    return render_template(
        "console/new_study.html",
        starts=presets.starting_points(),
        start=start,
        file=file,
        tests=all_tests(),
        suitable=suitable,
        recruiters=RECRUITERS,
        leave_out=presets.LEAVE_OUT,
    )


@blueprint.post("")
@shown_again_by(form)
def create() -> ResponseReturnValue:
    sent = request.form
    if "upload" in sent:
        study = save_study(database(), *uploaded_study(), must_be_new=True)
    else:
        chosen = {test: sent.get(f"materials-{test}", "") for test in all_tests()}
        study = presets.start_study(database(), sent["preset"], sent["name"], sent["recruiter"], chosen)
    flash(f"Created {study.name}. Check its contact and consent text, save, then go to Launch.")
    return redirect(url_for("console.design.form", study=study.name), 303)
