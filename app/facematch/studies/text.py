"""The strings that participants see, and a study's changes to them."""

import re
import tomllib
from collections import ChainMap
from collections.abc import Mapping
from functools import cache, cached_property, lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

from facematch.paths import SHIPPED

_FOLDER = SHIPPED / "templates" / "text"
_FROZEN_FILE = _FOLDER / "trials.toml"
_FILES = (_FOLDER / "pages.toml", _FOLDER / "instructions.toml", _FROZEN_FILE)
PLACEHOLDER = re.compile(r"\{(\w+)\}")

# No HTML, so a study's text stays text; no images, which would be requests to third parties.
_markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


def default_toml() -> str:
    """Return every built-in string as TOML, with the comments that group them."""
    return "\n".join(file.read_text("utf-8") for file in _FILES)


@cache
def default_text() -> dict[str, str]:
    return tomllib.loads(default_toml())


@cache
def frozen_keys() -> tuple[str, ...]:
    """Return the keys of the strings that give a stored answer its meaning."""
    return tuple(tomllib.loads(_FROZEN_FILE.read_text("utf-8")))


@lru_cache(1024)  # Everyone who arrives is shown the same texts.
def markdown(source: str) -> Markup:
    return Markup(_markdown.render(source))


class Text:
    def __init__(self, changes: Mapping[str, str]) -> None:
        self.strings = {**default_text(), **changes}

    def __call__(self, key: str, **values: object) -> str:
        """A placeholder takes the given value, or else the string of that name."""
        return self.fill(self.strings[key], **values)

    def fill(self, text: str, **values: object) -> str:
        known = ChainMap[str, Any](values, self.strings)
        return PLACEHOLDER.sub(lambda found: str(known.get(found[1], found[0])), text)

    def html(self, key: str, **values: object) -> Markup:
        return markdown(self(key, **values))

    @cached_property
    def for_browser(self) -> dict[str, dict[str, str]]:
        """Every string plain, and as HTML where that differs by more than a paragraph tag."""
        plain = {key: self(key) for key in self.strings}
        html = {key: str(markdown(text)) for key, text in plain.items()}
        return {"plain": plain, "html": {k: v for k, v in html.items() if v != f"<p>{plain[k]}</p>\n"}}
