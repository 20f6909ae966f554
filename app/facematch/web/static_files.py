"""Serve the scripts and styles, ours and the plug-ins', with WhiteNoise.

A folder's address holds a hash of all its files, and relative imports carry that along. So a browser may keep
each file for ever, and never runs modules from two releases together.
"""

import hashlib
from pathlib import Path
from wsgiref.headers import Headers

from flask import Flask, current_app, url_for
from whitenoise import WhiteNoise

from facematch.catalogue import catalogue
from facematch.paths import SHIPPED


def install(app: Flask) -> WhiteNoise:
    """Give each static folder an endpoint for `url_for`, and return the app wrapped in their server."""
    server = WhiteNoise(
        app.wsgi_app,
        allow_all_origins=False,
        add_headers_function=_forbid_sniffing,
        immutable_file_test=lambda path, url: True,
    )
    folders = {f"static.{name}": plugin.folder / "static" for name, plugin in catalogue().plugins.items()}
    listed = app.extensions["static_files"] = {}
    for endpoint, folder in {"static": SHIPPED / "static", **folders}.items():
        listed[endpoint] = names = _file_names(folder)
        if names:
            address = f"/static/{_content_hash(folder, names)}"
            server.add_files(folder, address)
            app.add_url_rule(f"{address}/<path:filename>", endpoint, build_only=True)
    return server


def runner_modules() -> list[str]:
    """Return the names of the runner's modules, which its page preloads."""
    names = current_app.extensions["static_files"]["static"]
    return [name for name in names if name.startswith("runner/") and name.endswith(".js")]


def plugin_files(plugin: str) -> dict[str, str]:
    """Return the addresses of a plug-in's controls and of their style, where it has them."""
    endpoint = f"static.{plugin}"
    return {
        kind: url_for(endpoint, filename=name)
        for kind, name in {"script": "controls.js", "style": "controls.css"}.items()
        if name in current_app.extensions["static_files"][endpoint]
    }


def _file_names(folder: Path) -> list[str]:
    return sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())


def _content_hash(folder: Path, names: list[str]) -> str:
    digest = hashlib.sha256()
    for name in names:
        digest.update(name.encode() + hashlib.sha256((folder / name).read_bytes()).digest())
    return digest.hexdigest()[:12]


def _forbid_sniffing(headers: Headers, path: str, url: str) -> None:
    headers["X-Content-Type-Options"] = "nosniff"
