"""The scripts and styles that plug-ins bring for the browser."""

from flask import Blueprint, Response, abort, send_from_directory, url_for

from facematch.catalogue import catalogue

blueprint = Blueprint("plugins", __name__)


def plugin_files(name: str) -> dict[str, str]:
    """Return the addresses of a plug-in's controls and of their style, where it has them."""
    folder = catalogue().plugins[name].folder / "static"
    files = {"script": "controls.js", "style": "controls.css"}
    return {
        kind: url_for("plugins.static_file", plugin=name, file=file)
        for kind, file in files.items()
        if (folder / file).is_file()
    }


@blueprint.get("/plugins/<plugin>/<path:file>")
def static_file(plugin: str, file: str) -> Response:
    found = catalogue().plugins.get(plugin) or abort(404)
    return send_from_directory(found.folder / "static", file)
