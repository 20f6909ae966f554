"""The calls that facematch makes to Prolific. None publishes, rejects or pays a bonus.

Only a GET is ever repeated. Amounts are in cents or pence.
"""

import logging
import os
import ssl
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import parse_qsl, quote, urlsplit

from pydantic import BaseModel, Field, ValidationError, field_validator

from facematch.errors import UserError

if TYPE_CHECKING:
    import httpx

DEFAULT_ADDRESS = "https://api.prolific.com/api/v1/"
ALLOWLIST_FILTER = "participant_group_allowlist"
CALL_S = 20.0
PAUSES_S = (0.25, 1.0)  # before each further try of a GET
MOST_AT_ONCE = 1000  # ids in one call
PAGE_SIZE = 100
_MOST_PAGES = 1000

Json = dict[str, Any]
Reply = TypeVar("Reply", bound=BaseModel)


class ProlificError(UserError):
    """A call failed. `cause` leaves out Prolific's own words, which may name a participant."""

    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(f"{cause} It said: {detail}" if detail else cause)
        self.cause = cause


class RefusedError(ProlificError):
    """Prolific understood the call, and would not do it."""


class NotFoundError(RefusedError):
    """The thing does not exist, or this token may not see it."""


class UncertainError(ProlificError):
    """No usable reply came, so the call may or may not have taken effect."""


class User(BaseModel):
    email: str
    currency_code: str | None = None  # Prolific's own client reads it, though the API's description lacks it.


class Titled(BaseModel):
    """A workspace or a project."""

    id: str
    title: str


class StudySummary(BaseModel):
    id: str
    internal_name: str | None = None


class ProlificStudy(BaseModel):
    id: str
    status: str = "UNKNOWN"
    external_study_url: str | None = None
    completion_codes: list[Json] = []
    device_compatibility: list[str] = []
    total_available_places: int
    estimated_completion_time: float
    reward: float
    currency_code: str | None = None
    filters: list[Json] | None = None

    @field_validator("filters")
    @classmethod
    def _only_allowlists(cls, filters: list[Json] | None) -> list[Json] | None:
        """Drop the other filters, since this is stored and some of them list participants."""
        return filters and [each for each in filters if each.get("filter_id") == ALLOWLIST_FILTER]

    @property
    def allowed_groups(self) -> list[str]:
        return [group for each in self.filters or () for group in each.get("selected_values", ())]

    @property
    def is_draft(self) -> bool:
        return self.status == "UNPUBLISHED"


class SubmissionRow(BaseModel):
    id: str
    participant_id: str
    status: str
    study_code: str | None = None


class SubmissionDetail(BaseModel):
    participant: str
    study_id: str
    parent_study_id: str | None = None  # of a study that Prolific splits to fill quotas


class _Group(BaseModel):
    id: str
    name: str = ""


class _Member(BaseModel):
    participant_id: str


class _Cost(BaseModel):
    total_cost: float


class _Link(BaseModel):
    href: str | None = None


class _Links(BaseModel):
    next: _Link | None = None


class _Page(BaseModel):
    results: list[Json]
    links: _Links = Field(_Links(), alias="_links")


def api_address() -> str:
    address = os.environ.get("FACEMATCH_PROLIFIC_API") or DEFAULT_ADDRESS
    parts = urlsplit(address)
    if parts.scheme != "https" and (parts.scheme, parts.hostname) != ("http", "127.0.0.1"):
        raise ProlificError(
            "FACEMATCH_PROLIFIC_API must start with https://, or tokens would be sent unencrypted."
        )
    return address.rstrip("/")


def batches(ids: Sequence[str]) -> Iterator[Sequence[str]]:
    return (ids[at : at + MOST_AT_ONCE] for at in range(0, len(ids), MOST_AT_ONCE))


class Prolific:
    """One experimenter's access to Prolific. With `within_s`, every call fails once that time is up."""

    def __init__(self, token: str, within_s: float = float("inf")) -> None:
        self._token = token
        self._deadline = time.monotonic() + within_s

    def user(self) -> User:
        return _parse(User, self._get("users/me"))

    def workspaces(self) -> list[Titled]:
        return self._list(Titled, "workspaces")

    def projects(self, workspace: str) -> list[Titled]:
        return self._list(Titled, f"workspaces/{_segment(workspace)}/projects")

    def cost(self, reward: float, places: int) -> float:
        """Return what that many rewards cost with Prolific's fees and VAT."""
        asked = {"reward": reward, "total_available_places": places}
        return _parse(_Cost, self._send("POST", "study-cost-calculator", asked)).total_cost

    def find_study(self, internal_name: str) -> ProlificStudy | None:
        found = [each for each in self._list(StudySummary, "studies") if each.internal_name == internal_name]
        return self.study(found[0].id) if found else None

    def study(self, study_id: str) -> ProlificStudy:
        return _parse(ProlificStudy, self._get(f"studies/{_segment(study_id)}"))

    def create_draft(self, fields: Json) -> ProlificStudy:
        return _parse(ProlificStudy, self._send("POST", "studies", fields))

    def update_draft(self, study_id: str, fields: Json) -> ProlificStudy:
        return _parse(ProlificStudy, self._send("PATCH", f"studies/{_segment(study_id)}", fields))

    def submissions(self, study_id: str) -> list[SubmissionRow]:
        # Oldest first, so that a new arrival moves nobody to another page.
        query = {"study": study_id, "ordering": "started_at", "page_size": str(PAGE_SIZE)}
        return list({row.id: row for row in self._list(SubmissionRow, "submissions", query)}.values())

    def submission(self, submission_id: str) -> SubmissionDetail:
        return _parse(SubmissionDetail, self._get(f"submissions/{_segment(submission_id)}"))

    def approve(self, submission_ids: Sequence[str]) -> None:
        """Pay for submissions, which cannot be undone. Prolific does it some time after it replies."""
        self._send("POST", "submissions/bulk-approve", {"submission_ids": list(submission_ids)})

    def find_or_create_group(self, workspace: str, name: str, description: str) -> str:
        for group in self._list(_Group, "participant-groups", {"workspace_id": workspace, "active": "true"}):
            if group.name == name:
                return group.id
        fields = {"workspace_id": workspace, "name": name, "description": description}
        return _parse(_Group, self._send("POST", "participant-groups", fields)).id

    def members(self, group: str) -> set[str]:
        return {member.participant_id for member in self._list(_Member, _members_path(group))}

    def add_members(self, group: str, people: Sequence[str]) -> None:
        self._send("POST", _members_path(group), {"participant_ids": list(people)})

    def remove_members(self, group: str, people: Sequence[str]) -> None:
        self._send("DELETE", _members_path(group), {"participant_ids": list(people)})

    def _list(self, model: type[Reply], path: str, query: Mapping[str, str] | None = None) -> list[Reply]:
        found, query = [], dict(query or {})
        for _ in range(_MOST_PAGES):
            page = _parse(_Page, self._get(path, query))
            found += [_parse(model, row) for row in page.results]
            if not (page.results and page.links.next and page.links.next.href):
                return found
            # Only the link's query is used, so that no reply can send the token to another host.
            query.update(parse_qsl(urlsplit(page.links.next.href).query))
        raise UncertainError("Prolific's list did not end.")

    def _get(self, path: str, query: Mapping[str, str] | None = None) -> bytes:
        for pause_s in PAUSES_S:
            reply = self._request("GET", path, query=query)
            if reply.status_code != 429 and reply.status_code < 500:
                return self._content(reply)
            asked = reply.headers.get("Retry-After", "")
            pause_s = max(pause_s, int(asked) if asked.isdecimal() else 0)
            if pause_s >= self._time_left():
                return self._content(reply)
            time.sleep(pause_s)
        return self._content(self._request("GET", path, query=query))

    def _send(self, method: str, path: str, body: Json) -> bytes:
        return self._content(self._request(method, path, body=body))

    def _time_left(self) -> float:
        return max(0.001, min(CALL_S, self._deadline - time.monotonic()))

    def _request(
        self, method: str, path: str, query: Mapping[str, str] | None = None, body: Json | None = None
    ) -> "httpx.Response":
        import httpx

        address = api_address()
        try:
            return httpx.request(
                method,
                f"{address}/{path}/",
                params=query,
                json=body,
                headers={"Authorization": f"Token {self._token}", "User-Agent": "facematch"},
                verify=_set_up_httpx(),
                timeout=self._time_left(),
                trust_env=address.startswith("https:"),  # Plain HTTP goes through no proxy.
            )
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError):
            raise ProlificError("Prolific could not be reached.") from None
        except httpx.HTTPError:
            raise UncertainError("Prolific did not answer.") from None

    def _content(self, reply: "httpx.Response") -> bytes:
        status = reply.status_code
        if reply.is_success:
            return reply.content
        if status == 401:
            raise ProlificError("Prolific does not accept the token. It may have been deleted there.")
        if status == 429:
            raise ProlificError("Prolific is busy. Try again in a minute.")
        if not reply.is_client_error or status == 408:
            raise UncertainError(f"Prolific failed, with status {status}.")
        if status in (403, 404):
            raise NotFoundError("Prolific does not have that, or does not let this token use it.")
        detail = ""
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            body = reply.json()  # Some calls wrap their error, and some do not.
            detail = _in_words(body.get("error", body)["detail"]).replace(self._token, "the token")[:1000]
        raise RefusedError("Prolific refused.", detail)


@cache
def _set_up_httpx() -> ssl.SSLContext:
    """Return the trusted certificates, which are slow to load, and keep addresses out of the log."""
    import httpx

    for name in ("httpx", "httpcore"):
        logging.getLogger(name).setLevel(logging.WARNING)
    return httpx.create_ssl_context()


def _segment(identifier: str) -> str:
    """Escape an id for a path. Some come from a participant's link, and must not lead to another call."""
    return quote(identifier, safe="").replace(".", "%2E")


def _members_path(group: str) -> str:
    return f"participant-groups/{_segment(group)}/participants"


def _parse(model: type[Reply], reply: bytes | Json) -> Reply:
    try:
        return model.model_validate_json(reply) if isinstance(reply, bytes) else model.model_validate(reply)
    except ValidationError:
        raise UncertainError("Prolific's reply could not be understood.") from None


def _in_words(detail: object) -> str:
    """Flatten an error's detail, which is a text, a list, or such things by field."""
    if isinstance(detail, dict):
        return "; ".join(f"{name}: {_in_words(value)}" for name, value in detail.items())
    return " ".join(map(_in_words, detail)) if isinstance(detail, list) else str(detail)
