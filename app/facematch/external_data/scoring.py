"""Score one test from a file."""

from facematch.errors import UserError
from facematch.external_data.questionnaires import score_questionnaire
from facematch.external_data.request import Outcome, Request
from facematch.external_data.screening import score_screening
from facematch.external_data.trials import score_trials
from facematch.tasks.forms.questionnaire import Questionnaire
from facematch.tasks.forms.screening import Demographics, Eligibility
from facematch.tasks.matching.pairs import Pairs
from facematch.tasks.matching.staircase import Staircase
from facematch.tasks.memory.three_choice import Memory


def score_file(request: Request) -> Outcome:
    task = request.test.task
    if issubclass(task, Questionnaire):
        return score_questionnaire(request, task.scale)
    if request.items:
        raise UserError(f"--items names a questionnaire's items, and {request.test.name} is not one.")
    if issubclass(task, Pairs | Staircase | Memory):
        return score_trials(request)
    if issubclass(task, Eligibility | Demographics):
        return score_screening(request)
    raise UserError(f"{request.test.name} has no scores that can be worked out from a file alone.")
