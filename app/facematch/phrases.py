"""Counts and lists, as messages and the report word them."""

from collections.abc import Sequence

_MOST_NAMED = 8


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"


def some(names: Sequence[object]) -> str:
    """A list short enough for a message."""
    rest = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(map(str, names[:_MOST_NAMED])) + rest
