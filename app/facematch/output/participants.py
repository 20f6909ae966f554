"""participants.csv, a row for each sitting, and the recruiter's ids that are kept apart from it."""

from collections.abc import Iterable, Iterator

from facematch.output.common_columns import PROVENANCE, WHO, provenance, who
from facematch.output.sheets import Sheet
from facematch.store.database import AnyRow
from facematch.studies.review.results import Cohort, Result, ResultReader
from facematch.studies.review.standings import CLOCK_STEP_S
from facematch.tasks.contract import Column, Value

_STANDING = [
    Column("group", "text", "", "The participant's group."),
    Column(
        "status", "text", "", "included, excluded, or pending while under way or a needed score is missing."
    ),
    Column(
        "reasons",
        "text",
        "",
        "Every rule that applies, separated by semicolons; then manual, if excluded by hand.",
    ),
    Column("override_note", "text", "", "Why an experimenter set the status by hand; blank if none did."),
    Column(
        "flags",
        "text",
        "",
        "Signs to review, separated by semicolons: automated, fast, one_answer, regular. None excludes.",
    ),
    Column("completed", "boolean", "", "Every trial of every test has a stored answer."),
    Column(
        "attention_errors", "integer", "trials", "Attention checks answered wrongly so far, over all tests."
    ),
]
_SITTING = [
    Column("test_order", "text", "", "The tests in the order given, separated by semicolons."),
    Column("trials_answered", "integer", "trials", "Stored answers, over all tests."),
    Column("started_at", "time", "UTC", "When consent was given."),
    Column("ended_at", "time", "UTC", "When the last answer was stored."),
    Column(
        "duration_s",
        "number",
        "s",
        "From consent to the last answer, breaks included; blank if the server's clock went back meanwhile.",
    ),
    Column("consent_version", "integer", "", "The version of the study whose consent text was agreed to."),
    Column(
        "page_loads", "integer", "", "Times the test page was opened; more than 1 is a reload or a return."
    ),
]
_DEVICE = [
    Column("device", "text", "", "computer, tablet or phone, at consent."),
    Column("browser", "text", "", "The browser and its main version, at consent."),
    Column("screen_width_px", "integer", "CSS px", "The screen's width."),
    Column("screen_height_px", "integer", "CSS px", "The screen's height."),
    Column("pixel_ratio", "number", "", "Device pixels to a CSS pixel."),
    Column("automated", "boolean", "", "The browser said that a program was driving it."),
]


def participants_sheet(cohort: Cohort, results: Iterable[Result]) -> Sheet:
    scores = cohort.score_columns
    closing = provenance(cohort)

    def rows() -> Iterator[list[Value]]:
        for result in results:
            sitting = result.sitting
            yield [
                *who(result),
                sitting.group_name,
                result.verdict.status,
                ";".join(result.verdict.reasons),
                result.override_note,
                result.flags,
                sitting.outcome == "finished",
                sitting.attention_errors,
                *(result.scores.get(column.name) for column in scores),
                ";".join(setup.test.name for setup in result.tests),
                sitting.answered,
                sitting.started_at,
                sitting.ended_at,
                _duration_s(sitting),
                sitting.consent_version,
                sitting.tab,
                *(sitting.device.get(column.name) for column in _DEVICE),
                *closing,
            ]

    return Sheet("participants", [*WHO, *_STANDING, *scores, *_SITTING, *_DEVICE, *PROVENANCE], rows())


def _duration_s(sitting: AnyRow) -> float | None:
    if sitting.ended_at is None or sitting.clock_set_back_s >= CLOCK_STEP_S:
        return None
    seconds: float = sitting.ended_at - sitting.started_at + sitting.clock_set_back_s
    return round(seconds, 1) if seconds >= 0 else None


def recruiter_ids_sheet(reader: ResultReader) -> Sheet:
    params, closing = reader.study.recruiter.params, provenance(reader)
    columns = [Column(name.lower(), "text", "", f"The link's {name} parameter.") for name in params]
    rows = (
        [*who(r), *(r.sitting.recruiter_params.get(name) for name in params), *closing] for r in reader.read()
    )
    return Sheet("recruiter_ids", [*WHO, *columns, *PROVENANCE], rows)


COLUMNS = [*_STANDING, *_SITTING, *_DEVICE]
RESERVED_NAMES = frozenset(column.name for column in (*WHO, *COLUMNS, *PROVENANCE))
