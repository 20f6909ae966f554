"""A set in the format of the candidate-list test, from any photos."""

from collections.abc import Iterable, Iterator
from heapq import nlargest
from random import Random

from facematch.builder.built import Built
from facematch.builder.errors import ShortageError
from facematch.builder.photos import Photo, Similarity, shuffled_people
from facematch.builder.retouching import grey_photo
from facematch.materials.sources import ImageSource
from facematch.plugins.one_to_many.manifest import CANDIDATE_COLUMNS
from facematch.tasks.items import ABSENT

CANDIDATES, TRIALS = 8, 180


def build_lineup_set(
    photos: Iterable[Photo],
    source: ImageSource,
    *,
    seed: int,
    similarity: Similarity | None = None,
    trials: int = TRIALS,
) -> Built:
    """Build lists of which half hold the match. With `similarity`, foils are those most like the target.

    Every candidate shares the match's group and condition, so that only the face tells it from the foils.
    """
    rng = Random(seed)
    people = shuffled_people(photos, rng)
    likeness = similarity or (lambda left, right: rng.random())
    galleries = []
    for target, mate in _targets(people):
        alike = [[p for p in own if (p.group, p.condition) == (mate.group, mate.condition)] for own in people]
        others = [own for own in alike if own and own[0].identity != target.identity]
        if len(others) >= CANDIDATES:
            closest = [max((likeness(target, photo), photo) for photo in own) for own in others]
            galleries.append((target, mate, [photo for _, photo in nlargest(CANDIDATES, closest)]))
        if len(galleries) == trials:
            return _lay_out(galleries, source, rng)
    raise ShortageError(
        f"A candidate list of {trials} trials needs {trials} photos of people who have a second photo, and "
        f"{CANDIDATES} other people of their group. These photos give {len(galleries)} trials.",
        enough=len(galleries),
    )


def _targets(people: list[list[Photo]]) -> Iterator[tuple[Photo, Photo]]:
    """Yield each target and its match, of another condition if possible, taking the people in turn."""
    for turn in range(max(map(len, people), default=0)):
        for own in people:
            if len(own) > 1 and turn < len(own):
                target = own[turn]
                yield (
                    target,
                    next((photo for photo in own if photo.condition != target.condition), own[turn - 1]),
                )


def _lay_out(galleries: list[tuple[Photo, Photo, list[Photo]]], source: ImageSource, rng: Random) -> Built:
    columns = ("target", *CANDIDATE_COLUMNS[:CANDIDATES])
    built, names = Built(("item", *columns, "answer")), dict[Photo, str]()
    answers = [str(n // 2 % CANDIDATES + 1) if n % 2 else ABSENT for n in range(len(galleries))]
    rng.shuffle(answers)
    for number, ((target, mate, foils), answer) in enumerate(zip(galleries, answers, strict=True), 1):
        shown = [target, *rng.sample(foils, len(foils))]
        if answer != ABSENT:
            shown[int(answer)] = mate
        for photo in shown:
            if photo not in names:
                names[photo] = built.add_picture(grey_photo(source, photo.file), photo.file)
        pictures = {column: names[photo] for column, photo in zip(columns, shown, strict=True)}
        built.rows.append({"item": f"list-{number:03}", **pictures, "answer": answer})
    return built
