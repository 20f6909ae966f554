"""erase, backup and restore."""

from pathlib import Path

import click

from facematch.cli.common import EXISTING_FILE, NEW_FILE, Command, note, open_database
from facematch.errors import UserError


@click.command(cls=Command)
@click.argument("study", required=False)
@click.argument("person", required=False)
@click.option("--yes", is_flag=True, help="Do not ask first.")
@click.option("--scrub", "only_scrub", is_flag=True, help="Only clear deleted bytes from the SQLite file.")
def erase(study: str | None, person: str | None, yes: bool, only_scrub: bool) -> None:
    """Remove PERSON, by participant code or recruiter id, from every wave of STUDY, for good."""
    from facematch.store.copying import scrub
    from facematch.studies.upkeep import erasure

    if only_scrub:
        database = open_database()
        if not database.is_sqlite or not scrub(database):
            raise UserError(
                "The file could not be rewritten. It must be SQLite, with free disk and no export running."
            )
        return click.echo("No deleted byte is left in the database file or its journal.")
    if not study or not person:
        raise click.UsageError("Give STUDY and PERSON.")
    if not yes:
        click.confirm(f"Erase {person} from {study}? This cannot be undone", abort=True, err=True)
    return click.echo("\n".join(erasure.erase(open_database(), study, person).lines()))


@click.command(cls=Command)
@click.argument("file", type=NEW_FILE)
def backup(file: Path) -> None:
    """Write everything to one FILE, while people go on taking part."""
    from facematch.studies.upkeep.backups import back_up

    back_up(open_database(), file)
    click.echo(f"Wrote {file}. It holds recruiter ids and pictures, so keep it private.")


@click.command(cls=Command)
@click.argument("file", type=EXISTING_FILE)
@click.option("--replace", is_flag=True, help="Replace the data that is here, after backing it up.")
@click.option(
    "--ledger", "ledgers", type=EXISTING_FILE, multiple=True, help="An erased-codes.txt from elsewhere."
)
def restore(file: Path, replace: bool, ledgers: tuple[Path, ...]) -> None:
    """Load a backup, and erase again everyone in the ledger. Stop the server first."""
    from facematch.studies.upkeep import backups

    done = backups.restore(open_database(), file, replace, ledgers)
    click.echo(
        f"Restored {done.studies:,} studies and {done.participants:,} participants; "
        f"{done.erased_again:,} erased again."
    )
    if done.replaced:
        note([f"What was here is in {done.replaced}. Delete that once you are sure."])
    if not done.knew_of_erasures:
        note(["No erasure is on record here. If anyone was erased since, restore again with --ledger."])


COMMANDS = [erase, backup, restore]
