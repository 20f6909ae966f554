"""Recruiters: named query parameters in, and a code or an address out for each outcome."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple
from urllib.parse import parse_qs, quote, urlsplit

RecruiterKind = Literal["prolific", "sona", "connect", "open", "lab"]
Outcome = Literal["finished", "screened_out", "no_consent", "incompatible", "full"]

_CODE = re.compile(r"[\w-]{1,64}")


class Exit(NamedTuple):
    code: str = ""
    url: str = ""


@dataclass(frozen=True)
class Recruiter:
    title: str = ""
    id_param: str = ""
    other_params: tuple[str, ...] = ()
    link_query: str = ""
    # With the id, it reopens a sitting. An id alone never does: other researchers know it too.
    secret_param: str = ""
    id_links_waves: bool = False
    way_back: str = ""  # the text key of what to do there, for someone who leaves with no code

    @property
    def params(self) -> tuple[str, ...]:
        return (self.id_param, *self.other_params) if self.id_param else ()

    def read(self, query: Mapping[str, str]) -> dict[str, str]:
        """Return the recruiter's parameters that hold a real value, whatever the case of their names."""
        given = {name.lower(): value.strip() for name, value in query.items()}
        values = {name: given.get(name.lower(), "") for name in self.params}
        return {name: value for name, value in values.items() if not self._unfilled(value)}

    def _unfilled(self, value: str) -> bool:
        # Decoding the link can eat part of a placeholder, so any of its brackets counts.
        words = {"", "null", "undefined", "survey_code", *(name.lower() for name in self.params)}
        return value.lower() in words or any(mark in value for mark in "{}%[]<>")


RECRUITERS: dict[RecruiterKind, Recruiter] = {
    "prolific": Recruiter(
        "Prolific",
        "PROLIFIC_PID",
        ("STUDY_ID", "SESSION_ID"),
        "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}",
        secret_param="SESSION_ID",
        id_links_waves=True,
        way_back="return_submission",
    ),
    "sona": Recruiter("SONA", "id", link_query="id=%SURVEY_CODE%", way_back="return_sona"),
    "connect": Recruiter(
        "Connect",
        "participantId",
        ("assignmentId", "projectId"),
        id_links_waves=True,
        way_back="return_connect",
    ),
    "open": Recruiter(),
    "lab": Recruiter(id_param="id", id_links_waves=True),
}


def normal_id(recruiter_id: str) -> str:
    """Return an id in one spelling for each person.

    Some paste their Prolific address, ID@email.prolific.com.
    """
    return re.sub(r"@email\.prolific\.com?$", "", recruiter_id.strip().lower())


def exit_problem(kind: RecruiterKind, setting: str) -> str | None:
    address = urlsplit(setting)
    if not address.scheme:
        if kind == "sona":
            return "paste SONA's whole client-side completion address"
        return None if _CODE.fullmatch(setting) else "must be a code, or an address that starts with https://"
    if address.scheme not in ("http", "https") or not address.hostname or re.search(r"\s", setting):
        return "must be a code, or an address that starts with https:// and holds no spaces"
    grants_credit = kind == "sona" and "credit" in address.path.lower()
    if grants_credit and not re.search(r"(?i)survey_code=|\{id\}", setting):
        return "must end in survey_code=XXXX, or SONA cannot tell whom to credit"
    if f".{address.hostname}".endswith(".prolific.co"):
        return "prolific.co no longer works; use app.prolific.com, or just the code"
    return None


def resolve_exit(kind: RecruiterKind, setting: str, recruiter_id: str) -> Exit:
    if not urlsplit(setting).scheme:
        if kind == "prolific" and setting:
            return Exit(setting, f"https://app.prolific.com/submissions/complete?cc={setting}")
        return Exit(setting)
    if kind == "sona":
        setting = re.sub(r"(?i)(?<=[?&]survey_code=)[^&#]*", "{id}", setting)
    code = parse_qs(urlsplit(setting).query).get("cc", [""])[0]
    return Exit(code, setting.replace("{id}", quote(recruiter_id, safe="")))
