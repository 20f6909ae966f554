"""Store and load tests as a study sets them up: with their materials, and every setting spelt out."""

from typing import Any

from sqlalchemy import Connection, select

from facematch.store import schema
from facematch.store.database import Database, insert_missing
from facematch.studies.library import ConfiguredTest, content_hash, load_materials
from facematch.tasks.catalogue import TESTS, Test


def store_configured_test(connection: Connection, test: Test, digest: str, changes: dict[str, Any]) -> str:
    row = {
        "test": test.name,
        "materials_hash": digest,
        "settings": test.settings(changes).model_dump(mode="json"),
    }
    setup_hash = content_hash(row)[:16]
    insert_missing(connection, schema.setups, [{"hash": setup_hash, **row}])
    return setup_hash


def load_configured_test(database: Database, connection: Connection, setup_hash: str) -> ConfiguredTest:
    def load() -> ConfiguredTest:
        row = connection.execute(select(schema.setups).where(schema.setups.c.hash == setup_hash)).one()
        test, materials = TESTS[row.test], load_materials(database, connection, row.materials_hash)
        return ConfiguredTest(setup_hash, test, row.materials_hash, test.bind(materials, row.settings))

    return database.immutable(("setup", setup_hash), load)
