"""A typed number is stored as it was meant, or is asked about."""

from decimal import Decimal
from random import Random

import pytest

READ = """async (cases) => {
  const { readNumber } = await import(new URL("../runner/numbers.js", document.scripts[0].src));
  return cases.map(([typed, mark]) => readNumber(typed, mark));
}"""
AGE = {"name": "years", "text": "Age?", "type": "number", "min": 1, "max": 120}
HOURS = {"name": "hours", "text": "Hours?", "type": "number"}


@pytest.fixture
def read(site, visit):
    page = visit(f"{site.url}/").page
    return lambda cases: page.evaluate(READ, list(cases))


def answers(site, study):
    return [row["answer"] for row in site.lab.export(study)["answers"]]


def test_either_decimal_mark_and_any_script_s_digits_are_read_and_nothing_is_guessed(read):
    meanings = {
        ("1,5", "."): ["1.5"],
        ("1.5", ","): ["1.5"],
        (" +030.0 ", "."): ["30"],
        ("100", "."): ["100"],
        ("-,50", "."): ["-0.5"],
        ("\N{MINUS SIGN}0", "."): ["0"],
        ("\u0663\u0664\u066b\u0665", "."): ["34.5"],
        ("\uff13\uff10", "."): ["30"],
        ("0,125", "."): ["0.125"],
        ("2.125", "."): ["2.125"],
        ("1,500", ","): ["1.5"],
        ("1,500", "."): ["1.5", "1500"],
        ("24.000", ","): ["24", "24000"],
        **{(typed, "."): [] for typed in ("-", ".", "1e3", "1 5", "1,234.5", "5-6", "2\u00b2", "9" * 16)},
    }
    assert dict(zip(meanings, read(map(list, meanings)), strict=True)) == meanings


def test_any_number_written_with_the_language_s_own_mark_keeps_its_value(read):
    rng = Random(1)
    numbers = [Decimal(rng.randint(-(10**9), 10**9)).scaleb(-rng.randint(0, 8)) for _ in range(500)]
    for mark in ".,":
        found = read([f"{number:f}".replace(".", mark), mark] for number in numbers)
        assert [Decimal(only) for [only] in found] == numbers


def test_the_wheel_and_the_arrow_keys_leave_a_typed_number_alone(site, enter):
    study = site.lab.open_study([{"test": "questions", "settings": {"questions": [AGE, HOURS]}}])
    visitor = enter(study)
    page = visitor.page
    for position, typed in enumerate(("30", "1,5")):
        page.click(f"#answer-{position}")
        page.keyboard.type(typed)
        page.mouse.wheel(0, 100)
        page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    visitor.sees("DONE1234")
    assert answers(site, study) == ["30", "1.5"]


@pytest.mark.parametrize(
    ("limits", "language", "typed", "complaint"),
    [
        ({"min": 0.5}, "de", "0", "It must be at least 0,5."),
        ({"max": 0}, "en-99", "1", "It must be at most 0."),
        ({}, "en", "1,500", "Write it as 1.5 or as 1500."),
        ({}, "de", "1.500", "Write it as 1,5 or as 1500."),
        ({}, "en", "two", "Enter one number, in digits."),
    ],
)
def test_a_number_that_cannot_be_taken_is_told_what_can(site, enter, limits, language, typed, complaint):
    tests = [{"test": "questions", "settings": {"questions": [HOURS | limits]}}]
    enter(site.lab.open_study(tests, language=language)).fill_in(typed, stays=True).sees(complaint)


def test_an_age_is_a_whole_number(site, enter):
    visitor = enter(site.lab.open_study([{"test": "demographics"}]))
    visitor.fill_in("30,5", "female", stays=True).sees("Enter a whole number.")
