"""Find the statements in a list pasted from a document, a PDF or a web page."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from facematch.plugin import quoted, some

_NUMBER = r"[(\[]?(?:(?:item|q|aq|pi)[ _]?)?(\d{1,3})(?P<reversed>\*| ?\(R\))?"
_MARKED_NUMBER = re.compile(_NUMBER + r"(?:\.\)|[.):\]\uff0e\u3001](?!\d)| ?\t| [-\u2013\u2014] )\s*", re.I)
_BARE_NUMBER = re.compile(_NUMBER + r"(?:\s+|$)", re.I)
_TABLE_ROW = re.compile(rf'"?{_NUMBER}\.?"? ?(?P<separator>[,;|])', re.I)
_BULLET = re.compile(r"(?:[\u2022\u00b7\u25aa\u25cf\u25e6\uf0a7\uf0b7]|[-*\u2013\u2014](?=\s)|o(?=\t))\s*")
_SENTENCE_END = re.compile(r"[.?!\u3002][\"'\u2019\u201d)]?(?: ?(?:\*|\(R\)))?$")
_HEADING = re.compile(
    r"\b(?:pi|aq)(?:\W?\d\d)?\b|questionnaire|quotient|prosopagnosia|instructions:|statements|^please\b|:$",
    re.I,
)
# What a page carries at its head or foot, which may fall in the middle of a statement.
_PAGE_MARGIN = re.compile(
    r"^(?:page|p\.) ?\d+\b|^\W*\d+ ?(?:of|/) ?\d+\W*$|^\W ?\d+ ?[-\u2013\u2014]$"
    r"|\u00a9|^\(c\) |^copyright\b|all rights reserved|^downloaded from|\bet al\b"
    r"|https?://|\bwww\.|\bdoi[.:]|\w\.(?:com|org|edu|net|ac\.uk)\b",
    re.I,
)
# What follows a list to explain it, perhaps over several lines.
_FOOTNOTE = re.compile(
    r"\W*(?:R\W+)?(?:[Rr]evers(?:e|ed)\W(?:scor|key|cod|item)|Scoring (?:key|instructions)|Total score"
    r"|(?:Scoring|Notes?|Key|Source|References?)(?:[.:]|$)|(?:Adapted|Reproduced) (?:from|with)|Thank you)"
    r"|[\u2020\u2021]|\(R\)\W"
)
_INVISIBLE = re.compile("[\0\ufeff\u200b\u00ad]")
_SCALE_WORD = re.compile(
    r"\W*(?:strongly|definitely|slightly|somewhat|neither|nor|neutral|agree|disagree|[1-5])?[^\w.?!*]*", re.I
)
_BOXES = "\u2610\u2612\u25a1\u25cb\u25ef\u274f"
_FULL_LINE = 0.7  # of the longest; letters differ in width
_MOST_LINES_APART = 3  # in a title or a footer that only a gap sets off


@dataclass
class Statement:
    where: str  # such as "line 3"
    number: int | None
    text: str


@dataclass
class _Line:
    where: str
    text: str
    after_gap: bool
    bullet: str
    width: int  # in characters, as it was pasted


class _Layout(NamedTuple):
    punctuated: bool  # most statements end in a full stop
    width: int  # of the longest line that runs on to another; 0 if none does


@dataclass
class _Doubts:
    """The lines whose handling the user should check."""

    left_out: list[_Line | Statement] = field(default_factory=list)
    joined: list[_Line] = field(default_factory=list)

    def notes(self) -> list[str]:
        """Return notes on the doubtful lines, last first, since a title is expected and a footer is not."""
        left_out = sorted(self.left_out, key=lambda line: -int(line.where.split()[-1]))
        return [
            f"{what}: {some([f'{quoted(line.text)} ({line.where})' for line in lines])}."
            for what, lines in (
                ("Left out as no statement", left_out),
                ("Read as more of the statement above", self.joined[::-1]),
            )
            if lines
        ]


def table_separator(text: str) -> str:
    """Return the separator, if most lines are the rows of a table that begin with an item's number."""
    lines = [line for line in map(str.strip, _INVISIBLE.sub("", text).splitlines()) if line]
    separators = Counter(match["separator"] for match in map(_TABLE_ROW.match, lines) if match)
    return next((separator for separator, count in separators.items() if 2 * count > len(lines)), "")


def find_statements(text: str) -> tuple[list[Statement], list[str]]:
    """Return the statements, numbered as written, and notes that name the prose which was left out."""
    doubts = _Doubts()
    lines = _without_asides(_lines(text), doubts)
    pattern = _numbering(lines)
    is_marked = pattern or 2 * sum(bool(line.bullet) for line in lines) > len(lines) // 2
    return _marked(lines, pattern, doubts) if is_marked else _unmarked(lines, doubts), doubts.notes()


def _lines(text: str) -> list[_Line]:
    lines, after_gap = [], False
    for number, raw in enumerate(_INVISIBLE.sub("", text).replace("\xa0", " ").splitlines(), 1):
        bullet = _BULLET.match(raw := raw.strip())
        if content := _without_answers(raw[bullet.end() :] if bullet else raw):
            lines.append(_Line(f"line {number}", content, after_gap, bullet[0] if bullet else "", len(raw)))
        after_gap = not content
    return lines


def _without_asides(lines: list[_Line], doubts: _Doubts) -> list[_Line]:
    """Drop page margins and footnotes. A footnote ends the statement above, as a gap does."""
    # One line that opens with a star is a footnote. Several are bullets, or reversed statements.
    starred = (
        [line for line in lines if line.text.startswith("*")],
        [line for line in lines if line.bullet.startswith("*")],
    )
    kept, footnote = [], None
    for line in lines:
        if _MARKED_NUMBER.match(line.text) and not _PAGE_MARGIN.match(line.text):
            is_aside = False
        elif _FOOTNOTE.match(line.text) or [line] in starred or (footnote and _goes_on(footnote.text, line)):
            is_aside, footnote = True, line
        else:
            is_aside = bool(_PAGE_MARGIN.search(line.text))
        if is_aside:
            doubts.left_out.append(line)
        else:
            kept.append(replace(line, after_gap=True) if footnote else line)
            footnote = None
    return kept


def _goes_on(before: str, line: _Line) -> bool:
    return line.text[0].islower() and not _SENTENCE_END.search(before)


def _without_answers(line: str) -> str:
    """Drop the answer labels, numbers or tick boxes that follow a statement."""
    if _MARKED_NUMBER.fullmatch(line) or line.isdecimal():
        return line
    words = list(re.finditer(rf"[^\s{_BOXES}]+", line))
    kept = len(words)
    while kept and len(words[kept - 1][0]) < 20 and _SCALE_WORD.fullmatch(words[kept - 1][0]):
        kept -= 1
    if not kept:
        return ""
    # A statement may itself end in "agree" or a digit, so the answers begin at a tab or a full stop if any.
    for at in range(kept, len(words)):
        gap = line[words[at - 1].end() : words[at].start()]
        if gap != " " or _SENTENCE_END.search(words[at - 1][0]):
            return line[: words[at - 1].end()]
    return line[: words[kept - 1 if len(words) - kept >= 4 else -1].end()]


def _numbering(lines: list[_Line]) -> re.Pattern[str] | None:
    """Return the list's one style of numbering, so that a wrapped line such as "10 people" is no item."""
    marked, bare = (sum(bool(p.match(line.text)) for line in lines) for p in (_MARKED_NUMBER, _BARE_NUMBER))
    if max(marked, bare) < min(5, len(lines)):
        return None
    return _MARKED_NUMBER if 2 * marked >= bare else _BARE_NUMBER


def _marked(lines: list[_Line], pattern: re.Pattern[str] | None, doubts: _Doubts) -> list[Statement]:
    """Return the statements that begin at a number or a bullet, with the lines that continue them."""
    found: list[Statement] = []
    blocks: list[list[_Line]] = []
    for line in lines:
        if match := pattern and (pattern.match(line.text) or _next_in_turn(line, found)):
            text = line.text[match.end() :]
            found.append(Statement(line.where, int(match[1]), f"*{text}" if match["reversed"] else text))
        elif line.bullet and not pattern:
            found.append(Statement(line.where, None, line.text))
        else:
            if blocks:
                blocks[-1].append(line)
            else:
                doubts.left_out.append(line)
            continue
        blocks.append([line])
    layout = _Layout(
        punctuated=2 * sum(any(_SENTENCE_END.search(line.text) for line in b) for b in blocks) > len(blocks),
        width=max((line.width for block in blocks[:-1] for line in block[:-1]), default=0),
    )
    for statement, block in zip(found, blocks, strict=True):
        for at, (above, line) in enumerate(pairwise(block), 1):
            if line.text.isdecimal():  # a page's number
                doubts.left_out.append(line)
            elif _continues(statement.text, above, line, layout, is_last=block is blocks[-1]):
                if statement.text.strip("*") and not _goes_on(statement.text, line):
                    doubts.joined.append(line)
                statement.text = f"{statement.text} {line.text}".strip()
            else:
                doubts.left_out += block[at:]
                break
    return found


def _next_in_turn(line: _Line, found: list[Statement]) -> re.Match[str] | None:
    """Match the expected number, typed without its full stop."""
    match = _BARE_NUMBER.match(line.text)
    expected = (found[-1].number or 0) + 1 if found else 1
    return match if match and int(match[1]) == expected and line.text[match.end() :][:1].isupper() else None


def _continues(text: str, above: _Line, line: _Line, layout: _Layout, is_last: bool) -> bool:
    """Tell whether a line is more of the statement that reads `text` so far."""
    if not text.strip("*") or _goes_on(text, line):
        return True
    if line.after_gap:
        return False
    was_wrapped = 0 < _FULL_LINE * layout.width < above.width + len(line.text.split()[0])
    if not _SENTENCE_END.search(text):
        return layout.punctuated or was_wrapped
    # It could be a second sentence; but under the last statement, that is how a footer looks.
    is_sentence = bool(_SENTENCE_END.search(line.text))
    return line.text[0].islower() if is_last else was_wrapped or is_sentence


def _unmarked(lines: list[_Line], doubts: _Doubts) -> list[Statement]:
    punctuated = 4 * sum(bool(_SENTENCE_END.search(line.text)) for line in lines) > len(lines)
    capitalised = 4 * sum(line.text[0].isupper() for line in lines) > len(lines)
    width = max((len(line.text) for line in lines), default=0)
    found: list[Statement] = []
    for before, line in zip([None, *lines], lines, strict=False):
        was_cut = (
            before
            and punctuated
            and len(before.text) > _FULL_LINE * width
            and not _HEADING.search(before.text)
        )
        if (
            before
            and not _SENTENCE_END.search(before.text)
            and ((capitalised and line.text[0].islower()) or (was_cut and not line.after_gap))
        ):
            found[-1].text += f" {line.text}"
        else:
            found.append(Statement(line.where, None, line.text))
    # Titles and footers are known by their look. By the count, one could stand in for a lost statement.
    gaps = {line.where for line in lines[1:] if line.after_gap}
    breaks = [at for at, statement in enumerate(found) if statement.where in gaps] if len(gaps) <= 2 else []
    start = next((at for at in breaks if at <= _MOST_LINES_APART), 0)
    end = next((at for at in breaks if at > start and len(found) - at <= _MOST_LINES_APART), len(found))
    while start < end and _looks_like_title(found[start].text, punctuated):
        start += 1
    doubts.left_out += [*found[:start], *found[end:]]
    return found[start:end]


def _looks_like_title(text: str, punctuated: bool) -> bool:
    return (
        bool(_HEADING.search(text))
        or (len(text.split()) < 2 and text.isascii())
        or (punctuated and not _SENTENCE_END.search(text))
    )
