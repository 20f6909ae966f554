"""From scores, named as in participants.csv, to verdicts: for a study and for a file alike."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from facematch.tasks.rules.exclusions import CONTROL, Case, Rules, Verdict, judge

# The columns that can feed each rule, in order of preference. The rules are in the order of Case's fields.
RULE_COLUMNS = {
    "ineligible": ("eligible",),
    "attention": ("attention_errors",),
    "cfmt": ("cfmt_total", "cfmt_aus_total"),
    "pi20": ("pi20_total",),
    "aq50": ("aq50_total",),
}
_CARRIED_OVER = ("eligible", "aq50_total")


@dataclass(slots=True)
class Record:
    """One person in one wave."""

    participant: str
    scores: Mapping[str, Any]
    wave: int = 1
    group: str = CONTROL
    finished: bool = True
    abandoned: bool = False
    withdrawn: bool = False


Controls = Mapping[int, Counter[float]]  # the CFMT totals that set each wave's cut-off


class WavesJudged(NamedTuple):
    verdicts: list[Verdict]
    notes: list[str]
    controls: Controls


def judge_waves(
    records: Sequence[Record],
    rules: Rules,
    collected: Mapping[int, Collection[str]],
    exempt: Collection[str],
    controls: Controls | None = None,
) -> WavesJudged:
    """`collected` has each wave's columns; `exempt` names the groups spared the prosopagnosia screens.

    Where the records are only some people's, `controls` must be everyone's.
    """
    first_wave = {record.participant: record.scores for record in records if record.wave == 1}
    by_wave = defaultdict(list)
    for index, record in enumerate(records):
        by_wave[record.wave].append(index)
    verdicts = [Verdict("pending", ())] * len(records)
    notes, counted = [], {}
    for wave in sorted({*collected, *by_wave}):
        own = collected.get(wave, ())
        carried = [name for name in _CARRIED_OVER if name not in own and name in collected.get(1, ())]
        columns = _rule_columns({*own, *carried})
        sources = [(columns.get(rule, ""), columns.get(rule) in carried) for rule in RULE_COLUMNS]
        cases = [_case(records[index], sources, first_wave, exempt) for index in by_wave[wave]]
        judgement = judge(cases, rules, columns, None if controls is None else controls[wave])
        counted[wave] = judgement.controls
        for index, verdict in zip(by_wave[wave], judgement.verdicts, strict=True):
            verdicts[index] = verdict
        notes += [f"Wave {wave}: {note}" if len(collected) > 1 else note for note in judgement.notes]
    return WavesJudged(verdicts, notes, counted)


def _rule_columns(available: Collection[str]) -> dict[str, str]:
    """The column that feeds each rule that has one."""
    columns: dict[str, str] = {}
    for rule, names in RULE_COLUMNS.items():
        for name in names:
            if name in available:
                columns.setdefault(rule, name)
    return columns


def _case(
    record: Record,
    sources: Sequence[tuple[str, bool]],
    first_wave: Mapping[str, Mapping[str, Any]],
    exempt: Collection[str],
) -> Case:
    """`sources` has each rule's column, and whether it is carried over from the first wave."""
    own, earlier = record.scores, first_wave.get(record.participant, {})
    return Case(
        record.group,
        record.group in exempt,
        record.finished,
        record.abandoned,
        record.withdrawn,
        *[(earlier if carried else own).get(name) if name else None for name, carried in sources],
    )
