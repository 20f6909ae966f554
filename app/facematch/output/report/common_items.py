"""The items that everyone is given, on which people can be compared one item at a time."""

import numpy as np

from facematch.output.report.answers import Answers
from facematch.output.report.data import Given
from facematch.stats.estimates import Floats, InsufficientDataError, need
from facematch.tasks.items import Item


def common_label(given: Given) -> str:
    which = given.setup.task.common_label
    return f"{given.label} ({which})" if which else given.label


def common_items(given: Given, answers: Answers) -> tuple[list[Item], Floats]:
    """With the points of those who answered them all.

    They are sorted so that alternate ones make halves with the same mix of answers and difficulty.
    """
    task, items = given.setup.task, answers.items
    need(len(answers.points), 4)
    answered = np.isfinite(answers.points).sum(axis=0)
    columns = [at for at, item in enumerate(items) if answered[at] and task.is_common(item)]
    if not columns:
        raise InsufficientDataError("Its items are not scored one by one.")
    columns.sort(key=lambda at: (items[at].key or "", items[at].bin or 0, items[at].block or ""))
    points = answers.points[:, columns]
    whole = ~np.isnan(points).any(axis=1)
    if not whole.all() and not task.asks_questions:
        raise InsufficientDataError("People were given different items.")
    return [items[at] for at in columns], points[whole]
