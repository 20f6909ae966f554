"""Each score's mean, spread and range, with and without exclusions."""

import numpy as np

from facematch.output.report.data import ReportData, Sample
from facematch.output.report.document import Block, Cell, Section, Table, cell, whole
from facematch.output.report.measures import WITHOUT_EXCLUSIONS, Measure, measures, wave_suffix, with_total
from facematch.stats.estimates import Floats, mean, standard_deviation

SUMMARY = ("n", "Mean", "SD", "Median", "Lowest", "Highest")


def summary(measure: Measure, values: Floats) -> list[Cell]:
    """Of one value or more."""
    return [
        len(values),
        cell(mean, values, measure.bounds),
        cell(standard_deviation, values),
        float(np.median(values)),
        whole(values.min()),
        whole(values.max()),
    ]


def section(data: ReportData) -> Section:
    blocks: list[Block] = []
    for wave in data.waves:
        if measures(data, wave):
            blocks.append(_table(data, data.included, wave, "Scores of included people", ""))
            blocks.append(_table(data, data.everyone, wave, "Scores without exclusions", WITHOUT_EXCLUSIONS))
    return Section("Scores", blocks)


def _table(data: ReportData, sample: Sample, wave: int, title: str, note: str) -> Block:
    groups = with_total(data, sample.wave(wave))
    rows = [
        [measure.label, group, *summary(measure, values)]
        for measure in measures(data, wave, every_subscore=True)
        for group, people in groups.items()
        if len(values := people.values(measure.column))
    ]
    title += wave_suffix(data, wave)
    return Table(title, ["Score", "Group", *SUMMARY], rows, note) if rows else f"{title}: there are none yet."
