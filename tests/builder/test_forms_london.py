"""Real faces and real models, which are not part of the project."""

import json
import shlex

import pytest
from click.testing import CliRunner

from benchmarks.agreement import held_out_agreement
from benchmarks.shortcuts import NOT_THE_FACE, pixel_aucs, read_rows, table_cells
from facematch.builder.audit import Auditor
from facematch.builder.photos import read_collection
from facematch.builder.scoring.from_photos import score_photos
from facematch.cli import main
from tests.support.faces import FACERES, LONDON, MOBILEFACE, needs_faces

pytestmark = needs_faces


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def build(data, out, *options):
    return run("materials", "build", LONDON, "--out", out, "--data", data, *options)


def worst_cue(form):
    return max(json.loads((form / "provenance.json").read_text())["cues"][0].values())


def test_without_the_hub_the_default_command_leads_to_a_form_that_needs_the_faces(
    data, tmp_path, monkeypatch
):
    def refuse(hub, file, revision):
        raise OSError("403 Forbidden")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    form = tmp_path / "form"
    refused = build(data, form).stderr
    assert "(403 Forbidden)" in refused
    printed = run(*shlex.split(refused.splitlines()[-1])[1:]).stdout
    assert "With hair, cues told the answers (AUC: surround 0.9" in printed
    assert worst_cue(form) <= 0.65
    assert max(pixel_aucs(form, NOT_THE_FACE).values()) <= 0.65
    groups = table_cells(form, LONDON / "photos.csv", "ethnicity")
    assert all(groups[row["left"]] == groups[row["right"]] for row in read_rows(form / "manifest.csv"))
    assert "Cues by difficulty" in (form / "report.html").read_text()

    checked = run("materials", "check", form / "manifest.csv", "--test", "ofmt-long")
    assert "surround 0.50, brightness 0.50, contrast 0.50" in checked.stderr
    assert "can be answered" not in checked.stderr
    assert "Imported" in run("materials", "import", form / "manifest.csv", "--data", tmp_path / "lab").stdout


@pytest.mark.parametrize(
    "options",
    [
        ["--kind", "gfmt"],
        ["--kind", "candidate-list", "--pairs", 60],
        ["--where", "ethnicity=white", "--pairs", 136],
    ],
)
def test_other_kinds_and_lengths_need_the_faces_too(data, tmp_path, options):
    assert build(data, tmp_path / "set", "--scorer", "dlib", "--mask", "oval", *options).exit_code == 0
    assert worst_cue(tmp_path / "set") <= 0.65


def test_two_algorithms_order_the_ovals_as_the_third_does(data):
    photos, scorers = read_collection(LONDON), ["dlib", str(MOBILEFACE), str(FACERES)]
    scored = score_photos(photos, scorers, cache=data / "cache", oval=True)
    cues = Auditor(scored, photos).photo_cues()
    for held in range(len(scorers)):
        same, different = held_out_agreement(scored.pairs, cues, held, seed=1)
        assert same >= 0.8
        assert different >= 0.5
