"""Score a memory test from each person's number correct in each stage."""

from facematch.external_data.people import People, Person
from facematch.external_data.request import Outcome, Request, outcome, without_total
from facematch.tables.cells import whole
from facematch.tables.reader import Columns, Table
from facematch.tasks.contract import Response, Value
from facematch.tasks.items import Item, Materials
from facematch.tasks.memory.three_choice import LEARN, SCORED_TRIALS, STAGES, Memory


def _column(columns: Columns, stage: str) -> str:
    number = STAGES.index(stage)
    names = (f"stage{number}", f"block{number}", stage, f"{stage}_correct")
    return columns.first_of(prefix + name for prefix in ("", "cfmt_") for name in names)


def has_stage_totals(columns: Columns) -> bool:
    return bool(_column(columns, LEARN))


def score_stage_totals(request: Request, table: Table) -> Outcome:
    task = request.test.bind(Materials("memory", ()), {})
    assert isinstance(task, Memory)
    columns = {stage: _column(table.columns, stage) or f"stage{STAGES.index(stage)}" for stage in task.stages}
    table.require(*columns.values())
    people = People(table, request.id_column)
    names = [column.name for column in task.columns()]
    scores: dict[Person, list[Value]] = {}
    for row in request.rows(table):
        responses: list[Response] = []  # stand-ins, so that the task's own scoring is used
        counts = {stage: row.parse(name, whole(0, SCORED_TRIALS[stage])) for stage, name in columns.items()}
        for stage, count in counts.items():
            item = Item(stage, key="right", block=stage)
            right, wrong = Response(item, "right"), Response(item, "wrong")
            responses += [right] * (count or 0) + [wrong] * (SCORED_TRIALS[stage] - (count or 0))
        values = {} if None in counts.values() else task.score(responses) | {"study_interruptions": None}
        scores[people.once(row)] = [values.get(name) for name in names]
    notes = [f"The stages' totals are {', '.join(columns.values())}.", *people.notes]
    return outcome(request.test.columns(task), scores, notes + without_total(scores, "a stage"))
