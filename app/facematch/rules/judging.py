"""From scores, named as in participants.csv, to verdicts: for a study and for a file alike."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from facematch.rules.exclusions import CONTROL, Case, Rules, Verdict, judge

# The columns that can feed each rule, in order of preference. The rules are in the order of Case's fields.
RULE_COLUMNS = {
    "ineligible": ("eligible",),
    "attention": ("attention_errors",),
    "cfmt": ("cfmt_total", "cfmt_aus_total"),
    "pi20": ("pi20_total",),
    "aq50": ("aq50_total",),
}
CARRIED_OVER = ("eligible", "aq50_total")
CARRIED_NOTE = "From wave 1: "


class Override(NamedTuple):
    """A status set by hand."""

    status: Literal["included", "excluded"]
    note: str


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
    too_fast: bool = False
    override: Override | None = None


Controls = Mapping[int, Counter[float]]  # the CFMT totals that set each wave's cut-off


class WavesJudged(NamedTuple):
    verdicts: list[Verdict]
    override_notes: list[str]  # for each verdict, the note of the override that decided it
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
    first_wave = {record.participant: record for record in records if record.wave == 1}
    by_wave = defaultdict(list)
    for index, record in enumerate(records):
        by_wave[record.wave].append(index)
    verdicts = [Verdict("pending", ())] * len(records)
    override_notes = [""] * len(records)
    notes, counted = [], {}
    for wave in sorted({*collected, *by_wave}):
        own = collected.get(wave, ())
        carried = [name for name in CARRIED_OVER if name not in own and name in collected.get(1, ())]
        columns = _rule_columns({*own, *carried})
        sources = [(columns.get(rule, ""), columns.get(rule) in carried) for rule in RULE_COLUMNS]
        cases = [
            _case(records[at], first_wave.get(records[at].participant), sources, exempt)
            for at in by_wave[wave]
        ]
        judgement = judge(cases, rules, columns, None if controls is None else controls[wave])
        counted[wave] = judgement.controls
        for at, verdict in zip(by_wave[wave], judgement.verdicts, strict=True):
            record = records[at]
            verdicts[at], override_notes[at] = _overridden(
                verdict, record, first_wave.get(record.participant)
            )
        notes += [f"Wave {wave}: {note}" if len(collected) > 1 else note for note in judgement.notes]
    return WavesJudged(verdicts, override_notes, notes, counted)


def _rule_columns(available: Collection[str]) -> dict[str, str]:
    """The column that feeds each rule that has one."""
    columns: dict[str, str] = {}
    for rule, names in RULE_COLUMNS.items():
        for name in names:
            if name in available:
                columns.setdefault(rule, name)
    return columns


def _case(
    record: Record, first: Record | None, sources: Sequence[tuple[str, bool]], exempt: Collection[str]
) -> Case:
    """Gather what the rules read. `sources` has each rule's column, and whether it is the `first` wave's."""
    own, earlier = record.scores, first.scores if first else {}
    scores: list[Any] = [
        (earlier if carried else own).get(name) if name else None for name, carried in sources
    ]
    case = Case(
        record.group,
        record.group in exempt,
        record.finished,
        record.abandoned,
        record.withdrawn,
        record.too_fast,
        *scores,
    )
    if first and first.override and first.override.status == "included":  # It carries over as the scores do.
        case.waived = frozenset(
            rule for rule, (_, carried) in zip(RULE_COLUMNS, sources, strict=True) if carried
        )
    return case


def _overridden(verdict: Verdict, record: Record, first: Record | None) -> tuple[Verdict, str]:
    """Apply any override, and return its note. The rules' reasons stay listed, and a withdrawal stands."""
    override, reasons = record.override, verdict.reasons
    if override and override.status == "excluded":
        return Verdict("excluded", (*reasons, "manual")), override.note
    if override and "withdrawn" not in reasons:
        return Verdict("included", reasons), override.note
    if reasons and verdict.status != "excluded" and first and first.override:
        return verdict, CARRIED_NOTE + first.override.note
    return verdict, ""
