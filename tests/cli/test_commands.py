import csv
import os
import socket
import subprocess
import sys

import pytest

from facematch.demo.orl import write_photos
from facematch.demo.studies import install_demo
from facematch.paths import SHIPPED
from tests.support.http import Bot, prolific_link

MANIFEST = SHIPPED / "stimuli/orl-manifest.csv"


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    write_photos(folder := tmp_path_factory.mktemp("photos"))
    return folder


def read(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def test_from_photos_to_an_export(lab, photos, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "No problems" in lab.run("materials", "check", MANIFEST, "--images", photos).stdout
    lab.run("materials", "import", MANIFEST, "--images", photos, "--name", "ofmt")
    lab.run("study", "new", "pilot")
    lab.run("study", "add", "pilot.toml")
    refusal = lab.run("study", "open", "pilot", fails=True).stderr
    assert "consent still says" in refusal
    assert "nobody could be paid" in refusal

    file = tmp_path / "pilot.toml"
    file.write_text(file.read_text().replace("REPLACE THIS", "").replace('finished = ""', 'finished = "C1"'))
    lab.run("study", "add", file)
    assert "/s/pilot?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID=" in lab.run("study", "open", "pilot").stdout
    assert lab.run("study", "show", "pilot").stdout == file.read_text()
    lab.run("simulate", "pilot", "-n", 3, "--seed", 1)
    assert lab.run("study", "list").stdout.splitlines()[1].split() == ["pilot", "open", "0", "0", "0", "3"]
    lab.run("study", "close", "pilot")

    lab.run("export", "pilot", "--out", "live")
    lab.run("export", "pilot", "--out", "simulated", "--source", "simulated")
    assert read(tmp_path / "live/participants.csv") == []
    assert len(read(tmp_path / "simulated/trials.csv")) == 630
    assert "SIMULATED" in (tmp_path / "simulated/notes.txt").read_text()


def test_a_failed_import_stores_nothing(any_lab, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    any_lab.run("materials", "import", MANIFEST, "--images", empty, fails=True)
    assert len(any_lab.run("materials", "list").stdout.splitlines()) == 1


def test_the_same_seed_simulates_the_same_answers_and_a_demo_says_so_in_every_row(any_lab):
    install_demo(any_lab.database)
    for _ in range(2):
        any_lab.run("simulate", "demo-long", "-n", 1, "--seed", 5)
    export = any_lab.export("demo-long", "simulated")
    answers = [(row["item"], row["response"], row["rating"]) for row in export["trials"]]

    assert answers[:210] == answers[210:]
    assert {row["demo"] for row in export["trials"] + export["participants"]} == {"true"}
    assert {row["ofmt_long_similarity_deviation"] for row in export["participants"]} == {""}


def test_printed_links_use_the_public_address(any_lab, monkeypatch):
    monkeypatch.setenv("FACEMATCH_PUBLIC_URL", "https://example.org/lab/faces/")
    name = any_lab.short_study().name
    assert f"https://example.org/lab/faces/s/{name}?" in any_lab.run("study", "links", name).stdout


def test_errors_are_one_line(any_lab, tmp_path):
    (taken := tmp_path / "taken.toml").write_text("keep me")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        for command, cause in [
            (["export", "none", "--out", tmp_path], "no study called 'none'"),
            (["backup", tmp_path / "empty.sqlite3"], "nothing to back up"),
            (["study", "new", "taken", "--out", taken], "File exists"),
            (["serve", "--port", busy.getsockname()[1]], "Try another --port"),
        ]:
            [line] = any_lab.run(*command, fails=True).stderr.splitlines()
            assert cause in line
    assert taken.read_text() == "keep me"


def test_every_file_is_private_from_the_moment_that_it_is_made(any_lab, any_client, tmp_path, monkeypatch):
    study = any_lab.short_study()
    Bot(any_client, prolific_link(study, "person")).answer()
    (out := tmp_path / "out").mkdir()
    monkeypatch.chdir(out)
    monkeypatch.setenv("FACEMATCH_ERASURE_LEDGER", str(out / "erased-codes.txt"))
    monkeypatch.setattr(os, "chmod", lambda *_, **__: None)  # Mending a mode afterwards would be too late.
    usual = os.umask(0o022)
    try:
        any_lab.run("export", study.name, "--recruiter-ids", "--out", "csv")
        any_lab.run("export", study.name, "--recruiter-ids", "--format", "xlsx", "--out", "xlsx")
        any_lab.run("report", study.name, "--out", "report.html")
        any_lab.run("study", "new", "pilot")
        any_lab.run("backup", "backups/monday.sqlite3")
        any_lab.run("erase", study.name, "person", "--yes")
        for _ in range(2):
            any_lab.run("restore", "backups/monday.sqlite3", "--replace", "--data", "restored")
    finally:
        os.umask(usual)

    modes = {path: path.stat().st_mode & 0o777 for path in out.rglob("*")}
    assert {out / "csv/recruiter_ids.csv", out / "erased-codes.txt"} <= modes.keys()
    assert modes == {path: 0o700 if path.is_dir() else 0o600 for path in modes}


def test_a_ledger_that_others_could_read_is_made_private_before_it_grows(any_lab, any_client):
    Bot(any_client, prolific_link(study := any_lab.short_study(), "person"))
    (ledger := any_lab.folder / "erased-codes.txt").touch()
    ledger.chmod(0o644)
    any_lab.run("erase", study.name, "person", "--yes")
    assert ledger.stat().st_mode & 0o777 == 0o600


def test_data_chooses_the_folder(sqlite_lab, tmp_path):
    sqlite_lab.run("init", "--data", tmp_path / "elsewhere")
    assert (tmp_path / "elsewhere/facematch.sqlite3").stat().st_size


@pytest.mark.parametrize(
    ("module", "heavy"),
    [("facematch.cli", "sqlalchemy flask pydantic numpy"), ("facematch.web.app", "numpy scipy matplotlib")],
)
def test_heavy_libraries_load_only_when_used(module, heavy):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert set(heavy.split()).isdisjoint(loaded.split())
