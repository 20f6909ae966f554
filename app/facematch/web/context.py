"""What a view can reach while it handles a request: the database, the settings and the rate limiter."""

from typing import cast

from flask import current_app, request
from limits import parse
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from werkzeug.exceptions import TooManyRequests

from facematch.store.database import Database
from facematch.web.config import WebConfig


def database() -> Database:
    return cast(Database, current_app.extensions["database"])


def config() -> WebConfig:
    return cast(WebConfig, current_app.extensions["config"])


def public_address() -> str:
    return config().public_url or request.url_root.rstrip("/")


def new_limiter() -> FixedWindowRateLimiter:
    return FixedWindowRateLimiter(MemoryStorage())


def is_within_rate(rate: str, *what: str) -> bool:
    """Count this request, and tell whether its address is still within the rate."""
    limiter: FixedWindowRateLimiter = current_app.extensions["limiter"]
    return limiter.hit(parse(rate), *what, request.remote_addr or "")


def throttle(rate: str, *what: str) -> None:
    if not is_within_rate(rate, *what):
        raise TooManyRequests(retry_after=60)
