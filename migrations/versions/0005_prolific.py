"""Add Prolific accounts and listings, and a sitting's check and approval."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("sittings", sa.Column("submission_check", sa.Text()))
    op.add_column("sittings", sa.Column("approval_sent_at", sa.Double()))
    op.create_table(
        "prolific_accounts",
        sa.Column("user_name", sa.Text(), nullable=False),
        sa.Column("token_file", sa.Text(), nullable=False),
        sa.Column("email", sa.Text(), nullable=False),
        sa.Column("currency", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("user_name", name="pk_prolific_accounts"),
        sa.ForeignKeyConstraint(
            ["user_name"], ["users.name"], name="fk_prolific_accounts_user_name", ondelete="CASCADE"
        ),
    )
    op.create_table(
        "prolific_listings",
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("wave", sa.Integer(), nullable=False),
        sa.Column("group_name", sa.Text(), nullable=False),
        sa.Column("user_name", sa.Text()),
        sa.Column("currency", sa.Text(), nullable=False),
        sa.Column("sent_at", sa.Double(), nullable=False),
        sa.Column("seen", sa.JSON()),
        sa.Column("seen_at", sa.Double(), nullable=False, server_default="0"),
        sa.Column("copies", sa.JSON(), nullable=False),
        sa.Column("allowlist_id", sa.Text()),
        sa.Column("skips_excluded", sa.Boolean(), nullable=False),
        sa.Column("allowlist_hash", sa.Text(), nullable=False, server_default=""),
        sa.Column("allowlist_size", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("allowlist_refused", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("turned_away", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("synced_at", sa.Double(), nullable=False, server_default="0"),
        sa.Column("problem", sa.Text(), nullable=False, server_default=""),
        sa.PrimaryKeyConstraint("study_id", "wave", "group_name", name="pk_prolific_listings"),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name="fk_prolific_listings_study_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["user_name"], ["users.name"], name="fk_prolific_listings_user_name", ondelete="SET NULL"
        ),
    )
