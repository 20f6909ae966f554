"""Where a study departs from the OFMT paper, as clauses for the methods section."""

from collections.abc import Iterator

from facematch.output.report.data import ReportData
from facematch.output.report.document import listed
from facematch.output.report.sections.flow import REASON_WORDS
from facematch.phrases import counted
from facematch.rules.exclusions import Rules
from facematch.rules.judging import RULE_COLUMNS
from facematch.studies.library import ConfiguredTest
from facematch.tasks.matching.pair_trial import PairTask

_PAPER_CHECKS = 10


def departures(data: ReportData) -> list[str]:
    return list(dict.fromkeys(_with_repeats(data)))


def _with_repeats(data: ReportData) -> Iterator[str]:
    setups = data.setups
    if data.results.source != "live":
        yield f"the data are {data.results.source} sittings, not participants'"
    statuses = {"demo": "demonstration materials", "custom": "materials not marked as the official ones"}
    for status, words in statuses.items():
        if names := [s.test.name for s in setups if s.task.format and s.task.materials.status == status]:
            yield f"{listed(dict.fromkeys(names))} used {words}, so published norms may not apply"
    yield from _setting_departures(setups)
    for wave in data.waves:
        yield from _design_departures(data, wave)
    yield from _rule_departures(data)
    if len(data.results.setups) > len(setups):
        yield "some sittings took an earlier version of a test, and are left out of its analyses by item"


def _setting_departures(setups: list[ConfiguredTest]) -> Iterator[str]:
    for setup in setups:
        if setup.task.materials.binning == "rank":
            yield "pairs were binned by rank, not by the paper's fixed bands of similarity"
        checks = len(setup.task.checks) if isinstance(setup.task, PairTask) else 0
        if setup.test.name == "ofmt-long" and checks != _PAPER_CHECKS:
            yield f"ofmt-long had {counted(checks, 'attention check')} in place of {_PAPER_CHECKS}"
        if setup.test.primary_score:
            usual = setup.test.settings({}).model_dump()
            for key, value in setup.task.settings.model_dump().items():
                if value != usual[key]:
                    yield f"{setup.test.name} had {key} {_format_setting(value)} in place of {_format_setting(usual[key])}"
        elif setup.test.name == "eligibility" and setup.task.settings != setup.test.settings({}):
            yield "the eligibility criteria were changed"


def _rule_departures(data: ReportData) -> Iterator[str]:
    if unused := [REASON_WORDS[rule] for rule in RULE_COLUMNS if rule not in data.rules_applied]:
        yield f"these of its exclusion rules were not applied: {listed(unused)}"
    usual = Rules().model_dump(exclude={"off", "idle_hours"})
    for key, value in data.study.file.rules.model_dump(include=set(usual)).items():
        if value != usual[key]:
            yield (
                "the CFMT rule used a fixed norm"
                if key == "cfmt_norm"
                else f"the rule {key} was {value:g} in place of {usual[key]:g}"
            )
    if rulings := sum(bool(row.override_note) for row in data.results.rows):
        yield f"an experimenter ruled on {counted(rulings, 'sitting')}"


def _design_departures(data: ReportData, wave: int) -> Iterator[str]:
    entries = [entry for entry, setup in data.study.design(wave) if setup.test.primary_score]
    names = [entry.test for entry in entries]
    first_may_move = len(entries) > 1 and entries[0].shuffle and entries[1].shuffle
    if "ofmt-short" in (names if first_may_move else names[1:]):
        yield "the short form did not always come first"
    others = [entry for entry in entries if entry.test not in ("ofmt-short", "aq50")]
    if len(others) > 1 and not all(entry.shuffle for entry in others):
        yield "the tests' order was not fully random"
    if own := [entry.test for entry in entries if entry.instructions]:
        yield f"{listed(own)} had the study's own instructions"
    if "ofmt-adaptive" in names:
        yield "the adaptive form is not the paper's, and has not been validated on people"


def _format_setting(value: object) -> str:
    return {"True": "on", "False": "off", "None": "unset"}.get(str(value), str(value))
