"""Each test's internal consistency."""

from facematch.output.report.common_items import common_items, common_label
from facematch.output.report.data import ReportData
from facematch.output.report.document import Cell, Missing, Section, Table, cell
from facematch.output.report.reference_group import group_answers
from facematch.stats.consistency import cronbach_alpha, split_half
from facematch.stats.estimates import Floats


def section(data: ReportData) -> Section:
    rows: list[list[Cell]] = []
    for given in data.scored_tests:
        for group in data.groups:
            whose = f", {group}" if len(data.groups) > 1 else ""
            found = cell(common_items, given, group_answers(data, given, group))
            if isinstance(found, Missing):
                rows.append([common_label(given) + whose, None, None, found, found])
                continue
            items, points = found
            rows.append([common_label(given) + whose, *_reliabilities(points)])
            for part in given.setup.task.subscores():
                if columns := [at for at, item in enumerate(items) if item.name in part.items]:
                    rows.append([f"{given.label}: {part.label}{whose}", *_reliabilities(points[:, columns])])
    method = (
        "Alpha has Feldt's interval. The halves take alternate items, after sorting by right answer, bin and "
        "block, and their correlation has the Spearman-Brown correction."
    )
    note = " ".join(dict.fromkeys([method, *filter(None, (s.task.consistency_note for s in data.setups))]))
    table = Table("Internal consistency", ["Test", "n", "Items", "Alpha", "Split-half"], rows, note)
    return Section("Internal consistency", [table] if rows else [])


def _reliabilities(points: Floats) -> list[Cell]:
    return [*points.shape, cell(cronbach_alpha, points), cell(split_half, points)]
