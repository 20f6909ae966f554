"""Rate limits, counted in each server process's memory so that no address is ever stored."""

from flask import current_app, request
from limits import parse
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from werkzeug.exceptions import TooManyRequests


def new_limiter() -> FixedWindowRateLimiter:
    return FixedWindowRateLimiter(MemoryStorage())


def is_within(rate: str, *what: str) -> bool:
    """Count this request, and tell whether its address is still within the rate."""
    limiter: FixedWindowRateLimiter = current_app.extensions["limiter"]
    return limiter.hit(parse(rate), *what, request.remote_addr or "")


def throttle(rate: str, *what: str) -> None:
    if not is_within(rate, *what):
        raise TooManyRequests(retry_after=60)
