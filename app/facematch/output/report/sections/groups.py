"""Differences between the study's groups."""

from collections.abc import Iterator

from facematch.output.report.data import ReportData, Sample
from facematch.output.report.document import Block, Cell, P, Section, Table, attempt, listed, number, p_value
from facematch.output.report.measures import (
    CFMT,
    OFMT,
    WITHOUT_EXCLUSIONS,
    Measure,
    by_group,
    cells,
    genders,
    in_wave,
    measures,
    scores,
)
from facematch.output.report.sections.group_figures import boxes, scatter
from facematch.stats.groups import FEWEST_IN_GROUP, anova, association, two_groups
from facematch.stats.hierarchical import RESAMPLES, hierarchical

Groups = dict[str, Sample]
_AGE = Measure("age", "Age")
_HOW = (
    "The difference has Welch's interval and p, which allow unequal variances; t, df and p are Student's, "
    "as in the OFMT paper. d is Cohen's. No p is corrected for the number of tests."
)


def group_tests(data: ReportData) -> Section:
    blocks: list[Block] = []
    for wave in data.waves if len(data.groups) > 1 else []:
        included, everyone = (by_group(data, sample.wave(wave)) for sample in (data.included, data.everyone))
        tested, end = measures(data, wave), in_wave(data, wave)
        if len(included) < 2:
            blocks.append(f"Group tests{end}: not reported. Fewer than two groups have included people.")
        else:
            blocks += _matching(included) if wave == 1 else []
            blocks += _differences(f"Group differences{end}", included, tested, _HOW)
            blocks += boxes(included, tested, end)
            if {OFMT, CFMT} <= {measure.column for measure in tested}:
                blocks += attempt(f"The regression of CFMT on OFMT{end}", _regression, included, end)
        if len(everyone) > 1:
            title = f"Group differences without exclusions{end}"
            blocks += _differences(title, everyone, tested, WITHOUT_EXCLUSIONS)
    return Section("Groups", blocks)


def _large_enough(groups: Groups, *columns: str) -> Groups:
    having = {name: people.having(*columns) for name, people in groups.items()}
    return {name: people for name, people in having.items() if len(people) >= FEWEST_IN_GROUP}


def _differences(title: str, groups: Groups, tested: list[Measure], note: str) -> Iterator[Block]:
    if not tested:
        return
    (reference, controls), *others = groups.items()
    rows = [
        [m.label, name, *cells(6, _t_tests, scores(people, m.column), scores(controls, m.column))]
        for m in tested
        for name, people in others
    ]
    columns = ["Score", "Group", f"Minus {reference}", "Welch's p", "d", "t", "df", "p"]
    yield Table(title, columns, rows, note)
    if len(groups) > 2:
        rows = [
            [m.label, ", ".join(kept), *cells(5, _anova, [scores(each, m.column) for each in kept.values()])]
            for m in tested
            for kept in [_large_enough(groups, m.column)]
        ]
        columns = ["Score", "Groups", "η²", "F", "df effect", "df error", "p"]
        yield Table(
            f"{title}: all groups at once", columns, rows, "One-way ANOVA, which assumes equal variances."
        )


def _t_tests(first: list[float], second: list[float]) -> list[Cell]:
    difference, d, student, welch = two_groups(first, second)
    return [difference, P(welch.p), d, student.t, student.df, P(student.p)]


def _anova(groups: list[list[float]]) -> list[Cell]:
    test, eta_squared = anova(groups)
    return [eta_squared, test.f, test.df_effect, test.df_error, P(test.p)]


def _matching(groups: Groups) -> Iterator[Block]:
    if any(people.having("age") for people in groups.values()):
        note = "A large p does not show that groups are matched: judge by the interval."
        yield from _differences("Matching on age", groups, [_AGE], note)
    if any(map(genders, groups.values())):
        yield from attempt("Matching on gender", _gender, groups)


def _gender(groups: Groups) -> str:
    told = {name: [g for g in genders(people) if g != "undisclosed"] for name, people in groups.items()}
    kept = {name: given for name, given in told.items() if len(given) >= FEWEST_IN_GROUP}
    test = association(list(kept.values()))
    return (
        f"Gender by group ({listed(kept)}), among included people who disclosed it: χ²({test.df}) = "
        f"{number(test.chi_squared, 2)}, {p_value(test.p)}, n = {test.n:,}."
    ) + " An expected count is under 5, so this p is rough." * test.sparse


def _regression(groups: Groups, end: str) -> Iterator[Block]:
    kept = _large_enough(groups, OFMT, CFMT)
    steps = hierarchical(*([scores(people, column) for people in kept.values()] for column in (OFMT, CFMT)))
    names = ("Step 1: OFMT", "Step 2: OFMT and group", "Change from adding group")
    rows: list[list[Cell]] = [
        [name, r_squared, test.f, test.df_effect, test.df_error, P(test.p)]
        for name, (r_squared, test) in zip(names, steps, strict=True)
    ]
    note = (
        f"Included people in {listed(kept)}. The change is the variance in the CFMT's 72 trials that group "
        f"explains beyond the OFMT. Intervals are from {RESAMPLES:,} bootstrap samples. The change cannot "
        "be negative, so judge by F whether it exceeds chance."
    )
    yield Table(
        f"CFMT predicted by OFMT, then group{end}",
        ["Model", "R²", "F", "df effect", "df error", "p"],
        rows,
        note,
    )
    yield scatter(kept, end)
