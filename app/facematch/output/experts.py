"""The expert analysis of ratings from elsewhere, as a folder's files."""

import re
from collections.abc import Iterator, Sequence

from facematch.output.files import File
from facematch.output.report.document import Document, Section, Table, table_csv
from facematch.output.report.expert_analysis import analyse
from facematch.output.report.page import render
from facematch.stats.judges import Panel


def expert_files(panel: Panel, source: str, notes: Sequence[str], seed: int) -> Iterator[File]:
    blocks = [*notes, *analyse(panel, seed)]
    for block in blocks:
        if not isinstance(block, str):
            stem = re.sub(r"\W+", "_", block.title.lower())
            suffix, text = ("csv", table_csv(block)) if isinstance(block, Table) else ("svg", block.svg)
            yield File(f"{stem}.{suffix}", [text.encode()])
    section = Section("Judges, algorithms and teams", blocks)
    document = Document(f"Report on {source}", "The analyses of Towler et al. (2023).", [], [section])
    yield File("report.html", [render(document).encode()])
