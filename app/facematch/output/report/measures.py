"""The scores that are compared between people, and the samples that they are compared in."""

from math import inf
from typing import NamedTuple

from facematch.output.report.data import ReportData, Sample

OFMT, CFMT, CFMT_PLUS = "ofmt_long_correct", "cfmt_total", "cfmt_plus_total"
WITHOUT_EXCLUSIONS = "Without exclusions, everyone who has the score counts, unless they withdrew."


class Measure(NamedTuple):
    column: str
    label: str
    test: str = ""  # empty for a score attached from elsewhere
    bounds: tuple[float, float] = (-inf, inf)


AGE = Measure("age", "Age", bounds=(0, inf))


def measures(data: ReportData, wave: int) -> list[Measure]:
    """Each test's main score, the CFMT within the CFMT+, and the attached scores."""
    found = {}
    for given in data.scored_tests:
        if given.wave == wave:
            test = given.setup.test
            found[given.primary_score] = Measure(
                given.primary_score,
                f"{test.name} {test.primary_score}",
                test.name,
                given.setup.task.primary_range(),
            )
    if CFMT_PLUS in found:
        found.setdefault(CFMT, Measure(CFMT, "cfmt-plus first 72", "cfmt-plus", (0, 72)))
    for name in data.results.attached:
        if data.everyone.wave(wave).having(name):
            found.setdefault(name, Measure(name, name))
    return list(found.values())


def wave_suffix(data: ReportData, wave: int) -> str:
    """The end of a title."""
    return f", wave {wave}" if len(data.waves) > 1 else ""


def by_group(data: ReportData, sample: Sample) -> dict[str, Sample]:
    """The groups that anyone is in, controls first."""
    return {name: members for name in data.groups if (members := sample.group(name))}


def with_total(data: ReportData, sample: Sample) -> dict[str, Sample]:
    groups = by_group(data, sample)
    return {**groups, "All groups": sample} if len(groups) > 1 else groups


def scores(sample: Sample, column: str) -> list[float]:
    return [float(value) for value in sample.values(column)]


def genders(sample: Sample) -> list[str]:
    return [str(gender) for row in sample if (gender := row.scores.get("gender"))]
