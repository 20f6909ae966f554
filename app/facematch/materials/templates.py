"""The manifests that users fill in."""

from pathlib import Path

from facematch.errors import UserError
from facematch.paths import SHIPPED
from facematch.tasks.catalogue import TESTS

_ALIKE = {"cfmt-aus": "cfmt", "lineup": "candidate-list", "rated-pairs": "pict", "recognition": "unsw"}
# For a test with no template of its own.
_BY_FORMAT = {"pairs": "pairs", "memory": "cfmt", "lineup": "candidate-list", "recognition": "unsw"}


def _files() -> dict[str, Path]:
    files = {file.stem: file for file in (SHIPPED / "stimuli" / "templates").glob("*.csv")}
    return files | {name: files[other] for name, other in _ALIKE.items()}


def template_names() -> list[str]:
    return sorted(_files())


def template_text(name: str) -> str:
    files = _files()
    if name not in files and name in TESTS:
        name = _BY_FORMAT.get(TESTS[name].task.format, name)
    if name not in files:
        raise UserError(
            f"There is no template called {name!r}. The templates are {', '.join(sorted(files))}."
        )
    return files[name].read_text("utf-8")
