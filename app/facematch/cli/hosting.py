"""The commands that put facematch on the internet and check on it: install, uninstall and doctor."""

import re
import time
from typing import TYPE_CHECKING

import click

from facematch.cli.common import BaseCommand, Command, chosen_folder, open_folder, print_table, public_address
from facematch.errors import UserError

if TYPE_CHECKING:
    from facematch.hosting.plan import Plan
    from facematch.store.database import Database

CERTIFICATE_WAIT_S = 90


@click.command(cls=BaseCommand)
@click.option("--domain", help="The name at which participants reach this server. Needed the first time.")
@click.option("--admin", default="admin", help="The name of the first account.")
@click.option(
    "--own-proxy/--no-own-proxy", default=None, help="Leave HTTPS to a web server that is here already."
)
@click.option(
    "--port", type=click.IntRange(1024, 65535), help="The local port behind the proxy.  [default: 8000]"
)
@click.option("--dry-run", is_flag=True, help="Only check, and show what would be written.")
def install(domain: str | None, admin: str, own_proxy: bool | None, port: int | None, dry_run: bool) -> None:
    """Run facematch as a service, with HTTPS and daily backups. Run it again to upgrade.

    It needs root, on Debian 12, Ubuntu 24.04 or later. An upgrade keeps the options that you leave out.
    """
    from facematch.hosting import installer, service
    from facematch.hosting.plan import make_plan
    from facematch.studies.access.accounts import valid_name

    admin = valid_name(admin)
    plan = make_plan(domain, port, own_proxy)
    if dry_run:
        _describe(plan)
        return
    if plan.old_url:
        click.confirm(
            f"Every link to {plan.old_url} will stop working. Move to {plan.public_url}?", abort=True
        )
    installer.install(plan, click.echo)
    if not plan.is_upgrade:
        _mention_earlier_data()

    context = click.get_current_context()
    database = open_folder(context.with_resource(service.acting_for_service()))
    way_in = _way_in(database, plan.public_url, admin)
    service.hand_over_files()
    try:
        installer.run("systemctl", "start", "--no-block", service.BACKUP)
        if plan.has_own_proxy:
            click.echo(
                f"Now have your proxy pass {plan.public_url} to 127.0.0.1:{plan.port}, without logging it. "
                f"For Caddy, copy the log option and the site from {service.caddyfile()}. "
                "Then run `sudo facematch doctor`."
            )
        else:
            _await_certificate(database, plan.public_url)
    finally:
        click.echo(way_in)


def _describe(plan: "Plan") -> None:
    from facematch.hosting import service

    for file, text in plan.files.items():
        is_same = file.exists() and file.read_text() == text
        without_password = re.sub(r"(FACEMATCH_DATABASE_URL\s*=).*", r"\1(not shown)", text)
        click.echo(f"==> {file} stays as it is\n" if is_same else f"==> {file}\n{without_password}")
    steps = {
        f"add the account {service.ACCOUNT}, with its data in {service.data_folder()}": not plan.is_upgrade,
        "install Caddy with apt": plan.installs_caddy,
        "turn off Caddy's placeholder page": plan.installs_caddy or plan.stops_placeholder,
        "write the files above": True,
        "back up and migrate the database, if this release needs that": plan.is_upgrade,
        f"{'restart' if plan.is_upgrade else 'start'} the server for {plan.public_url}": True,
    }
    click.echo("The checks passed, and nothing was changed. Without --dry-run, this would:")
    for step in filter(steps.get, steps):
        click.echo(f"  {step}")


def _mention_earlier_data() -> None:
    """Say so if commands have been using another data folder, whose studies the service does not have."""
    from facematch.hosting import service
    from facematch.store.folders import default_data_folder, sqlite_file

    if sqlite_file(earlier := default_data_folder()).exists() and earlier != service.data_folder():
        click.echo(f"The service does not use the data in {earlier}. To move it, back it up and restore it.")


def _way_in(database: "Database", public_url: str, admin: str) -> str:
    """Return how to sign in, inviting the first account if there is none."""
    from facematch.studies.access import accounts

    present = [each for each in accounts.list_accounts(database) if each.name != accounts.DEMO_USER]
    admins = [each for each in present if each.is_admin]
    if not present:
        path = accounts.invite(database, admin)
        accounts.set_admin(database, admin, True)
    elif admins and all(each.is_invited for each in admins):
        path = accounts.one_time_link(database, admin := admins[0].name)
    else:
        hint = "" if admins else "\nNo account runs this installation yet: sudo facematch user admin NAME"
        return f"Sign in at {public_url}/console{hint}"
    return f"\nChoose a password for the account {admin} here, within a day:\n\n  {public_url}{path}\n"


def _await_certificate(database: "Database", public_url: str) -> None:
    from facematch.hosting import service
    from facematch.hosting.reachability import reachability_problem

    click.echo("Checking the address and its certificate ...")
    deadline = time.monotonic() + CERTIFICATE_WAIT_S
    while problem := reachability_problem(public_url, database):
        if time.monotonic() > deadline:
            raise UserError(
                f"facematch is installed, but cannot be reached yet. {problem} Caddy keeps trying, and "
                f"`journalctl -u {service.PROXY}` shows how that goes. Then run `sudo facematch doctor`."
            )
        time.sleep(1)
    click.echo(f"facematch is running at {public_url}, and starts with this machine.")


@click.command(cls=BaseCommand)
def uninstall() -> None:
    """Stop and remove the service. The data stays, and `install` takes it up again."""
    from facematch.hosting import installer, service

    installer.uninstall()
    click.echo(
        f"The service is removed. The data and its backups are still in {service.data_folder()}, "
        f"and the settings in {service.settings_file().parent}."
    )


@click.command(cls=Command)
def doctor() -> None:
    """Check the public address, its certificate, the backups, the disk and the clock.

    The exit status is 1 if there is a problem.
    """
    from facematch.hosting.checks import run_checks

    checks = run_checks(open_folder(chosen_folder()), public_address(fallback=""))
    print_table(["Check", "Status", "Finding"], checks)
    if any(check.status == "problem" for check in checks):
        raise SystemExit(1)


COMMANDS = [install, uninstall, doctor]
