"""Internal consistency, and each item's difficulty and discrimination."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from facematch.output.report.answers import Answers
from facematch.output.report.data import Given, ReportData
from facematch.output.report.document import Block, Cell, Missing, Section, Table, attempt, cell
from facematch.output.report.figures import GREY, dots, drawing
from facematch.output.report.reference_group import group_answers, reference_note
from facematch.stats.consistency import cronbach_alpha, item_rest, split_half
from facematch.stats.estimates import Estimate, Floats, TooLittleError, mean, need, proportion
from facematch.tasks.forms.form import Form
from facematch.tasks.items import Item
from facematch.tasks.matching.staircase import OPENING_BINS, Staircase

_WEAKEST = 5
_share = cache(proportion)


def _label(given: Given) -> str:
    return given.label + " (opening bins)" * isinstance(given.setup.task, Staircase)


def common_items(given: Given, answers: Answers) -> tuple[list[Item], Floats]:
    """The items that everyone is given, with the points of those who answered them all.

    They are sorted so that alternate ones make halves with the same mix of answers and difficulty.
    """
    task, items = given.setup.task, answers.items
    need(len(answers.points), 4)
    answered = np.isfinite(answers.points).sum(axis=0)
    columns = [
        at
        for at, item in enumerate(items)
        if answered[at] and (item.bin in OPENING_BINS or not isinstance(task, Staircase))
    ]
    if not columns:
        raise TooLittleError("Its items are not scored one by one.")
    columns.sort(key=lambda at: (items[at].key or "", items[at].bin or 0, items[at].block or ""))
    points = answers.points[:, columns]
    whole = ~np.isnan(points).any(axis=1)
    if not whole.all() and not isinstance(task, Form):
        raise TooLittleError("People were given different items.")
    return [items[at] for at in columns], points[whole]


def consistency_section(data: ReportData) -> Section:
    rows: list[list[Cell]] = []
    for given in (given for given in data.tests if given.headline):
        for group in data.groups:
            name = _label(given) + f", {group}" * (len(data.groups) > 1)
            found = cell(common_items, given, group_answers(data, given, group))
            if isinstance(found, Missing):
                rows.append([name, None, None, found, found])
            else:
                points = found[1]
                rows.append([name, *points.shape, cell(cronbach_alpha, points), cell(split_half, points)])
    note = (
        "Alpha has Feldt's interval. The halves take alternate items, after sorting by right answer, bin and "
        "block, and their correlation has the Spearman-Brown correction."
    )
    if any(isinstance(given.setup.task, Staircase) for given in data.tests):
        note += " The short form's row is for the pairs that everyone sees, not for the threshold."
    table = Table("Internal consistency", ["Test", "n", "Items", "Alpha", "Split-half"], rows, note)
    return Section("Internal consistency", [table] if rows else [])


def section(data: ReportData) -> Section:
    blocks: list[Block] = []
    for given in (given for given in data.tests if given.headline):
        blocks += attempt(f"Items ({given.label})", _items, data, given)
    if any(isinstance(block, Table) for block in blocks):
        opening = (
            "Difficulty is the share who answered an item rightly, or a questionnaire item's mean points. "
            "Discrimination is its correlation with the total of the other items. Each table starts with the "
            f"items that discriminate least, which in a small sample is mostly chance."
            f"{reference_note(data)}"
        )
        blocks.insert(0, opening)
    return Section("Item difficulty and discrimination", blocks)


def _items(data: ReportData, given: Given) -> Iterator[Block]:
    items, points = common_items(given, group_answers(data, given))
    need(n := len(points), 4)
    is_form = isinstance(given.setup.task, Form)
    measure = "Mean points" if is_form else "Share correct"
    binary = np.isin(points, (0, 1)).all()
    means = [_share(int(column.sum()), n) if binary else mean(column) for column in points.T]
    found = list(zip(items, means, item_rest(points), strict=True))
    found.sort(key=lambda row: row[2].value if row[2] else np.inf)
    if not is_form:
        yield _figure(given, [(item, ease, r) for item, ease, r in found if r], n)
    binned, flat = any(item.bin for item in items), Missing("The item, or the rest, does not vary.")
    rows: list[list[Cell]] = [
        [item.name, *[item.key] * (not is_form), *[item.bin] * binned, n, ease, r or flat]
        for item, ease, r in found
    ]
    columns = ["Item", *["Answer"] * (not is_form), *["Bin"] * binned, "n", measure, "Discrimination"]
    yield Table(f"Items of {_label(given)}", columns, rows, shown=_WEAKEST)


def _figure(given: Given, found: list[tuple[Item, Estimate, Estimate]], n: int) -> Block:
    with drawing("Share correct", "Discrimination", height=2.1) as plot:
        plot.axes.axhline(0, color=GREY, linestyle=":")
        dots(plot.axes, [row[1].value for row in found], [row[2].value for row in found])
        plot.axes.set_xlim(0, 1)
        return plot.finish(f"Items of {_label(given)}", f"A dot is an item whose answers vary. n = {n:,}.")
