"""What every command shares: --data, the database, and errors as plain words."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from facematch.errors import UserError

if TYPE_CHECKING:
    from facematch.store.database import Database
    from facematch.store.locking import LockMode

T = TypeVar("T")

EXISTING = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)

source_option = click.option(
    "--source", type=click.Choice(["live", "preview", "simulated"]), default="live", help="Whose sittings."
)


def _data_option() -> click.Option:
    def remember(context: click.Context, _: click.Parameter, folder: Path | None) -> None:
        if folder:
            context.meta["data"] = folder

    return click.Option(
        ["--data"],
        type=FOLDER,
        callback=remember,
        expose_value=False,
        help="The data folder.  [default: FACEMATCH_DATA, else the service's or your own]",
    )


class BaseCommand(click.Command):
    """A command that keeps its files private, and reports errors in plain words."""

    def invoke(self, context: click.Context) -> Any:
        # Nearly all that facematch writes holds ids, codes, answers or faces, so every new file is private.
        context.call_on_close(partial(os.umask, os.umask(0o077)))
        try:
            return super().invoke(context)
        except UserError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{error.filename or 'A file'}: {error.strerror or error}") from None


class Command(BaseCommand):
    """A command that takes --data."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params.append(_data_option())


class Commands(click.Group):
    command_class = Command
    group_class = type

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params.append(_data_option())


def chosen_folder() -> Path:
    """Return the data folder. Where facematch is installed as a service, that is by default the service's."""
    from facematch.hosting import service
    from facematch.store.folders import data_folder

    context = click.get_current_context()
    chosen = context.meta.get("data")
    if "service" not in context.meta and service.is_meant(chosen):
        context.meta["service"] = context.with_resource(service.acting_for_service())
    return data_folder(chosen)


@contextmanager
def _closing(database: "Database") -> Iterator["Database"]:
    from sqlalchemy.exc import DatabaseError

    from facematch.store.damage import DamageError, is_corrupt

    go_back = ". To go back to a backup: facematch restore FILE --replace"
    try:
        yield database
    except DamageError as damage:
        raise click.ClickException(f"The database is damaged: {damage}{go_back}") from None
    except DatabaseError as error:
        cause = " ".join(str(error.orig).split())
        advice = go_back if is_corrupt(error) else ""
        raise click.ClickException(f"The database failed: {cause}{advice}") from None
    finally:
        database.close()


def connect(folder: Path, lock: "LockMode", workers: int = 1) -> "Database":
    """Return a folder's database as it is, until the command ends."""
    from facematch.store.database import Database, database_url

    database = Database(database_url(folder), folder, lock, workers)
    return click.get_current_context().with_resource(_closing(database))


def open_folder(folder: Path, workers: int = 1) -> "Database":
    """Return a folder's database, created or upgraded as needed, until the command ends."""
    from facematch.store.upgrade import is_outdated, upgrade

    database = connect(folder, "shared", workers)
    if click.get_current_context().meta.get("service") == folder and is_outdated(database):
        # A migration would change the tables under the earlier release's running server.
        raise UserError(
            "The service still runs an earlier release. Finish the upgrade: sudo facematch install"
        )
    upgrade(database)
    return database


def open_database() -> "Database":
    """Open the user's database, or the demo's if the command names a study that only the demo has."""
    from facematch.store.folders import find_demo_folder

    context, folder = click.get_current_context(), chosen_folder()
    database = open_folder(folder)
    in_study_group = context.parent and context.parent.command.name == "study"
    study = context.params.get("name" if in_study_group else "study")
    demo_folder = find_demo_folder(folder)
    if not study or not demo_folder or _has_study(database, study):
        return database
    if not _has_study(demo := open_folder(demo_folder), study):
        return database
    note([f"{study} is one of the demo's studies, in {demo_folder}."])
    context.meta["data"] = demo_folder
    return demo


def _has_study(database: "Database", name: str) -> bool:
    from facematch.studies.access.membership import all_names

    with database.read() as connection:
        return name in all_names(connection, "study")


def public_address(fallback: str = "http://127.0.0.1:8000") -> str:
    from facematch.web.config import WebConfig

    return WebConfig.from_environment(chosen_folder()).public_url or fallback


def with_progress(steps: Iterable[T], total: int, description: str) -> Iterable[T]:
    if not sys.stderr.isatty():
        return steps
    from rich.console import Console
    from rich.progress import track

    return track(steps, description, total, console=Console(stderr=True), transient=True)


def note(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(line, err=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
