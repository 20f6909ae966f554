"""The values that a score can have."""

from collections.abc import Callable

from facematch.materials import cells


def whole(low: int, high: int) -> Callable[[str], int | None]:
    def parse(text: str) -> int | None:
        value = cells.integer(text)
        if value is not None and not low <= value <= high:
            raise cells.CellError(f"{text} is impossible; it must be from {low} to {high}")
        return value

    return parse


# A parser for each column that feeds an exclusion rule.
RULE_SCORES: dict[str, Callable[[str], int | None]] = {
    "eligible": cells.boolean,
    "attention_errors": whole(0, 100),
    "cfmt_total": whole(0, 72),
    "cfmt_aus_total": whole(0, 72),
    "pi20_total": whole(20, 100),
    "aq50_total": whole(0, 50),
}
