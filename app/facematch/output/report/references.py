"""What one person's score is compared with: the study's controls, or a norm."""

from dataclasses import dataclass, field

from facematch.output.report.data import ReportData, Sample
from facematch.output.report.measures import Measure, measures, scores
from facematch.rules.exclusions import SittingRow
from facematch.rules.settings import CONTROL
from facematch.stats import single_case


@dataclass(frozen=True)
class Reference:
    name: str
    whole: single_case.Summary
    members: frozenset[int] = frozenset()  # the sittings that it was computed from
    without: dict[float, single_case.Summary] = field(default_factory=dict)

    def for_person(self, row: SittingRow, score: float) -> single_case.Summary | None:
        """Return the sample to compare a person with, never including them; None if too little is left."""
        return self.without.get(score) if row.sitting_id in self.members else self.whole


def first_measures(data: ReportData) -> dict[str, tuple[Measure, int]]:
    """Return each measure with the wave that first gives it, by column. Later scores gain from practice."""
    found: dict[str, tuple[Measure, int]] = {}
    for wave in data.waves:
        normed = [
            Measure(name, name) for name in data.study.file.norms if data.everyone.wave(wave).having(name)
        ]
        for measure in measures(data, wave) + normed:
            found.setdefault(measure.column, (measure, wave))
    return found


def controls(included: Sample, column: str) -> Reference:
    """Return the controls' scores as a reference. `included` is of one wave."""
    people = included.group(CONTROL).having(column)
    values, members = scores(people, column), frozenset(people.sitting_ids)
    return Reference("controls", single_case.summarise(values), members, single_case.leave_one_out(values))


def is_as_published(data: ReportData, measure: Measure) -> bool:
    setups = [setup for setup in data.results.setups if setup.test.name == measure.test]
    return bool(setups) and all(setup.is_as_published for setup in setups)


def norm(data: ReportData, measure: Measure, published: bool = True) -> Reference | None:
    """Return the study's own norm, or else the published one where that holds."""
    name, found = "study's norm", data.study.file.norms.get(measure.column)
    if found is None and published and is_as_published(data, measure):
        test = next(setup.test for setup in data.results.setups if setup.test.name == measure.test)
        norms = {test.column(score): norm for score, norm in test.norms.items()}
        name, found = "published norm", norms.get(measure.column)
    return Reference(name, single_case.Summary(found.mean, found.sd, found.n)) if found else None


def status(row: SittingRow) -> str:
    reasons = ", ".join(row.inclusion.reasons)
    return f"{row.inclusion.status} ({reasons})" if reasons else row.inclusion.status
