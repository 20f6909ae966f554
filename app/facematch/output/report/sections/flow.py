"""Who entered, who was excluded and why, and who is left."""

from collections import Counter

from facematch.output.report.data import ReportData
from facematch.output.report.document import Block, Cell, Section, Table
from facematch.phrases import counted
from facematch.rules.exclusions import REASONS
from facematch.studies.review.results import Result

REASON_WORDS = {
    "incomplete": "unfinished",
    "ineligible": "ineligible",
    "attention": "attention checks",
    "cfmt": "low CFMT score",
    "pi20": "high PI-20 score",
    "aq50": "high AQ-50 score",
    "too_fast": "faster than the displays allow",
    "withdrawn": "withdrew",
    "manual": "experimenter's ruling",
}
_STEPS = {
    "entered": "Consented",
    "finished": "Finished",
    "excluded": "Excluded",
    **{reason: f"\N{EN DASH} {REASON_WORDS[reason]}" for reason in (*REASONS, "manual")},
    "pending": "Pending: under way, or awaiting a score",
    "included": "Included",
    "overruled": "\N{EN DASH} by a ruling, despite a rule",
    "unfinished": "\N{EN DASH} by a ruling, without finishing, so lacking some scores",
}
_ALWAYS = ("entered", "finished", "excluded", "included")


def _steps(row: Result) -> list[str]:
    status, reasons = row.verdict
    steps = ["entered", status]
    if row.sitting.outcome == "finished":
        steps.append("finished")
    if status == "excluded":
        steps += reasons
    elif status == "included" and reasons:
        steps.append("overruled")
    if status == "included" and row.sitting.outcome != "finished":
        steps.append("unfinished")
    return steps


def _arm(data: ReportData, wave: int, group: str) -> str:
    """Named by what the study has several of."""
    if len(data.waves) > 1:
        return f"wave {wave}, {group}" if len(data.groups) > 1 else f"wave {wave}"
    return group if len(data.groups) > 1 else "People"


def section(data: ReportData) -> Section:
    results = data.results
    counts = Counter(
        (s, row.sitting.wave, row.sitting.group_name) for row in results.rows for s in _steps(row)
    )
    arms = [(wave, group) for wave in data.waves for group in data.groups]
    names = [_arm(data, *arm) for arm in arms]
    rows: list[list[Cell]] = [
        [label, *found]
        for step, label in _STEPS.items()
        if any(found := [counts[step, *arm] for arm in arms]) or step in _ALWAYS
    ]
    note = "Someone excluded for several reasons is counted under each."
    blocks: list[Block] = [Table("Participant flow", ["Step", *names], rows, note)]
    if results.source == "live":
        blocks.append(f"Consent was declined {counted(data.study.refusals, 'time')}.")
    if results.notes:
        blocks.append(" ".join(results.notes))
    return Section("Participant flow", blocks)
