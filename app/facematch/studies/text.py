"""The strings that participants see, and a study's changes to them."""

import re
import tomllib
from collections import ChainMap
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from typing import Any

from babel import Locale, UnknownLocaleError
from babel.numbers import format_decimal
from markdown_it import MarkdownIt
from markupsafe import Markup

from facematch.paths import SHIPPED

_FOLDER = SHIPPED / "templates" / "text"
_FILES = ("pages.toml", "instructions.toml", "trials.toml")
PLACEHOLDER = re.compile(r"\{(\w+)\}")
_RIGHT_TO_LEFT = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}
_GROUPED_DIGITS = re.compile(r"(?<![\w/=.@-])\+?\(?\d[\d ()./-]{5,30}\d(?![\w/@])")
_BETWEEN_TAGS = re.compile(r"(?<=>)[^<]+")

# No HTML, so a study's text stays text; no images, which would be requests to third parties.
_markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


def default_toml() -> str:
    """Return every built-in string as TOML, with the comments that group them."""
    return "\n".join((_FOLDER / name).read_text("utf-8") for name in _FILES)


@cache
def default_text() -> dict[str, str]:
    return tomllib.loads(default_toml())


@cache
def _keys(file_name: str) -> tuple[str, ...]:
    return tuple(tomllib.loads((_FOLDER / file_name).read_text("utf-8")))


def frozen_keys() -> tuple[str, ...]:
    """Return the keys of the strings that give a stored answer its meaning."""
    return _keys("trials.toml")


def page_keys() -> tuple[str, ...]:
    """Return the keys of the strings on the pages before and after the tests."""
    return _keys("pages.toml")


@lru_cache(1024)  # Everyone who arrives is shown the same texts.
def _render(source: str) -> str:
    return str(_markdown.render(source))


class Text:
    """A study's strings, in its language."""

    def __init__(self, changes: Mapping[str, str], language: str = "en") -> None:
        self.strings = {**default_text(), **changes}
        self.language = language
        self.direction = "rtl" if language.partition("-")[0].lower() in _RIGHT_TO_LEFT else "ltr"

    def __call__(self, key: str, **values: object) -> str:
        """Return a string as plain text, filled in."""
        return self._with_numbers_unreversed(self.fill(self.strings[key], **values))

    def fill(self, text: str, **values: object) -> str:
        """Replace each placeholder by the given value, or else by the string of that name."""
        known = ChainMap[str, Any](values, self.strings)
        return PLACEHOLDER.sub(lambda found: str(known.get(found[1], found[0])), text)

    def html(self, key: str, **values: object) -> Markup:
        return self.markdown(self.fill(self.strings[key], **values))

    def markdown(self, source: str) -> Markup:
        html = _render(source)
        if self.direction == "rtl":
            html = _BETWEEN_TAGS.sub(lambda text: self._with_numbers_unreversed(text[0]), html)
        return Markup(html)

    def number(self, value: float) -> str:
        """Spell a number with the language's decimal mark."""
        return format_decimal(value, locale=self._locale, group_separator=False)

    @cached_property
    def _locale(self) -> Locale:
        for tag in (self.language, self.language.partition("-")[0]):
            with suppress(UnknownLocaleError, ValueError):
                return Locale.parse(tag, sep="-")
        return Locale("en")

    def _with_numbers_unreversed(self, text: str) -> str:
        """Isolate each phone number or date, whose groups of digits would otherwise run right to left."""
        return _GROUPED_DIGITS.sub("\u2066\\g<0>\u2069", text) if self.direction == "rtl" else text

    @cached_property
    def for_browser(self) -> dict[str, dict[str, str]]:
        """Every string plain, and as HTML where that differs by more than a paragraph tag."""
        plain = {key: self(key) for key in self.strings}
        html = {key: str(self.html(key)) for key in self.strings}
        return {"plain": plain, "html": {k: v for k, v in html.items() if v != f"<p>{plain[k]}</p>\n"}}
