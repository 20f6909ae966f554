"""The demo keeps to a folder of its own."""

import csv
import re
import shlex

import pytest

from facematch.studies.access.accounts import list_users
from facematch.web.app import create_app
from facematch.web.config import WebConfig
from tests.conftest import DATABASES
from tests.support.http import Bot, prolific_link
from tests.support.server import Server
from tests.support.upkeep import another_lab, everything

DEMOS = ["demo", "demo-adaptive", "demo-experts", "demo-long", "demo-short"]


def listed(lab, *options):
    return [line.split()[0] for line in lab.run("study", "list", *options).stdout.splitlines()[1:]]


def people(folder):
    return list(csv.DictReader((folder / "participants.csv").read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize("kind", DATABASES)
def test_the_demo_leaves_real_data_alone_and_exports_as_it_says(request, visit, tmp_path, monkeypatch, kind):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FACEMATCH_ERASURE_LEDGER", str(ledger := tmp_path / "real-ledger.txt"))
    monkeypatch.setenv("FACEMATCH_PUBLIC_URL", "https://example.org/real")
    with another_lab(request, kind) as lab:
        real = lab.short_study(name="real-study")
        Bot(create_app(lab.database, WebConfig()).test_client(), prolific_link(real)).answer()
        before = everything(lab)
        with Server(lab, command=("demo", "--no-browser")) as server:
            assert "example.org" not in server.printed
            page = visit(re.search(r"works once\): (\S+)", server.printed)[1]).page
            assert "demo-experts" in page.content()
            assert "real-study" not in page.content()
            for path in ("/console/studies/real-study", "/s/real-study"):
                assert page.goto(server.url + path).status == 404
            form = {"decision": "agree", "version": 1, "nonce": "n" * 16}
            assert page.request.post(server.link("demo", "visitor"), form=form).ok

        lab.run(*shlex.split(re.search(r"To export: facematch (.*)", server.printed)[1]))
        assert [row["demo"] for row in people(tmp_path / "results")] == ["true"]
        by_name = lab.run("export", "demo", "--source", "simulated", "--out", "simulated")
        assert (len(people(tmp_path / "simulated")), "the demo's studies" in by_name.stderr) == (40, True)
        assert "http://127.0.0.1:8000/s/demo-long" in lab.run("study", "links", "demo-long").stdout
        lab.run("erase", "demo", "visitor", "--yes")

        assert (everything(lab), ledger.exists()) == (before, False)


def test_real_studies_that_come_later_are_kept_apart_from_the_demo(lab):
    demo_folder = lab.folder / "demo"
    lab.run("init", "--demo")
    assert (listed(lab), list_users(lab.database)) == ([], [])
    lab.short_study(name="real-study")
    lab.short_study(name="demo-long")
    lab.run("init", "--demo", "--data", demo_folder)

    assert (listed(lab), listed(lab, "--data", demo_folder)) == (["demo-long", "real-study"], DEMOS)
    assert not (demo_folder / "demo").exists()
    assert 'title = "A test"' in lab.run("study", "show", "demo-long").stdout  # The user's own comes first.
    assert "no study called 'neither'" in lab.run("study", "show", "neither", fails=True).stderr


def test_the_demo_does_not_take_over_a_folder_that_only_has_its_name(sqlite_lab):
    sqlite_lab.run("init", "--data", sqlite_lab.folder / "demo")
    assert "holds other files" in sqlite_lab.run("init", "--demo", fails=True).stderr
