"""What a new version of a study must pass before it is stored.

These are no part of reading a study file, because a version that is stored already must always open.
"""

import re
from collections.abc import Iterator
from itertools import permutations
from urllib.parse import urlsplit

from facematch.studies.design.freezing import Begun
from facematch.studies.recruiters import Exit, Outcome, resolve_exit
from facematch.studies.study_file import StudyFile, exit_path
from facematch.studies.text import default_text


def version_problems(file: StudyFile, before: Begun | None) -> list[str]:
    """Return each fault, after the path of its setting. `before` is the study as it stands, if it exists."""
    problems = [*_blanks(file, before.study.file if before else None), *_codes_given_away(file)]
    has_people = before and (before.study.is_open or before.waves)
    if before and has_people and file.recruiter.pretend and not before.study.file.recruiter.pretend:
        problems.append(
            "recruiter.pretend: real participants would never get back to the recruiter; use a preview"
        )
    return problems


def _blanks(file: StudyFile, before: StudyFile | None) -> Iterator[str]:
    yield from (f"{key}: must be filled in" for key in ("title", "consent") if not getattr(file, key).strip())
    for key, words in file.text.items():
        is_paragraph = default_text()[key].endswith(
            "."
        )  # A page can do without one, but not without a label.
        if not words.strip() and not is_paragraph and not (before and before.text.get(key) == words):
            yield f"text.{key}: must be filled in"


def _codes_given_away(file: StudyFile) -> Iterator[str]:
    kind = file.recruiter.kind
    exits: dict[tuple[int, Outcome], Exit] = {
        (wave, outcome): resolve_exit(kind, setting, "")
        for wave in file.wave_numbers
        for outcome, setting in file.exits(wave).items()
        if setting
    }
    for (wave, outcome), (other_wave, other) in permutations(exits, 2):
        finished, way_out = exits[wave, outcome], exits[other_wave, other]
        if outcome != "finished" or not _reveals(way_out, finished):
            continue
        if other == "finished":
            if kind != "open":
                yield f"{exit_path(max(wave, other_wave), other)}: each wave needs a finished code of its own"
        elif kind == "sona" and other == "screened_out" and wave == other_wave:
            continue  # SONA has one address that grants credit, and the study may choose to grant it.
        elif kind != "open" or finished.code:  # An open study may send everyone on to one page.
            whose = f"wave {wave}'s finished code" if file.later_waves else "the finished code"
            yield f"{exit_path(other_wave, other)}: is the same as {whose}, which would give it away unearned"


def _reveals(way_out: Exit, finished: Exit) -> bool:
    """Tell whether one exit gives another away, in whatever form each was written."""
    if not (way_out.code or finished.code):
        return way_out.url.rstrip("/") == finished.url.rstrip("/")
    return bool(_possible_codes(way_out) & _possible_codes(finished))


def _possible_codes(way_out: Exit) -> set[str]:
    """Return an exit's code or, where that is not known, each word of its address after the host."""
    address = urlsplit(way_out.url)
    return set(re.findall(r"[\w-]+", (way_out.code or f"{address.path} {address.query}").casefold()))
