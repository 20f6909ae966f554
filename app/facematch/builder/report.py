"""The build's report: one HTML file that needs nothing beside it."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from io import BytesIO
from itertools import combinations
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from facematch.builder.audit import LIMIT, Audit
from facematch.builder.built import Built
from facematch.builder.forms.assembly import DrawnForm
from facematch.builder.forms.binning import quantiles
from facematch.builder.pair_scores import SAMPLE_SIZE, Floats, ScoredPhotos, sample_pairs
from facematch.builder.retouching import grey_photo
from facematch.paths import SHIPPED
from facematch.plugin.report import COLOURS, GREY, Figure, dots, drawing

_DOTS = 300
_THUMBNAIL = (120, 160)
_MARKERS = "os^vDP"


def write_report(
    path: Path,
    scored: ScoredPhotos,
    forms: Sequence[DrawnForm],
    sets: Sequence[Built],
    audits: Sequence[Audit],
    provenance: Mapping[str, object],
    summary: Sequence[str],
) -> None:
    """Write the report. Forms get a contact sheet for each bin, and any other set one of all its rows."""

    @cache
    def thumbnail(name: str) -> str:
        image, data = grey_photo(scored.pictures if forms else sets[0], name), BytesIO()
        image.thumbnail(_THUMBNAIL)
        image.save(data, "JPEG", quality=75)
        return "data:image/jpeg;base64," + b64encode(data.getvalue()).decode()

    samples = {
        answer: scored.pairs.scores[:, members] for answer, members in sample_pairs(scored.pairs).items()
    }
    loader = FileSystemLoader(SHIPPED / "templates" / "builder")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    page = environment.get_template("report.html").render(
        provenance,
        summary=summary,
        forms=forms,
        built=sets[0],
        limit=LIMIT,
        cue_figures=[cue_figure(audit) for audit in audits],
        score_figures=[*_distributions(scored, samples), *_agreements(scored.pairs.algorithms, samples)],
        thumbnail=thumbnail,
        sample=SAMPLE_SIZE,
    )
    path.write_text(page, "utf-8")


def cue_figure(audit: Audit) -> Figure:
    """Plot each cue's AUC by difficulty: those of the pictures in one panel, and the table's in another."""
    bands = np.array(audit.by_difficulty())
    steps = np.arange(1, len(bands) + 1)
    panels = sorted({cue.is_column for cue in audit.cues})
    with drawing(
        "Difficulty (1 is the easiest)", "AUC", len(panels), height=3.1 + 0.08 * len(audit.cues)
    ) as plot:
        for axes, of_table in zip(plot.panels, panels, strict=True):
            axes.axhspan(1 - LIMIT, LIMIT, color=GREY, alpha=0.1, linewidth=0)
            shown = [(at, *found) for at, found in enumerate(audit.aucs()) if found[0].is_column == of_table]
            lines = [
                axes.plot(steps, bands[:, at], marker=_MARKERS[turn % len(_MARKERS)], clip_on=False)[0]
                for turn, (at, _, _) in enumerate(shown)
            ]
            labels = [f"{cue.name[:16]} {area:.2f}" for _, cue, area in shown]
            axes.legend(lines, labels, loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=2, fontsize=7.5)
            axes.set(xticks=steps, ylim=(0, 1), title="Photo table" if of_table else "Pictures")
        return plot.finish("Cues by difficulty. Beside each name is its two-sided AUC over the whole set.")


def _distributions(scored: ScoredPhotos, samples: Mapping[str, Floats]) -> Iterator[Figure]:
    for first in range(0, len(scored.scorers), 3):
        row = scored.scorers[first : first + 3]
        with drawing("Score", "Density", len(row), height=2.3) as plot:
            for at, (axes, scorer) in enumerate(zip(plot.panels, row, strict=True), first):
                for answer, scores in samples.items():
                    axes.hist(scores[at], 30, density=True, histtype="stepfilled", alpha=0.6, label=answer)
                area = "" if scorer["auc"] is None else f": AUC {scorer['auc']:.3f}"
                axes.set(title=f"{scorer['name']}{area}", yticks=[])
            plot.axes.legend()
            figure = plot.finish("Scores of same and different pairs.")
        yield figure


def _agreements(names: Sequence[str], samples: Mapping[str, Floats]) -> Iterator[Figure]:
    ranks = {answer: [quantiles(row) for row in scores] for answer, scores in samples.items()}
    for (a, first), (b, second) in combinations(enumerate(names), 2):
        with drawing(f"Rank by {first}", f"Rank by {second}", len(ranks), height=2.6) as plot:
            for axes, colour, (answer, rows) in zip(plot.panels, COLOURS, ranks.items(), strict=False):
                dots(axes, rows[a][:_DOTS], rows[b][:_DOTS], color=colour, alpha=0.5)
                defined = np.ptp(rows[a]) and np.ptp(rows[b])
                rho = f"{np.corrcoef(rows[a], rows[b])[0, 1]:.2f}" if defined else "not defined"
                axes.set_title(f"{answer.capitalize()} pairs: Spearman {rho}")
            figure = plot.finish(f"Agreement between {first} and {second}.")
        yield figure
