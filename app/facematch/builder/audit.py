"""The audit of a set: how well each cue that is not the face gives its answers away."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from importlib.util import find_spec
from random import Random
from typing import cast

import numpy as np

from facematch.builder.built import Built
from facematch.builder.cues import Cue, Measurements, column_cues, is_label, measure, picture_cues
from facematch.builder.pair_scores import Floats, ScoredPhotos
from facematch.builder.photos import Collection
from facematch.errors import UserError
from facematch.materials.images import to_stored_jpeg
from facematch.materials.manifest import Loaded, pair_key
from facematch.plugin import auc
from facematch.plugins.memory.three_choice import LEARN
from facematch.tasks.items import SAME, Item, Kind

LIMIT = 0.8  # a cue whose AUC is above this gives the answers away
FORMATS = {"ofmt": "pairs", "gfmt": "pairs", "candidate-list": "lineup", "cfmt": "memory"}
_FEWEST = 5  # comparisons of each answer that an AUC needs
_MOST_PICTURES = 600  # that are measured of imported materials


@dataclass(frozen=True)
class Comparison:
    """One picture that a participant judges against those of a target."""

    targets: tuple[str, ...]  # several if they were studied, and then the most alike counts
    picture: str
    same: bool
    similarity: float | None = None
    stage: str = ""


@dataclass(frozen=True)
class Audit:
    """How much the pictures of each comparison differ in each cue."""

    comparisons: Sequence[Comparison]
    cues: Sequence[Cue]
    differences: Floats  # cues by comparisons

    def directed_aucs(self, among: Sequence[int] | None = None) -> list[float]:
        """Return each cue's chance of differing more between two people than within one.

        A memory set gets that of its worst stage, since the noisy stages would dilute the clear one.
        """
        places = range(len(self.comparisons)) if among is None else among
        areas = []
        for stage in sorted({self.comparisons[at].stage for at in places}):
            within = [at for at in places if self.comparisons[at].stage == stage]
            same, different = ([at for at in within if self.comparisons[at].same == s] for s in (True, False))
            areas.append([auc(row[different].tolist(), row[same].tolist()) for row in self.differences])
        known = ([area for area in cue if area is not None] for cue in zip(*areas, strict=True))
        return [max(cue, key=lambda area: abs(area - 0.5), default=0.5) for cue in known]

    def aucs(self) -> list[tuple[Cue, float]]:
        """Return each cue's two-sided AUC, from 0.5 to 1: one that works in reverse is a cue too."""
        return [(cue, max(a, 1 - a)) for cue, a in zip(self.cues, self.directed_aucs(), strict=True)]

    def shortcuts(self) -> list[tuple[Cue, float]]:
        """Return the cues that give the answers away."""
        return [(cue, area) for cue, area in self.aucs() if area > LIMIT]

    def by_difficulty(self) -> list[list[float]]:
        """Return the directed AUCs in up to five bands of each answer's comparisons, from the easiest."""
        ease = [(c.similarity or 0) * (-1 if c.same else 1) for c in self.comparisons]
        order = np.argsort(ease, kind="stable").tolist()
        answers = [[at for at in order if self.comparisons[at].same == same] for same in (True, False)]
        count = int(np.clip(min(map(len, answers)) // 10, 2, 5))
        pooled = replace(self, comparisons=[replace(one, stage="") for one in self.comparisons])
        bands = zip(*(np.array_split(members, count) for members in answers), strict=True)
        return [pooled.directed_aucs([*same, *different]) for same, different in bands]

    def summary(self) -> str:
        return f"AUC of cues that are not the face (0.5 is chance): {format_aucs(self.aucs())}."


def format_aucs(found: Sequence[tuple[Cue, float]]) -> str:
    return ", ".join(f"{cue.label} {area:.2f}" for cue, area in found)


class Auditor:
    """Measures the pictures of one build, each once, and audits the sets that are made from them."""

    def __init__(self, scored: ScoredPhotos, collection: Collection) -> None:
        self._scored = scored
        self._measured: dict[bytes, Measurements] = {}
        self.columns = described_columns(collection)

    def photo_cues(self) -> list[Cue]:
        """Return the cues for the draw to even out, with a row for each scored photo.

        The surround is not among them. Strangers picked to pass its coarse measure would still have other
        hair and clothes, so the audit would be fooled and participants would not.
        """
        files = [photo.file for photo in self._scored.pairs.photos]
        cues = picture_cues([self._measure(file) for file in files])
        return [*(cue for cue in cues if cue.name != "surround"), *column_cues(self.columns, files)]

    def audit(self, built: Built, kind: str) -> Audit:
        """Audit a set from its manifest's rows and its finished pictures."""
        found = list(_comparisons(FORMATS[kind], [_item(built, row) for row in built.rows]))
        names = _pictures(found)
        files = [built.origins[name] for name in names]
        pictures = [self._measure(built.origins[name], built.pictures[name]) for name in names]
        return _audit(found, names, [*picture_cues(pictures), *column_cues(self.columns, files)])

    def _measure(self, file: str, data: bytes | None = None) -> Measurements:
        try:
            data = data or self._scored.pictures.read(file)
            if (key := sha256(data).digest()) not in self._measured:
                landmarks = self._scored.landmarks.get(file)
                is_prepared = landmarks is not None  # and so upright, sRGB and of a size that is stored
                self._measured[key] = measure(data if is_prepared else to_stored_jpeg(data), landmarks)
        except UserError as error:
            raise UserError(f"The photo {file} {error}.") from None
        return self._measured[key]


def described_columns(collection: Collection) -> Mapping[str, Mapping[str, float | str]]:
    """Return the photo table's columns, without those that only name the people or photos."""
    people = {photo.file: photo.identity for photo in collection.photos}
    return {name: column for name, column in collection.columns.items() if not is_label(column, people)}


def audit_notes(loaded: Loaded) -> list[str]:
    """Return the audit of imported pairs, galleries or a memory set, as notes."""
    layout, items = loaded.materials.format, loaded.materials.items
    if layout == "pairs" and all(len(item.images) == 1 for item in items):
        return ["Cues that are not the face were not audited, as each pair is one image."]
    found = list(_comparisons(layout, items))
    whole = len(found)
    if len(_pictures(found)) > _MOST_PICTURES:
        answers = ([one for one in found if one.same == same] for same in (True, False))
        found = [one for own in answers for one in Random(0).sample(own, min(len(own), _MOST_PICTURES // 4))]
    if min(sum(one.same == same for one in found) for same in (True, False)) < _FEWEST:
        return []
    names = _pictures(found)
    pictures = [measure(loaded.images[name]) for name in names]
    audit = _audit(found, names, picture_cues(pictures))
    notes = [audit.summary()]
    if len(found) < whole:
        notes[0] += f" This is from {len(found)} of the {whole:,} comparisons, drawn at random."
    if shortcuts := audit.shortcuts():
        listed = ", ".join(cue.name for cue, _ in shortcuts)
        notes.append(f"These trials can be answered well without the face, by: {listed}.")
    if unfound := sum(not picture.face_found for picture in pictures):
        notes.append(
            f"No face was located in {unfound} of {len(pictures)} images, so only their borders count as the "
            f"surround.{'' if find_spec('dlib') else ' Locating faces needs the builder extra.'}"
        )
    return notes


def _item(built: Built, row: Mapping[str, str]) -> Item:
    return Item(
        row["item"],
        cast(Kind, row.get("kind", "test")),
        built.shown(row),
        pair_key(row["same"]) if "same" in row else row["answer"],
        similarity=float(row["similarity"]) if row.get("similarity") else None,
        block=row.get("stage"),
    )


def _comparisons(layout: str, items: Sequence[Item]) -> Iterator[Comparison]:
    """Yield the judgements that the scored trials ask for."""
    studied = tuple(name for i in items if (i.kind, i.block) == ("study", LEARN) for name in i.images)
    for item in (item for item in items if item.kind == "test" and len(item.images) > 1):
        if layout == "pairs":
            yield Comparison(item.images[:1], item.images[1], item.key == SAME, item.similarity)
        elif layout == "lineup":
            for place, name in enumerate(item.images[1:], 1):
                yield Comparison(item.images[:1], name, item.key == str(place))
        # The learning stage shows the studied pictures themselves, by design.
        elif layout == "memory" and studied and item.block != LEARN:
            for place, name in enumerate(item.images, 1):
                yield Comparison(studied, name, item.key == str(place), stage=item.block or "")


def _pictures(comparisons: Sequence[Comparison]) -> list[str]:
    return list(dict.fromkeys(name for one in comparisons for name in (*one.targets, one.picture)))


def _audit(comparisons: Sequence[Comparison], names: Sequence[str], cues: Sequence[Cue]) -> Audit:
    """Compare the pictures. Each cue has a row for each of `names`."""
    rows = {name: at for at, name in enumerate(names)}
    left, right = np.array([(rows[t], rows[one.picture]) for one in comparisons for t in one.targets]).T
    differences = [cue.differences(left, right).reshape(len(comparisons), -1).min(axis=1) for cue in cues]
    return Audit(comparisons, cues, np.array(differences))
