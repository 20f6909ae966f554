"""Short sets on the AT&T photos that show each way of answering in the expert battery."""

from collections.abc import Sequence
from functools import partial

from facematch.builder.built import Built
from facematch.builder.derived.lineup_set import build_lineup_set
from facematch.builder.photos import Photo, by_person
from facematch.builder.retouching import grey_photo
from facematch.demo import orl
from facematch.demo.sets import orl_photos, pixel_likeness
from facematch.materials.manifest import Loaded
from facematch.plugins.memory import recognition_manifest


def _men() -> list[list[Photo]]:
    return by_person(photo for photo in orl_photos() if photo.gender == "male")


def _load(columns: Sequence[str], rows: Sequence[dict[str, str]]) -> Loaded:
    built, source = Built(columns), orl.Photos()
    for number, row in enumerate(rows, 1):
        pictures = {
            k: built.add_picture(grey_photo(source, v), v) for k, v in row.items() if v.endswith(".pgm")
        }
        built.rows.append({"item": f"{number:02}", **row, **pictures})
    return built.load("demo", orl.CREDIT)


def _hard_pairs(people: list[list[Photo]], same: Sequence[bool]) -> list[dict[str, str]]:
    """Pair each person with their own least alike photo, or with a stranger's most alike."""
    strangers = [photo for own in _men() if own not in people for photo in own]
    rows = []
    for (left, *own), is_same in zip(people, same, strict=True):
        ranked = sorted(own if is_same else strangers, key=partial(pixel_likeness, left))
        rows.append({"left": left.file, "right": ranked[0 if is_same else -1].file, "same": str(is_same)})
    return rows


def demo_proficiency() -> Loaded:
    # The AT&T photos were taken within two years.
    rows = _hard_pairs(_men()[:20], [n not in (1, 4, 5, 9, 13, 14, 18) for n in range(20)])
    return _load(("item", "left", "right", "same", "years"), [{**row, "years": "0 to 2"} for row in rows])


def demo_rated() -> Loaded:
    rows = _hard_pairs(_men()[20:24], [True, False] * 2)
    blocks = ["upright"] * 2 + ["inverted"] * 2
    return _load(
        ("item", "left", "right", "same", "block"),
        [{**row, "block": b} for row, b in zip(rows, blocks, strict=True)],
    )


def demo_lineups() -> Loaded:
    photos = [photo for own in _men() for photo in own[:3]]
    built = build_lineup_set(photos, orl.Photos(), seed=1, similarity=pixel_likeness, trials=4)
    return built.load("demo", orl.CREDIT)


def demo_recognition() -> Loaded:
    a, b, c, d, target, foil = _men()[24:30]
    rows = [
        ("memory", "study", a[0], ""),
        ("memory", "study", b[0], ""),
        ("memory", "test", c[4], "new"),
        ("memory", "test", b[4], "old"),
        ("memory", "test", a[4], "old"),
        ("memory", "test", d[4], "new"),
        ("sorting", "study", target[0], ""),
        ("sorting", "test", foil[3], "other"),
        ("sorting", "test", target[4], "target"),
        ("sorting", "test", target[5], "target"),
        ("sorting", "test", foil[6], "other"),
    ]
    listed = [
        {"stage": stage, "kind": kind, "image": photo.file, "answer": key} for stage, kind, photo, key in rows
    ]
    return _load(recognition_manifest.COLUMNS, listed)
