from collections import Counter

import pytest

from facematch.builder.derived.lineup_set import build_lineup_set
from facematch.builder.photos import Photo
from facematch.demo.orl import Photos
from facematch.errors import ProblemsError, UserError
from facematch.materials.reading import read_materials
from facematch.tasks.contract import Response
from tests.support.lab import picture
from tests.support.running import bound, run

PHOTOS = [
    Photo(f"s{n}/{k}.pgm", str(n), "male", condition="ab"[k % 2]) for n in range(11, 31) for k in range(1, 5)
]


def test_the_match_stands_at_a_random_place_that_the_key_names():
    task = bound("candidate-list")
    _, responses = run(task, lambda item: Response(item, item.key))
    present = [r.item for r in responses if r.item.key != "absent"]

    assert (len(present), {item.key for item in present}) == (90, set("12345678"))
    assert all(item.images[int(item.key)] == picture(2 * int(item.name) + 1)[0] for item in present)
    assert task.score(responses)["correct"] == 180


def test_each_kind_of_error_is_counted_apart():
    task = bound("candidate-list", shuffle=False)
    answers = ["absent", "1", "3", "2", "absent", "absent"]
    scores = task.score(run(task, lambda item: Response(item, answers[int(item.name) % 6]))[1])
    counted = ("hits", "misidentifications", "misses", "correct_rejections", "false_alarms")
    assert [scores[name] for name in counted] == [30, 30, 30, 60, 30]


def test_a_built_list_has_the_most_similar_faces_as_foils_and_nothing_else_gives_the_match_away():
    def closeness(a, b):
        return -abs(int(a.identity) - int(b.identity))

    built = build_lineup_set(PHOTOS, Photos(), seed=1, similarity=closeness, trials=32)
    by_file = {photo.file: photo for photo in PHOTOS}
    for row in built.rows:
        target, *gallery = (by_file[built.origins[row[column]]] for column in built.columns[1:-1])
        matches = [str(place) for place, photo in enumerate(gallery, 1) if photo.identity == target.identity]
        assert matches == ([] if row["answer"] == "absent" else [row["answer"]])
        assert {photo.condition for photo in gallery} == {"a", "b"} - {target.condition}
        assert min(closeness(target, photo) for photo in gallery) >= (
            -4 if 15 <= int(target.identity) <= 26 else -8
        )
    assert Counter(item.key for item in built.load().materials.items) == {
        "absent": 16,
        **dict.fromkeys("12345678", 2),
    }
    with pytest.raises(UserError, match="These photos give 80 trials"):
        build_lineup_set(PHOTOS, Photos(), seed=1)


def test_a_faulty_manifest_has_every_problem_named(tmp_path):
    for n in range(3):
        (tmp_path / f"{n}.jpg").write_bytes(picture(n)[1])
    rows = [
        "a,0.jpg,1.jpg,2.jpg,3",
        "b,0.jpg,1.jpg,1.jpg,1",
        "b,0.jpg,0.jpg,1.jpg,absent",
        "c,0.jpg,1.jpg,2.jpg,0",
    ]
    (tmp_path / "m.csv").write_text("\n".join(["item,target,candidate1,candidate2,answer", *rows]))
    with pytest.raises(ProblemsError) as refusal:
        read_materials(tmp_path / "m.csv")
    causes = [
        "there are 2 candidates",
        "one candidate twice",
        "already in row 3",
        "target's own image",
        "or absent",
    ]
    assert [cause in problem for cause, problem in zip(causes, refusal.value.problems, strict=True)] == [
        True
    ] * 5
