"""calibrate."""

import time
from typing import TYPE_CHECKING

import click

from facematch.cli.common import Command, note, open_database, source_option

if TYPE_CHECKING:
    from facematch.studies.study import Source


@click.command(cls=Command)
@click.argument("study")
@source_option
@click.option(
    "--name",
    default="",
    show_default=False,
    help="Of the new materials.  [default: STUDY-calibrated or STUDY-SOURCE]",
)
def calibrate(study: str, source: "Source", name: str) -> None:
    """Fit item parameters to STUDY's long form, as new materials for ofmt-adaptive."""
    from facematch.builder import calibration

    made = calibration.calibrate(open_database(), study, source, name, time.time())
    if made.people < calibration.ADVISED_PEOPLE:
        note([f"With fewer than {calibration.ADVISED_PEOPLE} people, expect less gain than the docs report."])
    click.echo(f"Fitted to {made.people:,} {source} sittings. New materials for ofmt-adaptive:")
    click.echo(f"  {made.name}: every pair, to choose from\n  {made.fixed_name}: the best fixed form")


COMMANDS = [calibrate]
