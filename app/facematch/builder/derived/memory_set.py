"""A set in the format of the Cambridge Face Memory Test, from any photos."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import cycle
from random import Random

from facematch.builder.built import Built
from facematch.builder.photos import Photo, Similarity, shuffled_people
from facematch.builder.retouching import face_only, grey_photo
from facematch.errors import UserError
from facematch.materials.sources import ImageSource
from facematch.plugins.memory.memory_manifest import COLUMNS, IMAGE_COLUMNS
from facematch.plugins.memory.three_choice import CHOICES, HARD, LEARN, NOISE, NOVEL, PRACTICE, SCORED_TRIALS

TARGETS, VIEWS = 6, 3
MIN_TARGET_PHOTOS = VIEWS + 2
MIN_FOILS = 6
NOISE_SD = {NOISE: 32, HARD: 56}


def build_memory_set(
    photos: Iterable[Photo],
    source: ImageSource,
    *,
    seed: int,
    similarity: Similarity | None = None,
    hard: bool = False,
    masked: bool = False,
) -> Built:
    """Build a set of one group. `similarity` picks foils like the target; `hard` adds the CFMT+ stage.

    `masked` says that the pictures are ovals already.
    """
    rng = Random(seed)
    (practice, *targets), foils = _choose_people(shuffled_people(photos, rng))
    writer = _RowWriter(source, foils, similarity, rng, masked)
    for stage, people in ((PRACTICE, [practice]), (LEARN, targets)):
        for own in people:
            for view in own[:VIEWS]:
                writer.add_row(stage, "study", [view])
            writer.add_trials(stage, own[:VIEWS])
    # A photo returns only once all of that person's unstudied photos have been shown.
    unstudied = [cycle(own[VIEWS:]) for own in targets]
    for stage in (NOVEL, NOISE, HARD) if hard else (NOVEL, NOISE):
        if stage != HARD:
            writer.add_row(stage, "study", [own[0] for own in targets])
        turns: list[int] = []
        while len(turns) < SCORED_TRIALS[stage]:
            order = rng.sample(range(TARGETS), TARGETS)
            turns += order[::-1] if turns[-1:] == order[:1] else order
        writer.add_trials(stage, [next(unstudied[turn]) for turn in turns])
    return writer.built


def _choose_people(people: list[list[Photo]]) -> tuple[list[list[Photo]], list[list[Photo]]]:
    """Return the practice face and targets, then the foils, from the largest group that has enough."""
    for label, count in Counter(own[0].group for own in people).most_common():
        group = sorted((own for own in people if own[0].group == label), key=len, reverse=True)
        if count > TARGETS + MIN_FOILS and len(group[TARGETS]) >= MIN_TARGET_PHOTOS:
            return [group[TARGETS], *group[:TARGETS]], group[TARGETS + 1 :]
    raise UserError(
        f"A memory set needs {TARGETS + 1 + MIN_FOILS} people of one group, {TARGETS + 1} of them in "
        f"{MIN_TARGET_PHOTOS} or more photos. These photos show {len(people)} people, "
        f"{sum(len(own) >= MIN_TARGET_PHOTOS for own in people)} of them in that many."
    )


class _RowWriter:
    def __init__(
        self,
        source: ImageSource,
        foils: list[list[Photo]],
        similarity: Similarity | None,
        rng: Random,
        masked: bool,
    ) -> None:
        self.built = Built(COLUMNS)
        self._source, self._similarity, self._rng, self._masked = source, similarity, rng, masked
        self._foils = [photo for own in foils for photo in own]
        self._photo_uses: Counter[Photo] = Counter()
        self._person_uses: Counter[str] = Counter()
        self._pictures: dict[tuple[Photo, int], str] = {}
        self._places: list[str] = []

    def add_trials(self, stage: str, targets: Sequence[Photo]) -> None:
        for target in targets:
            if not self._places:
                # Dealt for a whole stage, so that no trial's place follows from the last two.
                self._places = list(CHOICES) * (SCORED_TRIALS.get(stage, VIEWS) // len(CHOICES))
                self._rng.shuffle(self._places)
            answer = self._places.pop()
            faces = self._choose_foils(target)
            faces.insert(CHOICES.index(answer), target)
            self.add_row(stage, "practice" if stage == PRACTICE else "test", faces, answer)

    def add_row(self, stage: str, kind: str, faces: Sequence[Photo], answer: str = "") -> None:
        noise_sd = NOISE_SD.get(stage, 0) if answer else 0
        pictures = [self._picture(face, noise_sd) for face in faces]
        number = 1 + sum((row["stage"], row["kind"]) == (stage, kind) for row in self.built.rows)
        name = f"{stage}{'' if answer else '-study'}-{number:02}"
        images = dict(zip(IMAGE_COLUMNS, pictures, strict=False))
        self.built.rows.append({"item": name, "stage": stage, "kind": kind, "answer": answer, **images})

    def _choose_foils(self, target: Photo) -> list[Photo]:
        """Choose two foils. They recur about evenly, so that being familiar does not mark a target."""

        def cost(photo: Photo) -> tuple[bool, int, int, float]:
            likeness = self._similarity(target, photo) if self._similarity else self._rng.random()
            uses = self._person_uses[photo.identity] // 3, self._photo_uses[photo] // 2
            return photo.condition != target.condition, *uses, -likeness

        first, *others = sorted(self._foils, key=cost)
        chosen = [first, next(photo for photo in others if photo.identity != first.identity)]
        self._photo_uses.update(chosen)
        self._person_uses.update(photo.identity for photo in chosen)
        return self._rng.sample(chosen, 2)

    def _picture(self, photo: Photo, noise_sd: int) -> str:
        if (photo, noise_sd) not in self._pictures:
            image = face_only(grey_photo(self._source, photo.file), noise_sd, self._rng, masked=self._masked)
            self._pictures[photo, noise_sd] = self.built.add_picture(image, photo.file)
        return self._pictures[photo, noise_sd]
