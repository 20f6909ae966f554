"""A plug-in that is broken or clashes is named in one line, and stops nothing else."""

import os
import subprocess
import sys

import pytest

BORROWING = """
from facematch.plugin import Format, Plugin, Task, Test
from facematch.plugins.matching.pairs import Pairs
"""
FAULTS = {
    "ModuleNotFoundError: No module named 'absent'": "import absent",
    "SyntaxError": "def broken(:",
    "RuntimeError: two lines": "raise RuntimeError('two\\nlines')",
    "SystemExit": "raise SystemExit(3)",
    "is not a facematch.plugin.Plugin": "plugin = 3",
    "the test ofmt_long belongs to the plug-in matching already": (
        f"{BORROWING}plugin = Plugin(__name__, [Test('ofmt_long', 'Mine', Pairs, minutes=1)])"
    ),
    "the format pairs belongs to the plug-in matching already": (
        f"{BORROWING}plugin = Plugin(__name__, [], [Format('pairs', '', bool, print)])"
    ),
    "the task of mine lacks settings_model, format, columns": (
        f"{BORROWING}plugin = Plugin(__name__, [Test('mine', 'Mine', Task, minutes=1)])"
    ),
    "the string continue belongs to facematch already": f"{BORROWING}plugin = Plugin(__name__, [])",
}


def with_plugin(folder, source, *command):
    """Run a command with a package installed whose entry point is its `plugin`."""
    (package := folder / "theirs").mkdir(exist_ok=True)
    (package / "__init__.py").write_text(source)
    (installed := folder / "theirs-1.dist-info").mkdir(exist_ok=True)
    (installed / "METADATA").write_text("Name: theirs\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("[facematch.plugins]\naardvark = theirs:plugin\n")
    environment = os.environ | {"PYTHONPATH": str(folder), "FACEMATCH_DATA": str(folder / "data")}
    return subprocess.run(
        [sys.executable, "-m", "facematch", *command], env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize("cause", FAULTS)
def test_it_is_named_in_one_line_and_the_others_still_load(tmp_path, cause):
    if "string" in cause:
        (tmp_path / "theirs" / "text").mkdir(parents=True)
        (tmp_path / "theirs" / "text" / "trials.toml").write_text('continue = "Go"')
    done = with_plugin(tmp_path, FAULTS[cause], "plugins", "list")
    [line] = done.stderr.splitlines()
    assert line.startswith("The plug-in aardvark (theirs:plugin) is not in use: ")
    assert cause in line
    assert (done.returncode, "ofmt-long" in done.stdout, "aardvark" in done.stdout) == (1, True, False)


def test_a_plug_in_can_give_a_built_in_task_another_name_and_settings(tmp_path):
    source = (
        f"{BORROWING}plugin = Plugin(__name__, [Test('brief', 'Brief', Pairs, minutes=1, template='pict')])"
    )
    done = with_plugin(tmp_path, source, "materials", "template", "brief")
    assert (done.stderr, done.stdout[:5]) == ("", "item,")
