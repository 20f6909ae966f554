"""Reading a participant's link, and deciding whether they may come in. Nothing here writes."""

import hmac
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from facematch.store.database import AnyRow, Database
from facematch.store.schema import participants, sittings
from facematch.studies.recruiters import normal_id
from facematch.studies.study import Source, Study
from facematch.tasks.rules.exclusions import CONTROL

LONGEST_ID = 128

# Built once: making a statement costs more than running it.
_IN_STUDY = (participants.c.study_id == bindparam("study")) & (participants.c.source == bindparam("source"))
_ENTERED = select(func.count()).select_from(participants).where(_IN_STUDY)
_SITTINGS = select(sittings).join(participants).where(_IN_STUDY)
_BY_ID = _SITTINGS.where(participants.c.recruiter_id == bindparam("person"))
_BY_CODE = _SITTINGS.where(participants.c.code == bindparam("person"))


class TurnedAwayError(Exception):
    """`reason` is the text key of what the participant is told, and `when` a time that it names."""

    def __init__(self, reason: str, when: float | None = None) -> None:
        super().__init__(reason)
        self.reason, self.when = reason, when


class IdNeededError(Exception):
    def __init__(self, param: str, prompt: str, complaint: str = "") -> None:
        super().__init__(prompt)
        self.param, self.prompt, self.complaint = param, prompt, complaint


@dataclass(frozen=True)
class Arrival:
    study: Study
    source: Source = "live"
    wave: int = 1
    group: str = CONTROL
    params: dict[str, str] = field(default_factory=dict)  # the recruiter's
    code: str = ""  # the participant's, which links waves where no recruiter's id does
    only: int | None = None  # in a preview, the place in the wave's list of the one test to run

    @property
    def recruiter_id(self) -> str | None:
        return normal_id(self.params.get(self.study.recruiter.id_param, "")) or None


class Place(NamedTuple):
    token: str = ""  # of the sitting that the link reopens
    participant_id: int | None = None  # of someone back for a later wave


def same_secret(given: str, known: str) -> bool:
    return bool(known) and hmac.compare_digest(given.encode(), known.encode())


def _usable(value: str) -> bool:
    return len(value) <= LONGEST_ID and value.isprintable()


def read_link(study: Study, query: Mapping[str, str]) -> Arrival:
    wave = query.get("wave", "1")
    groups = [
        g for g in study.file.group_names if same_secret(query.get("group", ""), study.key(f"group/{g}"))
    ]
    if (
        wave not in map(str, study.file.wave_numbers)
        or ("group" in query and not groups)
        or ("preview" in query and not same_secret(query["preview"], study.preview_key))
    ):
        raise TurnedAwayError("bad_link")
    params = {name: value for name, value in study.recruiter.read(query).items() if _usable(value)}
    code = query.get("code", "").strip().upper()
    source: Source = "preview" if "preview" in query else "live"
    group = groups[0] if groups else CONTROL
    only = _only_test(study, int(wave), query) if source == "preview" else None
    return Arrival(study, source, int(wave), group, params, code * _usable(code), only)


def _only_test(study: Study, wave: int, query: Mapping[str, str]) -> int | None:
    if "only" not in query:
        return None
    if query["only"] not in map(str, range(1, len(study.design(wave)) + 1)):
        raise TurnedAwayError("bad_link")
    return int(query["only"])


def require_id(arrival: Arrival, query: Mapping[str, str]) -> None:
    """Without this, everyone whose link came unfilled would share one sitting."""
    settings, param = arrival.study.file.recruiter, arrival.study.recruiter.id_param
    if not param or arrival.recruiter_id:
        return
    # Special groups are usually invited by email, not through the recruiter.
    invited = settings.kind != "lab" and (arrival.group != CONTROL or (arrival.code and arrival.wave > 1))
    if param.lower() not in map(str.lower, query) and (
        settings.allow_plain_link or invited or arrival.source == "preview"
    ):
        return
    prompt = "ask_lab_code" if settings.kind == "lab" else "ask_id"
    raise IdNeededError(param, prompt, "id_invalid" if "typed" in query else "")


def find_place(connection: Connection, arrival: Arrival, now: float) -> Place:
    """Raises unless this link reopens a sitting or may start one."""
    study = arrival.study
    theirs = {sitting.wave: sitting for sitting in _sittings_so_far(connection, arrival)}
    if sitting := theirs.get(arrival.wave):
        secret = study.recruiter.secret_param
        if not same_secret(arrival.params.get(secret, ""), sitting.recruiter_params.get(secret, "")):
            raise TurnedAwayError("already_started")
        return Place(sitting.token)
    # Ending recruitment must not shut out those who are due back.
    if arrival.source == "live" and not (
        study.is_open if arrival.wave == 1 else study.takes_wave(arrival.wave)
    ):
        raise TurnedAwayError("closed")
    if arrival.wave == 1:
        if arrival.source == "live":
            _check_quotas(connection, arrival, now)
        return Place()
    return _place_in_later_wave(arrival, theirs, now)


def _place_in_later_wave(arrival: Arrival, theirs: Mapping[int, AnyRow], now: float) -> Place:
    if arrival.source == "preview" and not theirs:
        return Place()
    if not theirs and not _linked_by_id(arrival):
        raise IdNeededError("code", "ask_return_code", "return_code_unknown" if arrival.code else "")
    previous = theirs.get(arrival.wave - 1)
    if previous is None or previous.outcome != "finished" or previous.withdrawn_at:
        raise TurnedAwayError("not_invited")
    opens, closes = arrival.study.window(arrival.wave, previous.ended_at)
    if arrival.source != "preview" and not opens <= now <= closes:
        raise TurnedAwayError("too_early", opens) if now < opens else TurnedAwayError("too_late", closes)
    return Place(participant_id=previous.participant_id)


def _linked_by_id(arrival: Arrival) -> bool:
    return bool(arrival.recruiter_id) and (arrival.wave == 1 or arrival.study.recruiter.id_links_waves)


def _sittings_so_far(connection: Connection, arrival: Arrival) -> Iterable[AnyRow]:
    if _linked_by_id(arrival):
        return connection.execute(_BY_ID, {**_of(arrival), "person": arrival.recruiter_id})
    return connection.execute(_BY_CODE, {**_of(arrival), "person": arrival.code}) if arrival.wave > 1 else []


def _of(arrival: Arrival) -> dict[str, object]:
    return {"study": arrival.study.id, "source": arrival.source}


def _check_quotas(connection: Connection, arrival: Arrival, now: float) -> None:
    file = arrival.study.file
    group_quota = file.groups[arrival.group].quota if arrival.group in file.groups else None
    quotas = [quota for quota in (file.quota, group_quota) if quota]
    # Counting who ever entered is ten times as quick, and during a launch it settles the matter.
    if not quotas or connection.execute(_ENTERED, _of(arrival)).scalar_one() < min(quotas):
        return
    under_way = sittings.c.outcome.is_(None) & (sittings.c.seen_at >= file.rules.idle_before(now))
    holding = (under_way | (sittings.c.outcome == "finished")) & sittings.c.withdrawn_at.is_(None)
    query = (
        select(participants.c.group_name, func.count())
        .join_from(participants, sittings)
        .where(arrival.study.has(arrival.source), sittings.c.wave == 1, holding)
        .group_by(participants.c.group_name)
    )
    taken = {row[0]: row[1] for row in connection.execute(query)}
    for quota, count in ((file.quota, sum(taken.values())), (group_quota, taken.get(arrival.group, 0))):
        if quota and count >= quota:
            raise TurnedAwayError("full")


def welcome(database: Database, arrival: Arrival, now: float) -> str:
    """The token of the sitting that this link reopens; empty if a new one may start."""
    with database.read() as connection:
        return find_place(connection, arrival, now).token
