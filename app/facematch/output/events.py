"""events.csv: revisions, answers that were set aside, and errors in browsers."""

from collections.abc import Iterator

from sqlalchemy import select

from facematch.output.sheets import Sheet
from facematch.store.schema import events, participants, sittings, trials
from facematch.studies.columns import PROVENANCE, WHO
from facematch.studies.review.statuses import Results
from facematch.tasks.contract import Column, Value

COLUMNS = [
    Column(
        "event",
        "text",
        "",
        "revision for a rating not yet submitted, set_aside for a refused answer, or error.",
    ),
    Column("sitting_position", "integer", "", "The trial's place in the whole sitting, from 1."),
    Column("trial", "text", "", "The trial's item, after its condition or key where it has one."),
    Column("message", "text", "", "Why the answer was refused, or the browser's error."),
    Column("answer", "text", "", "The rating, or the refused answer as it was sent, in JSON."),
    Column("saved_at", "time", "UTC", "When the server stored the report."),
]


def events_sheet(results: Results) -> Sheet:
    closing = (results.source, results.is_demo)
    query = (
        select(
            participants.c.code,
            sittings.c.wave,
            *events.c["kind", "position", "detail", "saved_at"],
            trials.c.item,
        )
        .select_from(events.join(sittings).join(participants))
        .outerjoin(trials, (trials.c.sitting_id == sittings.c.id) & (trials.c.position == events.c.position))
        .where(results.study.has(results.source), events.c.kind != "look")
        .order_by(events.c.id)
        .execution_options(yield_per=1000)
    )

    def rows() -> Iterator[tuple[Value, ...]]:
        for row in results.connection.execute(query):
            code, wave, kind, position, detail, saved_at, item = tuple(row)
            place = None if position is None else position + 1
            message = detail.get("reason") or detail.get("message")
            yield (
                code,
                wave,
                kind,
                place,
                item,
                message,
                detail.get("answer") or str(detail.get("rating", "")),
                saved_at,
                *closing,
            )

    return Sheet("events", [*WHO, *COLUMNS, *PROVENANCE], rows())
