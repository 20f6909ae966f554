"""Score a face test from its trials."""

from collections import Counter, defaultdict
from typing import Any

from facematch.errors import UserError
from facematch.external_data.completeness import OtherTestError, has_open_length, is_whole
from facematch.external_data.gorilla_task import GorillaReader, is_gorilla_task
from facematch.external_data.people import Person
from facematch.external_data.request import Outcome, Request, outcome
from facematch.external_data.runs import Run, Runs
from facematch.external_data.stage_totals import has_stage_totals, score_stage_totals
from facematch.external_data.trial_table import TrialTableReader, is_trial_table
from facematch.phrases import some
from facematch.tables.reader import read_table
from facematch.tasks.contract import Task, Value
from facematch.tasks.items import Materials
from facematch.tasks.matching.ability import ABILITY_COLUMNS
from facematch.tasks.matching.pair_scores import RATING_COLUMNS
from facematch.tasks.matching.pair_trial import ATTENTION_COLUMN
from facematch.tasks.memory.three_choice import STAGES

# A reload on Gorilla shows a trial again. More repeats than this is a second go at the test.
MOST_REPEATS = 3
# The scores that must know which pairs were same.
_NEEDS_KEY = {"same_correct", "different_correct", "d_prime", "criterion"}
_NEEDS_KEY |= {column.name for column in (*RATING_COLUMNS, *ABILITY_COLUMNS)}


def score_trials(request: Request) -> Outcome:
    memory = request.is_memory
    table = read_table(
        request.path,
        lambda c: is_gorilla_task(c) or is_trial_table(c) or (memory and has_stage_totals(c)),
        expected="the columns participant, item, response and same or correct; or those of a Gorilla export"
        + ("; or stage1, stage2 and stage3" if memory else ""),
    )
    from_gorilla = is_gorilla_task(table.columns)
    if not from_gorilla and not is_trial_table(table.columns):
        return score_stage_totals(request, table)
    runs = (GorillaReader if from_gorilla else TrialTableReader)(request, table).read()
    if memory and not any(item.block for item in runs.items if item.kind == "test"):
        runs.unknown |= {"subtotal", *(f"{stage}_correct" for stage in STAGES)}
        request.notes.append("There is no column named stage, so the scores by stage are blank.")
    if not runs.keyed:
        runs.unknown |= _NEEDS_KEY
    return _score(request, runs, _bind(request, runs, from_gorilla), from_gorilla)


def _bind(request: Request, runs: Runs, from_gorilla: bool) -> Task[Any]:
    """The task as it must have been set up to give these trials."""
    lowest = request.slider_min
    if lowest is None:
        lowest = 0 if from_gorilla or runs.lowest_rating == 0 else 1
    elif runs.lowest_rating is not None and runs.lowest_rating < lowest:
        raise UserError(f"{runs.name} has a rating of 0, so its slider cannot start at 1")
    rated = runs.lowest_rating is not None
    settings = {"checks": True, "slider": rated, "slider_min": lowest}
    fields = request.test.task.settings_model.model_fields
    if rated and "slider" in fields:
        request.notes.append(
            f"The slider was taken to run from {lowest} to 100; see --slider-min."
            if request.binning == "paper"
            else "similarity_deviation is blank. It needs --binning paper, as for the official pairs."
        )
    # To score, a task asks only which sorts of item there are.
    sorts = {(item.kind, item.bin is None): item for item in runs.items}
    materials = Materials(request.test.task.format, tuple(sorts.values()), binning=request.binning)
    return request.test.bind(materials, {name: value for name, value in settings.items() if name in fields})


def _most_answered(runs: Runs) -> dict[int, Counter[str]]:
    most: dict[int, Counter[str]] = defaultdict(Counter)
    for run in runs:
        most[run.person[1]] |= Counter(r.item.kind for r in run.responses)
    return most


def _score(request: Request, runs: Runs, task: Task[Any], from_gorilla: bool) -> Outcome:
    names, columns = [column.name for column in task.columns()], request.test.columns(task)
    if ATTENTION_COLUMN.name in names:  # also without the test's prefix, as `exclude` reads it
        names, columns = [ATTENTION_COLUMN.name, *names], [ATTENTION_COLUMN, *columns]
    most = _most_answered(runs)
    if has_open_length(request.test):
        request.notes.append("The test is taken to be as long as the longest run in the file.")
    scores: dict[Person, list[Value]] = {}
    remarks: dict[str, list[str]] = defaultdict(list)
    for run in runs:
        name = run.person[0]
        if run.repeats and not from_gorilla:
            raise UserError(
                f"{runs.name}, row {run.repeats[0]}: {name} answers this item a second time; "
                "keep one answer, or add a wave column"
            )
        values = {}
        if len(run.repeats) > MOST_REPEATS:
            remarks["No score, having taken trials again"].append(f"{name} (from row {run.repeats[0]})")
        elif not _finished(request, runs, run, most[run.person[1]]):
            answered = sum(r.item.kind == "test" for r in run.responses)
            remarks["No score, being unfinished"].append(f"{name} ({answered} test trials)")
        else:
            values = task.score(run.responses)
            if run.repeats:
                remarks["The first answer counts for a trial shown twice"].append(
                    f"{name} (row {run.repeats[0]})"
                )
            if run.second_attempts:
                remarks["The last attempt counts for a trial with several"].append(name)
        scores[run.person] = [None if score in runs.unknown else values.get(score) for score in names]
    return outcome(
        columns, scores, [*request.notes, *(f"{what}: {some(who)}." for what, who in remarks.items())]
    )


def _finished(request: Request, runs: Runs, run: Run, most: Counter[str]) -> bool:
    scored = [r for r in run.responses if r.item.kind == "test"]
    try:
        whole = is_whole(request.test, scored, most["test"], keyed=runs.keyed)
    except OtherTestError as error:
        raise UserError(
            f"{runs.name}, up to row {run.last_row}: the trials of {run.person[0]} are not those of "
            f"{request.test.name}: {error}"
        ) from None
    return whole and sum(r.item.kind == "check" for r in run.responses) == most["check"]
