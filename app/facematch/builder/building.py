"""One build: the sets, their raw scores, their provenance and the report."""

import csv
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from facematch.builder.built import MANIFEST, Built, escape_formula
from facematch.builder.derived.kinds import derived_set
from facematch.builder.forms.assembly import DrawnForm, form_set, make_forms
from facematch.builder.forms.binning import bin_pairs
from facematch.builder.pair_scores import PairScores, ScoredPhotos
from facematch.builder.report import write_report
from facematch.errors import UserError
from facematch.tasks.items import Binning

MAX_SCORES_WRITTEN = 1_000_000
_BY_RANK = (
    "Pairs are binned by their rank among these photos' same or different pairs, not by raw score, and those "
    "on which the algorithms agree are preferred. Published norms do not carry over."
)
_MIRRORED = "The draw limits reuse, and matches different pairs to same pairs in gender and conditions."


@dataclass(frozen=True)
class Settings:
    """The command's options, as provenance.json records them."""

    kind: str
    method: Binning
    forms: int
    separate_people: bool
    seed: int
    balance: str | None
    where: Sequence[str]
    crop: bool
    all_scores: bool
    own_names: bool


def build(scored: ScoredPhotos, settings: Settings, folder: Path, notes: Sequence[str]) -> list[str]:
    """Fill `folder`, and return a summary. `notes` are those on the photos."""
    forms, sets = _make(scored, settings)
    places = [f"form-{number}/" for number in range(1, len(sets) + 1)] if len(sets) > 1 else [""]
    placed = dict(zip(places, sets, strict=True))
    for place, built in placed.items():
        built.load()  # whatever an import would refuse is refused now
        built.write(folder / place)

    notes, count = [*notes, *scored.notes], len(scored.pairs.left)
    written: Iterable[int] = range(count)
    if count > MAX_SCORES_WRITTEN and not settings.all_scores:
        written = [trial.pair for form in forms for trial in form.tests if trial.pair is not None]
        notes.append(f"scores.csv holds only the drawn pairs; --all-scores writes all {count:,}.")
    _write_scores(folder / "scores.csv", scored.pairs, written)

    departures, summary = [*scored.departures, *_departures(settings, forms)], _summary(placed, forms)
    provenance = {
        "versions": {name: version(name) for name in ("facematch", "numpy", "pillow")},
        "settings": asdict(settings),
        "photos": len(scored.pairs.photos),
        "pairs": count,
        "scorers": list(scored.scorers),
        "departures": departures,
        "notes": notes,
        "left_out": dict(scored.left_out),
        "reuse": [{"photo": form.max_photo_uses, "person": form.max_person_uses} for form in forms],
        "pictures": _pictures(placed),
    }
    text = json.dumps(provenance, indent=2, ensure_ascii=False)
    (folder / "provenance.json").write_text(text + "\n", "utf-8")
    write_report(folder / "report.html", scored, forms, provenance, summary)
    return [*summary, *(f"Departure: {line}" for line in departures)]


def _make(scored: ScoredPhotos, settings: Settings) -> tuple[list[DrawnForm], list[Built]]:
    """Return the forms, and the set of each. Any other kind is one set with no form."""
    if settings.kind != "ofmt":
        return [], [derived_set(settings.kind, scored, settings.seed)]
    binned = bin_pairs(scored.pairs, settings.method)
    forms = make_forms(
        binned, seed=settings.seed, forms=settings.forms, separate_people=settings.separate_people
    )
    return forms, [form_set(f, scored.pictures, settings.method, own_names=settings.own_names) for f in forms]


def _departures(settings: Settings, forms: Sequence[DrawnForm]) -> list[str]:
    if not forms:
        return [f"This set has the format of {settings.kind}, but is not the validated test."]
    of_method = [_BY_RANK, _MIRRORED] if settings.method == "rank" else [_MIRRORED]
    return [*of_method, *dict.fromkeys(line for form in forms for line in form.departures)]


def _summary(placed: Mapping[str, Built], forms: Sequence[DrawnForm]) -> list[str]:
    lines = [f"{place}{MANIFEST}: {len(built.rows)} items." for place, built in placed.items()]
    for at, form in enumerate(forms):
        lines[at] += (
            f" Of its {len(form.tests)} test pairs, a photo is in at most {form.max_photo_uses}"
            f" and a person in at most {form.max_person_uses}."
        )
    return lines


def _write_scores(path: Path, pairs: PairScores, which: Iterable[int]) -> None:
    """Write the scores as --scores reads them, with every digit, so that they give the same forms."""
    files = [escape_formula(photo.file) for photo in pairs.photos]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["left", "right", *map(escape_formula, pairs.algorithms)])
        writer.writerows(
            (files[pairs.left[at]], files[pairs.right[at]], *pairs.scores[:, at]) for at in which
        )


def _pictures(placed: Mapping[str, Built]) -> dict[str, dict[str, str]]:
    return {
        place + name: {"from": built.origins[name], "sha256": sha256(data).hexdigest()}
        for place, built in placed.items()
        for name, data in built.pictures.items()
    }


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder beside `folder`, which takes its place only if all goes well."""
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty; give --out a new folder")
    folder = folder.resolve()
    if folder == Path.cwd():
        raise UserError("--out is the folder that you are in; give it a new folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{folder.name}-", dir=folder.parent))
    try:
        (scratch / "new").mkdir()  # unlike the scratch folder, it gets the usual permissions
        yield scratch / "new"
        if folder.exists():
            folder.rmdir()
        (scratch / "new").rename(folder)
    finally:
        shutil.rmtree(scratch)
