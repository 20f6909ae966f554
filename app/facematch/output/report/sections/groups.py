"""Differences between the study's groups."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np

from facematch.output.report.data import ReportData, Sample
from facematch.output.report.document import (
    Block,
    Cell,
    Figure,
    PValue,
    Section,
    Table,
    attempt,
    cells,
    listed,
    number,
    p_value,
)
from facematch.output.report.figures import COLOURS, dots, drawing
from facematch.output.report.measures import (
    AGE,
    WITHOUT_EXCLUSIONS,
    Measure,
    by_group,
    genders,
    large_enough,
    measures,
    scores,
    wave_suffix,
)
from facematch.rules.settings import PAPER
from facematch.stats.groups import FEWEST_IN_GROUP, anova, association, two_groups

Groups = dict[str, Sample]
_HOW = (
    "The difference has Welch's interval and p, which allow unequal variances; t, df and p are Student's, "
    f"as in {PAPER}. d is Cohen's. No p is corrected for the number of tests."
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
            blocks += _boxes(included, tested, suffix)
        if len(everyone) > 1:
            title = f"Group differences without exclusions{suffix}"
            blocks += _differences(title, everyone, tested, WITHOUT_EXCLUSIONS)
    return Section("Groups", blocks)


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
            kept = large_enough(groups, measure.column)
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


_MOST_BOXES = 9


def _boxes(groups: dict[str, Sample], tested: list[Measure], suffix: str) -> list[Figure]:
    """Draw each group's scores, for as many tests as fit."""
    scored = [m for m in tested if any(people.having(m.column) for people in groups.values())]
    shown = scored[: max(1, _MOST_BOXES // len(groups))]
    if not shown:
        return []
    with drawing("", "Score", len(shown)) as plot:
        for axes, measure in zip(plot.panels, shown, strict=True):
            values = [people.values(measure.column) for people in groups.values()]
            labels = [f"{name}\nn = {len(each):,}" for name, each in zip(groups, values, strict=True)]
            axes.boxplot(
                values, tick_labels=labels, widths=0.6, showfliers=False, medianprops={"color": "black"}
            )
            for place, (each, colour) in enumerate(zip(values, cycle(COLOURS)), 1):
                spread = np.random.default_rng(0).uniform(-0.2, 0.2, len(each))
                dots(axes, place + spread, each, color=colour, markersize=3)
            axes.set_title(measure.label)
        note = (
            "A dot is an included person. A box shows the median and quartiles; its whiskers reach the "
            "furthest score within 1.5 box lengths."
        )
        return [plot.finish(f"Scores by group{suffix}", note)]
