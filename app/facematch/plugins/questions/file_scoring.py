"""Score eligibility and demographics from answers.csv."""

from facematch.plugin import (
    Materials,
    QuestionList,
    Response,
    UserError,
    Value,
    optional_text,
    read_table,
    some,
)
from facematch.plugin.files import Outcome, People, Person, Request, long_columns, outcome
from facematch.plugins.questions.screening import Eligibility


def score_screening(request: Request) -> Outcome:
    task = request.test.bind(Materials("", ()), {})
    assert isinstance(task, QuestionList)
    table = read_table(request.path, lambda c: bool(long_columns(c)), expected="the columns item and answer")
    item_column, answer_column = long_columns(table.columns) or ("", "")
    people = People(table, request.id_column, required=True)
    given: dict[Person, dict[str, str]] = {}
    for row in request.rows(table):
        name, answer = row[item_column].casefold(), (optional_text(row[answer_column]) or "").casefold()
        answers = given.setdefault(people.of(row), {})
        if name not in task.questions:
            raise UserError(f"{row.where}: the item must be one of {', '.join(task.questions)}")
        if name in answers:
            raise UserError(f"{row.where}, {name}: it is answered twice")
        if problem := task.questions[name].problem(answer, None):
            raise UserError(f"{row.where}, {name}: {problem}")
        answers[name] = answer
    asked = list(task.questions)
    if isinstance(task, Eligibility):  # a study may switch criteria off
        asked = [name for name in asked if any(name in answers for answers in given.values())]
    scores: dict[Person, list[Value]] = {}
    for person, answers in given.items():
        responses = [Response(task.items[name], answers[name]) for name in asked if name in answers]
        values = task.score(responses) if len(responses) == len(asked) else {}
        scores[person] = [values.get(column.name) for column in task.columns()]
    notes = [*people.notes, f"The items are {', '.join(asked)}."]
    if unfinished := [name for (name, _), answers in given.items() if len(answers) < len(asked)]:
        notes.append(f"No result, lacking an item: {some(unfinished)}.")
    return outcome(request.test.columns(task), scores, notes)
