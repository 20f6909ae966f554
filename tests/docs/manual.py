"""The README and the pages under docs/, as text to check."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "docs" / "reference"
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]
WRITTEN_PAGES = [page for page in PAGES if page.parent != REFERENCE]

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def read(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def prose(text):
    return _BLOCK.sub("", text)


def blocks(text, language):
    return [body for found, body in _BLOCK.findall(text) if found == language]


def code_spans(text):
    return re.findall(r"`([^`]+)`", prose(text))


def code_words(text):
    """Whole names only, so that a longer name does not document a shorter one."""
    return {word for span in code_spans(text) for word in re.findall(r"[\w-]+", span)}


def shipped_text():
    """Everything that could name a variable or a page to a user."""
    folders = ("app", "deploy", "migrations", "static", "stimuli", "templates")
    suffixes = {".py", ".js", ".html", ".toml", ".yaml", ".conf", ".R"}
    files = [file for folder in folders for file in (ROOT / folder).rglob("*") if file.suffix in suffixes]
    return "\n".join(file.read_text("utf-8") for file in [*files, ROOT / "Dockerfile", ROOT / "Makefile"])
