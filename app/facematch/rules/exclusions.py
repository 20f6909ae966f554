"""The exclusion rules. They judge one wave at a time and delete nothing."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from math import sqrt
from typing import Literal, NamedTuple

from pydantic import Field

from facematch.tasks.contract import Settings

Status = Literal["included", "excluded", "pending"]
REASONS = ("incomplete", "ineligible", "attention", "cfmt", "pi20", "aq50", "too_fast", "withdrawn")
CONTROL = "control"
FEWEST_CONTROLS = 6
LEAST_SHARE_OF_DISPLAYS = 0.9  # A real sitting lasts longer than its displays; this allows for rounding.


class Norm(Settings):
    mean: float = Field(description="The norm's mean.")
    sd: float = Field(gt=0, description="The norm's standard deviation.")


class Rules(Settings):
    idle_hours: float = Field(
        2,
        gt=0,
        le=24 * 365,
        description="An unfinished sitting with no answer for this long is incomplete, and frees its place.",
    )
    attention_errors: int = Field(2, ge=1, description="This many errors on the checks, or more, excludes.")
    cfmt_sds: float = Field(
        2, gt=0, description="A CFMT total more than this many SDs below the mean excludes."
    )
    cfmt_norm: Norm | None = Field(None, description="A fixed mean and SD, in place of the wave's controls'.")
    pi20_total: int = Field(65, ge=20, le=100, description="This PI-20 total, or more, excludes.")
    aq50_total: int = Field(32, ge=0, le=50, description="This AQ-50 total, or more, excludes.")
    off: tuple[Literal["ineligible", "attention", "cfmt", "pi20", "aq50", "too_fast"], ...] = Field(
        (), description="Rules not to apply."
    )

    def idle_before(self, now: float) -> float:
        return now - self.idle_hours * 3600


@dataclass(slots=True)
class Case:
    """What the rules need to know of one sitting. None is a missing value."""

    group: str = CONTROL
    exempt: bool = False  # from the two rules that screen for prosopagnosia
    finished: bool = True
    abandoned: bool = False
    withdrawn: bool = False
    too_fast: bool = False
    eligible: bool | None = None
    attention_errors: int | None = None
    cfmt_total: float | None = None
    pi20_total: float | None = None
    aq50_total: float | None = None
    waived: frozenset[str] = frozenset()  # rules that are still listed, but decide nothing


class Verdict(NamedTuple):
    status: Status
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class CfmtCutoff:
    """Kept in exact fractions, since a score can lie on the cut-off itself."""

    n: int | None  # None for a fixed norm
    mean: Fraction
    variance: Fraction
    sds: Fraction
    _answers: dict[float, bool] = field(default_factory=dict, init=False, repr=False, compare=False)

    def excludes(self, total: float) -> bool:
        if total not in self._answers:  # fractions are slow, and totals few
            shortfall = self.mean - Fraction(total)
            self._answers[total] = shortfall > 0 and shortfall**2 > self.sds**2 * self.variance
        return self._answers[total]

    def __str__(self) -> str:
        mean, sd = float(self.mean), sqrt(self.variance)
        basis = "fixed norm" if self.n is None else f"n = {self.n} controls"
        return f"{basis}, mean {mean:.2f}, SD {sd:.2f}; totals below {mean - self.sds * sd:.2f} are excluded"


class Judgement(NamedTuple):
    verdicts: list[Verdict]
    notes: list[str]  # how the rules stood: which were not applied, and the CFMT cut-off
    controls: Counter[float]  # the CFMT totals that set the cut-off


def judge(
    cases: Sequence[Case], rules: Rules, measured: Collection[str], controls: Counter[float] | None = None
) -> Judgement:
    """Apply the rules to one wave. `measured` names the rules whose scores were collected.

    Where the cases are only some of the wave's, `controls` must be the whole wave's.
    """
    applied = frozenset({"incomplete", "too_fast", "withdrawn", *measured}).difference(rules.off)
    notes = [
        f"The {reason} rule was not applied: " + ("it is off." if reason in rules.off else "it has no score.")
        for reason in REASONS
        if reason not in applied
    ]
    if controls is None:
        controls = _control_totals(cases, rules, applied)
    cutoff = None
    if "cfmt" in applied:
        cutoff = _cfmt_cutoff(controls, rules)
        too_few = f"n = {controls.total()} controls, so it excludes nobody until there are {FEWEST_CONTROLS}"
        notes.append(f"The cfmt rule: {cutoff or too_few}.")
    verdicts = [_verdict(_fails(case, rules, cutoff), case.finished, applied, case.waived) for case in cases]
    return Judgement(verdicts, notes, controls)


def _control_totals(cases: Sequence[Case], rules: Rules, applied: frozenset[str]) -> Counter[float]:
    screens = applied & {"ineligible", "attention", "too_fast", "withdrawn"}
    return Counter(
        case.cfmt_total
        for case in cases
        if case.group == CONTROL
        and case.cfmt_total is not None
        and _verdict(_fails(case, rules, None), case.finished, screens).status == "included"
    )


def _cfmt_cutoff(totals: Counter[float], rules: Rules) -> CfmtCutoff | None:
    sds = Fraction(str(rules.cfmt_sds))
    if norm := rules.cfmt_norm:
        return CfmtCutoff(None, Fraction(str(norm.mean)), Fraction(str(norm.sd)) ** 2, sds)
    n = totals.total()
    if n < FEWEST_CONTROLS:
        return None
    total, squares = (
        sum((Fraction(value) ** power * count for value, count in totals.items()), Fraction())
        for power in (1, 2)
    )
    return CfmtCutoff(n, total / n, (squares - total**2 / n) / (n - 1), sds)


def _fails(case: Case, rules: Rules, cutoff: CfmtCutoff | None) -> tuple[bool | None, ...]:
    """Whether each rule fires, in the order of REASONS; None where its score is missing."""
    low_cfmt = None if case.cfmt_total is None else cutoff is not None and cutoff.excludes(case.cfmt_total)
    return (
        case.abandoned,
        None if case.eligible is None else not case.eligible,
        _reaches(case.attention_errors, rules.attention_errors),
        not case.exempt and low_cfmt,
        not case.exempt and _reaches(case.pi20_total, rules.pi20_total),
        _reaches(case.aq50_total, rules.aq50_total),
        case.too_fast,
        case.withdrawn,
    )


def _reaches(score: float | None, limit: int) -> bool | None:
    return None if score is None else score >= limit


@cache  # thousands of sittings share a few patterns
def _verdict(
    firing: tuple[bool | None, ...],
    finished: bool,
    applied: frozenset[str],
    waived: frozenset[str] = frozenset(),
) -> Verdict:
    fails = {name: fired for name, fired in zip(REASONS, firing, strict=True) if name in applied}
    reasons = tuple(name for name, fired in fails.items() if fired)
    deciding = [fired for name, fired in fails.items() if name not in waived]
    if any(deciding):
        return Verdict("excluded", reasons)
    return Verdict("included" if finished and None not in deciding else "pending", reasons)
