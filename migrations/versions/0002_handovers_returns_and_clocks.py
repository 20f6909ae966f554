"""Record changes of browser, returned submissions, display times and who saved each version.

Also remove the demo's account, which may have been given real studies. The demo makes it anew.
"""

import re
import secrets
import time
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_Columns = dict[str, dict[str, type[sa.types.TypeEngine[Any]]]]  # by table, then by name

_COUNTERS: _Columns = {
    "studies": {"previews_revoked": sa.Integer},
    "sittings": {
        "clock_set_back_s": sa.Double,
        "first_tab": sa.Integer,
        "seen_until": sa.Integer,
        "displays_s": sa.Double,
    },
}
_OPTIONAL: _Columns = {
    "study_versions": {"saved_by": sa.Text},
    "sittings": {"origin": sa.Text, "browser": sa.Text, "returned_at": sa.Double},
    "responses": {"longest_stall_ms": sa.Double, "resizes": sa.Integer, "may_be_seen": sa.Boolean},
}
_SET_RETURNED = sa.text(
    "UPDATE sittings SET returned_at = :done_at "
    "WHERE wave = :wave AND participant_id IN (SELECT id FROM participants WHERE code = :code)"
)
_SET_SAVED_BY = sa.text(
    "UPDATE study_versions SET saved_by = :actor "
    "WHERE version = :version AND study_id IN (SELECT id FROM studies WHERE name = :name)"
)


def upgrade() -> None:
    for table, columns in _COUNTERS.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind(), nullable=False, server_default="0"))
    for table, columns in _OPTIONAL.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind()))
    _fill_from_log(op.get_bind())
    _remove_demo_account(op.get_bind())


def _fill_from_log(connection: sa.Connection) -> None:
    """Recover earlier returns and authors from the studies' logs."""
    entries = sa.text("SELECT actor, name, action, done_at FROM audit_log WHERE kind = 'study' ORDER BY id")
    for actor, name, action, done_at in connection.execute(entries).all():
        if found := re.fullmatch(r"marked (\w+), wave (\d+), as withdrawn: returned on Prolific", action):
            connection.execute(_SET_RETURNED, {"done_at": done_at, "code": found[1], "wave": int(found[2])})
        elif (found := re.fullmatch(r"saved version (\d+)", action)) and actor != "command line":
            connection.execute(_SET_SAVED_BY, {"actor": actor, "version": int(found[1]), "name": name})


def _remove_demo_account(connection: sa.Connection) -> None:
    """Remove the account with its logins and preview links, unless someone has given it a password."""

    def run(statement: str, **values: object) -> sa.CursorResult[Any]:
        return connection.execute(sa.text(statement), values)

    if not run("SELECT 1 FROM users WHERE name = 'demo' AND password_hash IS NULL").first():
        return
    names = "SELECT name FROM members WHERE user_name = 'demo' AND kind = 'study'"
    given = f"SELECT id FROM studies WHERE name IN ({names})"
    run(f"UPDATE studies SET previews_revoked = 1 WHERE id IN ({given})")
    try_outs = f"SELECT id FROM participants WHERE source <> 'live' AND study_id IN ({given})"
    run(
        f"UPDATE sittings SET token = token || :end WHERE participant_id IN ({try_outs})",
        end=secrets.token_hex(8),
    )
    run("DELETE FROM users WHERE name = 'demo'")
    run(
        "INSERT INTO audit_log (actor, kind, name, action, done_at) "
        "VALUES ('command line', 'user', 'demo', 'removed the account', :now)",
        now=time.time(),
    )
