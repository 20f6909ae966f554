"""The command `materials build`."""

from pathlib import Path
from typing import Any

import click

from facematch.cli.common import EXISTING, EXISTING_FILE, FOLDER, Command, chosen_folder, note, with_progress


@click.command(cls=Command)
@click.argument("photos", type=EXISTING)
@click.option("--out", type=FOLDER, required=True, help="A new or empty folder.")
@click.option("--scorer", "scorers", multiple=True, help="An algorithm to score with. Repeat for each.")
@click.option(
    "--scores", type=EXISTING_FILE, help="Scores made elsewhere: left, right, a column an algorithm."
)
@click.option(
    "--kind",
    type=click.Choice(["ofmt", "cfmt", "gfmt", "candidate-list"]),
    default="ofmt",
    help="The format.",
)
@click.option("--method", type=click.Choice(["rank", "paper"]), default="rank", help="How to bin the pairs.")
@click.option("--forms", type=click.IntRange(1, 100), default=1, help="Parallel forms, no photo in common.")
@click.option("--separate-people", is_flag=True, help="Parallel forms have no person in common either.")
@click.option("--seed", type=click.IntRange(0), default=1, help="The same seed gives the same forms.")
@click.option(
    "--balance", metavar="COLUMN", help="A column, such as expression, that must not tell the answer."
)
@click.option("--where", multiple=True, metavar="COLUMN=VALUE", help="Use only these photos. Repeatable.")
@click.option("--crop/--no-crop", default=True, help="Crop and grey the photos before scoring them.")
@click.option("--all-scores", is_flag=True, help="Write every pair's scores, even past a million pairs.")
def build(photos: Path, out: Path, scorers: tuple[str, ...], scores: Path | None, **choices: Any) -> None:
    """Build new forms from PHOTOS: a folder per person, or a table of file, identity and gender."""
    from facematch.builder import building
    from facematch.builder.building import new_folder
    from facematch.builder.photos import read_collection
    from facematch.builder.scoring.from_photos import score_photos
    from facematch.builder.scoring.from_table import score_by_table

    choices["crop"] &= scores is None
    settings = building.Settings(**choices, own_names=scores is not None)
    if scores and scorers:
        raise click.UsageError("Give --scores or --scorer, not both.")
    if settings.kind != "ofmt" and (settings.forms > 1 or settings.method != "rank"):
        raise click.UsageError("--forms and --method apply only to --kind ofmt.")
    with new_folder(out) as folder:
        collection = read_collection(photos, where=settings.where, balance=settings.balance)
        note(f"Note: {line}" for line in collection.notes)
        if scores:
            scored = score_by_table(collection, scores)
        else:
            cache = chosen_folder() / "cache"
            scored = score_photos(
                collection, scorers, cache=cache, progress=with_progress, crop=settings.crop
            )
        note(f"Note: {line}" for line in scored.notes)
        note(f"Left out {file}: {why}" for file, why in scored.left_out.items())
        summary = building.build(scored, settings, folder, collection.notes)
    click.echo("\n".join([*summary, f"Look through {out / 'report.html'} before you import."]))
