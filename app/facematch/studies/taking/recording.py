"""Storing answers: in order, once each, and committed before anyone is told so."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, bindparam, insert, select, update

from facematch.store.database import AnyRow, Database
from facematch.store.schema import parts, responses, sittings, trials
from facematch.studies.library import load_setup
from facematch.studies.taking.progress import advance, plan_ahead

LAST_POSITION = 1_000_000
LONGEST_RESPONSE = 5000  # characters
Position = Annotated[int, Field(ge=0, le=LAST_POSITION)]
Milliseconds = Annotated[float | None, Field(ge=0, le=1e10)]


class RefusedError(Exception):
    """A request that changed nothing. `position` is the trial that the server expects next."""

    def __init__(
        self, kind: Literal["unknown", "invalid", "gap", "answered"], detail: str, position: int | None = None
    ) -> None:
        super().__init__(detail)
        self.kind, self.position = kind, position


class Payload(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Answer(Payload):
    position: Position
    tab: int = Field(ge=0, le=1_000_000)
    response: str = Field(max_length=LONGEST_RESPONSE, pattern=r"^[^\x00]*$")
    rating: int | None = Field(None, ge=-1000, le=1000)
    rt_ms: Milliseconds = None
    exposure_ms: Milliseconds = None
    frame_ms: Milliseconds = None
    face_height_px: int | None = Field(None, ge=0, le=100_000)
    face_height_mm: float | None = Field(None, ge=0, le=100_000)
    interruptions: int = Field(0, ge=0, le=1000)


# Built once: making a statement costs more than running it.
SITTING_WITH_TRIALS = (
    select(
        *sittings.c["id", "tab", "planned", "answered", "attention_errors"], trials.c.item, parts.c.setup_hash
    )
    .outerjoin(
        trials,
        (trials.c.sitting_id == sittings.c.id)
        & trials.c.position.between(bindparam("first"), bindparam("last")),
    )
    .outerjoin(parts, (parts.c.sitting_id == sittings.c.id) & (parts.c.number == trials.c.part))
    .where(sittings.c.token == bindparam("token"))
    .order_by(trials.c.position)
)
_LOCKING = SITTING_WITH_TRIALS.with_for_update(of=sittings, key_share=True)
_INSERT_RESPONSE = insert(responses)
_UPDATE_SITTING = update(sittings).where(sittings.c.id == bindparam("sitting"))


def record(database: Database, token: str, answers: Sequence[Answer], now: float) -> int:
    """Store consecutive answers, all or none. Returns the number of the sitting's newest tab."""
    return database.write_together(lambda connection: _store(database, connection, token, answers, now))


def _store(
    database: Database, connection: Connection, token: str, answers: Sequence[Answer], now: float
) -> int:
    first, last = answers[0].position, answers[-1].position
    rows = connection.execute(_LOCKING, {"token": token, "first": first, "last": last}).all()
    if not rows:
        raise RefusedError("unknown", "there is no such sitting")
    sitting_id, newest_tab, planned, answered, errors = rows[0][:5]
    if first < answered:
        _check_repeats(connection, sitting_id, answers, answered)
        return int(newest_tab)
    if first > answered:
        raise RefusedError("gap", f"trial {answered} has no answer yet", answered)
    if last >= planned:
        raise RefusedError("invalid", "the sitting has no such trial", answered)
    for answer, row in zip(answers, rows, strict=True):
        errors = _check(database, connection, answer, row, errors)
    connection.execute(
        _INSERT_RESPONSE,
        [{**vars(answer), "sitting_id": sitting_id, "saved_at": now} for answer in answers],
    )
    connection.execute(
        _UPDATE_SITTING,
        {"sitting": sitting_id, "answered": last + 1, "attention_errors": errors, "seen_at": now},
    )
    if last + 1 == planned:
        advance(database, connection, sitting_id, now)
    elif last + 2 == planned:
        setup = load_setup(database, connection, rows[-1].setup_hash)
        if setup.task.plans_ahead:
            plan_ahead(connection, setup, sitting_id)
    return int(newest_tab)


def _check(
    database: Database, connection: Connection, answer: Answer, trial: AnyRow, errors: int | None
) -> int | None:
    """Refuse an impossible answer; return the sitting's attention errors with this one counted."""
    task = load_setup(database, connection, trial.setup_hash).task
    item = task.items[trial.item]
    if problem := task.screen(item).problem(answer.response, answer.rating):
        raise RefusedError("invalid", problem, trial.answered)
    return (errors or 0) + (answer.response != item.key) if item.kind == "check" else errors


def _check_repeats(connection: Connection, sitting_id: int, answers: Sequence[Answer], answered: int) -> None:
    for answer in answers:
        key = (responses.c.sitting_id == sitting_id) & (responses.c.position == answer.position)
        stored = connection.execute(select(responses).where(key)).mappings().first()
        if stored is None or any(stored[name] != value for name, value in vars(answer).items()):
            raise RefusedError("answered", f"trial {answer.position} has another answer already", answered)
