"""A document as one HTML file that needs nothing else."""

import hashlib
import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from facematch.output.report.document import (
    BLANK,
    Cell,
    Document,
    Figure,
    Missing,
    PValue,
    Table,
    interval,
    number,
    p_value,
    plain,
    table_csv,
)
from facematch.paths import SHIPPED
from facematch.stats.estimates import Estimate

_FOLDER = SHIPPED / "templates" / "report"
_STYLE = (_FOLDER / "report.css").read_text("utf-8")
_STYLE_HASH = b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
# Its own style and its own embedded figures; no script, and nothing from any address.
POLICY = (
    f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; img-src data:; "
    "base-uri 'none'; form-action 'none'"
)


class FormattedCell(NamedTuple):
    text: str
    n: str = ""


def render(document: Document) -> str:
    labels = [warning.partition(":")[0] for warning in document.warnings]
    environment = Environment(
        loader=FileSystemLoader(_FOLDER), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return environment.get_template("report.html").render(
        document=document,
        sections=[section for section in document.sections if section.blocks],
        label="; ".join(labels),
        style=Markup(_STYLE),
        policy=POLICY,
        is_table=lambda block: isinstance(block, Table),
        shown_rows=_shown_rows,
        text_columns=_text_columns,
        reasons=_reasons,
        slug=lambda title: re.sub(r"\W+", "-", title.lower()).strip("-")[:60],
        csv_address=lambda table: _address("text/csv", "\ufeff" + table_csv(table, labels)),
        svg_address=lambda figure: _address("image/svg+xml", _labelled_svg(figure, labels)),
    )


def _address(kind: str, text: str) -> str:
    return f"data:{kind};base64,{b64encode(text.encode()).decode()}"


def _format_cell(value: Cell, digits: int) -> str:
    match value:
        case None:
            return ""
        case Missing():
            return BLANK
        case str():
            return value
        case Estimate():
            return interval(value, digits)
        case PValue():
            return p_value(value).removeprefix("p ").removeprefix("= ").replace(" ", "\N{NO-BREAK SPACE}")
    return number(value, digits)


def _shown_rows(table: Table) -> Iterator[list[FormattedCell]]:
    """Yield the rows as printed. An estimate shows its n, unless the row's column called n agrees."""
    for row in table.rows[: table.shown]:
        stated = dict(zip(table.columns, row, strict=True)).get("n")
        yield [
            FormattedCell(
                _format_cell(plain(value), table.digits),
                f"n = {value.n:,}" if isinstance(value, Estimate) and value.n != stated else "",
            )
            for value in row
        ]


def _text_columns(table: Table) -> list[bool]:
    return [
        all(isinstance(value, str | None) for value in column) for column in zip(*table.rows, strict=True)
    ]


def _reasons(table: Table) -> list[str]:
    cells = (value for row in table.rows[: table.shown] for value in row)
    return list(dict.fromkeys(value.reason for value in cells if isinstance(value, Missing)))


def _labelled_svg(figure: Figure, labels: Sequence[str]) -> str:
    """Return a figure stamped with the cautions, so that on a slide it still says that it is not real."""
    if not labels:
        return figure.svg
    stamp = (
        '<text x="99%" y="7" text-anchor="end" font-family="sans-serif" font-size="7" fill="#a31515">'
        f"{escape('; '.join(labels))}</text>"
    )
    return figure.svg.replace("</svg>", f"{stamp}</svg>")
