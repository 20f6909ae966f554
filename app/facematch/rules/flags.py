"""Signs that a sitting deserves a look. No flag ever changes a status."""

from collections import Counter
from collections.abc import Sequence
from statistics import quantiles

from facematch.tasks.contract import Response

FEWEST_ANSWERS = 20
FAST_MS = 200
ONE_ANSWER_PERCENT = 95
REGULAR_PERCENT = 5
UNCONFIRMED = "unconfirmed"

FLAGS = {
    "fast": f"In one test, the median answer took under {FAST_MS} ms.",
    "one_answer": f"In one test, {ONE_ANSWER_PERCENT}% or more of the answers were the same.",
    "regular": f"In one test, the interquartile range of times was under {REGULAR_PERCENT}% of their median.",
    "automated": "The browser said that a program was driving it.",
    UNCONFIRMED: "Prolific had no such submission from this person, so the sitting was marked as withdrawn.",
}


def answer_flags(responses: Sequence[Response]) -> set[str]:
    """Return the flags of one finished test. Checks, practice and blanks do not count."""
    given = [r for r in responses if r.item.kind == "test" and r.response]
    times = [r.rt_ms for r in given if r.rt_ms is not None]
    flags = set()
    if len(given) >= FEWEST_ANSWERS:
        commonest = max(Counter(r.response for r in given).values())
        if 100 * commonest >= ONE_ANSWER_PERCENT * len(given):
            flags.add("one_answer")
    if len(times) >= FEWEST_ANSWERS:
        low, middle, high = quantiles(times)
        if middle < FAST_MS:
            flags.add("fast")
        if 100 * (high - low) < REGULAR_PERCENT * middle:
            flags.add("regular")
    return flags
