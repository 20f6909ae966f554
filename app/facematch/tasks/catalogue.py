"""The named tests: each is a task with its published settings and the materials it needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from facematch.errors import UserError
from facematch.tasks import needs
from facematch.tasks.contract import Column, Settings, Task
from facematch.tasks.forms.own_questions import OwnQuestions
from facematch.tasks.forms.questionnaire import Aq50, Pi20
from facematch.tasks.forms.screening import Demographics, Eligibility
from facematch.tasks.items import Materials
from facematch.tasks.matching.adaptive import Adaptive
from facematch.tasks.matching.lineup import Lineup
from facematch.tasks.matching.pairs import Pairs
from facematch.tasks.matching.rated_pairs import RatedPairs
from facematch.tasks.matching.staircase import Staircase
from facematch.tasks.memory.recognition import Recognition
from facematch.tasks.memory.three_choice import LongMemory, Memory


@dataclass(frozen=True)
class Test:
    name: str
    title: str
    task: type[Task[Any]]
    headline: str  # the score that stands for the test, if one does
    minutes: float
    check_materials: needs.MaterialsCheck | None = None
    published: Mapping[str, object] = field(default_factory=dict)  # where it differs from the task's defaults
    renamed: Mapping[str, str] = field(default_factory=dict)  # scores exported without the test's prefix
    first_wave_only: bool = False
    idle_hours: float | None = None  # where a sitting may rightly lie idle for longer than usual

    def column(self, score: str) -> str:
        return self.renamed.get(score) or f"{self.name.replace('-', '_')}_{score}"

    def columns(self, task: Task[Any]) -> list[Column]:
        return [
            column._replace(name=self.column(column.name), description=f"{self.name}: {column.description}")
            for column in task.columns()
        ]

    def settings(self, changes: Mapping[str, object]) -> Settings:
        return self.task.settings_model.model_validate({**self.published, **changes})

    def bind(self, materials: Materials, changes: Mapping[str, object]) -> Task[Any]:
        return self.task(materials, self.settings(changes))

    def problems(self, materials: Materials, changes: Mapping[str, object]) -> list[str]:
        if materials.format != self.task.format:
            return [f"it takes {self.task.format or 'no'} materials, and these are {materials.format}"]
        return (self.check_materials and self.check_materials(materials)) or self.bind(
            materials, changes
        ).problems()


_UNTIMED = {"exposure_ms": 0, "slider": False, "rests": 0}

TESTS = {
    test.name: test
    for test in [
        Test("ofmt-long", "Oxford Face Matching Test, long form", Pairs, "correct", 20, needs.twenty_bins),
        Test(
            "ofmt-short",
            "Oxford Face Matching Test, short form",
            Staircase,
            "threshold",
            5,
            needs.twenty_bins,
        ),
        Test("ofmt-adaptive", "Oxford Face Matching Test, adaptive form", Adaptive, "ability", 3),
        Test(
            "gfmt",
            "Glasgow Face Matching Test, short form",
            Pairs,
            "correct",
            4,
            needs.pair_counts(20, 20),
            _UNTIMED,
        ),
        Test("pairs", "Same or different, on a set of your own", Pairs, "correct", 10),
        Test("cfmt", "Cambridge Face Memory Test", Memory, "total", 10),
        Test(
            "cfmt-plus",
            "Cambridge Face Memory Test, long form",
            LongMemory,
            "total",
            13,
            renamed={"subtotal": "cfmt_total"},
        ),
        Test("cfmt-aus", "Cambridge Face Memory Test, Australian", Memory, "total", 10),
        Test(
            "candidate-list",
            "Facial Recognition Candidate List Test",
            Lineup,
            "correct",
            45,
            needs.galleries(180, 8),
        ),
        Test("lineup", "Find the match in a gallery, on a set of your own", Lineup, "correct", 10),
        Test(
            "mfft",
            "Matching Familiar Figures Test",
            Lineup,
            "correct",
            12,
            needs.galleries(20, 6),
            {"exposure_ms": 0, "shuffle": False, "rests": 0},
        ),
        Test(
            "models", "Models Face Matching Test", Pairs, "correct", 10, needs.pair_counts(45, 45), _UNTIMED
        ),
        Test(
            "primates",
            "Primate Face Matching Test",
            Pairs,
            "correct",
            7,
            needs.pair_counts(30, 29),
            {**_UNTIMED, "subject": "animal"},
        ),
        Test(
            "fingerprints",
            "Fingerprint Matching Test",
            Pairs,
            "correct",
            12,
            needs.pair_counts(30, 30),
            {**_UNTIMED, "subject": "finger"},
        ),
        Test(
            "efct",
            "Expertise in Facial Comparison Test",
            RatedPairs,
            "auc",
            50,
            needs.efct_pairs,
            {"passes_ms": (2000, 30_000)},
        ),
        Test(
            "pict", "Person Identification Challenge Test", RatedPairs, "auc", 12, needs.pair_counts(20, 20)
        ),
        Test(
            "proficiency",
            "Forensic proficiency test",
            RatedPairs,
            "auc",
            60,
            needs.pair_counts(13, 7),
            {"points": 11, "shuffle": False, "revisable": True},
            idle_hours=60 * 24,
        ),
        Test("rated-pairs", "Pairs rated on a scale, on a set of your own", RatedPairs, "auc", 10),
        Test("unsw", "UNSW Face Test", Recognition, "total", 12, needs.unsw_sequence),
        Test("recognition", "Old or new, and sorting, on a set of your own", Recognition, "total", 10),
        Test("pi20", "20-Item Prosopagnosia Index", Pi20, "total", 3),
        Test("aq50", "Autism Spectrum Quotient", Aq50, "total", 6, first_wave_only=True),
        Test(
            "eligibility",
            "Eligibility",
            Eligibility,
            "",
            0.5,
            renamed={"eligible": "eligible"},
            first_wave_only=True,
        ),
        Test(
            "demographics",
            "Age and gender",
            Demographics,
            "",
            0.5,
            renamed={"age": "age", "gender": "gender"},
            first_wave_only=True,
        ),
        Test("questions", "The study's own questions", OwnQuestions, "", 2),
    ]
}


def find_test(name: str) -> Test:
    if name not in TESTS:
        raise UserError(f"There is no test called {name!r}. The tests are {', '.join(TESTS)}.")
    return TESTS[name]


def suited_tests(materials: Materials) -> list[str]:
    return [name for name, test in TESTS.items() if test.task.format and not test.problems(materials, {})]
