"""The study file: every setting, its default and its meaning."""

import re
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, ValidationInfo, field_validator, model_validator

from facematch.errors import ProblemsError, UserError
from facematch.rules.exclusions import CONTROL, Rules
from facematch.rules.norms import SampleNorm
from facematch.studies.recruiters import Outcome, RecruiterKind, exit_problem
from facematch.studies.text import PLACEHOLDER, default_text
from facematch.tasks.catalogue import TESTS
from facematch.tasks.contract import Settings

PUBLISHED_GROUPS = {CONTROL: False, "dp": True, "sr": False}  # and whether each is exempt
LARGEST_FILE = 1_000_000
MOST_WAVES = 21
DeviceKind = Literal["computer", "tablet", "phone"]


def checked_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,59}", name):
        raise ValueError("must start with a letter and hold at most 60 lower-case letters, digits, - or _")
    return name


Name = Annotated[str, AfterValidator(checked_name)]
Exits = dict[Outcome, Annotated[str, AfterValidator(str.strip)]]


class RecruiterSettings(Settings):
    kind: RecruiterKind = Field("open", description="Where participants come from.")
    exits: Exits = Field({}, description="The completion code or address for each outcome.")
    allow_plain_link: bool = Field(False, description="Let in people whose link has no id parameter at all.")
    pretend: bool = Field(False, description="Send people to a built-in page in place of the recruiter.")
    redirect_after_s: int | None = Field(
        None, ge=0, le=600, description="How long the last page shows; by default, long enough to read it."
    )


class DisplaySettings(Settings):
    face_height_px: int = Field(
        400, ge=100, le=1600, description="Faces' height; less if they would not fit."
    )
    smallest_face_px: int = Field(
        150,
        ge=50,
        le=1600,
        description="A window that cannot fit each test's faces this high fails the device check.",
    )
    calibrate: bool = Field(False, description="Measure the screen against a bank card.")
    face_height_mm: float = Field(90, ge=20, le=400, description="Faces' height on a calibrated screen.")
    fullscreen: bool = Field(True, description="Ask for full screen; a refusal stops nobody.")
    devices: tuple[DeviceKind, ...] = Field(
        ("computer", "tablet", "phone"), min_length=1, description="The kinds of device let in."
    )


class TestEntry(Settings):
    test: str = Field(description="The test's name.")
    materials: str = Field("", description="The name of imported materials.")
    shuffle: bool = Field(False, description="Neighbouring tests with this set come in a random order.")
    waves: tuple[int, ...] = Field(
        (),
        description="Its waves; by default all, but only the first for eligibility, demographics and aq50.",
    )
    instructions: str = Field("", description="Markdown in place of the built-in instructions.")
    settings: dict[str, Any] = Field({}, description="Changes to the test's published settings.")

    @model_validator(mode="after")
    def _known(self) -> Self:
        if self.test not in TESTS:
            raise ValueError(f"there is no test called {self.test!r}; the tests are {', '.join(TESTS)}")
        try:
            TESTS[self.test].settings(self.settings)
        except ValidationError as error:
            raise ValueError("; ".join(f"settings.{line}" for line in explain(error))) from None
        return self

    def is_in(self, wave: int) -> bool:
        if self.waves:
            return wave in self.waves
        return wave == 1 or not TESTS[self.test].first_wave_only


class Group(Settings):
    exempt: bool | None = Field(
        None, description="Spared the CFMT and PI-20 rules, as dp is. Your own groups must say."
    )
    quota: int | None = Field(None, ge=1, description="The most people in this group.")


class LaterWave(Settings):
    after_days: float = Field(
        14, ge=0, le=3650, description="It opens this long after a person's previous wave."
    )
    window_days: float = Field(7, gt=0, le=3650, description="It stays open for them this long.")
    exits: Exits = Field({}, description="This wave's own completion codes or addresses.")


class StudyFile(Settings):
    name: Name = Field(description="The study's name in links and commands.")
    title: str = Field(min_length=1, max_length=200, description="The title that participants see.")
    language: str = Field(
        "en",
        pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*$",
        description="The pages' language, such as de or pt-BR.",
    )
    contact: str = Field("", max_length=300, description="Whom participants can write to.")
    consent: str = Field(min_length=1, description="The information and consent text, in Markdown.")
    debrief: str = Field("", description="Shown at the end, in Markdown.")
    quota: int | None = Field(
        None, ge=1, description="The most people finished or under way; none by default."
    )
    show_score: bool = Field(
        False, description="End by showing the face tests' scores, never a questionnaire's."
    )
    recruiter: RecruiterSettings = RecruiterSettings()
    display: DisplaySettings = DisplaySettings()
    tests: list[TestEntry] = Field(min_length=1, max_length=50)
    groups: dict[Name, Group] = Field({}, max_length=50)
    later_waves: list[LaterWave] = Field([], max_length=MOST_WAVES - 1)
    rules: Rules = Field(Rules(), validate_default=True)
    norms: dict[Name, SampleNorm] = Field(
        {}, max_length=50, description="Norms for the report, each named after its score's column."
    )
    text: dict[str, str] = Field({}, description="Replacements for the strings that participants see.")

    @field_validator("text")
    @classmethod
    def _known_strings(cls, text: dict[str, str]) -> dict[str, str]:
        check_strings(text)
        return text

    @field_validator("rules")
    @classmethod
    def _patient_enough(cls, rules: Rules, info: ValidationInfo) -> Rules:
        hours = max((TESTS[entry.test].idle_hours or 0 for entry in info.data.get("tests", [])), default=0)
        unset = "idle_hours" not in rules.model_fields_set
        return rules.model_copy(update={"idle_hours": hours}) if hours and unset else rules

    @field_validator("groups")
    @classmethod
    def _exemptions_stated(cls, groups: dict[str, Group]) -> dict[str, Group]:
        for name, group in groups.items():
            if group.exempt is None and name not in PUBLISHED_GROUPS:
                raise ValueError(
                    f"{name} needs exempt = true or false: is it spared the CFMT and PI-20 rules?"
                )
        return groups

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for entry in self.tests:
            if stray := set(entry.waves).difference(self.wave_numbers):
                raise ValueError(
                    f"tests: {entry.test} names wave {stray.pop()}, which later_waves does not add"
                )
        for wave in self.wave_numbers:
            entries = self.entries(wave)
            check_order(wave, [e.test for e in entries], shuffled={e.test for e in entries if e.shuffle})
            check_exits(wave, self.recruiter.kind, self.exits(wave))
        return self

    @property
    def wave_numbers(self) -> range:
        return range(1, len(self.later_waves) + 2)

    def entries(self, wave: int) -> list[TestEntry]:
        return [entry for entry in self.tests if entry.is_in(wave)]

    def exits(self, wave: int) -> Exits:
        return self.recruiter.exits if wave == 1 else self.later_waves[wave - 2].exits

    @property
    def group_names(self) -> list[str]:
        return list(dict.fromkeys([CONTROL, *self.groups]))

    @property
    def exempt_groups(self) -> set[str]:
        stated = {name: group.exempt for name, group in self.groups.items() if group.exempt is not None}
        return {name for name, exempt in {**PUBLISHED_GROUPS, **stated}.items() if exempt}


def explain(error: ValidationError) -> list[str]:
    lines = []
    for problem in error.errors():
        path = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in problem["loc"])
        cause = {"extra_forbidden": "there is no such setting", "missing": "is missing"}.get(problem["type"])
        cause = cause or problem["msg"].removeprefix("Value error, ")
        lines.append(f"{path.lstrip('.')}: {cause}" if path else cause)
    return lines


def read_study_file(path: Path) -> str:
    """The file's text. Of one that is too long, only enough for `parse_study` to refuse it."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(LARGEST_FILE + 1)
    except UnicodeDecodeError:
        raise UserError(
            f"{path.name} is not UTF-8 text. Save the study's TOML file again with the encoding UTF-8."
        ) from None


def parse_study(toml: str, origin: str = "The study file") -> StudyFile:
    if len(toml) > LARGEST_FILE:
        raise UserError(f"{origin} is longer than {LARGEST_FILE:,} characters.")
    try:
        return StudyFile.model_validate(tomllib.loads(toml))
    except ValidationError as error:
        raise ProblemsError(f"{origin} cannot be used:", explain(error)) from None
    except (ValueError, RecursionError) as error:  # An endless number is no TOMLDecodeError.
        raise UserError(f"{origin} is not valid TOML: {error}") from None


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
