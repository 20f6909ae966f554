from collections import Counter
from io import BytesIO
from random import Random

import pytest
from PIL import Image, ImageChops, ImageStat

from facematch.builder.derived.matching_set import build_matching_set
from facematch.builder.derived.memory_set import build_memory_set
from facematch.builder.photos import Photo
from facematch.builder.retouching import face_only
from facematch.catalogue import all_tests
from facematch.demo import orl, sets
from facematch.errors import UserError
from facematch.materials.reading import read_materials

PHOTOS = sets.orl_photos()
SOURCE = orl.Photos()


def shown(built, row, photos=PHOTOS):
    by_file = {photo.file: photo for photo in photos}
    return [by_file[built.origins[cell]] for cell in row.values() if cell in built.origins]


def nearness(left, right):
    return -abs(int(left.identity[1:]) - int(right.identity[1:]))


@pytest.mark.parametrize("seed", range(3))
def test_the_answer_is_the_only_studied_face_and_nothing_else_gives_it_away(seed):
    built = build_memory_set(PHOTOS, SOURCE, seed=seed, hard=True)
    studied = {photo for row in built.rows if row["kind"] == "study" for photo in shown(built, row)}
    known = {photo.identity for photo in studied}
    assert len(known) == 7
    places, targets = Counter(), Counter()
    for row in filter(lambda row: row["answer"], built.rows):
        faces = shown(built, row)
        assert len({face.identity for face in faces}) == 3
        assert len({face.gender for face in faces}) == 1
        assert [str(n) for n, face in enumerate(faces, 1) if face.identity in known] == [row["answer"]]
        target = faces[int(row["answer"]) - 1]
        assert (target in studied) == (row["stage"] in ("practice", "learn"))
        places[row["stage"], row["answer"]] += 1
        targets[row["stage"], target.identity] += 1
    for stage, trials in {"learn": 18, "novel": 30, "noise": 24, "hard": 30}.items():
        assert [places[stage, place] for place in "123"] == [trials // 3] * 3
        assert [n for (at, _), n in targets.items() if at == stage] == [trials // 6] * 6


def test_only_the_last_stages_trials_are_noisy():
    built = build_memory_set(PHOTOS, SOURCE, seed=0)
    for row in built.rows:
        picture = Image.open(BytesIO(built.pictures[row["image1"]]))
        clean = face_only(Image.open(BytesIO(SOURCE.read(built.origins[row["image1"]]))), 0, Random())
        change = ImageStat.Stat(ImageChops.difference(picture, clean)).mean[0]
        assert (change > 8) == (row["stage"] == "noise" and row["kind"] == "test")


@pytest.mark.parametrize("seed", range(3))
def test_neither_gender_nor_expression_predicts_a_pairs_answer(seed):
    looks = {"1.pgm": "neutral", "2.pgm": "smiling"}
    photos = [Photo(p.file, p.identity, "male", looks[p.file[-5:]]) for p in PHOTOS if p.file[-5:] in looks]
    for given in (PHOTOS, photos):
        built = build_matching_set(given, SOURCE, seed=seed)
        assert len(set(built.origins.values())) == 80
        kinds = {"same": Counter(), "different": Counter()}
        for row in built.rows:
            left, right = shown(built, row, given)
            assert (left.identity == right.identity) == (row["same"] == "same")
            assert left.gender == right.gender
            kinds[row["same"]][left.gender, frozenset((left.condition, right.condition))] += 1
        assert kinds["same"] == kinds["different"]


@pytest.mark.parametrize("build", [build_memory_set, build_matching_set])
class TestEitherBuilder:
    def test_similarity_brings_alike_people_together(self, build):
        def likeness(built):
            rows = [shown(built, row) for row in built.rows if row.get("kind") != "study"]
            return sum(nearness(faces[0], faces[1]) for faces in rows)

        assert likeness(build(PHOTOS, SOURCE, seed=0, similarity=nearness)) > 0.8 * likeness(
            build(PHOTOS, SOURCE, seed=0)
        )

    def test_the_seed_alone_decides_the_set_and_its_folder_imports(self, build, tmp_path):
        built = build(PHOTOS, SOURCE, seed=5)
        assert built == build(PHOTOS[::-1], SOURCE, seed=5)
        assert built != build(PHOTOS, SOURCE, seed=6)
        assert read_materials(built.write(tmp_path)) == built.load()

    def test_too_few_people_are_refused_with_what_is_needed(self, build):
        with pytest.raises(UserError, match=r"needs \d+ people"):
            build(PHOTOS[:100], SOURCE, seed=0)


@pytest.mark.parametrize(
    ("load", "tests", "credit"),
    [
        (sets.demo_memory, ["cfmt", "cfmt-plus", "cfmt-aus"], "AT&T"),
        (sets.demo_matching, ["gfmt"], "AT&T"),
        (sets.demo_pi20, ["pi20"], "stand-in"),
        (sets.demo_aq50, ["aq50"], "stand-in"),
    ],
)
def test_the_demo_sets_suit_their_tests_and_say_what_they_are(load, tests, credit):
    loaded = load()
    assert [all_tests()[test].problems(loaded.materials, {}) for test in tests] == [[]] * len(tests)
    assert (loaded.materials.status, loaded.notes) == ("demo", [])
    assert credit in loaded.materials.credit
