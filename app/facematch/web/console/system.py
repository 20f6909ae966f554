"""The System pages, on which an administrator checks the server, takes a backup and manages accounts."""

import logging
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, Response, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from facematch.errors import UserError
from facematch.hosting.checks import run_checks
from facematch.store.database import Database
from facematch.studies.access import accounts
from facematch.studies.access.audit import read_log
from facematch.studies.maintenance.backups import back_up, log_download
from facematch.studies.maintenance.erasure import ledger_file
from facematch.web.background import ProcessDiedError, run_in_subprocess
from facematch.web.console.guard import redisplay_on_error
from facematch.web.context import config, database, public_address

blueprint = Blueprint("system", __name__, url_prefix="/system")


@blueprint.get("")
def page() -> str:
    return render_template(
        "console/system.html",
        checks=run_checks(database(), config().public_url),
        accounts=accounts.list_accounts(database()),
        has_ledger=ledger_file(database()).exists(),
    )


def _write_backup(database: Database, file: Path) -> list[bytes]:
    if damage := back_up(database, file):
        raise UserError(f"No backup was made, because the database is damaged: {damage}.")
    return []


@blueprint.post("/backup")
@redisplay_on_error(page)
def download_backup() -> Response:
    """Send a new backup, which is whole and checked before its first byte leaves."""
    with ExitStack() as unsent:
        try:
            path = Path(unsent.enter_context(TemporaryDirectory()), "backup.sqlite3")
            list(run_in_subprocess(database(), partial(_write_backup, file=path)))
        except (ProcessDiedError, OSError):
            logging.getLogger("facematch").exception("Failed to make a backup")
            raise UserError(
                "No backup could be made. The server's log says why; its disk may be full."
            ) from None
        log_download(database(), g.login.user)
        file = unsent.enter_context(path.open("rb"))
        response = Response(iter(partial(file.read, 1 << 16), b""), mimetype="application/vnd.sqlite3")
        response.content_length = path.stat().st_size
        name = f"facematch-{datetime.now(UTC):%Y-%m-%d-%H%M}.sqlite3"
        response.headers.set("Content-Disposition", "attachment", filename=name)
        response.call_on_close(unsent.pop_all().close)
    return response


@blueprint.get("/erased-codes.txt")
def download_ledger() -> Response:
    if not (file := ledger_file(database())).exists():
        abort(404)
    return Response(file.read_bytes(), mimetype="text/plain", headers={"Content-Disposition": "attachment"})


@blueprint.post("/invite")
@redisplay_on_error(page)
def invite() -> str:
    name = accounts.valid_name(request.form["name"])
    return _show_link(name, accounts.invite(database(), name))


def _show_link(name: str, path: str) -> str:
    return render_template("console/system_link.html", name=name, link=public_address() + path)


def _colleague() -> accounts.Account:
    """Return the account that the request names: never one's own, so that an administrator remains."""
    others = {each.name: each for each in accounts.list_accounts(database()) if each.name != g.login.user}
    return others.get(request.args.get("name", "")) or abort(404)


@blueprint.get("/account")
def account() -> str:
    colleague = _colleague()
    entries = read_log(database(), "user", colleague.name, count=20)
    return render_template("console/system_account.html", account=colleague, entries=entries)


@blueprint.post("/account")
@redisplay_on_error(account)
def change_account() -> ResponseReturnValue:
    name = _colleague().name
    match request.form["action"]:
        case "reset":
            return _show_link(name, accounts.reset_password(database(), name))
        case "promote" | "demote" as action:
            accounts.set_admin(database(), name, action == "promote")
            flash(f"{name} is {'now' if action == 'promote' else 'no longer'} an administrator.")
        case "remove":
            accounts.remove_user(database(), name)
            flash(f"{name} is removed.")
        case _:
            abort(400)
    return redirect(url_for(".page"), 303)
