"""What a release stored opens whole. tests/data/releases/README.md says how to add a release."""

import csv
import io
import json
import re
import sqlite3
import time
from contextlib import closing
from hashlib import sha256
from random import Random
from types import SimpleNamespace
from zipfile import Path as ZipPath
from zipfile import ZipFile

import pytest
import tomlkit

from facematch.studies.access.accounts import find_login, list_users
from facematch.studies.access.membership import list_members
from facematch.studies.study import get_study
from facematch.studies.taking.sitting import get_sitting, look_ahead
from facematch.tasks.observer import Observer
from facematch.web.app import create_app
from facematch.web.config import WebConfig
from tests.support.upkeep import RELEASES, another_lab, sign_in, unpack

NAMES = sorted(folder.parent.name for folder in RELEASES.glob("*/facts.json"))
WAYS = ["opened in place", "restored to sqlite", "restored to postgres"]


def facts_of(release):
    return SimpleNamespace(**json.loads((RELEASES / release / "facts.json").read_text()))


@pytest.fixture(params=[(name, way) for name in NAMES for way in WAYS], ids=" ".join)
def old(request, tmp_path, monkeypatch):
    """A release's facts, with its data in `lab`, and the clock turned back to when it was exported."""
    release, way = request.param
    facts, start = facts_of(release), time.monotonic()
    monkeypatch.setattr(time, "time", lambda: facts.exported_at + time.monotonic() - start)
    if way == "opened in place":
        unpack(release, "facematch.sqlite3", tmp_path)
    with another_lab(request, "postgres" if "postgres" in way else "sqlite", tmp_path) as lab:
        if way != "opened in place":
            lab.run("restore", unpack(release, "backup.sqlite3", tmp_path), "--as-saved")
        yield SimpleNamespace(
            **vars(facts), release=release, lab=lab, app=create_app(lab.database, WebConfig())
        )


def test_every_exported_column_keeps_its_values(old):
    compared = 0
    with ZipFile(RELEASES / old.release / "exports.zip") as archive:
        for study in ZipPath(archive).iterdir():
            for source in study.iterdir():
                export = old.lab.export(study.name, source.name, recruiter_ids=True)
                for file in source.iterdir():
                    reader = csv.DictReader(io.StringIO(file.read_bytes().decode("utf-8-sig")))
                    then = list(reader)
                    now = [{name: row[name] for name in reader.fieldnames} for row in export[file.stem]]
                    assert now == then, file.at
                    compared += len(then)
    assert compared > 1000


def test_the_migrations_recover_what_earlier_releases_kept_elsewhere(old):
    with old.lab.database.read() as connection:
        for query, rows in old.queries.items():
            assert [list(row) for row in connection.exec_driver_sql(query)] == rows


def test_old_links_and_passwords_work(old):
    for link, shown in old.pages.items():
        assert shown in old.app.test_client().get(link, follow_redirects=True).text, link
    assert list_users(old.lab.database) == sorted(old.accounts)
    for name, studies in old.accounts.items():
        client = sign_in(old.app, name, old.password)
        seen = [study for study in old.flow if client.get(f"/console/studies/{study}").status_code != 404]
        assert seen == studies


def test_someone_under_way_finishes_at_their_old_address(old):
    database, client, address = old.lab.database, old.app.test_client(), old.unfinished["address"]
    assert old.unfinished["completion_code"] not in client.get(address).text
    tab, rng = client.post(f"{address}/open").json["tab"], Random(1)
    while not (sitting := get_sitting(database, address.rpartition("/")[2])).outcome:
        with database.read() as connection:
            ahead = look_ahead(database, connection, sitting)
        task = ahead.setup.task
        given = task.simulate(task.items[ahead.trials[0].item], Observer(), rng)
        answer = {
            "position": sitting.answered,
            "tab": tab,
            "response": given.response,
            "rating": given.rating,
        }
        assert client.post(f"{address}/answers", json=answer).status_code == 200

    assert old.unfinished["completion_code"] in client.get(address).text
    rows = old.lab.export(sitting.study)["participants"]
    assert [row["completed"] for row in rows if row["participant"] == sitting.participant] == ["true"]


def test_new_consent_text_changes_neither_the_tests_nor_who_is_in_the_report(old, tmp_path):
    for name, counts in old.flow.items():
        before = get_study(old.lab.database, name).version
        after = old.lab.save({**tomlkit.loads(before.toml).unwrap(), "consent": "New words."}).version
        assert (after.number, after.waves) == (before.number + 1, before.waves)

        old.lab.run("report", name, "--out", report := tmp_path / "report.html")
        rows = re.findall(r"<tr>(.*?)</tr>", report.read_text(), re.DOTALL)
        cells = [
            [cell.strip() for cell in re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", row, re.DOTALL)]
            for row in rows
        ]
        assert {step: found for step, *found in cells if step in counts} == counts


@pytest.mark.parametrize("has_password", [False, True])
def test_the_released_demos_account_loses_real_studies_unless_it_has_a_password(
    request, tmp_path, has_password
):
    [preview] = [link for link in facts_of("6a47377").pages if "preview" in link]
    with closing(sqlite3.connect(unpack("6a47377", "facematch.sqlite3", tmp_path))) as raw, raw:
        raw.execute("INSERT INTO users VALUES ('demo', ?)", ["a hash" if has_password else None])
        raw.execute("INSERT INTO members VALUES ('demo', 'study', 'battery')")
        raw.execute(
            "INSERT INTO logins VALUES (?, 'demo', 'followed_link', 1e12)", [sha256(b"a").hexdigest()]
        )
        tried = (
            "SELECT token FROM sittings JOIN participants p ON p.id = participant_id WHERE source = 'preview'"
        )
        [[token]] = raw.execute(tried)

    with another_lab(request, "sqlite", tmp_path) as lab:
        client = create_app(lab.database, WebConfig()).test_client()
        ways_in = [
            "demo" in list_members(lab.database, "study", "battery"),
            find_login(lab.database, "a") is not None,
            client.get(preview).status_code == 200,
            client.get(f"/s/battery/{token}").status_code == 200,
        ]
        assert ways_in == [has_password] * 4
        assert "owner" in list_members(lab.database, "study", "battery")
