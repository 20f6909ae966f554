"""One test's responses as arrays of people by items."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from sqlalchemy import Connection, Text, cast, func, select

from facematch.catalogue import ConfiguredTest
from facematch.stats.estimates import Floats, floats
from facematch.store.schema import participants, parts, responses, sittings, trials
from facematch.studies.review.statuses import Results
from facematch.tasks.items import Item

_APART = "\x1f"


@dataclass(frozen=True)
class Answers:
    """Answers with a row for each person and a column for each item. NaN is not shown, or skipped."""

    sitting_ids: list[int]
    items: list[Item]
    points: Floats  # 1 for right and 0 for wrong, or a questionnaire's keyed points
    ratings: Floats


def load_answers(
    connection: Connection, results: Results, setup: ConfiguredTest, wave: int, wanted: set[int]
) -> Answers:
    """Load the answers of the `wanted` sittings that completed the test."""
    task = setup.task
    # A column is one item in one condition, wherever in a gallery its match was put.
    scored = {trial: item for trial, item in task.items.items() if item.kind == "test"}
    items = list({(item.name, item.block): item for item in scored.values()}.values())
    column_of = {(item.name, item.block): place for place, item in enumerate(items)}
    places = {trial: column_of[item.name, item.block] for trial, item in scored.items()}

    @cache
    def worth(name: str, response: str) -> float | None:
        return task.points(task.items[name], response)

    rows = [row for row in connection.execute(_query(results, setup, wave)) if row[0] in wanted]
    # The spare last column takes checks, practice and study screens.
    points, ratings = np.full((2, len(rows), len(items) + 1), np.nan)
    for at, (_, *joined) in enumerate(rows):
        shown, given, rated = (text.split(_APART) for text in joined)
        columns = [places.get(name, -1) for name in shown]
        points[at, columns] = floats(list(map(worth, shown, given)))  # type: ignore[arg-type]
        ratings[at, columns] = floats(rated)
    return Answers([row[0] for row in rows], items, points[:, :-1], ratings[:, :-1])


def _query(results: Results, setup: ConfiguredTest, wave: int) -> Any:
    """Select a row for each person, which is several times quicker to fetch than one for each answer."""
    rating = func.coalesce(cast(responses.c.rating, Text), "nan")
    response = func.coalesce(func.replace(responses.c.response, _APART, " "), "")
    joined = (func.aggregate_strings(column, _APART) for column in (trials.c.item, response, rating))
    return by_sitting(results, setup, wave, *joined)


def by_sitting(results: Results, setup: ConfiguredTest, wave: int, *aggregates: Any) -> Any:
    """Select each sitting that completed the test, with aggregates over its trials and responses."""
    of_part = (trials.c.sitting_id == parts.c.sitting_id) & (trials.c.part == parts.c.number + 0)
    # With the + 0 and this range, SQLite finds the part first and reads its trials alone.
    of_part &= trials.c.position.between(
        parts.c.first_position, parts.c.first_position + setup.task.most_trials()
    )
    of_trial = (responses.c.sitting_id == trials.c.sitting_id) & (responses.c.position == trials.c.position)
    return (
        select(func.min(sittings.c.id), *aggregates)
        .select_from(participants.join(sittings).join(parts).join(trials, of_part).join(responses, of_trial))
        .where(results.study.has(results.source), sittings.c.wave == wave)
        .where(parts.c.setup_hash == setup.hash, parts.c.scores.is_not(None))
        .group_by(participants.c.id)
        .order_by(participants.c.id)
    )
