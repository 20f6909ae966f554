"""The photos that a set is built from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from random import Random


@dataclass(frozen=True, order=True)
class Photo:
    file: str  # its path in the Source
    identity: str
    gender: str
    look: str = ""  # an expression or pose, which must not give an answer away


Similarity = Callable[[Photo, Photo], float]
"""Higher is more alike, on any scale."""


def by_person(photos: Iterable[Photo]) -> list[list[Photo]]:
    people: dict[str, list[Photo]] = {}
    for photo in photos:
        people.setdefault(photo.identity, []).append(photo)
    return list(people.values())


def shuffled_people(photos: Iterable[Photo], rng: Random) -> list[list[Photo]]:
    """Each person's photos. The order depends on the seed and not on the order given."""
    people = by_person(sorted(set(photos)))
    return [rng.sample(own, len(own)) for own in rng.sample(people, len(people))]
