"""The little that the rules and the console need of a sitting, stored as each of its tests is scored."""

import json
import struct
import sys
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, bindparam, insert, select, update

from facematch.rules.flags import answer_flags
from facematch.rules.judging import RULE_COLUMNS
from facematch.store.schema import summaries
from facematch.studies.library import ConfiguredTest
from facematch.tasks.contract import Response, Scores, Tally
from facematch.tasks.forms.screening import Eligibility
from facematch.tasks.matching.bins import BINS

ASKED_IF_ADULT = "asked if adult"  # kept among the scores, under a name that no column can have
_JUDGED = {"age", *(name for names in RULE_COLUMNS.values() for name in names)}
_TALLIES = struct.Struct(f"<{2 * len(BINS)}H")  # correct and shown, for each bin

_SELECT = select(*summaries.c["scores", "flags", "bins", "displays", "interrupted"]).where(
    summaries.c.sitting_id == bindparam("sitting")
)
_INSERT = insert(summaries)
_UPDATE = update(summaries).where(summaries.c.sitting_id == bindparam("sitting"))


def summarise(
    connection: Connection,
    sitting_id: int,
    setup: ConfiguredTest,
    responses: Sequence[Response],
    scores: Scores,
) -> None:
    """Add one finished test to its sitting's summary."""
    before = connection.execute(_SELECT, {"sitting": sitting_id}).first()
    kept, flags, bins, displays, interrupted = before or ("{}", "", "", 0, 0)
    if tallies := tally_bins(responses):
        packed = _TALLIES.pack(*(count for n in BINS for count in tallies.get(n, (0, 0))[:2]))
        bins += f" {setup.test.name}:{packed.hex()}"
    shown = [r for r in responses if r.item.images]
    row = {
        "scores": json.dumps(json.loads(kept) | _key_scores(setup, scores), separators=(",", ":")),
        "flags": ";".join(sorted(answer_flags(responses).union(filter(None, flags.split(";"))))),
        "bins": bins,
        "displays": displays + len(shown),
        "interrupted": interrupted + sum(r.interruptions > 0 for r in shown),
    }
    if before:
        connection.execute(_UPDATE, {**row, "sitting": sitting_id})
    else:
        connection.execute(_INSERT, {**row, "sitting_id": sitting_id})


def _key_scores(setup: ConfiguredTest, scores: Scores) -> Scores:
    test = setup.test
    kept = {
        test.column(name): value
        for name, value in scores.items()
        if name == test.primary_score or test.column(name) in _JUDGED
    }
    if isinstance(setup.task, Eligibility) and setup.task.settings.adult:
        kept[ASKED_IF_ADULT] = True
    return kept


def tally_bins(responses: Sequence[Response]) -> dict[int, Tally]:
    """In the order in which the bins were first shown."""
    binned = [(r.item.bin, r.correct) for r in responses if r.item.kind == "test" and r.item.bin]
    right = Counter(n for n, correct in binned if correct)
    return {n: Tally(right[n], shown) for n, shown in Counter(n for n, _ in binned).items()}


def add_bins(stored: Iterable[str]) -> dict[str, dict[int, Tally]]:
    """Each test's tallies, summed over these summaries' `bins`."""
    by_test: dict[str, list[str]] = {}
    for entry in "".join(stored).split():
        test, _, packed = entry.partition(":")
        by_test.setdefault(test, []).append(packed)
    totals = {}
    for test, entries in by_test.items():
        width = 2 * len(BINS)
        counts = array("H", bytes.fromhex("".join(entries)))
        if sys.byteorder == "big":
            counts.byteswap()
        sums = [sum(counts[at::width]) for at in range(width)]
        totals[test] = {
            n: Tally(right, shown)
            for n, right, shown in zip(BINS, sums[::2], sums[1::2], strict=True)
            if shown
        }
    return totals
