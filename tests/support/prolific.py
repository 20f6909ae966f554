"""A stand-in for Prolific's API on loopback, for the tests and the benchmarks.

    with StandIn() as prolific:
        ...  # Start a server with `prolific.environment`, paste `prolific.token`, and create a draft.
        visit = prolific.start(prolific.publish())  # A person accepts the study: send them to `visit.link`.
        prolific.submit(visit, code)
        ...  # Approve under Payment, and `prolific.status(visit)` is APPROVED.

Each request and reply is validated against Prolific's OpenAPI description, where `../shared` has it. Leaving
the block raises if any broke it.
"""

import json
import re
import secrets
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from jsonschema import Draft202012Validator

DESCRIPTION = Path(__file__).resolve().parents[3] / "shared" / "specs" / "prolific-openapi.json"
FEES = 1.4
Json = dict[str, Any]


class Visit(NamedTuple):
    submission: str
    person: str
    link: str  # with Prolific's placeholders filled in


class Call(NamedTuple):
    route: str  # such as "GET studies/{id}"
    path_id: str
    query: dict[str, str]
    body: Any
    user: str | None


@dataclass
class Fault:
    how: int | str  # a status, or "hang", "drop" (the connection) or "garbage"
    times: float
    takes_effect: bool


class _RefusalError(Exception):
    def __init__(self, status: int, detail: object = "Not found.") -> None:
        self.status, self.detail = status, detail


@cache
def _description() -> Json:
    return dict(json.loads(DESCRIPTION.read_text("utf-8")))


def _operation(route: str) -> Json | None:
    method, path = route.split()
    paths = {re.sub(r"\{\w+\}", "{id}", key): value for key, value in _description()["paths"].items()}
    found: Json | None = paths.get(f"/api/v1/{path}/", {}).get(method.lower())
    return found


def _errors(schema: Json, value: object) -> list[str]:
    validator = Draft202012Validator({**schema, "components": _description()["components"]})
    return [f"{error.json_path}: {error.message[:200]}" for error in validator.iter_errors(value)]


def _fields(schema: Json) -> set[str]:
    """Return the properties that a schema names. The description allows others, but a misspelling is one."""
    if "$ref" in schema:
        return _fields(_description()["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
    return set(schema.get("properties", ())).union(*map(_fields, schema.get("oneOf", ())))


def request_errors(call: Call) -> list[str]:
    if not (operation := _operation(call.route)):
        return ["there is no such call"]
    errors, query = [], dict(call.query)
    for parameter in (each for each in operation["parameters"] if each["in"] == "query"):
        schema, name = parameter["schema"], parameter["name"]
        if parts := _fields(schema):  # An object is spread over the query.
            errors += _errors(schema, {part: query.pop(part) for part in parts if part in query})
        elif name in query:
            value = query.pop(name)
            errors += _errors(schema, int(value) if schema.get("type") == "integer" else value)
        elif parameter.get("required"):
            errors.append(f"{name} is missing")
    if "requestBody" in operation:
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        errors += _errors(schema, call.body) + [f"{n} is unknown" for n in set(call.body) - _fields(schema)]
    # Prolific's own client pages the other lists by these, which the description leaves out.
    return errors + [f"{name} is unknown" for name in query if name not in ("limit", "offset")]


def reply_errors(route: str, status: int, body: object) -> list[str]:
    replies = (_operation(route) or {}).get("responses", {})
    if not (reply := replies.get("400" if status >= 400 else str(status))):
        return [f"status {status} is not described"]
    return _errors(reply["content"]["application/json"]["schema"], body)


def _new_id() -> str:
    return secrets.token_hex(12)


class StandIn:
    def __init__(self, currency: str | None = "GBP") -> None:
        self.currency = currency
        self.users: dict[str, str] = {}  # each token's workspace
        self.token = self.add_user()
        self.has_projects = True
        self.studies: dict[str, Json] = {}
        self.submissions: dict[str, Json] = {}
        self.groups: dict[str, Json] = {}
        self.unknown_people: set[str] = set()  # whom no group will take
        self.page_size = 100  # the most in any list
        self.approves_at_once = True  # or else on `finish_approvals`
        self.payments: Counter[str] = Counter()  # how often each submission was sent for approval
        self.calls: list[Call] = []
        self.violations: list[str] = []
        self._faults: dict[str, Fault] = {}
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self))

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._server.shutdown()
        self._server.server_close()
        if self.violations:
            raise AssertionError("\n".join(self.violations))

    @property
    def environment(self) -> dict[str, str]:
        return {"FACEMATCH_PROLIFIC_API": f"http://127.0.0.1:{self._server.server_port}/api/v1/"}

    # What researchers and participants do on Prolific's own site.

    def add_user(self, workspace: str = "lab") -> str:
        """Return the token of a new researcher, who sees all that is in that workspace."""
        self.users[token := secrets.token_urlsafe(32)] = workspace
        return token

    def publish(self, study_id: str = "") -> str:
        """Publish a draft, by default the newest, and return its id."""
        study_id = study_id or list(self.studies)[-1]
        self.studies[study_id]["status"] = "ACTIVE"
        return study_id

    def duplicate(self, study_id: str, **changes: object) -> str:
        key = _new_id()
        self.studies[key] = {**self.studies[study_id], "id": key, "internal_name": "Copy", **changes}
        return key

    def start(self, study_id: str, person: str = "") -> Visit:
        key, person = _new_id(), person or _new_id()
        self.submissions[key] = {"study": study_id, "person": person, "status": "ACTIVE", "code": None}
        link = self.studies[study_id]["external_study_url"]
        for name, value in {"PROLIFIC_PID": person, "STUDY_ID": study_id, "SESSION_ID": key}.items():
            link = link.replace(f"{{{{%{name}%}}}}", value)
        return Visit(key, person, link)

    def submit(self, visit: Visit, code: str | None, status: str = "AWAITING REVIEW") -> None:
        self.submissions[visit.submission].update(code=code, status=status)

    def status(self, visit: Visit) -> str:
        return str(self.submissions[visit.submission]["status"])

    def allowlist(self, study_id: str) -> set[str]:
        [allowed] = self.studies[study_id]["filters"]
        return set(self.groups[allowed["selected_values"][0]]["members"])

    def finish_approvals(self) -> None:
        for key in self.payments:
            if self.submissions[key]["status"] == "AWAITING REVIEW":
                self.submissions[key]["status"] = "APPROVED"

    # Faults.

    def fail(
        self, route: str, how: int | str, times: float = float("inf"), takes_effect: bool = False
    ) -> None:
        """Make a route, or with "*" every route, fail. If it `takes_effect`, only the reply is lost."""
        self._faults[route] = Fault(how, times, takes_effect)

    def recover(self) -> None:
        self._faults.clear()

    def count(self, route: str) -> int:
        return sum(call.route == route for call in self.calls)

    # The API.

    def answer(self, method: str, target: str, authorization: str, body: Any) -> tuple[int, bytes] | None:
        """Return a request's status and content, or None to close the connection without a reply."""
        address = urlsplit(target)
        parts = address.path.removeprefix("/api/v1/").removesuffix("/").split("/")
        path_id = ""
        if len(parts) > 1 and parts[1] not in ("me", "bulk-approve"):
            path_id, parts[1] = unquote(parts[1]), "{id}"
        user = self.users.get(authorization.removeprefix("Token "))
        call = Call(f"{method} {'/'.join(parts)}", path_id, dict(parse_qsl(address.query)), body, user)
        with self._lock:
            self.calls.append(call)
            fault = self._faults.get(call.route) or self._faults.get("*")
            if fault and fault.times > 0:
                fault.times -= 1
            else:
                fault = None
            status, reply = self._route(call) if not fault or fault.takes_effect else (0, None)
        if fault and isinstance(fault.how, int):
            status, reply = fault.how, _error(call, fault.how, "A made-up failure.")
        self._validate(call, status, reply)
        if fault and fault.how == "hang":
            self._stopping.wait(60)
        if fault and isinstance(fault.how, str):
            return (200, b"<html>Back soon</html>") if fault.how == "garbage" else None
        return status, json.dumps(reply).encode()

    def _validate(self, call: Call, status: int, reply: object) -> None:
        if DESCRIPTION.exists():
            errors = request_errors(call) + (reply_errors(call.route, status, reply) if status else [])
            # A test makes up a status with this prefix, to see what a new one of Prolific's would do.
            self.violations += [f"{call.route}: {error}" for error in errors if "'NEW " not in error]

    def _route(self, call: Call) -> tuple[int, object]:
        routes: dict[str, Callable[[Call], object]] = {
            "GET users/me": self._user,
            "GET workspaces": lambda call: self._page(call, [{"id": call.user, "title": "The lab"}]),
            "GET workspaces/{id}/projects": self._projects,
            "POST study-cost-calculator": self._cost,
            "GET studies": self._list_studies,
            "POST studies": self._create_study,
            "GET studies/{id}": lambda call: self._study(call, call.path_id),
            "PATCH studies/{id}": self._update_study,
            "GET submissions": self._list_submissions,
            "GET submissions/{id}": self._submission,
            "POST submissions/bulk-approve": self._approve,
            "GET participant-groups": self._list_groups,
            "POST participant-groups": self._create_group,
            **{
                f"{verb} participant-groups/{{id}}/participants": self._members
                for verb in ("GET", "POST", "DELETE")
            },
        }
        try:
            if call.route not in routes:
                self.violations.append(f"{call.route} is not a call that facematch may make")
                raise _RefusalError(404)
            if call.user is None:
                raise _RefusalError(401, "Authentication credentials were not provided.")
            is_new = call.route in ("POST studies", "POST participant-groups")
            return 201 if is_new else 200, routes[call.route](call)
        except _RefusalError as refusal:
            return refusal.status, _error(call, refusal.status, refusal.detail)

    def _page(self, call: Call, rows: list[Json]) -> Json:
        if call.route == "GET submissions":
            size, page = (
                min(self.page_size, int(call.query.get("page_size", 20))),
                int(call.query.get("page", 1)),
            )
            at, onwards = (page - 1) * size, {"page": page + 1}
        else:
            size, at = self.page_size, int(call.query.get("offset", 0))
            onwards = {"limit": size, "offset": at + size}
        if at and at >= len(rows):
            raise _RefusalError(404, "Invalid page.")
        link = (
            f"{self.environment['FACEMATCH_PROLIFIC_API']}elsewhere/?{urlencode({**call.query, **onwards})}"
        )
        return {
            "results": rows[at : at + size],
            "_links": {"next": {"href": link if at + size < len(rows) else None}},
        }

    def _user(self, call: Call) -> Json:
        currency = {"currency_code": self.currency} if self.currency else {}
        return {"id": "researcher", "email": f"{call.user}@example.org", **currency}

    def _projects(self, call: Call) -> Json:
        projects = [{"id": f"{call.user}-faces", "title": "Faces", "type": "PRIVATE"}]
        return self._page(call, projects * self.has_projects)

    def _cost(self, call: Call) -> Json:
        return {"total_cost": round(call.body["reward"] * call.body["total_available_places"] * FEES)}

    def _study(self, call: Call, key: str) -> Json:
        if key not in self.studies or self.studies[key]["project"] != f"{call.user}-faces":
            raise _RefusalError(404)
        return self.studies[key]

    def _list_studies(self, call: Call) -> Json:
        theirs = [study for study in self.studies.values() if study["project"] == f"{call.user}-faces"]
        return self._page(
            call, [{key: each[key] for key in ("id", "name", "internal_name")} for each in theirs]
        )

    def _create_study(self, call: Call) -> Json:
        codes = [entry["code"] for entry in call.body["completion_codes"]]
        if len(set(codes)) < len(codes):
            raise _RefusalError(400, {"completion_codes": ["Each code must be unique."]})
        if call.body["project"] != f"{call.user}-faces":
            raise _RefusalError(400, {"project": ["No such project."]})
        key = _new_id()
        self.studies[key] = {**call.body, "id": key, "status": "UNPUBLISHED"}
        return self.studies[key]

    def _update_study(self, call: Call) -> Json:
        if (study := self._study(call, call.path_id))["status"] != "UNPUBLISHED":
            raise _RefusalError(400, "A published study cannot be changed.")
        study.update(call.body)
        return study

    def _list_submissions(self, call: Call) -> Json:
        study = self._study(call, call.query["study"])
        constant = {"started_at": "2027-01-01T00:00:00Z", "has_siblings": False}
        rows = [
            {
                "id": key,
                "participant_id": row["person"],
                "status": row["status"],
                "study_code": row["code"],
                **constant,
            }
            for key, row in self.submissions.items()
            if row["study"] == study["id"]
        ]
        return self._page(call, rows)

    def _submission(self, call: Call) -> Json:
        if not (row := self.submissions.get(call.path_id)):
            raise _RefusalError(404)
        return {
            "id": call.path_id,
            "study_id": self._study(call, row["study"])["id"],
            "parent_study_id": self.studies[row["study"]].get("parent"),
            "participant": row["person"],
            "status": row["status"],
            "entered_code": row["code"],
            "started_at": "2027-01-01T00:00:00Z",
        }

    def _approve(self, call: Call) -> str:
        for key in call.body["submission_ids"]:
            self._study(call, self.submissions[key]["study"])
        self.payments.update(call.body["submission_ids"])
        if self.approves_at_once:
            self.finish_approvals()
        return "The request to bulk approve has been made successfully."

    def _list_groups(self, call: Call) -> Json:
        theirs = [(key, group) for key, group in self.groups.items() if group["workspace_id"] == call.user]
        return self._page(call, [{"id": key, "name": group["name"]} for key, group in theirs])

    def _create_group(self, call: Call) -> Json:
        self.groups[key := _new_id()] = {**call.body, "members": set()}
        return {"id": key, "name": call.body["name"]}

    def _members(self, call: Call) -> Json:
        if not (group := self.groups.get(call.path_id)) or group["workspace_id"] != call.user:
            raise _RefusalError(404)
        people = set(call.body["participant_ids"] if call.body else ())
        if unknown := people & self.unknown_people:
            raise _RefusalError(400, {"participant_ids": sorted(unknown)})
        group["members"] = (
            group["members"] - people if call.route.startswith("DELETE") else group["members"] | people
        )
        return self._page(call, [{"participant_id": person} for person in sorted(group["members"])])


def _error(call: Call, status: int, detail: object) -> Json:
    error = {"status": status, "error_code": 140000 + status, "title": "An error", "detail": detail}
    is_bare = call.route.split()[1] in (
        "studies",
        "submissions",
        "submissions/bulk-approve",
        "study-cost-calculator",
    )
    return error if is_bare else {"error": error}


def _handler(stand_in: StandIn) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def respond(self) -> None:
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            authorization = self.headers.get("Authorization", "")
            if reply := stand_in.answer(self.command, self.path, authorization, json.loads(sent or "null")):
                with suppress(ConnectionError):
                    self.send_response(reply[0])
                    self.send_header("Content-Type", "application/json")
                    self.send_header("Content-Length", str(len(reply[1])))
                    self.end_headers()
                    self.wfile.write(reply[1])

        do_GET = do_POST = do_PATCH = do_DELETE = respond  # noqa: N815

        def log_message(self, format: str, *args: Any) -> None:
            pass

    return Handler
