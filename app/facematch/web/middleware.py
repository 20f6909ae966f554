"""What is done to a request before Flask sees it."""

from collections.abc import Iterable
from functools import cache
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Response
from werkzeug.test import create_environ

from facematch.paths import SHIPPED
from facematch.web.scripts import PAGE_SCRIPTS


def remembering_files(app: WSGIApplication) -> WSGIApplication:
    """Flask answers once for each static file and script."""
    paths = {f"/{file.relative_to(SHIPPED).as_posix()}" for file in (SHIPPED / "static").rglob("*.*")}
    paths |= {f"/scripts/{name}.js" for name in PAGE_SCRIPTS}

    @cache
    def reply_to(path: str) -> tuple[list[tuple[str, str]], bytes]:
        reply = Response.from_app(app, create_environ(path), buffered=True)
        if reply.status_code != 200:
            raise OSError(f"Cannot read {path}.")
        return reply.headers.to_wsgi_list(), reply.get_data()

    def remembering(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        is_plain = environ["REQUEST_METHOD"] == "GET" and "HTTP_IF_NONE_MATCH" not in environ
        if not is_plain or environ["PATH_INFO"] not in paths:
            return app(environ, start_response)
        headers, body = reply_to(environ["PATH_INFO"])
        start_response("200 OK", headers.copy())
        return [body]

    return remembering


def under_prefix(app: WSGIApplication, prefix: str) -> WSGIApplication:
    """Serve below the public address's path, whether or not the proxy strips it."""

    def mounted(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if f"{environ['PATH_INFO']}/".startswith(f"{prefix}/"):
            environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix(prefix) or "/"
        environ["SCRIPT_NAME"] = prefix
        return app(environ, start_response)

    return mounted
