"""The groups' scores, drawn."""

from itertools import cycle

import numpy as np

from facematch.output.report.data import Sample
from facematch.output.report.document import Figure
from facematch.output.report.figures import COLOURS, dots, drawing
from facematch.output.report.measures import CFMT, OFMT, Measure

_MOST_BOXES = 9


def boxes(groups: dict[str, Sample], tested: list[Measure], suffix: str) -> list[Figure]:
    """The OFMT paper's Figures 7 and 8, with as many other tests beside the OFMT as fit."""
    scored = [m for m in tested if any(people.having(m.column) for people in groups.values())]
    shown = sorted(scored, key=lambda measure: measure.column != OFMT)[: max(1, _MOST_BOXES // len(groups))]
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


def scatter(groups: dict[str, Sample], suffix: str) -> Figure:
    with drawing("OFMT, correct of 200", "CFMT, correct of 72") as plot:
        for name, people in groups.items():
            dots(plot.axes, *people.paired(OFMT, CFMT), label=f"{name}, n = {len(people):,}")
        plot.axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
        return plot.finish(f"CFMT against OFMT, by group{suffix}")
