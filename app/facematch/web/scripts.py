"""A page's script together with the modules that it imports, so that a newcomer asks for one file."""

import re
from functools import cache
from pathlib import Path

from flask import Blueprint, Response, request

from facematch.paths import SHIPPED

PAGE_SCRIPTS = {
    "runner": "runner/main.js",
    "page": "participant/page.js",
    "consent": "participant/consent.js",
    "exit": "participant/exit.js",
}
_IMPORT = re.compile(r'^import \{(?:\s*\w+,)*\s*\w*\s*\} from "([^"]+)";\n', re.MULTILINE)

blueprint = Blueprint("scripts", __name__)


@cache
def joined(entry: str) -> bytes:
    """Each module after those that it imports. They share one scope, so their top-level names must differ."""
    modules: dict[Path, str] = {}

    def add(file: Path) -> None:
        if file not in modules:
            source = file.read_text("utf-8")
            for imported in _IMPORT.findall(source):
                add((file.parent / imported).resolve())
            modules[file] = f"// {file.name}\n{_IMPORT.sub('', source)}"

    add(SHIPPED / "static" / entry)
    return "\n".join(modules.values()).encode()


@blueprint.get(f"/scripts/<any({', '.join(PAGE_SCRIPTS)}):name>.js")
def script(name: str) -> Response:
    response = Response(joined(PAGE_SCRIPTS[name]), mimetype="text/javascript")
    response.cache_control.no_cache = True
    response.add_etag()
    response.make_conditional(request)
    return response
