from random import Random

import numpy as np
import pytest
from pydantic import ValidationError

from facematch.catalogue import all_tests
from facematch.tasks.contract import Response
from facematch.tasks.observer import draw_observer, on_another_day
from tests.support.lab import pairs
from tests.support.running import bound, run


def test_the_cfmt_runs_in_order_with_the_published_timings():
    task = bound("cfmt")
    trials, responses = run(task, lambda item: Response(item, item.key or ""))
    durations = [task.screen(r.item).display.duration_ms for r in responses]

    assert [int(trial.item) for trial in trials] == list(range(98))
    assert durations == ([3000] * 3 + [0] * 3) * 7 + [20_000] + [0] * 30 + [20_000] + [0] * 24
    assert (task.score(responses)["total"], task.tally(task.score(responses))) == (72, (72, 72, "memory"))


def test_the_cfmt_plus_reports_its_72_trial_subtotal_as_the_cfmt_total():
    task = bound("cfmt-plus")
    _, responses = run(task, lambda item: Response(item, "0" if item.block == "noise" else item.key or ""))
    scores = {all_tests()["cfmt-plus"].column(name): value for name, value in task.score(responses).items()}
    assert (scores["cfmt_plus_total"], scores["cfmt_total"], scores["cfmt_plus_hard_correct"]) == (78, 48, 30)


def test_the_gfmt_is_forty_untimed_pairs_with_no_slider():
    task = bound("gfmt")
    trials, responses = run(task, lambda item: Response(item, "same"))
    screen = task.screen(responses[0].item)

    assert (len(trials), screen.display.duration_ms, screen.control.slider) == (40, 0, None)
    assert task.score(responses)["correct"] == 20
    assert all_tests()["gfmt"].problems(pairs(38).materials, {}) == [
        "it needs 20 same and 20 different pairs, not 19 and 19"
    ]


def test_a_skipped_item_means_no_total():
    assert bound("pi20").questions["7"].problem("", None)
    task = bound("pi20", allow_blank=True)
    assert task.questions["7"].problem("", None) is None
    assert task.score(run(task, lambda item: Response(item, "" if item.name == "7" else "3"))[1]) == {
        "total": None
    }


@pytest.mark.parametrize(
    ("settings", "asked"),
    [
        ({}, ["{ask_adult}", "{ask_vision}", "{ask_diagnosis_medication}"]),
        ({"diagnosis": False, "adult": False}, ["{ask_vision}", "{ask_medication}"]),
        ({"diagnosis": False, "medication": False}, ["{ask_adult}", "{ask_vision}"]),
    ],
)
def test_each_criterion_can_be_switched_off_and_health_is_one_question(settings, asked):
    assert [question.text for question in bound("eligibility", **settings).questions.values()] == asked


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("hand", "Left", "left"),
        ("tired", "-2", "3"),
        ("sleep", "7.5", "25"),
        ("sleep", "0", "1e1"),
        ("comments", "", " "),
    ],
)
def test_own_questions_take_only_what_they_offer(name, good, bad):
    question = bound("questions").questions[name]
    assert question.problem(good, None) is None
    assert question.problem(bad, None)


@pytest.mark.parametrize(
    "question", [{"type": "choice", "options": ["a"]}, {"type": "scale", "min": 0, "max": 100}]
)
def test_a_question_that_cannot_be_answered_is_refused(question):
    with pytest.raises(ValidationError, match="needs"):
        bound("questions", questions=[{"name": "q", "text": "?", **question}])


def test_simulated_tests_correlate_and_repeat_as_in_the_paper():
    rng, names = Random(3), ["ofmt-long", "cfmt", "gfmt", "pi20"]
    tasks = [bound(name) for name in names]

    def take(observer):
        runs = [run(task, lambda item, task=task: task.simulate(item, observer, rng))[1] for task in tasks]
        return [t.score(r)[all_tests()[n].primary_score] for n, t, r in zip(names, tasks, runs, strict=True)]

    def attentive(group, count):
        return [o for o in (draw_observer(rng, group) for _ in range(count)) if o.lapse < 0.1]

    people = attentive("control", 600)
    first, second = (
        np.array([take(o) for o in people]),
        np.array([take(on_another_day(o, rng)) for o in people]),
    )
    r = np.corrcoef(first.T, second.T)
    assert first.mean(axis=0) == pytest.approx([148.2, 56.7, 32.5, 44.8], abs=1.5)
    assert r[0, 1:4] == pytest.approx([0.37, 0.5, -0.2], abs=0.1)
    assert np.diag(r[:4, 4:]) == pytest.approx([0.75, 0.67, 0.77, 0.89], abs=0.07)
    for group, means in {"dp": [135.6, 34.6, 26.9, 84.1], "sr": [165.6, 67.3, 38.5, 28.4]}.items():
        assert np.mean([take(o) for o in attentive(group, 150)], axis=0) == pytest.approx(means, abs=2.5)
