"""Published norms, and the cut-offs of the research classifications."""

from typing import Any

from pydantic import Field

from facematch.rules.exclusions import Norm
from facematch.tasks.catalogue import Test
from facematch.tasks.contract import Task

CRITERION_SDS = 2
SUPER_CFMT_PLUS = 90
# The tests of the three-test criterion, by column, with the most that each can score.
SUPER_MAXIMA = {"gfmt_correct": 40, "cfmt_plus_total": 102, "unsw_total": 120}


class SampleNorm(Norm):
    n: int = Field(ge=5, le=1_000_000, description="How many people the norm comes from.")


# Stantic et al. (2022). The OFMT's is its largest sample, tested online in Study 2; the rest are Study 3's.
PUBLISHED = {
    "ofmt_long_correct": SampleNorm(mean=145.8, sd=11.4, n=97),
    "cfmt_total": SampleNorm(mean=56.7, sd=10.2, n=71),
    "gfmt_correct": SampleNorm(mean=32.5, sd=4.5, n=71),
    "pi20_total": SampleNorm(mean=44.8, sd=11.3, n=71),
}


def as_published(test: Test, task: Task[Any]) -> bool:
    """Published norms and cut-offs hold only for the official materials, at the default settings."""
    return task.materials.status == "official" and task.settings == test.settings({})
