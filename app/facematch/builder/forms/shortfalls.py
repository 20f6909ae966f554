"""Saying which bins cannot be filled, why, and what would help."""

from facematch.builder.forms.binning import Binned, Pool
from facematch.errors import ProblemsError, UserError
from facematch.plugins.matching.requirements import PAIRS_PER_ANSWER
from facematch.tasks.items import BINS


def check_bins_fill(binned: Binned, forms: int) -> None:
    wanted, problems = forms * PAIRS_PER_ANSWER, []
    for answer, pool in (("same", binned.same), ("different", binned.different)):
        sizes = zip(BINS, map(len, pool.bins), strict=True)
        if short := [f"{number} (has {size})" for number, size in sizes if size < wanted]:
            problems.append(f"Too few {answer} pairs in bin {', '.join(short)}.")
            problems.append(_cause(binned, answer, pool, wanted * len(BINS)))
    if problems:
        raise ProblemsError(f"Each bin needs {wanted} same and {wanted} different pairs.", problems)


def _cause(binned: Binned, answer: str, pool: Pool, wanted: int) -> str:
    if len(pool.pair) < wanted:
        more = "photos of each person, or more people" if answer == "same" else "people of each gender"
        return (
            f"There are {len(pool.pair):,} usable {answer} pairs and {wanted:,} are needed; a pair is usable "
            f"if the other answer has pairs of its gender and looks. Add more {more}, or make fewer forms."
        )
    if binned.method == "rank":
        return f"Many {answer} pairs have equal scores. Give scores with more digits, or add an algorithm."
    return (
        f"Their mean scores run from {pool.similarity.min():.2f} to {pool.similarity.max():.2f}, and the "
        f"algorithms differ by two or more bins on {pool.dropped:,} of the {len(pool.pair):,}. The paper's "
        "method needs algorithms that agree, and both answers all the way from 0 to 1. Use --method rank."
    )


def reuse_error(binned: Binned, forms: int, separate_people: bool) -> UserError:
    sizes = [len(members) for members in binned.same.bins]
    apart = f", and no {'person' if separate_people else 'photo'} in two forms" if forms > 1 else ""
    return UserError(
        "Every bin has enough pairs, but no draw was found with the same genders, looks and photos in "
        f"both answers{apart}. The photos show {binned.labels.people:,} "
        f"people; bin {sizes.index(min(sizes)) + 1} has the least choice, with {min(sizes)} same pairs. "
        f"Add people{', make fewer forms' if forms > 1 else ''} or try another --seed."
    )
