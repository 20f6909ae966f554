"""score and exclude, for data collected elsewhere."""

import csv
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facematch.cli.common import EXISTING_FILE, Command, note
from facematch.errors import UserError

if TYPE_CHECKING:
    from facematch.external_data.request import Outcome

id_option = click.option(
    "--id", "id_column", metavar="COLUMN", help="The column of ids.  [default: a usual one, else row numbers]"
)


@click.command(cls=Command)
@click.argument("test")
@click.argument("file", type=EXISTING_FILE)
@click.option("--items", help="A questionnaire's items: 'PI{n}', FIRST..LAST, or a list with commas.")
@id_option
@click.option(
    "--answers", help="What the file holds for each answer, in the test's order, such as 0,1,2,3,4."
)
@click.option("--task", "task_name", help="Which rows to read, by their test or Gorilla's Task Name.")
@click.option("--binning", type=click.Choice(["paper", "rank"]), help="paper adds similarity_deviation.")
@click.option(
    "--slider-min", type=click.IntRange(0, 1), help="The lowest rating.  [default: 0 for Gorilla, else 1]"
)
def score(test: str, file: Path, answers: str | None, **options: Any) -> None:
    """Score TEST from FILE, and print the scores as CSV."""
    from facematch.external_data.request import Request
    from facematch.external_data.scoring import score_file
    from facematch.tasks.catalogue import find_test

    labels = next(csv.reader([answers.replace("\n", " ")], skipinitialspace=True)) if answers else []
    _print(score_file(Request(find_test(test), file, answers=labels, **options)))


@click.command(cls=Command)
@click.argument("file", type=EXISTING_FILE)
@id_option
@click.option("--attention-errors", type=int, help="This many errors, or more, excludes.  [default: 2]")
@click.option("--cfmt-sds", type=float, help="More SDs than this below the mean excludes.  [default: 2]")
@click.option("--cfmt-norm", type=(float, float), metavar="MEAN SD", help="In place of the controls' own.")
@click.option("--pi20-total", type=int, help="This total, or more, excludes.  [default: 65]")
@click.option("--aq50-total", type=int, help="This total, or more, excludes.  [default: 32]")
@click.option(
    "--off",
    type=click.Choice(["ineligible", "attention", "cfmt", "pi20", "aq50"]),
    multiple=True,
    help="A rule not to apply.",
)
@click.option(
    "--exempt", metavar="GROUP", multiple=True, help="A group spared the CFMT and PI-20 rules, as dp is."
)
@click.option("--group", metavar="GROUP", multiple=True, help="A further group that every rule applies to.")
def exclude(file: Path, id_column: str | None, exempt: list[str], group: list[str], **limits: Any) -> None:
    """Apply the exclusion rules to the scores in FILE, and print each person's status as CSV."""
    from pydantic import ValidationError

    from facematch.external_data.excluding import exclude_file
    from facematch.rules.exclusions import Rules

    if norm := limits["cfmt_norm"]:
        if not 0 < norm[0] <= 72:
            raise UserError("--cfmt-norm: the mean is in trials correct, of 72")
        limits["cfmt_norm"] = {"mean": norm[0], "sd": norm[1]}
    try:
        rules = Rules.model_validate({name: value for name, value in limits.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"--{str(first['loc'][0]).replace('_', '-')}: {first['msg']}") from None
    _print(exclude_file(file, rules, id_column, exempt, group))


def _print(outcome: "Outcome") -> None:
    from facematch.output.sheets import Sheet, csv_chunks

    # As bytes, so that it is UTF-8 whatever the terminal's encoding; line ends suit a pipe.
    for chunk in csv_chunks(Sheet("", outcome.columns, outcome.rows)):
        click.echo(chunk.replace("\r\n", "\n").encode(), nl=False)
    note(outcome.notes)


COMMANDS = [score, exclude]
