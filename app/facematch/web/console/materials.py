"""Importing materials, and looking through them."""

from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from flask import Blueprint, Response, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from facematch.errors import UserError
from facematch.materials.loaded import Loaded
from facematch.materials.reading import read_dropped
from facematch.materials.templates import template_names, template_text
from facematch.materials.wording import SCALES, read_wording, scale_of
from facematch.studies import library
from facematch.studies.access.membership import visible_names
from facematch.tasks.catalogue import suited_tests
from facematch.tasks.items import Item, Status
from facematch.web.console.uploads import uploaded
from facematch.web.context import database

ITEMS_A_PAGE = 250

blueprint = Blueprint("materials", __name__)


def _index(**values: object) -> str:
    mine = visible_names(database(), "materials")
    listings = [(s, suited_tests(s.materials)) for s in library.list_materials(database()) if s.name in mine]
    return render_template("console/materials.html", listings=listings, templates=template_names(), **values)


@blueprint.get("/materials")
def index() -> str:
    return _index()


def _status() -> Status:
    return "official" if "official" in request.form else "custom"


def _import(read: Callable[[], tuple[Loaded, str]]) -> ResponseReturnValue:
    try:
        loaded, default_name = read()
        name = request.form.get("name", "").strip() or default_name
        library.import_materials(database(), name, loaded)
    except UserError as error:
        return _index(error=error), 422
    flash(f"Imported as {name}.")
    for note in loaded.notes[:5]:
        flash(note[:400], "note")
    return redirect(url_for(".gallery", materials=name), 303)


@blueprint.post("/materials")
def upload() -> ResponseReturnValue:
    def read() -> tuple[Loaded, str]:
        with uploaded("files") as files:
            loaded, main = read_dropped(
                files, status=_status(), binning="paper" if "paper_bins" in request.form else None
            )
            return loaded, library.name_after(Path(main.name))

    return _import(read)


@blueprint.post("/wording")
def paste() -> ResponseReturnValue:
    scale = SCALES.get(request.form["scale"]) or abort(400)
    return _import(lambda: (read_wording(request.form["wording"], scale=scale, status=_status()), scale.name))


def _section(item: Item) -> tuple[int, str]:
    if item.kind != "test":
        return 100, {"check": "Attention checks"}.get(item.kind, item.kind.capitalize())
    return (item.bin, f"Bin {item.bin}") if item.bin else (0, "Test trials")


@blueprint.get("/materials/<materials>")
def gallery(materials: str) -> str:
    found = library.get_materials(database(), materials)
    in_order = found.format == "memory"
    key: Callable[[Item], tuple[int, str]] = (
        (lambda item: (0, f"Stage {item.block}")) if in_order else _section
    )
    items = list(found.items) if in_order else sorted(found.items, key=key)
    skip = max(request.args.get("skip", 0, int), 0)
    return render_template(
        "console/gallery.html",
        name=materials,
        materials=found,
        suits=suited_tests(found),
        scale=scale_of(found) if found.format == "wording" else None,
        sections=[(title, list(run)) for (_, title), run in groupby(items[skip : skip + ITEMS_A_PAGE], key)],
        more=skip + ITEMS_A_PAGE if skip + ITEMS_A_PAGE < len(items) else None,
    )


@blueprint.get("/materials/<materials>/images/<digest>")
def image(materials: str, digest: str) -> Response:
    jpeg = library.get_image(database(), materials, digest) or abort(404)
    return Response(jpeg, mimetype="image/jpeg", headers={"Cache-Control": "private, max-age=600"})


@blueprint.get("/templates/<name>.csv")
def template(name: str) -> Response:
    return Response(template_text(name), mimetype="text/csv", headers={"Content-Disposition": "attachment"})
