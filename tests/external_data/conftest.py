import csv
import io
from pathlib import Path

import pytest
from click.testing import CliRunner

from facematch.cli import main

DATA = Path(__file__).parents[1] / "data"


class Files:
    """Runs a command on a file: a path, the name of one in tests/data, or rows to write."""

    def __init__(self, folder):
        self.folder = folder
        self.notes = self.printed = None

    def path(self, source):
        if not isinstance(source, list):
            return DATA / source
        with (self.folder / "data.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(source)
        return self.folder / "data.csv"

    def rows(self, name, delimiter=","):
        return list(csv.reader(self.path(name).read_text("utf-8-sig").splitlines(), delimiter=delimiter))

    def _invoke(self, command, source, options):
        arguments = [*command.split(), str(self.path(source)), *options, "--data", str(self.folder / "db")]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert not (self.folder / "db").exists()
        return result

    def run(self, command, source, *options):
        result = self._invoke(command, source, options)
        assert result.exit_code == 0, result.stderr
        self.notes, self.printed = result.stderr, result.stdout_bytes
        return list(csv.DictReader(io.StringIO(result.stdout)))

    def column(self, name, command, source, *options):
        return [row[name] for row in self.run(command, source, *options)]

    def refusal(self, command, source, *options):
        result = self._invoke(command, source, options)
        assert (result.exit_code, result.stdout) == (1, "")
        return result.stderr


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)
