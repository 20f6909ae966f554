"""What memory tests share: faces to study, then trials scored stage by stage."""

from collections import Counter
from collections.abc import Mapping, Sequence

from facematch.plugin import Column, Control, Display, Item, Response, Scores, Screen


def study_screen(item: Item, duration_ms: int, fixation_ms: int) -> Screen:
    return Screen(
        Display(item.images, duration_ms, fixation_ms, caption="memory_study"), Control("none", ("",))
    )


def staged_columns(total: str, stages: Mapping[str, str]) -> list[Column]:
    """Return a memory test's columns, from the descriptions of its total and of each stage's score."""
    return [
        Column("total", "integer", "trials", total),
        Column("percent", "number", "%", "Test trials answered correctly."),
        *(Column(f"{stage}_correct", "integer", "trials", words) for stage, words in stages.items()),
        Column(
            "study_interruptions", "integer", "", "Study displays cut short, which gave extra or less time."
        ),
    ]


def staged_scores(responses: Sequence[Response], stages: Sequence[str]) -> Scores:
    scored = [r for r in responses if r.item.kind == "test"]
    right = Counter(r.item.block for r in scored if r.correct)
    return {
        "total": right.total(),
        "percent": 100 * right.total() / len(scored),
        **{f"{stage}_correct": right[stage] for stage in stages},
        "study_interruptions": sum(r.interruptions for r in responses if r.item.kind == "study"),
    }
