"""Score a memory test from each person's number correct in each stage."""

from facematch.elsewhere.people import People, Person, first_of, some
from facematch.elsewhere.ranges import whole
from facematch.elsewhere.request import Outcome, Request, outcome
from facematch.materials.tables import Columns, Table
from facematch.tasks.contract import Response, Value
from facematch.tasks.items import Item, Materials
from facematch.tasks.memory.three_choice import LEARN, SCORED_TRIALS, STAGES, Memory


def _column(columns: Columns, stage: str) -> str | None:
    number = STAGES.index(stage)
    names = (f"stage{number}", f"block{number}", stage, f"{stage}_correct")
    return first_of(columns, (prefix + name for prefix in ("", "cfmt_") for name in names))


def has_stage_totals(columns: Columns) -> bool:
    return bool(_column(columns, LEARN))


def score_stage_totals(request: Request, table: Table) -> Outcome:
    task = request.test.bind(Materials("memory", ()), {})
    assert isinstance(task, Memory)
    columns = {stage: _column(table.columns, stage) or f"stage{STAGES.index(stage)}" for stage in task.stages}
    table.require(*columns.values())
    people = People(table, request.id_column)
    trials = {s: [Response(Item(s, key="1", block=s), response) for response in "12"] for s in task.stages}
    names = [column.name for column in task.columns()]
    scores: dict[Person, list[Value]] = {}
    for row in request.rows(table):
        responses: list[Response] = []
        counts = {stage: row.parse(name, whole(0, SCORED_TRIALS[stage])) for stage, name in columns.items()}
        for stage, count in counts.items():
            right, wrong = trials[stage]
            responses += [right] * (count or 0) + [wrong] * (SCORED_TRIALS[stage] - (count or 0))
        values = {} if None in counts.values() else task.score(responses) | {"study_interruptions": None}
        scores[people.once(row)] = [values.get(name) for name in names]
    notes = [f"The stages' totals are {', '.join(columns.values())}.", people.note]
    if blank := [name for (name, _), row in scores.items() if row[0] is None]:
        notes.append(f"No total for {len(blank):,} of {len(scores):,}, who lack a stage: {some(blank)}.")
    return outcome(request.test.columns(task), scores, notes)
