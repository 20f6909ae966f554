import hashlib
import sys
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from facematch.builder.pair_scores import all_pairs, areas_under_curve
from facematch.builder.photos import Collection, Photo, read_collection
from facematch.builder.scoring import embedding, faces, networks
from facematch.builder.scoring.from_photos import pair_similarities, score_photos
from facematch.builder.scoring.scorers import YUNET, Description, Scorer, find_scorers
from facematch.demo import orl
from facematch.errors import UserError
from facematch.plugin import auc
from tests.support.faces import FACERES, LONDON, MOBILEFACE, jpeg, london, needs_faces

THREE = ["dlib", str(MOBILEFACE), str(FACERES)]


def few_people():
    return read_collection(LONDON, where=["identity<=5"])


def described(folder, text):
    (folder / "mine.toml").write_text(f"file = '{MOBILEFACE}'\n{text}")
    return [str(folder / "mine.toml")]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def scored(cache):
    return score_photos(few_people(), THREE, cache=cache)


@needs_faces
def test_three_real_models_tell_people_apart_and_record_their_weights(scored):
    assert scored.pairs.algorithms == ["dlib", "mobileface", "faceres"]
    assert (len(scored.pairs.photos), scored.left_out) == (10, {})
    assert all(scorer["auc"] > 0.97 for scorer in scored.scorers)
    assert scored.scorers[1]["sha256"] == hashlib.sha256(MOBILEFACE.read_bytes()).hexdigest()
    assert "Backgrounds were not removed." in scored.departures


@needs_faces
def test_the_scores_are_those_of_the_pictures_that_participants_see(scored, cache):
    pairs = scored.pairs
    first, second = (scored.pictures.read(pairs.photos[side[0]].file) for side in (pairs.left, pairs.right))
    blank = jpeg(Image.new("L", (50, 50)))
    found = pair_similarities([(first, second), (first, first), (first, blank)], THREE, cache=cache)
    for scores, name in zip(pairs.scores, pairs.algorithms, strict=True):
        assert found[name] == [pytest.approx(scores[0], abs=0.03), pytest.approx(1), None]


@needs_faces
def test_a_second_run_embeds_nothing(scored, cache, monkeypatch):
    monkeypatch.delattr(embedding._CacheEntry, "fill")
    assert np.array_equal(score_photos(few_people(), THREE, cache=cache).pairs.scores, scored.pairs.scores)


@needs_faces
def test_an_interrupted_run_keeps_its_work_and_ends_with_the_same_scores(scored, tmp_path):
    def interrupt(steps, total, description):
        yield next(iter(steps))
        steps.close()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        score_photos(few_people(), THREE[1:2], cache=tmp_path, progress=interrupt)
    made = {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*.f32")}
    resumed = score_photos(few_people(), THREE[1:2], cache=tmp_path)
    assert made
    assert made == {file: file.stat().st_mtime_ns for file in made}
    assert np.array_equal(resumed.pairs.scores[0], scored.pairs.scores[1])


@needs_faces
def test_unfit_photos_are_listed_with_their_reasons(tmp_path, cache):
    files = {f"{name[:3]}/{name}.jpg": jpeg(london(name)) for name in ("001_03", "001_08", "002_03")}
    files |= {"002/broken.jpg": b"?", "003/copy.jpg": jpeg(london("001_03"), 60)}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    left_out = score_photos(read_collection(tmp_path), THREE[1:2], cache=cache).left_out
    assert left_out.pop("002/broken.jpg").startswith("unreadable")
    assert "near duplicate of 001/001_03.jpg, which is listed as another" in left_out.pop("003/copy.jpg")
    assert not left_out


def test_uncropped_photos_are_scored_but_a_turned_head_is_left_out(cache):
    files = ["s1/1.pgm", "s1/3.pgm", "s5/1.pgm", "s5/2.pgm", "s1/2.pgm"]
    collection = Collection([Photo(file, file.split("/")[0], "male") for file in files], orl.Photos())
    assert score_photos(collection, ["dlib"], cache=cache, crop=False).left_out == {files[-1]: "not frontal"}


@needs_faces
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("size = 112\nmean = 0\nstd = 1e30", r"mine: AUC 0\.[0-7]"),
        ("size = 112\nmean = 0\nstd = 0", "std: Input should be greater than 0"),
        ("size = ", "not valid TOML"),
    ],
)
def test_a_broken_scorer_is_refused_though_its_weights_have_cached_results(
    scored, cache, tmp_path, text, message
):
    with pytest.raises(UserError, match=message):
        score_photos(few_people(), described(tmp_path, text), cache=cache)


def test_a_description_sets_channel_order_scaling_and_layout(tmp_path):
    face = faces.Face(
        jpeg(Image.new("RGB", (300, 400), (200, 100, 0))), np.array([190, 170, 110, 130, 150 + 60j]) + 195j
    )
    description = Description(file="", size=32, layout="NHWC", channels="BGR", mean=(0, 50, 0), std=100)
    pixels = networks.network_input(Scorer("mine", tmp_path, "", description), face)
    assert pixels.shape == (1, 32, 32, 3)
    assert pixels[0, 16, 16] == pytest.approx([0, 0.5, 2], abs=0.03)


def test_the_hubs_models_are_fetched_at_pinned_revisions_and_another_file_is_refused(tmp_path, monkeypatch):
    asked = []

    def download(hub, file, revision):
        asked.append((hub, len(revision)))
        (tmp_path / file).write_text("another model")
        return str(tmp_path / file)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    for wanted in ([], ["auraface"], [str(tmp_path / "glintr100.onnx")]):
        with pytest.raises(UserError, match="damaged or another version"):
            find_scorers(wanted)
    assert asked == [("opencv/face_recognition_sface", 40), ("fal/AuraFace-v1", 40)]


def test_a_model_that_aligns_on_five_landmarks_needs_the_pinned_detector(tmp_path):
    for name in ("mine.onnx", YUNET.file):
        (tmp_path / name).write_text("a model")
    (tmp_path / "mine.toml").write_text(
        "file = 'mine.onnx'\nsize = 112\nmean = 0\nstd = 1\nlandmarks = 'yunet'"
    )
    with pytest.raises(UserError, match=r"yunet_2023mar\.onnx is damaged"):
        find_scorers([str(tmp_path / "mine.onnx")])


class SimulatedYunet:
    """Answers in the layout that OpenCV's FaceDetectorYN reads, with one face at `points`."""

    def __init__(self, points):
        self.points = points

    def get_inputs(self):
        return [SimpleNamespace(name="input")]

    def run(self, names, inputs):
        assert inputs["input"].shape == (1, 3, 640, 640)
        widths = {"cls": 1, "obj": 1, "kps": 10}
        outputs = {name: np.zeros((1, (640 // int(name[4:])) ** 2, widths[name[:3]])) for name in names}
        cell, offsets = 21 * 40 + 19, self.points / 16 - (19 + 21j)
        outputs["cls_16"][0, cell] = outputs["obj_16"][0, cell] = 0.9
        outputs["kps_16"][0, cell] = np.c_[offsets.real, offsets.imag].ravel()
        return list(outputs.values())


@pytest.mark.parametrize("misses", [False, True])
def test_five_landmarks_fall_on_arcfaces_template_unless_the_detector_misses(tmp_path, monkeypatch, misses):
    five = networks.ARCFACE * 2 + (208 + 197j)  # the eyes lie about where the detector is shown them
    picture = Image.new("L", (640, 640))
    ImageDraw.Draw(picture).circle((five[3].real, five[3].imag), 4, 255)
    # The nose is misplaced, so that only the five landmarks bring the mouth's corner home.
    face = faces.Face(jpeg(picture), np.array([355, 355, 285, 285, 320 + 90j]) + 300j)
    monkeypatch.setattr(networks, "_session", lambda _: SimulatedYunet(five + 100 * misses))
    description = Description(file="", size=112, mean=0, std=1, landmarks="yunet")
    pixels = networks.network_input(Scorer("mine", tmp_path, "", description, tmp_path), face)[0, 0]
    assert (pixels[92, 42] > 200) != misses
    assert pixels.max() > 200


@needs_faces
def test_a_model_that_cannot_run_is_found_before_any_photo_is_prepared(tmp_path):
    with pytest.raises(UserError, match="mine cannot be run"):
        score_photos(
            few_people(), described(tmp_path, "size = 100\nmean = 0\nstd = 1"), cache=tmp_path / "cache"
        )
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        (["nothing"], "Give dlib, auraface, sface, or"),
        (["mobileface"], "path of your copy"),
        (["other.onnx"], r"description of its input in other\.toml"),
        (["dlib", "DLIB"], "Two scorers are named dlib"),
    ],
)
def test_a_scorer_that_cannot_be_found_is_explained(wanted, message):
    with pytest.raises(UserError, match=message):
        find_scorers(wanted)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "dlib", None)
    with pytest.raises(UserError, match=r"builder extra \(dlib not found"):
        pair_similarities([], ["dlib"], cache=tmp_path)


def test_photos_without_a_same_pair_are_refused_before_any_work(tmp_path):
    collection = Collection([Photo("1", "a", "male"), Photo("2", "b", "male")], orl.Photos())
    with pytest.raises(UserError, match="two photos of one person"):
        score_photos(collection, ["dlib"], cache=tmp_path)


@pytest.mark.parametrize("count", [12, 600])
def test_each_same_gender_pair_stands_once_with_its_cosine_and_the_auc_is_exact(count):
    rng = np.random.default_rng(count)
    photos = [Photo(str(n), str(p), "ab"[p % 2]) for n, p in enumerate(rng.integers(count // 3, size=count))]
    vectors = rng.choice([-0.5, 0.5], (count, 4)).astype(np.float32)  # of length 1, with many ties
    pairs = all_pairs(photos, {"simulated": vectors})
    found = list(zip(pairs.left.tolist(), pairs.right.tolist(), strict=True))
    assert sorted(found) == [
        (a, b) for a, b in combinations(range(count), 2) if photos[a].gender == photos[b].gender
    ]
    scores = pairs.scores[0]
    assert np.array_equal(scores, (1 + (vectors[pairs.left] * vectors[pairs.right]).sum(axis=1)) / 2)
    same = np.array([photos[a].identity == photos[b].identity for a, b in found])
    assert areas_under_curve(pairs) == {"simulated": auc(scores[same].tolist(), scores[~same].tolist())}
