"""The columns that open and close every exported table."""

from facematch.studies.review.results import Result, Results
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


def provenance(results: Results) -> tuple[Value, ...]:
    return results.source, results.is_demo


def caveats(results: Results) -> list[str]:
    return [
        *(["DEMONSTRATION materials: these are not scores on the validated tests."] * results.is_demo),
        *(["SIMULATED data: no person gave these answers."] * (results.source == "simulated")),
    ]
