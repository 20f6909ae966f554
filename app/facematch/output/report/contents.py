"""A study's report: its sections, in order."""

import time
from collections.abc import Callable

from facematch.output.common_columns import caveats
from facematch.output.report.data import ReportData
from facematch.output.report.document import Document, Section
from facematch.output.report.sections import (
    classifications,
    consistency,
    correlations,
    demographics,
    descriptives,
    difficulty,
    experts,
    flow,
    groups,
    individuals,
    items,
    methods,
    quality,
    ratings,
    retest,
    thresholds,
)
from facematch.output.sheets import iso_time
from facematch.phrases import counted
from facematch.store.database import Database
from facematch.studies.access.audit import log_now
from facematch.studies.loading import load_study
from facematch.studies.review.results import load_results
from facematch.studies.study import Source

# Each returns a Section with no blocks where the study's design does not support it.
SECTIONS: list[Callable[[ReportData], Section]] = [
    # Who took part
    flow.section,
    demographics.section,
    descriptives.section,
    # Trial by trial
    difficulty.section,
    ratings.section,
    thresholds.section,
    consistency.section,
    # Between people
    correlations.section,
    retest.section,
    groups.section,
    individuals.section,
    classifications.section,
    experts.section,
    # Items and quality
    items.section,
    quality.section,
    methods.section,
]


def study_report(database: Database, name: str, source: Source) -> Document:
    """It holds people's scores, so it is logged as an export."""
    now = time.time()
    with database.read() as connection:
        study = load_study(database, connection, name)
        results = load_results(database, connection, study, source, now)
        data = ReportData(connection, results)
        sections = [write(data) for write in SECTIONS]
    log_now(database, "study", name, f"exported {source} data: report.html")
    subtitle = (
        f"Version {study.version.number} of the study: {counted(len(results.rows), f'{source} sitting')} "
        f"at {iso_time(now)[:16].replace('T', ' ')} UTC."
    )
    warnings = list(reversed(caveats(results)))
    if source == "preview":
        warnings.insert(0, "PREVIEW data: these are the experimenters' own try-outs.")
    return Document(f"Report on {name}", subtitle, warnings, sections)
