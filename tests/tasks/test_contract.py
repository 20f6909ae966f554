"""What every test in the catalogue must do."""

import json
import re
from random import Random

import pytest

from facematch.studies.text import default_text, frozen_keys
from facematch.tasks.catalogue import TESTS
from facematch.tasks.observer import Observer
from facematch.tasks.screens import Question
from tests.support.running import bound, run

TYPES = {"integer": int, "number": (int, float), "text": str, "boolean": bool}


@pytest.fixture(params=TESTS)
def test(request):
    return TESTS[request.param]


def simulated(task, seed="seed", observer=None):
    rng = Random(1)
    return run(task, lambda item: task.simulate(item, observer or Observer(), rng), seed)


def test_its_sample_materials_suit_it(test):
    assert test.problems((task := bound(test.name)).materials, task.settings.model_dump()) == []


def test_a_run_ends_within_the_stated_length_and_every_simulated_answer_is_valid(test):
    task = bound(test.name)
    _, responses = simulated(task)
    assert 0 < len(responses) <= task.most_trials()
    assert {task.screen(r.item).problem(r.response, r.rating) for r in responses} == {None}


def test_the_same_seed_gives_the_same_trials(test):
    assert simulated(bound(test.name))[0] == simulated(bound(test.name))[0]


def test_scores_match_the_declared_columns(test):
    task = bound(test.name)
    scores = task.score(simulated(task)[1])
    assert list(scores) == [column.name for column in task.columns()]
    assert not test.primary_score or test.primary_score in scores
    assert json.loads(json.dumps(scores, allow_nan=False)) == scores
    for column in task.columns():
        assert column.description
        assert scores[column.name] is None or isinstance(scores[column.name], TYPES[column.type])


def text_keys(screen):
    if isinstance(screen, Question):
        return re.findall(r"\{(\w+)\}", " ".join([screen.text, *(label for _, label in screen.options)]))
    control = screen.control
    keys = [screen.display.caption, control.prompt]
    for place, option in enumerate(control.options, 1):
        if control.type == "scale":
            keys.append(f"scale_{len(control.options)}_{place}")
        elif option and not (control.type == "pick" and option.isdecimal()):
            keys.append(f"answer_{option}{control.subject}")
            if control.type != "sort":
                keys.append(f"key_{option}")
    return filter(None, keys)


def test_every_string_it_shows_can_be_translated(test):
    task = bound(test.name)
    trials, responses = simulated(task)
    pauses = {key for trial in trials if trial.pause for key in (trial.pause, f"{trial.pause}_title")}
    on_screens = {key for r in responses for key in text_keys(task.screen(r.item))}
    assert {*task.instructions(), *pauses, *on_screens} - set(default_text()) == set()


def test_every_string_on_its_screens_freezes(test):
    task = bound(test.name)
    assert {key for r in simulated(task)[1] for key in text_keys(task.screen(r.item))} <= set(frozen_keys())


def test_every_setting_is_described(test):
    assert all(field.description for field in test.task.settings_model.model_fields.values())
