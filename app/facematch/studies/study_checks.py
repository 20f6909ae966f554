"""Rules that span several settings of a study file. Each raises ValueError, as pydantic expects."""

from collections.abc import Mapping
from difflib import get_close_matches

from facematch.studies.recruiters import Outcome, RecruiterKind, exit_problem
from facematch.studies.text import PLACEHOLDER, default_text


def check_strings(text: Mapping[str, str]) -> None:
    defaults = default_text()
    for key, value in text.items():
        if key not in defaults:
            guess = "".join(f" (did you mean {close}?)" for close in get_close_matches(key, defaults, 1))
            raise ValueError(f"there is no string called {key}{guess}")
        if unknown := set(PLACEHOLDER.findall(value)) - {*PLACEHOLDER.findall(defaults[key]), *defaults}:
            raise ValueError(f"{key} cannot fill in {{{unknown.pop()}}}")
    keys = [value.lower() for key, value in {**defaults, **text}.items() if key.startswith("key_")]
    if len(set(keys)) < len(keys) or not all(len(key) == 1 and key.isalpha() for key in keys):
        raise ValueError("each key_ string must be one letter, and no two the same")


def check_order(wave: int, tests: list[str], shuffled: set[str]) -> None:
    if not tests:
        raise ValueError(f"tests: wave {wave} has no test")
    if twice := next((name for name in tests if tests.count(name) > 1 and name != "questions"), None):
        raise ValueError(f"tests: {twice} is listed twice in wave {wave}")
    if "eligibility" in tests[1:] or "eligibility" in shuffled:
        raise ValueError("tests: eligibility must come first, unshuffled, so that nobody works unpaid")


def exit_path(wave: int, outcome: Outcome) -> str:
    return f"recruiter.exits.{outcome}" if wave == 1 else f"later_waves[{wave - 1}].exits.{outcome}"


def check_exits(wave: int, kind: RecruiterKind, exits: Mapping[Outcome, str]) -> None:
    for outcome, setting in exits.items():
        if setting and (problem := exit_problem(kind, setting)):
            raise ValueError(f"{exit_path(wave, outcome)}: {problem}")
