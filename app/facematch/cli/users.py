"""The `user` commands: add, link, admin, grant, list and remove."""

import click

from facematch.cli.common import Commands, open_database, public_address


@click.group(cls=Commands)
def user() -> None:
    """Manage experimenters' accounts for the console."""


@user.command()
@click.argument("name")
def add(name: str) -> None:
    """Create an account; the password is asked for."""
    from facematch.studies.access.accounts import add_user

    database = open_database()
    password = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    click.echo(f"Added {add_user(database, name, password)}. Sign in at {public_address()}/console")


@user.command()
@click.argument("name")
def link(name: str) -> None:
    """Print a link that signs NAME in once, within a day, and lets them set a new password."""
    from facematch.studies.access.accounts import one_time_link

    click.echo(public_address() + one_time_link(open_database(), name))


@user.command()
@click.argument("name")
@click.option("--undo", is_flag=True, help="Make it an ordinary account again.")
def admin(name: str, undo: bool) -> None:
    """Let NAME run the installation: download backups, which hold everyone's data, and manage accounts."""
    from facematch.studies.access.accounts import set_admin

    set_admin(open_database(), name, not undo)
    click.echo(f"{name} is {'an ordinary account' if undo else 'an administrator'}.")


@user.command()
@click.argument("name")
@click.option("--study", "studies", multiple=True, help="A study to show them.")
@click.option("--materials", multiple=True, help="Materials to show them.")
def grant(name: str, studies: tuple[str, ...], materials: tuple[str, ...]) -> None:
    """Make NAME a member of studies or materials."""
    from facematch.studies.access.membership import add_member

    if not studies and not materials:
        raise click.UsageError("Give --study or --materials.")
    database = open_database()
    for study in studies:
        add_member(database, "study", study, name)
    for one_set in materials:
        add_member(database, "materials", one_set, name)
    click.echo(f"{name} is a member of {', '.join(studies + materials)}.")


@user.command("list")
def list_() -> None:
    """List the accounts."""
    from facematch.studies.access.accounts import list_users

    for name in list_users(open_database()):
        click.echo(name)


@user.command()
@click.argument("name")
def remove(name: str) -> None:
    """Delete an account and end its logins. Its studies stay."""
    from facematch.studies.access.accounts import remove_user

    remove_user(open_database(), name)
    click.echo(f"Removed {name}.")


COMMANDS = [user]
