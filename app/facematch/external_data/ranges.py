"""The values that a score can have."""

from collections.abc import Callable

from facematch.tables import cells

# A parser for each column that feeds an exclusion rule.
RULE_SCORES: dict[str, Callable[[str], int | None]] = {
    "eligible": cells.boolean,
    "attention_errors": cells.whole(0, 100),
    "cfmt_total": cells.whole(0, 72),
    "cfmt_aus_total": cells.whole(0, 72),
    "pi20_total": cells.whole(20, 100),
    "aq50_total": cells.whole(0, 50),
}
