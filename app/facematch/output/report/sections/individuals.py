"""Each person against the controls, and against a norm."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from facematch.output.report.data import ReportData, Sample
from facematch.output.report.document import Block, Cell, Missing, PValue, Section, Table, listed, whole
from facematch.output.report.measures import Measure
from facematch.output.report.references import Reference, controls, first_measures, norm, status
from facematch.rules.exclusions import SittingRow
from facematch.rules.settings import SCREEN_WORDS
from facematch.stats.estimates import InsufficientDataError
from facematch.stats.single_case import CaseComparison, crawford_howell

_ALPHA, _PRINTED = 0.05, 20


class Comparison(NamedTuple):
    row: SittingRow
    label: str
    score: float
    against: str
    result: CaseComparison


def section(data: ReportData) -> Section:
    found = first_measures(data)
    summary: list[list[Cell]] = []
    compared: list[Comparison] = []
    for column, (measure, wave) in found.items():
        if not measure.ranks_people and column not in data.study.file.norms:
            continue
        references = [own] if (own := norm(data, measure)) else []
        try:
            references.append(controls(data.included.wave(wave), column))
        except InsufficientDataError as error:
            summary.append([measure.label, "controls", *[Missing(str(error))] * 7])
        for reference in references:
            people = list(_compare(data.everyone.wave(wave), measure, reference))
            summary += [[measure.label, reference.name, *row] for row in _counts(data, reference, people)]
            compared += people
    blocks: list[Block] = []
    if stray := [name for name in data.study.file.norms if name not in found]:
        blocks.append(
            f"The study's norms for {listed(stray)} are unused: nobody has a score in such a column."
        )
    if summary:
        blocks.append(_summary_table(summary))
    if compared:
        blocks.append(_people_table(compared))
    return Section("Individuals", blocks)


def _summary_table(rows: list[list[Cell]]) -> Table:
    columns = ["Score", "Against", "Its mean", "Its SD", "Its n", "Group", "People", "Below", "Above"]
    note = (
        "Included people whose first score is below or above the comparison at p < .05, two-sided, by "
        "Crawford and Howell's test. Chance alone puts 1 in 40 on each side. The controls are the included "
        "ones, and each is compared with the others, if at least 5 others vary. The exclusion rules trim the "
        f"controls' {SCREEN_WORDS} scores, which makes other people look more extreme on those."
    )
    return Table("People who differ from the controls or a norm", columns, rows, note)


def _people_table(compared: list[Comparison]) -> Table:
    columns = ["Person", "Group", "Status", "Score", "Value", "Against", "z", "t", "p", "% scoring lower"]
    note = (
        "Included people first, then by p. The last column estimates how much of the population scores "
        "lower; its n is the comparison's, and t has n - 1 df. These are research measures, never a "
        "diagnosis."
    )
    ordered = sorted(compared, key=lambda each: (each.row.inclusion.status != "included", each.result.test.p))
    rows: list[list[Cell]] = []
    for row, label, score, against, (z, test, below) in ordered:
        who = row.participant, row.group, status(row)
        rows.append([*who, label, whole(score), against, z, test.t, PValue(test.p), below])
    return Table("Each person's standing", columns, rows, note, shown=_PRINTED)


def _compare(people: Sample, measure: Measure, reference: Reference) -> Iterator[Comparison]:
    """Compare each person with the reference. Samples of one size share a call, which is far quicker."""
    by_size: dict[int, list[tuple[SittingRow, float, float]]] = defaultdict(list)
    for row, score in people.scored(measure.column):
        if others := reference.for_person(row, score):
            by_size[others.n].append((row, score, (score - others.mean) / others.sd))
    for n, cases in by_size.items():
        results = crawford_howell([z for _, _, z in cases], n)
        for (row, score, _), result in zip(cases, results, strict=True):
            yield Comparison(row, measure.label, score, reference.name, result)


def _counts(data: ReportData, reference: Reference, compared: list[Comparison]) -> Iterator[list[Cell]]:
    for group in data.groups:
        tests = [
            each.result.test
            for each in compared
            if each.row.group == group and each.row.inclusion.status == "included"
        ]
        if tests:
            apart = [test.t for test in tests if test.p < _ALPHA]
            yield [*reference.whole, group, len(tests), sum(t < 0 for t in apart), sum(t > 0 for t in apart)]
