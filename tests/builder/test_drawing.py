from collections import Counter

import numpy as np
import pytest

from facematch.builder.cues import Cue
from facematch.builder.forms.assembly import make_forms
from facematch.builder.forms.binning import bin_pairs
from facematch.builder.pair_scores import PairScores
from facematch.builder.photos import Photo
from facematch.errors import UserError
from facematch.plugin import auc


def simulated(people, looks, genders="fm", overlap=False):
    """`overlap` spreads both answers from 0 to 1, as the paper's method needs."""
    photos = [
        Photo(f"{who}/{n}.png", f"p{who}", genders[who % len(genders)], look)
        for who in range(people)
        for n, look in enumerate(looks)
    ]
    left, right = np.array(np.triu_indices(len(photos), 1), np.int32)
    gender = np.array([photo.gender for photo in photos])
    left, right = (side[gender[left] == gender[right]] for side in (left, right))
    rng, same = np.random.default_rng(1), left // len(looks) == right // len(looks)
    shared = rng.random(len(left)) if overlap else rng.normal(0.3, 0.05, len(left)) + 0.4 * same
    scores = (shared + rng.normal(0, 0.02, (3, len(left)))).clip(0, 1).astype(np.float32)
    return PairScores(photos, "abc", left, right, scores)


def draw(pairs, method="rank", seed=1, **options):
    return make_forms(bin_pairs(pairs, method), seed=seed, **options)


def shown(trials):
    return [photo for trial in trials for photo in (trial.left, trial.right)]


def by_answer(form):
    return [[trial for trial in form.tests if trial.same == answer] for answer in (True, False)]


def test_a_kind_of_pair_that_only_one_answer_has_is_not_drawn_from():
    pairs = simulated(3, "ab", "ffm")  # the one man has no different pair
    binned = bin_pairs(pairs, "rank")
    found = [
        [(pairs.photos[pairs.left[at]].file, pairs.photos[pairs.right[at]].file) for at in pool.pair]
        for pool in (binned.same, binned.different)
    ]
    assert found[0] == [("0/0.png", "0/1.png"), ("1/0.png", "1/1.png")]
    assert found[1] == [("0/0.png", "1/1.png"), ("0/1.png", "1/0.png")]


@pytest.mark.parametrize(
    ("scores", "level"),
    [([0.35, 0.35], 8), ([1, 1], 20), ([0, 0.099], 1), ([0.049, 0.1], None), ([0.54, 0.58], 12)],
)
def test_the_papers_bins_are_a_twentieth_wide_and_two_apart_is_dropped(scores, level):
    pairs = simulated(2, "xx", "f")
    both = np.array([[score] * len(pairs.left) for score in scores], np.float32)
    binned = bin_pairs(PairScores(pairs.photos, "ab", pairs.left, pairs.right, both), "paper")
    found = [[n for n, b in enumerate(pool.bins, 1) if len(b)] for pool in (binned.different, binned.same)]
    assert found == ([[level], [21 - level]] if level else [[], []])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("people", "looks"), [(102, ["neutral", "smiling"]), (40, "abcabcab")])
def test_only_the_faces_tell_the_answer(people, looks, seed):
    [form] = draw(simulated(people, looks), seed=seed)
    same, different = by_answer(form)
    assert Counter(shown(same)) == Counter(shown(different))
    sides = [
        Counter((t.left.gender, t.left.condition, t.right.condition) for t in ts) for ts in (same, different)
    ]
    assert sides[0] == sides[1]
    assert all(abs(count - sides[0][gender, b, a]) <= 1 for (gender, a, b), count in sides[0].items())
    assert form.max_photo_uses == 2


@pytest.mark.parametrize(("people", "looks", "caps"), [(700, "xx", (1, 1)), (150, "xxxxx", (1, 3))])
def test_larger_sets_get_less_reuse(people, looks, caps):
    [form] = draw(simulated(people, looks))
    assert (form.max_photo_uses, form.max_person_uses) == caps


@pytest.mark.parametrize("method", ["rank", "paper"])
def test_each_bin_has_five_of_each_and_is_harder_than_the_last(method):
    pairs = simulated(60, "xxxxxx", overlap=method == "paper")
    [form] = draw(pairs, method)
    assert list(Counter((t.bin, t.same) for t in form.tests).values()) == [5] * 40
    for trials, sign in zip(by_answer(form), (-1, 1), strict=True):
        raw = np.array([pairs.scores[:, t.pair].mean() for t in trials]).reshape(20, 5).mean(axis=1)
        assert (sign * np.diff(raw) > 0).all()


@pytest.mark.parametrize("length", [20, 28, 134, 136])
def test_a_shorter_form_can_use_every_same_pair_and_still_rises_in_difficulty(length):
    [form] = make_forms(bin_pairs(simulated(68, "ab"), "rank", length), seed=1)
    same, different = by_answer(form)
    assert len(same) == len(different) == length // 2
    assert Counter(t.bin for t in same) == Counter(t.bin for t in different)
    assert same[0].similarity > same[-1].similarity
    assert different[0].similarity < different[-1].similarity


@pytest.mark.parametrize("reverse", [False, True])
def test_the_draw_evens_out_a_cue_whichever_way_it_points(reverse):
    pairs, rng = simulated(102, "xx"), np.random.default_rng(1)
    own = np.repeat(rng.normal(size=102), 2)
    values = own * np.tile([1, -1 if reverse else 1], 102) + rng.normal(0, 0.2, 204)
    cue = Cue("simulated", values[:, None], 0.01)

    def lean(form):
        places = [np.array([t.pair for t in trials]) for trials in by_answer(form)]
        return abs(auc(*(cue.differences(pairs.left[at], pairs.right[at]).tolist() for at in places)) - 0.5)

    [plain], [evened] = draw(pairs), draw(pairs, cues=[cue])
    assert lean(evened) <= 0.1 < lean(plain)
    assert Counter(shown(by_answer(evened)[0])) == Counter(shown(by_answer(evened)[1]))


def test_checks_are_one_photo_twice_or_two_genders():
    [form] = draw(simulated(40, "xxxxxx"))
    kinds = [(check.left == check.right, check.left.gender == check.right.gender) for check in form.checks]
    assert kinds == [(True, True)] * 5 + [(False, False)] * 5


def test_checks_within_one_gender_are_declared():
    [form] = draw(simulated(40, "xxxxxx", "f"))
    assert [check.same for check in form.checks] == [True] * 5 + [False] * 5
    assert "one gender" in form.departures[0]


@pytest.mark.parametrize(("separate", "unit"), [(False, "file"), (True, "identity")])
def test_parallel_forms_share_nothing(separate, unit):
    forms = draw(simulated(120, "xxxxxx"), forms=2, separate_people=separate)
    one, other = ({getattr(photo, unit) for photo in shown(f.tests + f.checks)} for f in forms)
    assert not one & other
    assert [len(form.tests + form.checks) for form in forms] == [210, 210]


def test_the_seed_decides_the_form():
    pairs = simulated(40, "xxxxxx")
    assert draw(pairs, seed=4) == draw(pairs, seed=4) != draw(pairs, seed=5)


@pytest.mark.parametrize(
    ("people", "method", "words"),
    [(30, "rank", r"30 usable same pairs.*Add more"), (110, "paper", "--method rank")],
)
def test_bins_that_cannot_be_filled_say_why(people, method, words):
    with pytest.raises(UserError, match=words):
        draw(simulated(people, "xx"), method)


def test_the_papers_method_says_when_gender_tells_the_answer():
    pairs = simulated(30, "xxxxxx", overlap=True)
    women = np.array([photo.gender == "f" for photo in pairs.photos])[pairs.left]
    different = pairs.left // 6 != pairs.right // 6
    pairs.scores[:, women & different] = [[0], [1], [0]]  # dropped, as the algorithms disagree
    pairs.scores[:, ~women & ~different] = [[0], [1], [0]]
    pairs.scores[:, women & ~different] = np.linspace(0, 1, (women & ~different).sum())
    [form] = draw(pairs, "paper")
    assert "too thin" in form.departures[-1]
