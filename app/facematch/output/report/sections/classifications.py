"""Who meets the research criteria for prosopagnosia and super-recognition."""

from collections.abc import Iterator
from typing import NamedTuple

from facematch.output.report.data import ReportData, Sample
from facematch.output.report.document import Block, Cell, Section, Table, attempt, listed, number
from facematch.output.report.measures import CFMT, Measure
from facematch.output.report.references import (
    Reference,
    controls,
    first_measures,
    is_as_published,
    norm,
    status,
)
from facematch.stats import single_case
from facematch.stats.estimates import TooLittleError, proportion, scaled
from facematch.tasks.rules.norms import CRITERION_SDS, SUPER_CFMT_PLUS, SUPER_MAXIMA

Found = dict[str, tuple[Measure, int]]
_CFMT_PLUS, _FAMOUS, _PRINTED = "cfmt_plus_total", "famous", 20
_PROSOPAGNOSIA = "Research criterion for prosopagnosia"
_SUPER = "CFMT+ research criterion for super-recognition"
_THREE_TESTS = "Three-test research criterion for super-recognition"


class Part(NamedTuple):
    """One score's share of a criterion. By participant code: the score, and whether it meets its cut-off."""

    label: str
    rule: str
    people: dict[str, tuple[float, bool]]


def classifications(data: ReportData) -> Section:
    found, blocks = first_measures(data), []
    famous = [column for column in data.results.attached if _FAMOUS in column and column in found]
    if CFMT in found and (famous or "dp" in data.groups):
        blocks += attempt(_PROSOPAGNOSIA, _prosopagnosia, data, found, famous)
    if _CFMT_PLUS in found:
        blocks += attempt(_SUPER, _cfmt_plus, data, *found[_CFMT_PLUS])
    if SUPER_MAXIMA.keys() <= found.keys():
        blocks += attempt(_THREE_TESTS, _three_tests, data, found)
    caution = "These classify test scores for research. They are not diagnoses, and change nobody's group."
    return Section("Research classifications", [caution, *blocks] if blocks else [])


def _prosopagnosia(data: ReportData, found: Found, famous: list[str]) -> Iterator[Block]:
    if len(famous) != 1:
        raise TooLittleError(
            f'Beside the CFMT it needs one attached famous-faces score, with "{_FAMOUS}" in its name, '
            f"and the study has {len(famous) or 'none'}."
        )
    return _tables(data, _PROSOPAGNOSIA, [_part(data, *found[column], -1) for column in (CFMT, *famous)])


def _three_tests(data: ReportData, found: Found) -> Iterator[Block]:
    return _tables(data, _THREE_TESTS, [_part(data, *found[column], 1) for column in SUPER_MAXIMA])


def _cfmt_plus(data: ReportData, measure: Measure, wave: int) -> Iterator[Block]:
    if measure.test and not is_as_published(data, measure):
        raise TooLittleError(
            f"Its cut-off of {SUPER_CFMT_PLUS} holds only for materials imported as official, at the "
            "default settings."
        )
    people = data.everyone.wave(wave).having(measure.column)
    met = {
        row.sitting.code: (score, score >= SUPER_CFMT_PLUS)
        for row, score in zip(people, people.values(measure.column).tolist(), strict=True)
    }
    return _tables(data, _SUPER, [Part(measure.label, f"{SUPER_CFMT_PLUS} or more", met)])


def _cutoff(sample: single_case.Sample, sign: int) -> float:
    return round(sample.mean + sign * CRITERION_SDS * sample.sd, 9)  # a score can lie on the cut-off itself


def _part(data: ReportData, measure: Measure, wave: int, sign: int) -> Part:
    # The published norms put the GFMT's upper cut-off out of reach, so they serve only for lower ones.
    own = norm(data, measure, published=sign < 0)
    reference = own or controls(data.included.wave(wave), measure.column)
    cutoff, (mean, sd, n) = _cutoff(reference.whole, sign), reference.whole
    basis = f"{reference.name}: mean {number(mean, 2)}, SD {number(sd, 2)}, n = {n:,}"
    if sign > 0 and cutoff > (most := SUPER_MAXIMA[measure.column]):
        raise TooLittleError(
            f"The cut-off for {measure.label} would be {number(cutoff, 2)} ({basis}), above its maximum of "
            f"{most}."
        )
    side = "more" if sign > 0 else "less"
    rule = f"{number(cutoff, 2)} or {side}, {CRITERION_SDS} SD from the mean ({basis})"
    if not own:
        rule += ", with each control judged against the other controls"
    return Part(measure.label, rule, _judged(data.everyone.wave(wave), measure.column, reference, sign))


def _judged(sample: Sample, column: str, reference: Reference, sign: int) -> dict[str, tuple[float, bool]]:
    people = sample.having(column)
    return {
        row.sitting.code: (score, sign * score >= sign * _cutoff(others, sign))
        for row, score in zip(people, people.values(column).tolist(), strict=True)
        if (others := reference.for_person(row, score))
    }


def _tables(data: ReportData, title: str, parts: list[Part]) -> Iterator[Block]:
    judged = data.everyone.wave(1).where(lambda row: all(row.sitting.code in part.people for part in parts))
    if not judged:
        raise TooLittleError("Nobody has every score that it needs.")
    meeting = judged.where(lambda row: all(part.people[row.sitting.code][1] for part in parts))
    shares: list[list[Cell]] = []
    for name, statuses in (
        ("Included", {"included"}),
        ("Without exclusions", {"included", "excluded", "pending"}),
    ):
        for group in data.groups:
            count, n = (
                sum(row.verdict.status in statuses for row in s.group(group)) for s in (meeting, judged)
            )
            if n:
                shares.append([name, group, count, n, scaled(proportion(count, n), 100)])
    rule = f"Met with {listed(f'{part.label} at {part.rule}' for part in parts)}."
    yield Table(title, ["People", "Group", "Meet it", "n", "%"], shares, rule, 1)
    if meeting:
        rows = [
            [
                row.sitting.code,
                row.sitting.group_name,
                status(row),
                *(p.people[row.sitting.code][0] for p in parts),
            ]
            for row in meeting
        ]
        columns = ["Person", "Group", "Status", *(part.label for part in parts)]
        yield Table(f"{title}: who meets it", columns, rows, digits=1, shown=_PRINTED)
