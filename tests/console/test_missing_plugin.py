"""The console, for a study whose plug-in has been taken away."""

from contextlib import closing

import pytest
from sqlalchemy import update

from facematch.store.database import Database
from facematch.store.schema import setups
from facematch.web.app import create_app
from facematch.web.config import WebConfig
from tests.support.console import Experimenter


@pytest.fixture
def restarted(any_lab):
    """A member's console, on a new server that knows no test of the name that the study `gone` stored."""
    study = any_lab.short_study(name="gone")
    any_lab.run("simulate", "gone", "-n", "2")
    with any_lab.database.write() as connection:
        connection.execute(update(setups).values(test="uninstalled", alias="pairs"))
    with closing(Database(any_lab.database.engine.url, any_lab.folder)) as database:
        yield Experimenter(create_app(database, WebConfig()).test_client(), any_lab, studies=[study])


def test_every_page_opens_and_says_that_the_study_cannot_run(restarted):
    tabs = ("", "/participants", "/design", "/launch", "/payment", "/data", "/report", "/members")
    for path in ("/", *(f"/studies/gone{tab}?source=simulated" for tab in tabs)):
        page = restarted.get(path)
        assert (page.status_code, "cannot run" in page.text) == (200, True), path
    assert 'name = "gone"' in restarted.get("/studies/gone/design/file").text
