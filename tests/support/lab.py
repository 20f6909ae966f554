"""An experimenter's side of a test: materials in, studies opened, exports read."""

import csv
import hashlib
import io
import itertools
import os
import tomllib
from functools import cache

import tomlkit
from click.testing import CliRunner
from PIL import Image
from sqlalchemy import update

from facematch.cli import main
from facematch.materials.manifest import Loaded
from facematch.output.export import open_export
from facematch.output.sheets import csv_chunks
from facematch.store.schema import sittings
from facematch.studies.design.versions import save_study, set_open
from facematch.studies.library import import_materials
from facematch.studies.loading import get_study
from facematch.tasks.items import DIFFERENT, SAME, Item, Materials

EXITS = {
    "finished": "DONE1234",
    "no_consent": "DECLINED",
    "incompatible": "NODEVICE",
    "screened_out": "SCREENED",
}
FULL_LENGTH = os.environ.get("FULL_LENGTH") == "1"
QUICK = {"fixation_ms": 100, "exposure_ms": 50}
_study_numbers = itertools.count(1)


@cache
def picture(number):
    """A plain colour that spells its number, so that a test can tell from the screen what is shown."""
    jpeg = io.BytesIO()
    colour = tuple(8 + 16 * (number >> shift & 15) for shift in (8, 4, 0))
    Image.new("RGB", (30, 40), colour).save(jpeg, "JPEG", quality=95, subsampling=0)
    return hashlib.sha256(jpeg.getvalue()).hexdigest(), jpeg.getvalue()


def picture_number(rgb):
    return sum(channel // 16 << shift for channel, shift in zip(rgb, (8, 4, 0), strict=True))


def pairs(count=200, checks=10, practice=0, **about):
    """Item n is called "n", its left picture is number 2n, and it is a same pair when n is even."""
    kinds = ["test"] * count + ["check"] * checks + ["practice"] * practice
    items, images = [], {}
    for n, kind in enumerate(kinds):
        key = DIFFERENT if n % 2 else SAME
        shown = [picture(2 * n), picture(2 * n + (kind != "check" or key == DIFFERENT))]
        images.update(shown)
        in_bin = n // 10 + 1 if kind == "test" and count == 200 else None
        items.append(
            Item(str(n), kind, tuple(digest for digest, _ in shown), key, in_bin, block=str(n % 4 + 1))
        )
    return Loaded(Materials("pairs", tuple(items), **about), images)


def right_answer(item_number):
    return DIFFERENT if item_number % 2 else SAME


def wrong_answer(item_number):
    return right_answer(item_number + 1)


class Lab:
    def __init__(self, database, folder):
        self.database = database
        self.folder = folder

    def study_file(self, tests=None, *, materials=None, settings=QUICK, **top):
        """By default a Prolific study of the long form. `materials` and `settings` fill in each test."""
        name = top.pop("name", f"study-{next(_study_numbers)}")
        import_materials(self.database, f"{name}-set", materials or pairs())
        entries = [
            {"test": test, "materials": f"{name}-set", "settings": settings}
            if isinstance(test, str)
            else test
            for test in tests or ["ofmt-long"]
        ]
        top["rules"] = {"off": ["too_fast"], **top.get("rules", {})}  # Tests hurry through the displays.
        recruiter = {"kind": "prolific", "exits": EXITS, **top.pop("recruiter", {})}
        return {
            "name": name,
            "title": "A test",
            "consent": "Please agree.",
            "recruiter": recruiter,
            "tests": entries,
            **top,
        }

    def save(self, file):
        return save_study(self.database, tomlkit.dumps(file))

    def edit(self, study, **changes):
        """Save the study's newest version again, with these top-level settings replaced."""
        return self.save({**tomllib.loads(get_study(self.database, study.name).version.toml), **changes})

    def open_study(self, *tests, **options):
        return set_open(self.database, self.save(self.study_file(*tests, **options)).name, True)

    def short_study(self, count=4, *, checks=0, practice=0, settings=QUICK, **top):
        """The long form's trial, over a handful of pairs and with no rests."""
        settings = {"rests": 0, **settings}
        return self.open_study(["pairs"], materials=pairs(count, checks, practice), settings=settings, **top)

    def backdate_consents(self):
        """Make it as if everyone had taken an hour longer, where a test hurried through real displays."""
        with self.database.write() as connection:
            connection.execute(update(sittings).values(started_at=sittings.c.started_at - 3600))

    def export(self, study, source="live", **options):
        """Each exported table by name, as rows of text."""
        with open_export(self.database, getattr(study, "name", study), source, **options) as export:
            return {s.name: list(csv.DictReader(io.StringIO("".join(csv_chunks(s))))) for s in export.sheets}

    @property
    def environment(self):
        url = self.database.engine.url.render_as_string(hide_password=False)
        return {"FACEMATCH_DATA": str(self.folder)} | (
            {} if self.database.is_sqlite else {"FACEMATCH_DATABASE_URL": url}
        )

    def run(self, *arguments, fails=False, **options):
        """Run a command as typed after `facematch`."""
        result = CliRunner().invoke(
            main, [*map(str, arguments)], env=self.environment, catch_exceptions=False, **options
        )
        assert bool(result.exit_code) == fails, result.output
        return result
