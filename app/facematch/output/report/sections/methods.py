"""A methods section, written from the study's settings and counts."""

from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version
from itertools import groupby

from facematch.output.report.data import ReportData
from facematch.output.report.document import Block, Section, counted, listed
from facematch.output.report.sections.flow import REASON_WORDS
from facematch.studies.library import Setup
from facematch.tasks.matching.pair_trial import PairTask
from facematch.tasks.rules.exclusions import Rules

_PAPER = "Stantić et al. (2022)"
_PAPER_CHECKS = 10
_PAPER_RULES = {
    "ineligible": "eligible",
    "attention": "attention_errors",
    "cfmt": "cfmt_total",
    "pi20": "pi20_total",
    "aq50": "aq50_total",
}
_CHOICES = (
    "Where the paper is silent, the defaults are facematch's own: the fixation time, the rests, the PI-20 "
    "cut-off, and taking the CFMT cut-off from each wave's controls."
)


def section(data: ReportData) -> Section:
    setups = list({given.setup.hash: given.setup for given in data.tests}.values())
    departures = list(dict.fromkeys(_departures(data, setups)))
    blocks: list[Block] = [
        " ".join(_people(data, wave) for wave in data.waves),
        " ".join([*(_order(data, wave) for wave in data.waves), *filter(None, map(_procedure, setups))]),
        f"{_rules(data)} Tests were run and analysed with facematch {version('facematch')}. All p values are "
        "uncorrected for multiple tests.",
        f"Departures from {_PAPER}: {'; '.join(departures)}."
        if departures
        else f"No setting departs from {_PAPER}.",
        _CHOICES,
    ]
    return Section("Methods", blocks)


def _in_wave(data: ReportData, wave: int) -> str:
    return f" in wave {wave}" if len(data.waves) > 1 else ""


def _people(data: ReportData, wave: int) -> str:
    rows = [row for row in data.results.rows if row.sitting.wave == wave]
    who = {"live": "participant", "preview": "preview sitting", "simulated": "simulated observer"}
    recruiter = data.study.recruiter.title if data.results.source == "live" and wave == 1 else ""
    excluded = [row for row in rows if row.verdict.status == "excluded"]
    reasons = Counter(reason for row in excluded for reason in row.verdict.reasons)
    why = ", ".join(f"{REASON_WORDS.get(reason, reason)}: {n:,}" for reason, n in reasons.most_common())
    included = data.included.wave(wave)
    groups = listed(f"{len(included.group(name)):,} {name}" for name in data.groups)
    pending = len(rows) - len(excluded) - len(included)
    return (
        f"{counted(len(rows), who[data.results.source])} began{_in_wave(data, wave)}"
        + f", in a study set to recruit through {recruiter}" * bool(recruiter)
        + f". Of these, {len(excluded):,} {'was' if len(excluded) == 1 else 'were'} excluded"
        + f" ({why}{'; some for several reasons' * (reasons.total() > len(excluded))})" * bool(why)
        + f" and {pending:,} not yet judged" * bool(pending)
        + f", leaving {len(included):,}"
        + f" ({groups})" * (len(data.groups) > 1)
        + "."
    )


def _order(data: ReportData, wave: int) -> str:
    stages = []
    for shuffled, run in groupby(data.study.design(wave), lambda pair: pair[0].shuffle):
        names = [s.test.title + f" ({s.test.name})" * bool(s.test.headline) for _, s in run]
        stages += [f"in random order, {listed(names)}"] if shuffled and len(names) > 1 else names
    opening = ""
    if wave > 1:
        later = data.study.file.later_waves[wave - 2]
        opening = (
            f"Wave {wave} could be begun {later.after_days:g} to {later.after_days + later.window_days:g} "
            "days after the one before. "
        )
    return f"{opening}The order{_in_wave(data, wave)} was: {'; then '.join(stages)}."


def _procedure(setup: Setup) -> str:
    task, name = setup.task, setup.test.name
    count = len(task.materials.of_kind("test"))
    if not isinstance(task, PairTask):
        # The materials may hold more than the test shows, as the CFMT+'s do for the CFMT.
        planned = [task.items[trial.item] for trial in task.next_trials("", [])]
        scored = sum(item.kind == "test" for item in planned)
        is_known = setup.test.headline and len(planned) == task.most_trials()
        return f"The {name} had {counted(scored, 'scored item')}." if is_known else ""
    exposure, slider = task.settings.exposure_ms, task.slider
    return (
        f"The {name} drew on {counted(count, 'pair')}"
        + f" and {counted(len(task.checks), 'attention check')}" * bool(task.checks)
        + f"; after a {task.settings.fixation_ms:,} ms cross, a pair was shown "
        + (f"for {exposure:,} ms" if exposure else "until the answer")
        + (f", rated for similarity from {slider.low} to {slider.high}," if slider else "")
        + " and judged same or different."
    )


def _applied(data: ReportData) -> list[str]:
    scored = {column.name for column in data.results.score_columns}
    scored |= {"attention_errors" for name in scored if name.endswith("_attention_errors")}
    return [
        rule
        for rule, score in _PAPER_RULES.items()
        if score in scored and rule not in data.study.file.rules.off
    ]


def _rules(data: ReportData) -> str:
    rules = data.study.file.rules
    norm = rules.cfmt_norm
    basis = f"a norm of {norm.mean:g} (SD {norm.sd:g})" if norm else "the controls' mean"
    words = {
        "ineligible": "failing an eligibility criterion",
        "attention": f"{rules.attention_errors} or more errors on the attention checks",
        "cfmt": f"a CFMT score more than {rules.cfmt_sds:g} SD below {basis}",
        "pi20": f"a PI-20 score of {rules.pi20_total} or more",
        "aq50": f"an AQ-50 score of {rules.aq50_total} or more",
    }
    applied = _applied(data)
    grounds = listed(["not finishing", "withdrawing", *(words[rule] for rule in applied)])
    exempt = [name for name in data.groups if name in data.study.file.exempt_groups]
    spared = f" The CFMT and PI-20 rules did not apply to group {listed(exempt)}."
    return f"The grounds for exclusion were {grounds}." + spared * bool(
        exempt and {"cfmt", "pi20"} & {*applied}
    )


def _spelt(value: object) -> str:
    return {"True": "on", "False": "off", "None": "unset"}.get(str(value), str(value))


def _departures(data: ReportData, setups: list[Setup]) -> Iterator[str]:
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


def _setting_departures(setups: list[Setup]) -> Iterator[str]:
    for setup in setups:
        if setup.task.materials.binning == "rank":
            yield "pairs were binned by rank, not by the paper's fixed bands of similarity"
        checks = len(setup.task.checks) if isinstance(setup.task, PairTask) else 0
        if setup.test.name == "ofmt-long" and checks != _PAPER_CHECKS:
            yield f"ofmt-long had {counted(checks, 'attention check')} in place of {_PAPER_CHECKS}"
        if setup.test.headline:
            usual = setup.test.settings({}).model_dump()
            for key, value in setup.task.settings.model_dump().items():
                if value != usual[key]:
                    yield f"{setup.test.name} had {key} {_spelt(value)} in place of {_spelt(usual[key])}"
        elif setup.test.name == "eligibility" and setup.task.settings != setup.test.settings({}):
            yield "the eligibility criteria were changed"


def _rule_departures(data: ReportData) -> Iterator[str]:
    if unused := [REASON_WORDS[rule] for rule in _PAPER_RULES if rule not in _applied(data)]:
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
    entries = [entry for entry, setup in data.study.design(wave) if setup.test.headline]
    names = [entry.test for entry in entries]
    if "ofmt-short" in names[1:] or (
        names[:1] == ["ofmt-short"] and names[1:] and entries[0].shuffle and entries[1].shuffle
    ):
        yield "the short form did not always come first"
    others = [entry for entry in entries if entry.test not in ("ofmt-short", "aq50")]
    if len(others) > 1 and not all(entry.shuffle for entry in others):
        yield "the tests' order was not fully random"
    if own := [entry.test for entry in entries if entry.instructions]:
        yield f"{listed(own)} had the study's own instructions"
    if "ofmt-adaptive" in names:
        yield "the adaptive form is not the paper's, and has not been validated on people"
