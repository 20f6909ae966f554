"""One build: the sets, their raw scores, their provenance and the report."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from hashlib import file_digest, sha256
from importlib.metadata import version
from pathlib import Path

from facematch.builder.built import Built
from facematch.builder.collection import Collection
from facematch.builder.forms.assembly import Form, make_forms
from facematch.builder.forms.binning import bin_pairs
from facematch.builder.outputs import derived_set, form_set
from facematch.builder.pair_scores import ScoredPhotos
from facematch.builder.report import write_report
from facematch.builder.scoring.from_table import areas, read_scores, write_scores
from facematch.errors import UserError
from facematch.tasks.items import Binning

MAX_SCORES_WRITTEN = 1_000_000
_BY_RANK = (
    "Pairs are binned by their rank among these photos' same or different pairs, not by raw score, and those "
    "on which the algorithms agree are preferred. Published norms do not carry over."
)
_MIRRORED = (
    "The draw tries to limit reuse and to match the different pairs to the same pairs in gender and looks."
)


@dataclass(frozen=True)
class Settings:
    kind: str = "ofmt"
    method: Binning = "rank"
    forms: int = 1
    separate_people: bool = False
    seed: int = 1
    balance: str | None = None
    where: Sequence[str] = ()
    crop: bool = True
    all_scores: bool = False
    own_names: bool = False


def scored_by_table(collection: Collection, path: Path) -> tuple[ScoredPhotos, list[str]]:
    pairs, notes = read_scores(path, collection.photos, collection.source)
    with path.open("rb") as file:
        origin = {"table": path.name, "sha256": file_digest(file, "sha256").hexdigest()}
    scorers = [
        {"name": name, **origin, "auc": area}
        for name, area in zip(pairs.algorithms, areas(pairs), strict=True)
    ]
    as_given = (
        "The scores came from a table. The photos are used as they are: not cropped, greyed or checked."
    )
    return ScoredPhotos(pairs, collection.source, collection.left_out, scorers, [as_given]), notes


def build(scored: ScoredPhotos, settings: Settings, folder: Path, notes: Sequence[str] = ()) -> list[str]:
    """Fills `folder`, and returns a summary."""
    if not len(scored.pairs.left):
        raise UserError("No two photos of one gender are left to compare.")
    forms: list[Form] = []
    departures = list(scored.departures)
    if settings.kind == "ofmt":
        binned = bin_pairs(scored.pairs, settings.method)
        forms = make_forms(
            binned, seed=settings.seed, forms=settings.forms, separate_people=settings.separate_people
        )
        sets = [form_set(f, scored.pictures, settings.method, own_names=settings.own_names) for f in forms]
        departures += [_BY_RANK, _MIRRORED] if settings.method == "rank" else [_MIRRORED]
        departures += dict.fromkeys(line for form in forms for line in form.departures)
    else:
        sets = [derived_set(settings.kind, scored, settings.seed)]
        departures.append(f"This set has the format of {settings.kind}, but is not the validated test.")
    places = [f"form-{number}/" for number in range(1, len(sets) + 1)] if len(sets) > 1 else [""]
    for place, built in zip(places, sets, strict=True):
        built.load()  # whatever an import would refuse is refused now
        built.write(folder / place)
    notes = [*notes, *_write_scores(folder, scored, forms, settings.all_scores)]
    summary = [f"{p}manifest.csv: {len(built.rows)} items." for p, built in zip(places, sets, strict=True)]
    for at, form in enumerate(forms):
        summary[at] += (
            f" Of its {len(form.tests)} test pairs, a photo is in at most {form.photo_cap}"
            f" and a person in at most {form.person_cap}."
        )
    provenance = {
        "versions": {name: version(name) for name in ("facematch", "numpy", "pillow")},
        "settings": asdict(settings),
        "photos": len(scored.pairs.photos),
        "pairs": len(scored.pairs.left),
        "scorers": list(scored.scorers),
        "departures": departures,
        "notes": notes,
        "left_out": dict(scored.left_out),
        "reuse": [{"photo": form.photo_cap, "person": form.person_cap} for form in forms],
        "pictures": _pictures(dict(zip(places, sets, strict=True))),
    }
    text = json.dumps(provenance, indent=2, ensure_ascii=False)
    (folder / "provenance.json").write_text(text + "\n", "utf-8")
    write_report(folder / "report.html", scored, forms, provenance, summary)
    return [*summary, *(f"Departure: {line}" for line in departures)]


def _write_scores(folder: Path, scored: ScoredPhotos, forms: Sequence[Form], every: bool) -> list[str]:
    count = len(scored.pairs.left)
    if every or count <= MAX_SCORES_WRITTEN:
        write_scores(folder / "scores.csv", scored.pairs, range(count))
        return []
    drawn = [trial.pair for form in forms for trial in form.tests if trial.pair is not None]
    write_scores(folder / "scores.csv", scored.pairs, drawn)
    return [f"scores.csv holds only the drawn pairs; --all-scores writes all {count:,}."]


def _pictures(sets: Mapping[str, Built]) -> dict[str, dict[str, str]]:
    return {
        place + name: {"from": built.origins[name], "sha256": sha256(data).hexdigest()}
        for place, built in sets.items()
        for name, data in built.pictures.items()
    }
