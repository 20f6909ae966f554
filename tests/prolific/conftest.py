import html
import re

import pytest

from facematch.studies.loading import get_study
from facematch.studies.prolific import api, approvals, syncing
from facematch.web.app import create_app
from facematch.web.config import WebConfig
from tests.support.console import Experimenter, hidden_fields
from tests.support.http import Bot
from tests.support.https import trust_addresses
from tests.support.prolific import StandIn

ADDRESS = "https://lab.example.org"  # only ever written into links
TERMS = {"project": "lab/lab-faces", "description": "Faces.", "places": 10, "minutes": 20, "reward": "3.00"}


class Project:
    """A study, its experimenter ada with her token, and the stand-in, driven through the console's pages."""

    def __init__(self, lab, prolific, **design):
        self.lab, self.prolific = lab, prolific
        self.client = create_app(lab.database, WebConfig(ADDRESS)).test_client()
        self.name = lab.short_study(2, **design).name
        self.path = f"/studies/{self.name}"
        self.ada = self.member("ada", prolific.token)

    @property
    def study(self):
        return get_study(self.lab.database, self.name)

    def member(self, user, token=None):
        member = Experimenter(self.client, self.lab, user, [self.name])
        if token:
            assert "token is saved" in member.post("/account/prolific", token=token).text
        return member

    def price(self, link="", by=None, **terms):
        return (by or self.ada).post(f"{self.path}/launch/prolific?{link}", **TERMS | terms)

    def create(self, link="", by=None, **terms):
        return self.price(link, by, create="yes", **terms)

    def publish(self, link="", **terms):
        created = self.create(link, **terms)
        assert "The draft is on Prolific" in created.text, self.words(created)
        return self.prolific.publish()

    def press(self, action, link="", by=None):
        return self.words((by or self.ada).post(f"{self.path}/launch/prolific/listing?{link}", action=action))

    def launch(self, by=None):
        return self.words((by or self.ada).get(f"{self.path}/launch"))

    def enter(self, visit):
        return Bot(self.client, visit.link.removeprefix(ADDRESS))

    def finish(self, study_id, person="", wave=1, status="AWAITING REVIEW"):
        self.enter(visit := self.prolific.start(study_id, person)).answer()
        self.prolific.submit(visit, self.study.file.exits(wave)["finished"], status)
        return visit

    def bill(self, wave=1, by=None):
        return (by or self.ada).post(f"{self.path}/payment/submissions", wave=wave)

    def approve(self, bill, by=None):
        form = {name: hidden_fields(bill)[name] for name in ("wave", "offers")}
        return self.words((by or self.ada).post(f"{self.path}/payment/approval", **form))

    def sync(self):
        syncing.sync_all(self.lab.database)

    def people(self):
        return self.lab.export(self.name)["participants"]

    @staticmethod
    def words(page):
        return " ".join(
            html.unescape(
                re.sub(r"</?(strong|a)\b.*?>|(<.*?>)", lambda m: " " * bool(m[2]), page.text)
            ).split()
        )


@pytest.fixture
def prolific(monkeypatch):
    """The stand-in, with facematch pointed at it and its pauses taken out."""
    monkeypatch.setattr(api, "PAUSES_S", (0, 0))
    monkeypatch.setattr(approvals, "LOOKS_AFTER_S", (0, 0))
    monkeypatch.setattr(syncing, "ROUND_S", 0)
    trust_addresses(monkeypatch.setattr)
    with StandIn() as stand_in:
        monkeypatch.setenv(*next(iter(stand_in.environment.items())))
        yield stand_in


@pytest.fixture
def new_project(any_lab, prolific):
    return lambda lab=any_lab, **design: Project(lab, prolific, **design)


@pytest.fixture
def project(new_project):
    return new_project()


@pytest.fixture
def project_on_each_database(lab, prolific):
    return Project(lab, prolific)
