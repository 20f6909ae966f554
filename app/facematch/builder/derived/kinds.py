"""The set that --kind names, with the algorithms' scores choosing its foils."""

import numpy as np

from facematch.builder.built import Built
from facematch.builder.derived.lineup_set import build_lineup_set
from facematch.builder.derived.matching_set import build_matching_set
from facematch.builder.derived.memory_set import build_memory_set
from facematch.builder.pair_scores import PairScores, ScoredPhotos
from facematch.builder.photos import Photo, Similarity


def derived_set(kind: str, scored: ScoredPhotos, seed: int) -> Built:
    photos, pictures, similarity = scored.pairs.photos, scored.pictures, _similarity(scored.pairs)
    if kind == "cfmt":
        return build_memory_set(photos, pictures, seed=seed, similarity=similarity)
    build = build_matching_set if kind == "gfmt" else build_lineup_set
    return build(photos, pictures, seed=seed, similarity=similarity)


def _similarity(pairs: PairScores) -> Similarity:
    """Return a look-up of the algorithms' mean standard score. An unscored pair counts as average."""
    places, count = {photo: at for at, photo in enumerate(pairs.photos)}, len(pairs.photos)
    mean = np.mean([(scores - scores.mean()) / (scores.std() or 1) for scores in pairs.scores], axis=0)
    keys = np.minimum(pairs.left, pairs.right).astype(np.int64) * count + np.maximum(pairs.left, pairs.right)
    order = keys.argsort()
    keys, mean = keys[order], mean[order]

    def similarity(one: Photo, other: Photo) -> float:
        low, high = sorted((places[one], places[other]))
        key = low * count + high
        at = keys.searchsorted(key)
        return float(mean[at]) if at < len(keys) and keys[at] == key else 0.0

    return similarity
