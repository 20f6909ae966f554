"""Record which accounts run the installation.

An administrator can download everyone's data. So an account becomes one here only if that shows it nothing
new: it is the only real account, and a member of everything. Otherwise `facematch user admin` decides.
"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_REAL = "password_hash IS NOT NULL AND name <> 'demo'"


def upgrade() -> None:
    op.add_column("users", sa.Column("is_admin", sa.Boolean()))
    theirs = "SELECT m.name FROM members m WHERE m.user_name = users.name AND m.kind ="
    op.execute(
        f"""
        UPDATE users SET is_admin = TRUE
        WHERE {_REAL} AND (SELECT count(*) FROM users WHERE {_REAL}) = 1
        AND NOT EXISTS (SELECT 1 FROM studies s WHERE s.name NOT IN ({theirs} 'study'))
        AND NOT EXISTS (SELECT 1 FROM materials s WHERE s.name NOT IN ({theirs} 'materials'))
        """
    )
