"""Each test's internal consistency."""

from facematch.output.report.common_items import common_items, common_label
from facematch.output.report.data import ReportData
from facematch.output.report.document import Cell, Missing, Section, Table, cell
from facematch.output.report.reference_group import group_answers
from facematch.stats.consistency import cronbach_alpha, split_half
from facematch.tasks.matching.rated_pairs import RatedPairs
from facematch.tasks.matching.staircase import Staircase


def section(data: ReportData) -> Section:
    rows: list[list[Cell]] = []
    for given in data.scored_tests:
        for group in data.groups:
            name = f"{common_label(given)}, {group}" if len(data.groups) > 1 else common_label(given)
            found = cell(common_items, given, group_answers(data, given, group))
            if isinstance(found, Missing):
                rows.append([name, None, None, found, found])
            else:
                _, points = found
                rows.append([name, *points.shape, cell(cronbach_alpha, points), cell(split_half, points)])
    note = (
        "Alpha has Feldt's interval. The halves take alternate items, after sorting by right answer, bin and "
        "block, and their correlation has the Spearman-Brown correction."
    )
    if any(isinstance(given.setup.task, Staircase) for given in data.tests):
        note += " The short form's row is for the pairs that everyone sees, not for the threshold."
    if any(isinstance(given.setup.task, RatedPairs) for given in data.tests):
        note += (
            " A row for rated pairs is for the number right, not for the AUC; a midpoint answer is not right."
        )
    table = Table("Internal consistency", ["Test", "n", "Items", "Alpha", "Split-half"], rows, note)
    return Section("Internal consistency", [table] if rows else [])
