"""A set in the format of the short Glasgow Face Matching Test, from any photos."""

from collections import Counter
from collections.abc import Iterable
from itertools import combinations
from random import Random

from facematch.builder.built import Built
from facematch.builder.errors import ShortageError
from facematch.builder.photos import Photo, Similarity, shuffled_people
from facematch.builder.retouching import grey_photo
from facematch.materials.sources import ImageSource

PAIRS = 40
_SHORTLIST = 20  # photos tried on the left, which keeps the work linear in the size of the photo set

Pair = tuple[Photo, Photo]


def build_matching_set(
    photos: Iterable[Photo],
    source: ImageSource,
    *,
    seed: int,
    similarity: Similarity | None = None,
    length: int = PAIRS,
) -> Built:
    """Build pairs that use no photo twice. With `similarity`, they are the hard ones."""
    rng, each = Random(seed), length // 2
    people = shuffled_people(photos, rng)
    likeness = similarity or (lambda left, right: rng.random())
    groups = Counter(own[0].group for own in people)
    # Each same pair gets a different pair of its group and conditions, so that neither predicts the answer.
    usable = [own for own in people if len(own) > 1 and groups[own[0].group] > 1]
    free = [photo for own in people for photo in own]
    same: list[Pair] = []
    different: list[Pair] = []
    for at, own in enumerate(usable):
        unused = [photo for photo in own if photo in free][:_SHORTLIST]
        if len(same) == each or len(unused) < 2:
            continue
        pair = min(combinations(unused, 2), key=lambda pair: likeness(*pair))
        rest = [photo for photo in free if photo not in pair]
        reserved = {p for later in usable[at + 1 : at + each - len(same)] for p in later[:2]}
        if other := _different_pair(pair, [p for p in rest if p not in reserved], different, likeness):
            same.append(pair)
            different.append(other)
            free = [photo for photo in rest if photo not in other]
    if len(same) < each:
        raise ShortageError(
            f"A matching set needs {each} people in two or more photos, and "
            f"{2 * each} further photos of the same groups. "
            f"These photos fill {len(same)} of the {each} pairs of each kind.",
            enough=2 * len(same),
        )
    built = Built(("item", "left", "right", "same"))
    for label, pairs in (("same", same), ("different", different)):
        for number, pair in enumerate(pairs, 1):
            left, right = (built.add_picture(grey_photo(source, p.file), p.file) for p in rng.sample(pair, 2))
            built.rows.append({"item": f"{label}-{number:02}", "left": left, "right": right, "same": label})
    return built


def _different_pair(model: Pair, free: list[Photo], earlier: list[Pair], likeness: Similarity) -> Pair | None:
    uses = Counter(photo.identity for pair in earlier for photo in pair)
    # From the far end, since same pairs take people from the front.
    lefts, rights = (
        sorted(
            (p for p in reversed(free) if (p.group, p.condition) == (like.group, like.condition)),
            key=lambda p: uses[p.identity],
        )
        for like in model
    )
    pairs = (
        (left, right) for left in lefts[:_SHORTLIST] for right in rights if left.identity != right.identity
    )
    return min(pairs, key=lambda pair: (max(uses[p.identity] for p in pair), -likeness(*pair)), default=None)
