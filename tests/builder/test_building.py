import json
from itertools import combinations
from random import Random

import pytest
from click.testing import CliRunner

from facematch.builder.photos import read_collection
from facematch.builder.scoring.from_table import score_by_table
from facematch.cli import main
from facematch.demo import orl
from facematch.demo.sets import orl_photos
from facematch.errors import UserError
from facematch.materials.reading import read_materials


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """The AT&T photos, seven a person, with simulated scores on both scales."""
    folder, rng = tmp_path_factory.mktemp("inputs"), Random(1)
    orl.write_photos(folder)
    photos = [photo for photo in orl_photos() if int(photo.file.split("/")[1][:-4]) <= 7]
    rows = [f"{p.file},{p.identity},{p.gender}" for p in photos]
    (folder / "photos.csv").write_text("\n".join(["file,identity,gender", *rows]))
    rows = ["left,right,<b>one,two"]
    for a, b in combinations(photos, 2):
        score = 0.4 * (a.identity == b.identity) + 0.4 * rng.random()
        rows.append(f"{a.file},{b.file},{score:.5f},{100 * score + 9 * rng.random():.3f}")
    (folder / "scores.csv").write_text("\n".join(rows))
    return folder


def build(inputs, out, *options, scores=None):
    given = [inputs / "photos.csv", "--scores", scores or inputs / "scores.csv", "--out", out, *options]
    return CliRunner().invoke(main, ["materials", "build", *map(str, given)], catch_exceptions=False)


def test_a_form_imports_as_it_is_and_its_raw_scores_rebuild_it(inputs, tmp_path):
    one, again = tmp_path / "one", tmp_path / "again"
    assert "a photo is in at most 2" in build(inputs, one).stdout
    materials = read_materials(one / "manifest.csv", None).materials
    assert (materials.binning, len(materials.of_kind("test")), len(materials.items)) == ("rank", 200, 210)
    for name, picture in json.loads((one / "provenance.json").read_text())["pictures"].items():
        assert (one / name).read_bytes() == (inputs / picture["from"]).read_bytes()
    report = (one / "report.html").read_text()
    assert (report.count("<img"), "<b>one" in report, "&lt;b&gt;one" in report) == (420, False, True)
    build(inputs, again, scores=one / "scores.csv")
    assert (again / "manifest.csv").read_text() == (one / "manifest.csv").read_text()


@pytest.mark.parametrize("kind", ["cfmt", "gfmt", "candidate-list"])
def test_other_kinds_suit_their_test(inputs, tmp_path, kind):
    assert build(inputs, tmp_path / "set", "--kind", kind).exit_code == 0
    check = ["materials", "check", str(tmp_path / "set/manifest.csv"), "--test", kind]
    assert "No problems" in CliRunner().invoke(main, check).output


def test_a_failed_build_leaves_nothing(inputs, tmp_path):
    assert "--method rank" in build(inputs, tmp_path / "form", "--method", "paper").stderr
    assert list(tmp_path.iterdir()) == []


def test_a_folder_with_files_is_kept(inputs, tmp_path):
    (tmp_path / "manifest.csv").write_text("mine")
    assert "is not empty" in build(inputs, tmp_path).stderr
    assert (tmp_path / "manifest.csv").read_text() == "mine"


def read(inputs, tmp_path, *scores, extra=""):
    rights = ["s1/2.pgm", "s1/3.pgm", "s1/4.pgm", "s2/1.pgm"]
    rows = [f"s1/1.pgm,{right},{score}" for right, score in zip(rights, scores, strict=True)]
    (tmp_path / "s.csv").write_text("\n".join(["left,right,a", *rows, extra]))
    return score_by_table(read_collection(inputs / "photos.csv"), tmp_path / "s.csv")


@pytest.mark.parametrize("scores", [(0.9, 0.8, 0.7, 0.005), (90, 80, 70, 0.5)])
def test_both_scales_read_alike(inputs, tmp_path, scores):
    scored = read(inputs, tmp_path, *scores, extra="s1/1.pgm,s3/1.pgm,NA")
    assert scored.pairs.scores[0] == pytest.approx([0.9, 0.8, 0.7, 0.005])
    assert scored.notes == ["s.csv: passed over 1 rows that lack a score."]


@pytest.mark.parametrize(
    ("scores", "extra", "words"),
    [
        ((0.9, 85, 0.7, 0.1), "", "row 3, column a: 85 is above 1"),
        ((4, 5, 3, 1), "", "row 3, column a: 5 is above 1"),
        ((0.9, 0.8, 0.7, -0.1), "", "row 5, column a"),
        ((0.1, 0.2, 0.3, 0.9), "", "Turn a distance into a similarity"),
        ((0.9, 0.8, 0.7, 0.1), "s1/2.pgm,s1/1.pgm,0.5", "row 6: row 2 gives this pair other scores"),
        ((0.9, 0.8, 0.7, 0.1), "gone.pgm,s1/1.pgm,0.5", "row 6, column left: 'gone.pgm' is not in"),
    ],
)
def test_doubtful_scores_are_refused(inputs, tmp_path, scores, extra, words):
    with pytest.raises(UserError, match=words):
        read(inputs, tmp_path, *scores, extra=extra)


def test_a_column_of_remarks_is_no_algorithm(inputs, tmp_path):
    (tmp_path / "s.csv").write_text("left,right,remarks,a\ns1/1.pgm,s1/2.pgm,checked,0.9")
    scored = score_by_table(read_collection(inputs / "photos.csv"), tmp_path / "s.csv")
    [note] = scored.notes
    assert scored.pairs.algorithms == ["a"]
    assert "remarks is unused" in note
