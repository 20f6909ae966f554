"""A methods section, written from the study's settings and counts."""

from collections import Counter
from importlib.metadata import version
from itertools import groupby
from statistics import median

from facematch.output.report.data import ReportData
from facematch.output.report.document import Block, Section, listed
from facematch.output.report.sections.departures import departures
from facematch.output.report.sections.flow import REASON_WORDS
from facematch.phrases import counted
from facematch.studies.library import ConfiguredTest
from facematch.studies.study import DAY_S
from facematch.tasks.matching.pair_trial import PairTask

_PAPER = "Stantić et al. (2022)"
_WHO = {"live": "participant", "preview": "preview sitting", "simulated": "simulated observer"}
_CHOICES = (
    "Where the paper is silent, the defaults are facematch's own: the fixation time, the rests, the PI-20 "
    "cut-off, and taking the CFMT cut-off from each wave's controls."
)


def section(data: ReportData) -> Section:
    departing = "; ".join(departures(data))
    orders = [_order(data, wave) for wave in data.waves]
    procedures = [_procedure(setup) for setup in data.setups if setup.test.primary_score]
    blocks: list[Block] = [
        " ".join(_people(data, wave) for wave in data.waves),
        " ".join([*orders, *procedures]),
        f"{_rules(data)} Tests were run and analysed with facematch {version('facematch')}. All p values are "
        "uncorrected for multiple tests.",
        f"Departures from {_PAPER}: {departing}." if departing else f"No setting departs from {_PAPER}.",
        _CHOICES,
    ]
    return Section("Methods", blocks)


def _in_wave(data: ReportData, wave: int) -> str:
    return f" in wave {wave}" if len(data.waves) > 1 else ""


def _people(data: ReportData, wave: int) -> str:
    source = data.results.source
    rows = [row for row in data.results.rows if row.sitting.wave == wave]
    excluded, included = [row for row in rows if row.verdict.status == "excluded"], data.included.wave(wave)
    text = f"{counted(len(rows), _WHO[source])} began{_in_wave(data, wave)}"
    if source == "live" and wave == 1 and data.study.recruiter.title:
        text += f", in a study set to recruit through {data.study.recruiter.title}"
    text += f". Of these, {len(excluded):,} {'was' if len(excluded) == 1 else 'were'} excluded"
    if reasons := Counter(reason for row in excluded for reason in row.verdict.reasons):
        why = ", ".join(f"{REASON_WORDS[reason]}: {n:,}" for reason, n in reasons.most_common())
        text += f" ({why}; some for several reasons)" if reasons.total() > len(excluded) else f" ({why})"
    if pending := len(rows) - len(excluded) - len(included):
        text += f" and {pending:,} not yet judged"
    text += f", leaving {len(included):,}"
    if len(data.groups) > 1:
        sizes = listed(f"{len(included.group(name)):,} {name}" for name in data.groups)
        text += f" ({sizes})"
    if unfinished := len(included.where(lambda row: row.sitting.outcome != "finished")):
        text += (
            f". Of those, {unfinished:,} did not finish and {'was' if unfinished == 1 else 'were'} included "
            "by a ruling, so a test that they did not complete has fewer scores"
        )
    return f"{text}."


def _order(data: ReportData, wave: int) -> str:
    stages = []
    for shuffled, run in groupby(data.study.design(wave), lambda pair: pair[0].shuffle):
        names = [f"{s.test.title} ({s.test.name})" if s.test.primary_score else s.test.title for _, s in run]
        stages += [f"in random order, {listed(names)}"] if shuffled and len(names) > 1 else names
    opening = f"{_interval(data, wave)} " if wave > 1 else ""
    return f"{opening}The order{_in_wave(data, wave)} was: {'; then '.join(stages)}."


def _interval(data: ReportData, wave: int) -> str:
    """State the windows in force when people began a later wave, and the intervals that they really had."""
    ended = {
        row.sitting.code: row.sitting.ended_at for row in data.results.rows if row.sitting.wave == wave - 1
    }
    begun = [row.sitting for row in data.results.rows if row.sitting.wave == wave]
    if not begun:
        return f"Nobody has begun wave {wave}."
    timings = [
        later
        for number in sorted({sitting.consent_version for sitting in begun})
        for later in data.file_of_version(number).later_waves[wave - 2 : wave - 1]
    ]
    windows = dict.fromkeys(f"{t.after_days:g} to {t.after_days + t.window_days:g}" for t in timings)
    text = f"Wave {wave} could be begun {', and later '.join(windows)} days after the one before."
    included = data.included.sitting_ids
    if days := [
        (s.started_at - ended[s.code]) / DAY_S for s in begun if s.id in included and ended.get(s.code)
    ]:
        text += (
            f" Those included began it after a median of {median(days):z.1f} days "
            f"(range {min(days):z.1f} to {max(days):z.1f})."
        )
    return text


def _procedure(setup: ConfiguredTest) -> str:
    task, name = setup.task, setup.test.name
    if not isinstance(task, PairTask):
        # The materials may hold more than the test shows, as the CFMT+'s do for the CFMT.
        scored = sum(task.items[trial.item].kind == "test" for trial in task.next_trials("", []))
        return f"The {name} had {counted(scored, 'scored item')}."
    settings = task.settings
    text = f"The {name} drew on {counted(len(task.materials.of_kind('test')), 'pair')}"
    if task.checks:
        text += f" and {counted(len(task.checks), 'attention check')}"
    text += f"; after a {settings.fixation_ms:,} ms cross, a pair was shown "
    text += f"for {settings.exposure_ms:,} ms" if settings.exposure_ms else "until the answer"
    if task.slider:
        text += f", rated for similarity from {task.slider.low} to {task.slider.high},"
    return f"{text} and judged same or different."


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
    hurrying = [] if "too_fast" in rules.off else ["finishing in less time than the displays take"]
    grounds = listed(
        ["not finishing", "withdrawing", *hurrying, *(words[rule] for rule in data.rules_applied)]
    )
    text = f"The grounds for exclusion were {grounds}."
    exempt = [name for name in data.groups if name in data.study.file.exempt_groups]
    if exempt and {"cfmt", "pi20"}.intersection(data.rules_applied):
        text += f" The CFMT and PI-20 rules did not apply to group {listed(exempt)}."
    return text
