"""A study's report: its sections, in order."""

import time
from collections.abc import Callable

from facematch.output.common_columns import caveats
from facematch.output.report.data import ReportData
from facematch.output.report.document import Document, Section, counted
from facematch.output.report.sections import (
    difficulty,
    experts,
    flow,
    items,
    methods,
    quality,
    ratings,
    thresholds,
)
from facematch.output.report.sections.classifications import classifications
from facematch.output.report.sections.correlations import correlations
from facematch.output.report.sections.demographics import demographics
from facematch.output.report.sections.descriptives import descriptives
from facematch.output.report.sections.groups import group_tests
from facematch.output.report.sections.individuals import individuals
from facematch.output.report.sections.retest import retest
from facematch.output.sheets import iso_time
from facematch.store.database import Database
from facematch.studies.access.audit import log_now
from facematch.studies.review.results import load_results
from facematch.studies.study import Source, load_study

# Each returns a Section with no blocks where the study's design does not support it.
SECTIONS: list[Callable[[ReportData], Section]] = [
    # Who took part
    flow.section,
    demographics,
    descriptives,
    # Trial by trial
    difficulty.section,
    ratings.section,
    thresholds.section,
    items.consistency_section,
    # Between people
    correlations,
    retest,
    group_tests,
    individuals,
    classifications,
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
    previews = ["PREVIEW data: these are the experimenters' own try-outs."] * (source == "preview")
    return Document(f"Report on {name}", subtitle, [*previews, *reversed(caveats(results))], sections)
