"""A damaged file is read or refused in plain words. Any other exception, or a hang, fails the test."""

import csv
from pathlib import Path

import pytest
import tomlkit

from facematch.catalogue import find_test, template_text
from facematch.errors import UserError
from facematch.external_data.attached import read_scores
from facematch.external_data.excluding import exclude_file
from facematch.external_data.request import Request, score_file
from facematch.materials.reading import read_materials
from facematch.rules.settings import Rules
from facematch.studies.design.versions import save_study
from facematch.studies.review.submissions import read_submissions
from tests.support.fuzzing import damaged_bytes, damaged_fields, rounds
from tests.support.lab import picture

DATA = Path(__file__).parents[1] / "data"


def scorer(test):
    return lambda path: score_file(Request(find_test(test), path))


def read_all(read, inputs):
    """Some must be read and some refused, or the damage was too slight or too great to show anything."""
    outcomes = set()
    for given in inputs:
        try:
            read(given)
            outcomes.add("read")
        except UserError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


def damaged_copies(path, content, count=60):
    """After a failure, `path` holds the copy that caused it."""
    for rng in rounds(count):
        path.write_bytes(damaged_bytes(rng, content))
        yield path


@pytest.mark.parametrize(
    ("template", "rows", "count"),
    [("pairs", None, 40), ("cfmt", None, 10), ("mfft", 3, 40), ("unsw", 24, 40), ("pi20", None, 40)],
)
def test_a_damaged_manifest(tmp_path, template, rows, count):
    lines = template_text(template).splitlines(keepends=True)[:rows]
    names = sorted({cell for row in csv.reader(lines) for cell in row if cell.endswith(".jpg")})
    for number, name in enumerate(names):
        (tmp_path / name).write_bytes(picture(number)[1])
    read_all(read_materials, damaged_copies(tmp_path / "set.csv", "".join(lines).encode(), count))


def test_a_damaged_list_of_statements(tmp_path):
    listed = "".join(f"{n}. This is statement {n}, of twenty.\n" for n in range(1, 21))
    read_all(read_materials, damaged_copies(tmp_path / "wording.txt", listed.encode()))


@pytest.mark.parametrize(
    ("name", "read", "count"),
    [
        ("qualtrics-pi20.csv", scorer("pi20"), 60),
        ("gorilla-aq50.csv", scorer("aq50"), 40),
        ("gorilla-ofmt-export.csv", scorer("ofmt-long"), 10),
        ("exclusions-boundary-input.csv", lambda path: exclude_file(path, Rules()), 100),
        ("exclusions-boundary-input.csv", lambda path: read_scores(path, None), 100),
        ("prolific-export.csv", read_submissions, 60),
    ],
)
def test_a_damaged_table_of_results(tmp_path, name, read, count):
    read_all(read, damaged_copies(tmp_path / name, (DATA / name).read_bytes(), count))


def test_a_damaged_study_file(lab):
    good = lab.study_file(
        quota=10,
        language="en",
        groups={"dp": {"quota": 5}},
        rules={"attention_errors": 2, "cfmt_sds": 2.0},
        text={"part": "Part {number}"},
        later_waves=[{"after_days": 14, "window_days": 7, "exits": {"finished": "WAVE2"}}],
        settings={"exposure_ms": 1600, "rests": 3},
    )
    lab.save(good)
    toml = tomlkit.dumps(good).encode()
    files = [tomlkit.dumps(damaged_fields(rng, good)) for rng in rounds(100)]
    files += [damaged_bytes(rng, toml).decode(errors="replace") for rng in rounds(60)]
    files.append(f"quota = {'9' * 5000}")
    read_all(lambda file: save_study(lab.database, file), files)
