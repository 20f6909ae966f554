"""A server under a temporary root, on which `facematch install` is run."""

from click.testing import CliRunner

from facematch.cli import main
from tests.install.support import free_port
from tests.support.https import DOMAIN, fetch


class Machine:
    def __init__(self, root, authority):
        self.root, self.authority, self.port = root, authority, free_port()
        self.url = f"https://{DOMAIN}:{authority.https}"

    def run(self, *words, fails=False, **options):
        result = CliRunner().invoke(main, [*map(str, words)], catch_exceptions=False, **options)
        assert bool(result.exit_code) == fails, result.output
        return result.output

    def install(self, *words, **options):
        return self.run("install", "--domain", DOMAIN, "--port", self.port, *words, **options)

    def get(self, path):
        return fetch(DOMAIN, self.authority.https, self.authority.root, path)

    def files(self):
        """Everything that an installation may leave, the account and the state of the units included."""
        logs = ("calls", "journal", "fail")
        found = (file for file in self.root.rglob("*") if file.is_file() and file.name not in logs)
        return {str(file.relative_to(self.root)): file.read_bytes() for file in found}

    def calls(self):
        return (self.root / "calls").read_text()
