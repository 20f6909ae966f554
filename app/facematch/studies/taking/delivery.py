"""What a browser is given to run. Nothing here may depend on an item's name, key, bin or being a check."""

from dataclasses import asdict
from functools import lru_cache, partial
from typing import Any, NamedTuple

from sqlalchemy import Connection, update

from facematch.store.database import Database
from facematch.store.schema import sittings
from facematch.studies.library import Setup, load_images, load_setup
from facematch.studies.taking.events import known_looks, open_revisions
from facematch.studies.taking.recording import LAST_POSITION, SITTING_WITH_TRIALS, RefusedError
from facematch.studies.taking.sitting import Ahead, Sitting, load_sitting, look_ahead
from facematch.studies.text import markdown
from facematch.tasks.forms.form import Form
from facematch.tasks.questions import Question
from facematch.tasks.screens import Screen

LARGEST_BUNDLE = 32  # trials
KEPT_IMAGES = 1000  # in memory, since everyone who arrives asks for the same ones


class State(NamedTuple):
    sitting: Sitting
    payload: dict[str, Any]  # as JSON, but for the part's questions, which the caller renders


def open_tab(database: Database, token: str, now: float) -> State:
    """Make the caller the sitting's newest tab, which tells older ones to stop."""

    def take_over(connection: Connection) -> State:
        under_way = (sittings.c.token == token) & sittings.c.outcome.is_(None)
        connection.execute(update(sittings).where(under_way).values(tab=sittings.c.tab + 1, seen_at=now))
        return _state(database, connection, token)

    return database.write_together(take_over)


def current_state(database: Database, token: str) -> State:
    with database.read() as connection:
        return _state(database, connection, token)


def _state(database: Database, connection: Connection, token: str) -> State:
    sitting = load_sitting(database, connection, token)
    ahead = look_ahead(database, connection, sitting)
    payload = {
        "tab": sitting.tab,
        "position": sitting.answered,
        "part": ahead and _describe(database, sitting, ahead),
        "looks": known_looks(connection, sitting),
        "revisions": open_revisions(connection, sitting),
    }
    return State(sitting, payload)


def _look(setup: Setup, name: str) -> Question | tuple[Screen, bool]:
    """A trial's screen without its images, and whether it is for practice."""
    item = setup.task.items[name]
    screen = setup.task.screen(item)
    return screen if isinstance(screen, Question) else (screen.without_images(), item.kind == "practice")


def _describe(database: Database, sitting: Sitting, ahead: Ahead) -> dict[str, Any]:
    setup, task = ahead.setup, ahead.setup.task
    screens: dict[tuple[Screen, bool], int] = {}  # most trials look alike, so each look is sent once
    trials, questions = [], []
    for trial in ahead.trials:
        look = database.immutable(("look", setup.hash, trial.item), partial(_look, setup, trial.item))
        if isinstance(look, Question):
            questions.append(look)
        else:
            trials.append({"screen": screens.setdefault(look, len(screens)), "pause": trial.pause})
    described = {
        "number": ahead.number,
        "count": ahead.count,
        "first_position": ahead.first_position,
        "most_trials": task.most_trials(),
        "grows": task.plans_ahead,
        "instructions": _instructions(sitting, ahead.setup),
        "screens": [{**asdict(screen), "practice": practice} for screen, practice in screens],
        "trials": trials,
        "questions": questions,
    }
    if questions and not isinstance(task, Form):  # A last question after the trials stands by itself.
        described |= {"first_position": sitting.answered, "most_trials": len(questions), "instructions": ""}
    return described


def _instructions(sitting: Sitting, setup: Setup) -> str:
    study, task = sitting.study, setup.task
    for entry, listed in study.design(sitting.wave) if sitting.wave in study.file.wave_numbers else []:
        if entry.instructions and (listed.test, listed.task.settings) == (setup.test, task.settings):
            return markdown(entry.instructions)
    seconds = f"{getattr(task.settings, 'exposure_ms', 0) / 1000:g}"
    return "".join(study.version.text.html(key, seconds=seconds) for key in task.instructions())


def image_bundle(database: Database, token: str, first: int, count: int) -> list[list[bytes]]:
    """The images of consecutive trials, for a sitting that has yet to answer them."""
    wanted = {
        "token": token,
        "first": min(first, LAST_POSITION),
        "last": min(first + count - 1, LAST_POSITION),
    }
    with database.read() as connection:
        rows = connection.execute(SITTING_WITH_TRIALS, wanted).all()
        if not rows:
            raise RefusedError("unknown", "there is no such sitting")
        answered, planned = rows[0].answered, rows[0].planned
        if first < answered or answered == planned:
            raise RefusedError("answered", "those trials are over", answered)
        if not 0 < count <= LARGEST_BUNDLE or first + count > planned:
            raise RefusedError("invalid", "the sitting has no such trials", answered)
        items = load_setup(database, connection, rows[0].setup_hash).task.items
    return [[_image(database, digest) for digest in items[row.item].images] for row in rows]


@lru_cache(KEPT_IMAGES)
def _image(database: Database, digest: str) -> bytes:
    with database.read() as connection:
        return load_images(connection, [digest])[0]
