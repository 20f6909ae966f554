"""Add a test's alias and description and a response's data, and spell the tallies by bin as JSON."""

import json
import struct

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("setups", sa.Column("alias", sa.Text()))
    op.add_column("setups", sa.Column("description", sa.JSON()))
    op.add_column("responses", sa.Column("data", sa.JSON()))
    connection = op.get_bind()
    stored = connection.execute(sa.text("SELECT sitting_id, bins FROM summaries")).all()
    if rows := [{"sitting": sitting_id, "bins": _as_json(packed)} for sitting_id, packed in stored]:
        connection.execute(sa.text("UPDATE summaries SET bins = :bins WHERE sitting_id = :sitting"), rows)


def _as_json(packed: str) -> str:
    """Convert entries of TEST:HEX, whose 16-bit numbers are each bin's correct and shown in turn."""
    tallies = {}
    for entry in packed.split():
        test, _, digits = entry.partition(":")
        counts = struct.unpack("<40H", bytes.fromhex(digits))
        tallies[test] = {"correct": counts[::2], "shown": counts[1::2]}
    return json.dumps(tallies, separators=(",", ":"))
