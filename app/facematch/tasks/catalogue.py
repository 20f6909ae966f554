"""The named tests: each is a task with its published settings and the materials it needs."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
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
    _: KW_ONLY
    minutes: float  # that it usually takes
    check_materials: needs.MaterialsCheck | None = None
    published: Mapping[str, object] = field(default_factory=dict)  # where it differs from the task's defaults
    renamed: Mapping[str, str] = field(default_factory=dict)  # scores exported without the test's prefix
    first_wave_only: bool = False
    idle_hours: float | None = None  # where a sitting may rightly lie idle for longer than usual

    @property
    def primary_score(self) -> str:
        return self.task.primary_score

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
        unmet = self.check_materials(materials) if self.check_materials else []
        return unmet or self.bind(materials, changes).problems()


_UNTIMED = {"exposure_ms": 0, "slider": False, "rests": 0}

TESTS = {
    test.name: test
    for test in [
        Test(
            "ofmt-long",
            "Oxford Face Matching Test, long form",
            Pairs,
            minutes=20,
            check_materials=needs.twenty_bins,
        ),
        Test(
            "ofmt-short",
            "Oxford Face Matching Test, short form",
            Staircase,
            minutes=5,
            check_materials=needs.twenty_bins,
        ),
        Test("ofmt-adaptive", "Oxford Face Matching Test, adaptive form", Adaptive, minutes=3),
        Test(
            "gfmt",
            "Glasgow Face Matching Test, short form",
            Pairs,
            minutes=4,
            check_materials=needs.PairCounts(same=20, different=20),
            published=_UNTIMED,
        ),
        Test("pairs", "Same or different, on a set of your own", Pairs, minutes=10),
        Test("cfmt", "Cambridge Face Memory Test", Memory, minutes=10),
        Test(
            "cfmt-plus",
            "Cambridge Face Memory Test, long form",
            LongMemory,
            minutes=13,
            renamed={"subtotal": "cfmt_total"},
        ),
        Test("cfmt-aus", "Cambridge Face Memory Test, Australian", Memory, minutes=10),
        Test(
            "candidate-list",
            "Facial Recognition Candidate List Test",
            Lineup,
            minutes=45,
            check_materials=needs.Galleries(trials=180, size=8),
        ),
        Test("lineup", "Find the match in a gallery, on a set of your own", Lineup, minutes=10),
        Test(
            "mfft",
            "Matching Familiar Figures Test",
            Lineup,
            minutes=12,
            check_materials=needs.Galleries(trials=20, size=6),
            published={"exposure_ms": 0, "shuffle": False, "rests": 0},
        ),
        Test(
            "models",
            "Models Face Matching Test",
            Pairs,
            minutes=10,
            check_materials=needs.PairCounts(same=45, different=45),
            published=_UNTIMED,
        ),
        Test(
            "primates",
            "Primate Face Matching Test",
            Pairs,
            minutes=7,
            check_materials=needs.PairCounts(same=30, different=29),
            published={**_UNTIMED, "subject": "animal"},
        ),
        Test(
            "fingerprints",
            "Fingerprint Matching Test",
            Pairs,
            minutes=12,
            check_materials=needs.PairCounts(same=30, different=30),
            published={**_UNTIMED, "subject": "finger"},
        ),
        Test(
            "efct",
            "Expertise in Facial Comparison Test",
            RatedPairs,
            minutes=50,
            check_materials=needs.efct_pairs,
            published={"passes_ms": (2000, 30_000)},
        ),
        Test(
            "pict",
            "Person Identification Challenge Test",
            RatedPairs,
            minutes=12,
            check_materials=needs.PairCounts(same=20, different=20),
        ),
        Test(
            "proficiency",
            "Forensic proficiency test",
            RatedPairs,
            minutes=60,
            check_materials=needs.PairCounts(same=13, different=7),
            published={"points": 11, "shuffle": False, "revisable": True},
            idle_hours=60 * 24,
        ),
        Test("rated-pairs", "Pairs rated on a scale, on a set of your own", RatedPairs, minutes=10),
        Test("unsw", "UNSW Face Test", Recognition, minutes=12, check_materials=needs.unsw_sequence),
        Test("recognition", "Old or new, and sorting, on a set of your own", Recognition, minutes=10),
        Test("pi20", "20-Item Prosopagnosia Index", Pi20, minutes=3),
        Test("aq50", "Autism Spectrum Quotient", Aq50, minutes=6, first_wave_only=True),
        Test(
            "eligibility",
            "Eligibility",
            Eligibility,
            minutes=0.5,
            renamed={"eligible": "eligible"},
            first_wave_only=True,
        ),
        Test(
            "demographics",
            "Age and gender",
            Demographics,
            minutes=0.5,
            renamed={"age": "age", "gender": "gender"},
            first_wave_only=True,
        ),
        Test("questions", "The study's own questions", OwnQuestions, minutes=2),
    ]
}


def find_test(name: str) -> Test:
    if name not in TESTS:
        raise UserError(f"There is no test called {name!r}. The tests are {', '.join(TESTS)}.")
    return TESTS[name]


def suited_tests(materials: Materials) -> list[str]:
    return [name for name, test in TESTS.items() if test.task.format and not test.problems(materials, {})]
