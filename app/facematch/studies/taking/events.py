"""What a browser reports besides answers."""

from operator import itemgetter
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter
from sqlalchemy import Connection, bindparam, func, insert, select, update

from facematch.store.database import Database
from facematch.store.schema import events, sittings
from facematch.studies.taking.recording import Milliseconds, Payload, Position, RefusedError
from facematch.studies.taking.sitting import Sitting, load_sitting

MOST_EVENTS = {"look": 10_000, "revision": 10_000, "set_aside": 2000, "error": 100}  # for one sitting
Note = Annotated[str, Field(max_length=12_000, pattern=r"^[^\x00]*$")]


class Look(Payload):
    """How much of a timed display has been seen, for a browser that cannot keep that itself."""

    kind: Literal["look"]
    position: Position
    starts: int = Field(ge=0, le=1000)
    finished: bool
    exposure_ms: Milliseconds = None
    frame_ms: Milliseconds = None
    face_height_px: int | None = Field(None, ge=0, le=100_000)
    face_height_mm: float | None = Field(None, ge=0, le=100_000)


class SetAside(Payload):
    """An answer that was refused, kept so that it is not lost."""

    kind: Literal["set_aside"]
    position: Position
    reason: Note
    answer: Note


class Revision(Payload):
    """A rating given, or changed, before the test was submitted."""

    kind: Literal["revision"]
    position: Position
    rating: int = Field(ge=-100, le=100)
    made_at_ms: int = Field(ge=0, le=10**14)  # by the browser's clock


class BrowserError(Payload):
    kind: Literal["error"]
    position: Position | None = None
    message: Note


Event = Look | Revision | SetAside | BrowserError
event_parser: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="kind")])

_ALIKE = (events.c.sitting_id == bindparam("sitting")) & (events.c.kind == bindparam("kind"))
_COUNT = select(func.count()).where(_ALIKE)
_LATEST_AT = (
    select(events.c.detail)
    .where(_ALIKE, events.c.position.is_not_distinct_from(bindparam("position")))
    .order_by(events.c.id.desc())
    .limit(1)
)
_UNANSWERED = (
    select(*events.c["position", "detail"])
    .where(_ALIKE, events.c.position >= bindparam("first"))
    .order_by(events.c.id)
)


def report(database: Database, token: str, event: Event, now: float) -> None:
    detail = event.model_dump(exclude={"kind", "position"})

    def store(connection: Connection) -> None:
        sitting = load_sitting(database, connection, token)
        alike = {"sitting": sitting.id, "kind": event.kind}
        if connection.scalar(_LATEST_AT, {**alike, "position": event.position}) == detail:
            return
        if connection.execute(_COUNT, alike).scalar_one() >= MOST_EVENTS[event.kind]:
            raise RefusedError("invalid", "this sitting has sent too many reports")
        row = {"sitting_id": sitting.id, "kind": event.kind, "position": event.position, "saved_at": now}
        connection.execute(insert(events), {**row, "detail": detail})
        if event.kind == "revision":
            connection.execute(update(sittings).where(sittings.c.id == sitting.id).values(seen_at=now))

    database.write_together(store)


def known_looks(connection: Connection, sitting: Sitting) -> list[dict[str, Any]]:
    """The furthest look at each trial that has no answer yet. Reports may arrive in any order."""
    looks = sorted(_unanswered(connection, sitting, "look"), key=itemgetter("finished", "starts"))
    return list({look["position"]: look for look in looks}.values())


def open_revisions(connection: Connection, sitting: Sitting) -> list[dict[str, Any]]:
    """The ratings of a test that is not yet submitted, oldest first."""
    return _unanswered(connection, sitting, "revision")


def _unanswered(connection: Connection, sitting: Sitting, kind: str) -> list[dict[str, Any]]:
    rows = connection.execute(_UNANSWERED, {"sitting": sitting.id, "kind": kind, "first": sitting.answered})
    return [{"position": position, **detail} for position, detail in rows]
