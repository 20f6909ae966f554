"""The report's section on who meets the research criteria for prosopagnosia and super-recognition."""

from collections.abc import Iterator
from typing import NamedTuple

from facematch.plugin import SittingRow
from facematch.plugin.report import (
    Block,
    Cell,
    InsufficientDataError,
    Measure,
    Reference,
    ReportData,
    Sample,
    Section,
    Summary,
    Table,
    attempt,
    by_group,
    controls,
    first_measures,
    is_as_published,
    listed,
    norm,
    number,
    percentage,
    status,
)

Found = dict[str, tuple[Measure, int]]
CFMT, CFMT_PLUS = "cfmt_total", "cfmt_plus_total"
CRITERION_SDS = 2
SUPER_CFMT_PLUS = 90
# The tests of the three-test criterion, by column, with the most that each can score.
SUPER_MAXIMA = {"gfmt_correct": 40, "cfmt_plus_total": 102, "unsw_total": 120}

_FAMOUS, _PRINTED = "famous", 20
_BELOW, _ABOVE = -1, 1
_PROSOPAGNOSIA = "Research criterion for prosopagnosia"
_SUPER = "CFMT+ research criterion for super-recognition"
_THREE_TESTS = "Three-test research criterion for super-recognition"


class Assessment(NamedTuple):
    row: SittingRow  # the sitting that the score comes from
    score: float
    meets: bool


class Part(NamedTuple):
    """One score's share of a criterion."""

    label: str
    rule: str
    people: dict[str, Assessment]  # by participant code


def section(data: ReportData) -> Section:
    found, blocks = first_measures(data), []
    famous = [column for column in data.results.attached if _FAMOUS in column and column in found]
    if CFMT in found and (famous or "dp" in data.groups):
        blocks += attempt(_PROSOPAGNOSIA, _prosopagnosia, data, found, famous)
    if CFMT_PLUS in found:
        blocks += attempt(_SUPER, _cfmt_plus, data, *found[CFMT_PLUS])
    if SUPER_MAXIMA.keys() <= found.keys():
        blocks += attempt(_THREE_TESTS, _three_tests, data, found)
    caution = "These classify test scores for research. They are not diagnoses, and change nobody's group."
    return Section("Research classifications", [caution, *blocks] if blocks else [])


def _prosopagnosia(data: ReportData, found: Found, famous: list[str]) -> Iterator[Block]:
    if len(famous) != 1:
        raise InsufficientDataError(
            f'Beside the CFMT it needs one attached famous-faces score, with "{_FAMOUS}" in its name, '
            f"and the study has {len(famous) or 'none'}."
        )
    return _tables(data, _PROSOPAGNOSIA, [_part(data, *found[column], _BELOW) for column in (CFMT, *famous)])


def _three_tests(data: ReportData, found: Found) -> Iterator[Block]:
    return _tables(data, _THREE_TESTS, [_part(data, *found[column], _ABOVE) for column in SUPER_MAXIMA])


def _cfmt_plus(data: ReportData, measure: Measure, wave: int) -> Iterator[Block]:
    if measure.test and not is_as_published(data, measure):
        raise InsufficientDataError(
            f"Its cut-off of {SUPER_CFMT_PLUS} holds only for materials imported as official, at the "
            "default settings."
        )
    met = {
        row.participant: Assessment(row, score, score >= SUPER_CFMT_PLUS)
        for row, score in data.everyone.wave(wave).scored(measure.column)
    }
    return _tables(data, _SUPER, [Part(measure.label, f"{SUPER_CFMT_PLUS} or more", met)])


def _cutoff(sample: Summary, sign: int) -> float:
    return round(sample.mean + sign * CRITERION_SDS * sample.sd, 9)  # a score can lie on the cut-off itself


def _part(data: ReportData, measure: Measure, wave: int, sign: int) -> Part:
    # The published norms put the GFMT's upper cut-off out of reach, so they serve only for lower ones.
    own = norm(data, measure, published=sign == _BELOW)
    reference = own or controls(data.included.wave(wave), measure.column)
    cutoff, (mean, sd, n) = _cutoff(reference.whole, sign), reference.whole
    basis = f"{reference.name}: mean {number(mean, 2)}, SD {number(sd, 2)}, n = {n:,}"
    if sign == _ABOVE and cutoff > (most := SUPER_MAXIMA[measure.column]):
        raise InsufficientDataError(
            f"The cut-off for {measure.label} would be {number(cutoff, 2)} ({basis}), above its maximum of "
            f"{most}."
        )
    side = "more" if sign == _ABOVE else "less"
    rule = f"{number(cutoff, 2)} or {side}, {CRITERION_SDS} SD from the mean ({basis})"
    if not own:
        rule += ", with each control judged against the other controls"
    return Part(measure.label, rule, _assess(data.everyone.wave(wave), measure.column, reference, sign))


def _assess(sample: Sample, column: str, reference: Reference, sign: int) -> dict[str, Assessment]:
    return {
        row.participant: Assessment(row, score, sign * score >= sign * _cutoff(others, sign))
        for row, score in sample.scored(column)
        if (others := reference.for_person(row, score))
    }


def _deciding_sitting(own: list[Assessment]) -> SittingRow:
    """Return the sitting whose status stands for a person: any that is not included, else the first."""
    return next((each.row for each in own if each.row.inclusion.status != "included"), own[0].row)


def _tables(data: ReportData, title: str, parts: list[Part]) -> Iterator[Block]:
    complete = (code for code in parts[0].people if all(code in part.people for part in parts))
    people = {code: [part.people[code] for part in parts] for code in complete}
    if not people:
        raise InsufficientDataError("Nobody has every score that it needs.")
    judged = Sample([_deciding_sitting(own) for own in people.values()])

    def meets(row: SittingRow) -> bool:
        return all(each.meets for each in people[row.participant])

    included = judged.where(lambda row: row.inclusion.status == "included")
    shares: list[list[Cell]] = []
    for name, sample in (("Included", included), ("Without exclusions", judged)):
        for group, members in by_group(data, sample).items():
            count = len(members.where(meets))
            shares.append([name, group, count, len(members), percentage(count, len(members))])
    rule = f"Met with {listed(f'{part.label} at {part.rule}' for part in parts)}."
    yield Table(title, ["People", "Group", "Meet it", "n", "%"], shares, rule, digits=1)
    if meeting := judged.where(meets):
        rows: list[list[Cell]] = [
            [
                row.participant,
                row.group,
                status(row),
                *(each.score for each in people[row.participant]),
            ]
            for row in meeting
        ]
        columns = ["Person", "Group", "Status", *(part.label for part in parts)]
        yield Table(f"{title}: who meets it", columns, rows, digits=1, shown=_PRINTED)


SECTIONS = [section]
