"""The columns that open and close every exported table."""

from facematch.studies.review.results import Cohort, Result
from facematch.tasks.contract import Column, Value

WHO = [
    Column("participant", "text", "", "A random code, the same in every wave and file."),
    Column("wave", "integer", "", "The session, from 1."),
]
PROVENANCE = [
    Column("source", "text", "", "live, preview or simulated."),
    Column(
        "demo", "boolean", "", "True where the study uses demonstration materials: not the validated test."
    ),
]


def who(result: Result) -> tuple[Value, ...]:
    return result.sitting.code, result.sitting.wave


def provenance(cohort: Cohort) -> tuple[Value, ...]:
    return cohort.source, cohort.is_demo


def caveats(cohort: Cohort) -> list[str]:
    return [
        *(["DEMONSTRATION materials: these are not scores on the validated tests."] * cohort.is_demo),
        *(["SIMULATED data: no person gave these answers."] * (cohort.source == "simulated")),
    ]
