"""The build's report: one HTML file that needs nothing beside it."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from functools import cache
from io import BytesIO
from itertools import combinations
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from facematch.builder.forms.assembly import DrawnForm
from facematch.builder.forms.binning import quantiles
from facematch.builder.pair_scores import SAMPLE_SIZE, Floats, ScoredPhotos, sample_pairs
from facematch.builder.retouching import grey_photo
from facematch.paths import SHIPPED

_DOTS = 300
_BARS = 50
_THUMBNAIL = (120, 160)


def write_report(
    path: Path,
    scored: ScoredPhotos,
    forms: Sequence[DrawnForm],
    provenance: Mapping[str, object],
    summary: Sequence[str],
) -> None:
    @cache
    def thumbnail(file: str) -> str:
        image, data = grey_photo(scored.pictures, file), BytesIO()
        image.thumbnail(_THUMBNAIL)
        image.save(data, "JPEG", quality=75)
        return "data:image/jpeg;base64," + b64encode(data.getvalue()).decode()

    pairs = scored.pairs
    samples = {answer: pairs.scores[:, members] for answer, members in sample_pairs(pairs).items()}
    distributions = [
        (scorer["name"], scorer["auc"], {answer: _bars(s[at]) for answer, s in samples.items()})
        for at, scorer in enumerate(scored.scorers)
    ]
    agreements = [
        (first, second, answer, _spearman(s[a], s[b]), _dots(s[a], s[b]))
        for (a, first), (b, second) in combinations(enumerate(pairs.algorithms), 2)
        for answer, s in samples.items()
    ]
    loader = FileSystemLoader(SHIPPED / "templates" / "builder")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    page = environment.get_template("report.html").render(
        provenance,
        summary=summary,
        forms=forms,
        distributions=distributions,
        agreements=agreements,
        thumbnail=thumbnail,
        sample=SAMPLE_SIZE,
    )
    path.write_text(page, "utf-8")


def _bars(scores: Floats) -> list[float]:
    counts = np.histogram(scores, _BARS, (0, 1))[0]
    return [round(100 * count / max(counts.max(), 1), 1) for count in counts.tolist()]


def _dots(one: Floats, other: Floats) -> list[tuple[int, int]]:
    xs, ys = ((200 * quantiles(scores)[:_DOTS]).astype(int).tolist() for scores in (one, other))
    return list(zip(xs, ys, strict=True))


def _spearman(one: Floats, other: Floats) -> float | None:
    if len(one) < 3 or not np.ptp(one) or not np.ptp(other):
        return None
    return float(np.corrcoef(quantiles(one), quantiles(other))[0, 1])
