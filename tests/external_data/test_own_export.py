"""A simulated study's export, read back, gives what the study itself worked out."""

import csv
import re

import pytest

from facematch.demo.studies import install_demo

FORMS = ["eligibility", "demographics", "pi20", "aq50"]
DEMO_MATERIALS = {"ofmt": "pairs", "cfmt": "memory", "cfmt-plus": "memory", "gfmt": "matching"}


def on_demo_materials(match):
    return f'materials = "demo-{DEMO_MATERIALS.get(match[1], match[1])}"'


def sitting(row):
    return row["participant"], row.get("wave", "1")


@pytest.mark.parametrize(
    ("preset", "tests"),
    [
        ("study-2", ["ofmt-short", *FORMS]),
        ("study-3", ["ofmt-long", "cfmt", "gfmt", "pi20"]),
        ("study-5", ["cfmt-plus"]),
    ],
)
def test_scores_and_verdicts_from_an_export_are_those_in_it(any_lab, files, tmp_path, preset, tests):
    out, study = tmp_path / "export", tmp_path / "study.toml"
    install_demo(any_lab.database)
    any_lab.run("study", "new", "again", "--preset", preset, "--out", study)
    study.write_text(re.sub(r'materials = "(.+?)"', on_demo_materials, study.read_text()))
    any_lab.run("study", "add", study)
    any_lab.run("simulate", "again", "-n", 20, "--seed", 1)
    any_lab.run("export", "again", "--source", "simulated", "--out", out)
    live = {sitting(r): r for r in csv.DictReader((out / "participants.csv").read_text("utf-8").splitlines())}

    for test in tests:
        rows = files.run(f"score {test}", out / ("answers.csv" if test in FORMS else "trials.csv"))
        assert len(rows) > 10
        for row in rows:
            assert row == {column: live[sitting(row)][column] for column in row}
    verdicts = files.run("exclude", out / "participants.csv")
    assert [(sitting(row), row["status"], row["reasons"]) for row in verdicts] == [
        (key, row["status"], row["reasons"]) for key, row in live.items()
    ]
