"""Make this folder's files with the code of commit 6a47377. It runs on no later code.

    mkdir OLD && git archive 6a47377 | tar -x -C OLD
    PYTHONPATH=OLD/app:OLD python make.py

Every participant is scripted or simulated, the pictures are plain cards, and the wording is made up.
"""

import csv
import json
import lzma
import re
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from html import unescape
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from zipfile import ZIP_LZMA, ZipFile

from facematch.studies.taking.sitting import get_sitting, look_ahead

from facematch.store.database import Database, database_url
from facematch.store.upgrade import upgrade
from facematch.studies.library import import_materials
from facematch.studies.study import get_study
from facematch.tasks.observer import draw_observer
from facematch.web.app import create_app
from facematch.web.config import WebConfig
from tests.support.console import Experimenter
from tests.support.http import agree
from tests.support.lab import Lab, pairs
from tests.support.running import OWN_QUESTIONS, memory, wording

HERE = Path(__file__).parent
DAY_S = 86_400
PASSWORD = "a made-up password"
EXPORTED = [("battery", "live"), ("battery", "simulated"), ("battery", "preview"), ("ratings", "live")]
BATTERY = {
    "name": "battery",
    "title": "Scripted people and plain cards",
    "contact": "lab@example.org",
    "consent": "A made-up consent text.",
    "recruiter": {"kind": "prolific", "exits": {"finished": "FIRSTDONE", "screened_out": "SCREENED"}},
    "groups": {"dp": {}},
    "later_waves": [{"after_days": 1, "window_days": 30, "exits": {"finished": "SECONDDONE"}}],
    "tests": [
        {"test": "eligibility"},
        {"test": "demographics"},
        {"test": "pairs", "materials": "few-pairs", "settings": {"rests": 0}},
        {"test": "ofmt-short", "materials": "binned-pairs", "waves": [1]},
        {"test": "cfmt", "materials": "memory", "waves": [1], "shuffle": True},
        {"test": "pi20", "materials": "statements", "waves": [1], "shuffle": True},
        {"test": "questions", "settings": {"questions": OWN_QUESTIONS}, "waves": [1]},
    ],
}
RATINGS = {
    "name": "ratings",
    "title": "Scripted raters",
    "contact": "lab@example.org",
    "consent": "Another made-up consent text.",
    "recruiter": {"kind": "open"},
    "tests": [{"test": "rated-pairs", "materials": "rated", "settings": {"revisable": True}}],
}


class Clock:
    """Stands in for time.time, so that scripted people take as long as real ones."""

    now = 1_735_722_000.0  # 2025-01-01

    def __call__(self):
        self.now += 0.001
        return self.now


time.time = clock = Clock()


def link(path, person, wave=1):
    ids = {"PROLIFIC_PID": person, "STUDY_ID": f"listing{wave}", "SESSION_ID": f"{person}session{wave}"}
    return re.sub(r"\{\{%(\w+)%\}\}", lambda found: ids[found[1]], path)


def take_part(lab, client, path, seed, group="", answers=10_000, **traits):
    """Consent, give at most that many answers over HTTP, and return the sitting's address."""
    rng = Random(seed)
    observer = replace(draw_observer(rng, group), **{"eligible": True, "lapse": 0, **traits})
    address = agree(client, path).location
    tab = client.post(f"{address}/open").json["tab"]

    def post(where, **body):
        reply = client.post(f"{address}/{where}", json=body)
        assert reply.status_code == 200, reply.text

    post("events", kind="error", message="A made-up error.")
    while True:
        sitting = get_sitting(lab.database, address.rpartition("/")[2])
        with lab.database.read() as connection:
            ahead = look_ahead(lab.database, connection, sitting)
        if ahead is None or sitting.answered == answers:
            return address
        task, position = ahead.setup.task, sitting.answered
        item = task.items[ahead.trials[0].item]
        given = task.simulate(item, observer, rng)
        clock.now += 25 if item.kind == "study" else 5
        shown = {"face_height_px": 400, "frame_ms": 16.7} if item.images else {}
        if ahead.setup.test.name == "pairs":
            shown |= {"exposure_ms": round(rng.gauss(1600, 1), 1), "interruptions": int(position == 7)}
            post("events", kind="look", position=position, starts=1, finished=True)
        if ahead.setup.test.name == "rated-pairs" and item.images:
            for rating in (0, given.rating):
                post(
                    "events", kind="revision", position=position, rating=rating, made_at_ms=int(clock() * 1e3)
                )
        answer = {"response": given.response, "rating": given.rating, "rt_ms": given.rt_ms}
        post("answers", position=position, tab=tab, **answer, **shown)


def table(lab, name, *rows):
    with (lab.folder / name).open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return lab.folder / name


def set_up(lab, client):
    for name, loaded in {
        "few-pairs": pairs(8, checks=2, practice=2),
        "binned-pairs": pairs(),
        "memory": memory(),
        "statements": wording(20),
        "rated": pairs(6, checks=0),
    }.items():
        import_materials(lab.database, name, loaded)
    for file in (BATTERY, RATINGS):
        lab.run("study", "open", lab.save(file).name)
    for user in ("owner", "colleague", "leaver"):
        lab.run("user", "add", user, input=f"{PASSWORD}\n" * 2)
    lab.run("user", "grant", "colleague", "--study", "ratings")
    lab.run("user", "remove", "leaver")
    owner = Experimenter(client, lab, "owner")
    saved = owner.post("/studies/battery/launch", **{"version": 1, "1-no_consent": "DECLINED"})
    assert "The codes are saved" in saved.text
    visitor = client.application.test_client()
    token = re.search(r'name="csrf_token" value="(.*?)"', visitor.get("/console/sign-in").text)[1]
    visitor.post("/console/sign-in", data={"csrf_token": token, "name": "colleague", "password": "wrong"})


def run_battery(lab, client):
    study = get_study(lab.database, "battery")
    finishers = ["done1", "done2", "done3", "done4", "overridden", "withdrawn", "reinstated", "erased"]
    people = {name: take_part(lab, client, link(study.link(), name), name) for name in finishers}
    people["dp1"] = take_part(lab, client, link(study.link(group="dp"), "dp1"), "dp1", "dp")
    people["screened"] = take_part(lab, client, link(study.link(), "screened"), 1, eligible=False)
    people["unfinished"] = take_part(lab, client, link(study.link(), "unfinished"), 2, answers=25)
    take_part(lab, client, study.link(preview=True), 3, answers=8)
    client.post(link(study.link(), "declined"), data={"decision": "decline"})
    clock.now += 2 * DAY_S
    for name in ("done1", "done2", "done3", "erased"):
        take_part(lab, client, link(study.link(2), name, 2), f"{name}/2")
    take_part(lab, client, link(study.link(2), "reinstated", 2), 4)
    lab.run("simulate", "battery", "-n", 2, "--seed", 1)

    header = ["Submission id", "Participant id", "Status", "Completion code"]
    returns = table(lab, "prolific.csv", header, ["reinstatedsession1", "reinstated", "RETURNED", ""])
    lab.run("reconcile", "battery", returns)
    lab.run("participant", "withdraw", "battery", "reinstated", "--undo")
    lab.run("participant", "withdraw", "battery", "withdrawn")
    lab.run("participant", "override", "battery", "overridden", "excluded", "--note", "A made-up reason")
    scores = [[name, 40 if name == "done4" else 10 + n, n / 2] for n, name in enumerate(people)]
    lab.run("attach", "battery", table(lab, "scores.csv", ["participant", "aq50_total", "mood"], *scores))
    lab.run("erase", "battery", "erased", "--yes")
    return people


def run_ratings(lab, client):
    for seed in range(3):
        take_part(lab, client, "/s/ratings", f"rater{seed}")
    rows = [["made-up-algorithm", n, 0.9 - n % 2 / 2 - n / 100] for n in range(6)]
    scores = table(lab, "judge.csv", ["judge", "item", "rating"], *rows)
    lab.run("judges", "add", "ratings", "--test", "rated-pairs", "--scores", scores)
    lab.run("study", "close", "ratings")


def flow(lab, study):
    """Return the counts in the report's table of participant flow."""
    lab.run("report", study, "--out", report := lab.folder / "report.html")
    rows = re.findall(r"<tr>(.*?)</tr>", report.read_text(), re.DOTALL)
    cells = [
        [unescape(c).strip() for c in re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", r, re.DOTALL)] for r in rows
    ]
    return {row[0]: row[1:] for row in cells if row[0] in ("Consented", "Finished", "Excluded", "Included")}


def facts(lab, people):
    study = get_study(lab.database, "battery")
    with closing(sqlite3.connect(lab.folder / "facematch.sqlite3")) as raw:
        tables = [name for (name,) in raw.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        rows = {name: raw.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables}
        [[returned_at]] = raw.execute("SELECT done_at FROM audit_log WHERE action LIKE '%returned on%'")
    assert all(rows.values()), rows
    return {
        "exported_at": clock(),
        "flow": {name: flow(lab, name) for name in ("battery", "ratings")},
        "unfinished": {"address": people["unfinished"], "completion_code": "FIRSTDONE"},
        "pages": {
            link(study.link(), "newcomer"): BATTERY["consent"],
            link(study.link(group="dp"), "newcomer"): BATTERY["consent"],
            study.link(preview=True): BATTERY["consent"],
            link(study.link(), "done1"): "FIRSTDONE",
            link(study.link(2), "done1", 2): "SECONDDONE",
            people["screened"]: "SCREENED",
        },
        "password": PASSWORD,
        "accounts": {"owner": ["battery", "ratings"], "colleague": ["ratings"]},
        "queries": {
            "SELECT recruiter_id, wave, returned_at, withdrawn_at FROM sittings JOIN participants "
            "ON participants.id = participant_id WHERE returned_at IS NOT NULL": [
                ["reinstated", 1, returned_at, None]
            ],
            "SELECT name, study_versions.version, saved_by FROM study_versions JOIN studies "
            "ON studies.id = study_id ORDER BY 1, 2": [
                ["battery", 1, None],
                ["battery", 2, "owner"],
                ["ratings", 1, None],
            ],
            "SELECT name, is_open, refusals FROM studies ORDER BY 1": [["battery", 1, 1], ["ratings", 0, 0]],
            "SELECT name, group_name FROM outside_judges": [["made-up-algorithm", "algorithm"]],
            "SELECT count(*) FROM erasures": [[1]],
        },
    }


def main(folder):
    lab = Lab(Database(database_url(folder), folder), folder)
    upgrade(lab.database)
    client = create_app(lab.database, WebConfig()).test_client()
    set_up(lab, client)
    people = run_battery(lab, client)
    run_ratings(lab, client)
    with ZipFile(HERE / "exports.zip", "w", ZIP_LZMA) as exports:
        for study, source in EXPORTED:
            lab.run("export", study, "--source", source, "--recruiter-ids", "--out", out := folder / "out")
            for name in ("participants", "trials", "answers", "events", "recruiter_ids"):
                exports.write(out / f"{name}.csv", f"{study}/{source}/{name}.csv")
    (HERE / "facts.json").write_text(json.dumps(facts(lab, people), indent=2) + "\n")
    lab.run("backup", folder / "backup.sqlite3")
    lab.database.close()
    for name in ("facematch.sqlite3", "backup.sqlite3"):
        (HERE / f"{name}.xz").write_bytes(lzma.compress((folder / name).read_bytes()))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
