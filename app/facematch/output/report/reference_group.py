"""Whose trials are analysed. Pooling groups chosen for their extremes would distort every spread."""

from facematch.output.report.answers import Answers
from facematch.output.report.data import Given, ReportData, Sample
from facematch.rules.settings import CONTROL


def reference_group(data: ReportData) -> str:
    """The controls or, where none is included, the first group with anyone in it."""
    return next((name for name in data.groups if data.included.group(name)), CONTROL)


def reference_sample(data: ReportData, wave: int) -> Sample:
    return data.included.wave(wave).group(reference_group(data))


def reference_note(data: ReportData) -> str:
    return f" Group {reference_group(data)} only." if len(data.groups) > 1 else ""


def group_answers(data: ReportData, given: Given, group: str = "") -> Answers:
    """By default, the reference group's."""
    answers = data.answers(given)
    members = data.included.group(group or reference_group(data)).sitting_ids
    rows = [at for at, key in enumerate(answers.sitting_ids) if key in members]
    kept = [answers.sitting_ids[at] for at in rows]
    return Answers(kept, answers.items, answers.points[rows], answers.ratings[rows])
