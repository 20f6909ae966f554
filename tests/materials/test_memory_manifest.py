import csv

import pytest

from facematch.catalogue import all_tests, template_text
from facematch.errors import ProblemsError
from facematch.materials.reading import read_materials


@pytest.fixture
def rows():
    """By row number: practice is 2-7, learn 8-43, novel 44-74 and noise 75-99."""
    return dict(enumerate(csv.DictReader(template_text("cfmt").splitlines()), 2))


@pytest.fixture
def read(tmp_path, template_pictures, rows):
    def read_rows():
        lines = [",".join(rows[2]), *(",".join(row.values()) for row in rows.values())]
        (tmp_path / "m.csv").write_text("\n".join(lines))
        return read_materials(tmp_path / "m.csv", template_pictures)

    return read_rows


def test_rows_keep_their_order_stage_and_answer(rows, read):
    items = read().materials.items
    assert [(i.name, i.block, i.kind, i.key or "") for i in items] == [
        (row["item"], row["stage"], row["kind"], row["answer"]) for row in rows.values()
    ]


def test_a_trial_or_a_review_may_be_one_picture(rows, read):
    for row in rows.values():
        row.update({f"image{n}": "" for n in range(2, 7)})
    materials = read().materials
    assert {len(item.images) for item in materials.items} == {1}
    assert all_tests()["cfmt"].problems(materials, {}) == []
    assert all_tests()["cfmt-plus"].problems(materials, {}) == ["stage hard has 0 test trials; it needs 30"]


def test_no_trial_of_the_practice_stage_is_scored(rows, read):
    rows[5]["kind"] = "test"
    assert len(read().materials.of_kind("test")) == 72


@pytest.mark.parametrize(
    ("row", "change", "cause"),
    [
        (50, {"answer": "0"}, "'0' is not 1, 2 or 3"),
        (50, {"answer": ""}, "column answer is blank"),
        (50, {"image3": ""}, "names 2 images"),
        (50, {"image2": ""}, "column image2 is blank"),
        (50, {"image2": "gone.jpg"}, "'gone.jpg' is not in"),
        (50, {"image1": "target1_view1.jpg", "image2": "target1_view1.jpg"}, "identical image twice"),
        (50, {"stage": "new"}, "'new' is not practice, learn"),
        (50, {"kind": "practice"}, "belongs in stage practice"),
        (50, {"kind": "study"}, "a study row has no answer"),
        (50, {"item": "NOVEL01"}, "already in row 45"),
        (44, {"image6": ""}, "a review is six pictures"),
        (8, {"image2": "target2_view1.jpg"}, "is one picture"),
    ],
)
def test_one_fault_gives_one_problem_at_its_row(rows, read, row, change, cause):
    rows[row].update(change)
    with pytest.raises(ProblemsError) as refusal:
        read()
    [problem] = refusal.value.problems
    assert f"row {row}" in problem
    assert cause in problem


def test_every_problem_is_listed_at_once(rows, read):
    rows[51] = rows[50] | {"item": "again", "answer": str(int(rows[50]["answer"]) % 3 + 1)}
    rows[60]["image1"] = "gone.jpg"
    del rows[99]
    with pytest.raises(ProblemsError, match=r"(?s)3 problems.*noise has 23.*another answer.*gone\.jpg"):
        read()


def test_a_stage_out_of_order_is_named_by_row(rows, read):
    rows[74], rows[80] = rows[80], rows[74]
    with pytest.raises(ProblemsError, match="row 80: stage novel comes after stage noise"):
        read()
