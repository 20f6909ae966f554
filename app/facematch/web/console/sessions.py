"""The console's cookie. Participants' pages neither get nor read it."""

from urllib.parse import urlsplit

from flask import Flask, Request, request
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface

from facematch.studies.access.accounts import cookie_key


def on_own_computer() -> bool:
    return not request.is_secure and urlsplit(request.host_url).hostname in ("127.0.0.1", "localhost", "::1")


class ConsoleSessions(SecureCookieSessionInterface):
    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        if not request.path.startswith("/console"):
            return None
        app.secret_key = app.secret_key or cookie_key(app.extensions["database"])
        return super().open_session(app, request)

    def get_cookie_path(self, app: Flask) -> str:
        return f"{request.script_root}/console"

    def get_cookie_secure(self, app: Flask) -> bool:
        return app.extensions["config"].public_url.startswith("https:") or not on_own_computer()
