"""Each person against the controls, and against a norm."""

from collections import defaultdict
from collections.abc import Iterator

from facematch.output.report.data import ReportData, Sample
from facematch.output.report.document import Block, Cell, Missing, P, Section, Table, listed
from facematch.output.report.references import Reference, controls, first_measures, norm, status
from facematch.stats.estimates import TooLittleError
from facematch.stats.single_case import Standing, crawford_howell
from facematch.studies.review.results import Result

_ALPHA, _PRINTED = 0.05, 20
Compared = tuple[Result, float, Standing]


def individuals(data: ReportData) -> Section:
    found = first_measures(data)
    summary: list[list[Cell]] = []
    people: list[tuple[tuple[bool, float], list[Cell]]] = []
    for column, (measure, wave) in found.items():
        if column == "aq50_total" and column not in data.study.file.norms:
            continue  # it is there to screen people, not to rank them
        references = [own] if (own := norm(data, measure)) else []
        try:
            references.append(controls(data.included.wave(wave), column))
        except TooLittleError as error:
            summary.append([measure.label, "controls", *[Missing(str(error))] * 7])
        for reference in references:
            compared = list(_compare(data.everyone.wave(wave).having(column), column, reference))
            summary += [[measure.label, reference.name, *row] for row in _counts(data, reference, compared)]
            for row, score, (z, test, below) in compared:
                who: list[Cell] = [row.sitting.code, row.sitting.group_name, status(row), measure.label]
                value = int(score) if score.is_integer() else score
                order = row.verdict.status != "included", test.p
                people.append((order, [*who, value, reference.name, z, test.t, P(test.p), below]))
    blocks: list[Block] = []
    if stray := [name for name in data.study.file.norms if name not in found]:
        blocks.append(
            f"The study's norms for {listed(stray)} are unused: nobody has a score in such a column."
        )
    if summary:
        columns = ["Score", "Against", "Its mean", "Its SD", "Its n", "Group", "People", "Below", "Above"]
        note = (
            "Included people whose first score is below or above the comparison at p < .05, two-sided, by "
            "Crawford and Howell's test. Chance alone puts 1 in 40 on each side. The controls are the "
            "included ones, and each is compared with the others, if at least 5 others vary. The exclusion "
            "rules trim the controls' CFMT and PI-20 scores, which makes other people look more "
            "extreme on those."
        )
        blocks.append(Table("People who differ from the controls or a norm", columns, summary, note))
    if people:
        columns = ["Person", "Group", "Status", "Score", "Value", "Against", "z", "t", "p", "% scoring lower"]
        note = (
            "Included people first, then by p. The last column estimates how much of the population scores "
            "lower; its n is the comparison's, and t has n - 1 df. These are research measures, never a "
            "diagnosis."
        )
        rows = [row for _, row in sorted(people, key=lambda each: each[0])]
        blocks.append(Table("Each person's standing", columns, rows, note, shown=_PRINTED))
    return Section("Individuals", blocks)


def _compare(people: Sample, column: str, reference: Reference) -> Iterator[Compared]:
    by_size: dict[int, list[tuple[Result, float, float]]] = defaultdict(list)
    for row, score in zip(people, people.values(column).tolist(), strict=True):
        if sample := reference.for_person(row, score):
            by_size[sample.n].append((row, score, (score - sample.mean) / sample.sd))
    for n, cases in by_size.items():
        rows, values, zs = zip(*cases, strict=True)
        yield from zip(rows, values, crawford_howell(zs, n), strict=True)


def _counts(data: ReportData, reference: Reference, compared: list[Compared]) -> Iterator[list[Cell]]:
    for group in data.groups:
        tests = [
            standing.test
            for row, _, standing in compared
            if row.sitting.group_name == group and row.verdict.status == "included"
        ]
        if tests:
            apart = [test.t for test in tests if test.p < _ALPHA]
            yield [*reference.whole, group, len(tests), sum(t < 0 for t in apart), sum(t > 0 for t in apart)]
