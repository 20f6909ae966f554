"""The columns that open and close every exported table."""

from facematch.rules.exclusions import SittingRow
from facematch.studies.review.statuses import Results
from facematch.tasks.contract import Value


def who(row: SittingRow) -> tuple[Value, ...]:
    return row.participant, row.wave


def provenance(results: Results) -> tuple[Value, ...]:
    return results.source, results.is_demo


def caveats(results: Results) -> list[str]:
    return [
        *(["DEMONSTRATION materials: these are not scores on the validated tests."] * results.is_demo),
        *(["SIMULATED data: no person gave these answers."] * (results.source == "simulated")),
    ]
