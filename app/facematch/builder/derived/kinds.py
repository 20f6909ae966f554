"""The set that --kind names. The algorithms' scores choose its foils, and the audit corrects that choice."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from facematch.builder.audit import Audit, Auditor
from facematch.builder.built import Built
from facematch.builder.cues import AIM, Cue, placements
from facematch.builder.derived.lineup_set import build_lineup_set
from facematch.builder.derived.matching_set import build_matching_set
from facematch.builder.derived.memory_set import build_memory_set
from facematch.builder.pair_scores import Floats, PairScores, ScoredPhotos, sample_pairs
from facematch.builder.photos import Photo, Similarity

_ROUNDS = 6
_REFERENCE_PAIRS = 2000
_PULL = 25  # SDs of the score that a cue's whole range comes to outweigh, for each unit of excess AUC


def derived_set(
    kind: str, scored: ScoredPhotos, auditor: Auditor, cues: Sequence[Cue], seed: int, length: int
) -> tuple[Built, Audit]:
    """Build the set, again with more weight on each cue that tells the answers, and keep the most even."""
    scores, tries = _Scores(scored.pairs), []
    pulls = np.zeros(len(cues))
    for _ in range(_ROUNDS):
        built = build_set(kind, scored, seed, length, scores.similarity(cues, pulls.tolist()))
        audit = auditor.audit(built, kind)
        found = dict(zip((cue.label for cue in audit.cues), audit.directed_aucs(), strict=True))
        areas = np.array([found.get(cue.label, 0.5) for cue in cues])
        excess = areas - areas.clip(1 - AIM, AIM)
        tries.append((abs(excess).max(initial=0), built, audit))
        if not excess.any():
            break
        pulls = pulls + _PULL * excess
    _, built, audit = min(tries, key=lambda found: found[0])
    photos, plain = {photo.file: photo for photo in scored.pairs.photos}, scores.similarity([], [])
    origins = {name: photos[file] for name, file in built.origins.items()}
    rated = [
        replace(one, similarity=max(plain(origins[name], origins[one.picture]) for name in one.targets))
        for one in audit.comparisons
    ]
    return built, replace(audit, comparisons=rated)


def build_set(
    kind: str, scored: ScoredPhotos, seed: int, length: int, similarity: Similarity | None
) -> Built:
    """Build one set of `length` pairs or trials. A memory set's length is fixed."""
    photos, pictures = scored.pairs.photos, scored.pictures
    if kind == "cfmt":
        return build_memory_set(photos, pictures, seed=seed, similarity=similarity, masked=scored.masked)
    if kind == "gfmt":
        return build_matching_set(photos, pictures, seed=seed, similarity=similarity, length=length)
    return build_lineup_set(photos, pictures, seed=seed, similarity=similarity, trials=length)


class _Scores:
    """The algorithms' mean standard score of any two photos. An unscored pair counts as average."""

    def __init__(self, pairs: PairScores) -> None:
        self._places = {photo: at for at, photo in enumerate(pairs.photos)}
        mean = np.mean([(scores - scores.mean()) / (scores.std() or 1) for scores in pairs.scores], axis=0)
        half = csr_array((mean, (pairs.left, pairs.right)), shape=(len(pairs.photos),) * 2)
        self._matrix = half + half.T
        same = sample_pairs(pairs)["same"][:_REFERENCE_PAIRS]
        self._same = pairs.left[same], pairs.right[same]

    def similarity(self, cues: Sequence[Cue], pulls: Sequence[float]) -> Similarity:
        """Return the score, less each cue's pull where photos differ more in it than same pairs do."""
        everyone = np.arange(len(self._places), dtype=np.int32)
        references = [cue.differences(*self._same) for cue in cues]

        @lru_cache(maxsize=1000)
        def row(at: int) -> Floats:
            values = self._matrix[[at]].toarray().ravel()
            for cue, pull, reference in zip(cues, pulls, references, strict=True):
                if pull:
                    differences = cue.differences(np.full_like(everyone, at), everyone)
                    values -= pull * placements(differences, reference)
            return np.asarray(values)

        def similarity(one: Photo, other: Photo) -> float:
            return float(row(self._places[one])[self._places[other]])

        return similarity
