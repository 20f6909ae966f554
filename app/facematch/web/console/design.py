"""The pages that edit a study in a form, or as a file."""

from flask import Blueprint, Response, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from facematch.catalogue import all_tests
from facematch.errors import ProblemsError, UserError
from facematch.studies.design import versions
from facematch.studies.design.draft import Draft, Rearranged, draft_of, read_form, rearrange
from facematch.studies.design.form_fields import fields_of, place_problems
from facematch.studies.design.freezing import get_live_progress
from facematch.studies.design.presets import suitable_materials
from facematch.studies.design.versions import StaleError, UnconfirmedError
from facematch.studies.loading import get_study
from facematch.web.console.guard import redisplay_on_error
from facematch.web.console.uploads import uploaded_study
from facematch.web.context import database

blueprint = Blueprint("design", __name__, url_prefix="/studies/<study>/design")


def edited_version() -> int:
    """Return the version of the study that the form was showing."""
    version = request.form.get("version", 0, int)
    return version if version > 0 else abort(400)


def _page(
    draft: Draft, version: int, refusal: UserError | None = None, moved: Rearranged | None = None
) -> str:
    begun = get_live_progress(database(), g.study)
    root = fields_of(draft, suitable_materials(database()), begun)
    problems = refusal.problems if isinstance(refusal, ProblemsError) else []
    shown, notes = moved or Rearranged("")
    return render_template(
        "console/design.html",
        root=root,
        version=version,
        frozen=begun.waves,
        tests=all_tests(),
        scores=g.study.numeric_scores,
        shown=shown,
        changes=notes,
        unsaved=draft != draft_of(g.study.file),
        refusal=refusal,
        needs_confirming=isinstance(refusal, UnconfirmedError),
        problems=place_problems(root, problems),
    )


@blueprint.get("")
def form(study: str) -> str:
    if g.study.unavailable:
        return render_template("console/design_unavailable.html")
    return _page(draft_of(g.study.file), g.study.version.number)


@blueprint.post("")
def edit(study: str) -> ResponseReturnValue:
    g.study.require_available()
    version, draft = edited_version(), read_form(request.form.to_dict(flat=False))
    try:
        if action := request.form.get("do"):
            return _page(draft, version, moved=rearrange(draft, action, request.form.get("new_test", "")))
        saved = versions.save_draft(database(), g.study, draft, version, "confirmed" in request.form)
    except StaleError:
        g.study = get_study(database(), study)
        draft, changes = versions.rebase_draft(database(), g.study, draft, version)
        notice = ProblemsError("Someone else saved this study meanwhile. Check, and save again.", changes)
        return _page(draft, g.study.version.number, notice), 409
    except UserError as error:
        return _page(draft, version, error), 422
    flash(f"Saved as version {saved.version.number}.")
    return redirect(url_for("console.launch.page" if "launch" in request.form else ".form", study=study), 303)


@blueprint.get("/file")
def download(study: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename={study}.toml"}
    return Response(g.study.version.toml, content_type="application/toml; charset=utf-8", headers=headers)


@blueprint.post("/file")
@redisplay_on_error(form)
def upload(study: str) -> ResponseReturnValue:
    sent, confirmed = request.form, "confirmed" in request.form
    toml, origin = (sent["toml"].replace("\r\n", "\n"), sent["origin"]) if confirmed else uploaded_study()
    try:
        saved = versions.replace_file(database(), g.study, toml, origin, edited_version(), confirmed)
    except UnconfirmedError as error:
        return render_template("console/confirm_file.html", error=error, toml=toml, origin=origin), 409
    flash(f"Saved as version {saved.version.number}.")
    return redirect(url_for(".form", study=study), 303)


@blueprint.post("/copy")
@redisplay_on_error(form)
def copy(study: str) -> ResponseReturnValue:
    made = versions.copy_study(database(), g.study, request.form["name"])
    flash(f"Copied from {study}, without its participants or completion codes.")
    return redirect(url_for(".form", study=made.name), 303)
