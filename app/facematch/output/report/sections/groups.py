"""Differences between the study's groups."""

from collections.abc import Iterator

from facematch.output.report.data import ReportData, Sample
from facematch.output.report.document import (
    Block,
    Cell,
    PValue,
    Section,
    Table,
    attempt,
    cells,
    listed,
    number,
    p_value,
)
from facematch.output.report.measures import (
    AGE,
    CFMT,
    OFMT,
    WITHOUT_EXCLUSIONS,
    Measure,
    by_group,
    genders,
    measures,
    scores,
    wave_suffix,
)
from facematch.output.report.sections.group_figures import boxes, scatter
from facematch.stats.estimates import RESAMPLES
from facematch.stats.groups import FEWEST_IN_GROUP, anova, association, two_groups
from facematch.stats.hierarchical import hierarchical

Groups = dict[str, Sample]
_HOW = (
    "The difference has Welch's interval and p, which allow unequal variances; t, df and p are Student's, "
    "as in the OFMT paper. d is Cohen's. No p is corrected for the number of tests."
)


def section(data: ReportData) -> Section:
    blocks: list[Block] = []
    if len(data.groups) < 2:
        return Section("Groups", blocks)
    for wave in data.waves:
        included, everyone = (by_group(data, sample.wave(wave)) for sample in (data.included, data.everyone))
        tested, suffix = measures(data, wave), wave_suffix(data, wave)
        if len(included) < 2:
            blocks.append(f"Group tests{suffix}: not reported. Fewer than two groups have included people.")
        else:
            if wave == 1:
                blocks += _matching(included)
            blocks += _differences(f"Group differences{suffix}", included, tested, _HOW)
            blocks += boxes(included, tested, suffix)
            if {OFMT, CFMT} <= {measure.column for measure in tested}:
                blocks += attempt(f"The regression of CFMT on OFMT{suffix}", _regression, included, suffix)
        if len(everyone) > 1:
            title = f"Group differences without exclusions{suffix}"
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
        rows = []
        for measure in tested:
            kept = _large_enough(groups, measure.column)
            values = [scores(people, measure.column) for people in kept.values()]
            rows.append([measure.label, ", ".join(kept), *cells(5, _anova, values)])
        columns = ["Score", "Groups", "η²", "F", "df effect", "df error", "p"]
        yield Table(
            f"{title}: all groups at once", columns, rows, "One-way ANOVA, which assumes equal variances."
        )


def _t_tests(first: list[float], second: list[float]) -> list[Cell]:
    difference, d, student, welch = two_groups(first, second)
    return [difference, PValue(welch.p), d, student.t, student.df, PValue(student.p)]


def _anova(groups: list[list[float]]) -> list[Cell]:
    test, eta_squared = anova(groups)
    return [eta_squared, test.f, test.df_effect, test.df_error, PValue(test.p)]


def _matching(groups: Groups) -> Iterator[Block]:
    if any(people.having("age") for people in groups.values()):
        note = "A large p does not show that groups are matched: judge by the interval."
        yield from _differences("Matching on age", groups, [AGE], note)
    if any(map(genders, groups.values())):
        yield from attempt("Matching on gender", _gender, groups)


def _gender(groups: Groups) -> str:
    told = {name: [g for g in genders(people) if g != "undisclosed"] for name, people in groups.items()}
    kept = {name: given for name, given in told.items() if len(given) >= FEWEST_IN_GROUP}
    test = association(list(kept.values()))
    text = (
        f"Gender by group ({listed(kept)}), among included people who disclosed it: χ²({test.df}) = "
        f"{number(test.chi_squared, 2)}, {p_value(test.p)}, n = {test.n:,}."
    )
    return f"{text} An expected count is under 5, so this p is rough." if test.sparse else text


def _regression(groups: Groups, suffix: str) -> Iterator[Block]:
    kept = _large_enough(groups, OFMT, CFMT)
    steps = hierarchical(*([scores(people, column) for people in kept.values()] for column in (OFMT, CFMT)))
    names = ("Step 1: OFMT", "Step 2: OFMT and group", "Change from adding group")
    rows: list[list[Cell]] = [
        [name, r_squared, test.f, test.df_effect, test.df_error, PValue(test.p)]
        for name, (r_squared, test) in zip(names, steps, strict=True)
    ]
    note = (
        f"Included people in {listed(kept)}. The change is the variance in the CFMT's 72 trials that group "
        f"explains beyond the OFMT. Intervals are from {RESAMPLES:,} bootstrap samples. The change cannot "
        "be negative, so judge by F whether it exceeds chance."
    )
    yield Table(
        f"CFMT predicted by OFMT, then group{suffix}",
        ["Model", "R²", "F", "df effect", "df error", "p"],
        rows,
        note,
    )
    yield scatter(kept, suffix)
