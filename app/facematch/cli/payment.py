"""reconcile."""

from pathlib import Path

import click

from facematch.cli.common import EXISTING_FILE, Command, open_database, print_table


@click.command(cls=Command)
@click.argument("study")
@click.argument("prolific_csv", type=EXISTING_FILE)
@click.option(
    "--wave", type=click.IntRange(1), help="The file's wave.  [default: told from its submission ids]"
)
def reconcile(study: str, prolific_csv: Path, wave: int | None) -> None:
    """Check Prolific's export against STUDY and list whom to approve. Returns are marked withdrawn."""
    from facematch.studies.review import payment
    from facematch.studies.review.payment_findings import RETURNED
    from facematch.studies.review.submissions import read_submissions

    report = payment.reconcile(open_database(), study, read_submissions(prolific_csv), wave)
    click.echo(report.summary)
    for finding, cases in report.findings.items():
        click.echo(f"\n{finding.title} ({len(cases):,}). {finding.advice}")
        rows = [
            [
                case.person,
                case.submission.status if case.submission else "",
                repr(case.submission.code) if case.submission and case.submission.code else "",
                case.sitting.code if case.sitting else "",
                case.progress,
            ]
            for case in cases
        ]
        print_table(["Prolific id", "Status", "Code given", "Participant", "Here"], rows)
        if finding == RETURNED:
            click.echo(f"To erase one from every wave: facematch erase {study} PARTICIPANT")
    click.echo(f"\nApprove ({len(report.approve):,}). They finished and await review.")
    for person in report.approve:
        click.echo(person)


COMMANDS = [reconcile]
