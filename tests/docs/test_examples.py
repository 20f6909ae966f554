"""The manual's examples use only what the product accepts."""

import re
import shlex
import tomllib

import click
import pytest

from facematch.builder.scoring.scorers import Description
from facematch.cli import main
from facematch.studies.study_file import StudyFile
from tests.docs.manual import WRITTEN_PAGES, blocks, code_spans

TEXTS = [page.read_text("utf-8") for page in WRITTEN_PAGES]
SMALLEST_STUDY = {
    "name": "example",
    "title": "Example",
    "consent": "Yes?",
    "tests": [{"test": "demographics"}],
}


def command_lines(text):
    typed = [line for block in blocks(text, "sh") for line in block.replace("\\\n", "").splitlines()]
    return [
        found[0] for line in typed + code_spans(text) if (found := re.search(r"(?<!\S)facematch\s.*", line))
    ]


def unknown_words(line):
    _, *words = shlex.split(line, comments=True)
    command = main
    while words and isinstance(command, click.Group):
        name = words.pop(0)
        if name not in command.commands:
            return [name]
        command = command.commands[name]
    options = {name for param in command.params for name in param.opts + param.secondary_opts}
    return [word for word in words if re.match(r"--?[a-z]", word) and word not in options]


def test_every_command_line_names_a_real_command_and_its_options():
    lines = [line for text in TEXTS for line in command_lines(text)]
    assert len(lines) > 40
    assert {line: words for line in lines if (words := unknown_words(line))} == {}


@pytest.mark.parametrize(
    "example",
    [tomllib.loads(block) for text in TEXTS for block in blocks(text, "toml")],
    ids=lambda example: next(iter(example)),
)
def test_every_toml_example_is_part_of_a_valid_study_or_describes_a_scorer(example):
    if "file" in example:
        assert Description.model_validate(example).file
    else:
        assert StudyFile.model_validate(SMALLEST_STUDY | example).tests
